//! Feeds a parser mutations of valid samples, and reports the smallest input on which it panics.
//!
//! `PLUMB_FUZZ_FACTOR` multiplies the number of cases, and `PLUMB_FUZZ_SEED` picks other ones.

mod mutate;

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// Inputs that the parser accepted are mutated further, which leads deeper than the samples do.
const MOST_KEPT: usize = 256;
const MOST_SHRINKING_STEPS: usize = 2000;

/// Runs `parse` on `cases` inputs. It says whether the input was valid, and panics on a fault.
#[track_caller]
pub fn bytes(cases: u64, samples: &[impl AsRef<[u8]>], parse: impl Fn(&[u8]) -> bool) {
    let mut pool: Vec<Vec<u8>> = samples.iter().map(|sample| sample.as_ref().to_vec()).collect();
    for sample in &pool {
        assert!(parse(sample), "the sample is not valid: {}", sample.escape_ascii());
    }
    // Without a bound the pool would fill with long inputs, which are slow and no more telling.
    let longest_kept = pool.iter().map(Vec::len).max().unwrap_or(0) + 100;
    let attempt = |input: &[u8]| catch_unwind(AssertUnwindSafe(|| parse(input))).ok();
    let seed = setting("PLUMB_FUZZ_SEED").unwrap_or(0);
    let mut rng = Rng::with_seed(seed);
    for case in 0..cases.saturating_mul(setting("PLUMB_FUZZ_FACTOR").unwrap_or(1)) {
        let input = mutate::mutation(&mut rng, &pool);
        match attempt(&input) {
            Some(true) if input.len() <= longest_kept => {
                match samples.len() + rng.usize(..MOST_KEPT) {
                    place if place < pool.len() => pool[place] = input,
                    _ => pool.push(input),
                }
            }
            Some(_) => {}
            None => {
                let small = shrink(input, |input| attempt(input).is_none());
                panic!("case {case} of seed {seed} fails on b\"{}\"", small.escape_ascii());
            }
        }
    }
    assert!(pool.len() > samples.len(), "no mutation was valid, so little of the parser ran");
}

/// As [`bytes`], for a parser of text.
#[track_caller]
pub fn text(cases: u64, samples: &[&str], parse: impl Fn(&str) -> bool) {
    bytes(cases, samples, |input| parse(&String::from_utf8_lossy(input)));
}

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Removes ever shorter pieces, while the input still fails.
fn shrink(mut input: Vec<u8>, fails: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let (mut length, mut start) = (input.len().div_ceil(2), 0);
    for _ in 0..MOST_SHRINKING_STEPS {
        if start >= input.len() {
            (length, start) = (length / 2, 0);
        }
        if length == 0 {
            break;
        }
        let shorter = [&input[..start], input.get(start + length..).unwrap_or_default()].concat();
        if fails(&shorter) {
            input = shorter;
        } else {
            start += length;
        }
    }
    input
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = r#"fails on b"\xc3\xa9""#)]
    fn a_fault_is_found_and_shrunk() {
        super::text(5000, &["name: value"], |text| {
            assert!(!text.contains('é'));
            true
        });
    }
}
