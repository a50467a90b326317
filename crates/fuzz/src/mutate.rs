use std::ops::Range;

use fastrand::Rng;

const LONGEST: usize = 1 << 16;

/// What tends to sit on a parser's edges.
#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "", " ", "\t", "\n", "\r", "\r\n", "\0", "\"", "'", "\\", "\\\"", "\\u", "\\ud800", "\\u0000",
    "[", "]", "{", "}", "[]", "{}", "(", ")", ",", ".", ":", "::", ": ", "- ", "? ", "#", "*", "&a ",
    "*a", "<<: ", "!!int ", "|", ">-", "---", "...", "$", "$$", "${", "${a}", "%", "%zz", "@", "/",
    "..", "=", "+", "-", "~", "||", "e", "0", "-0", "-1", "00", "0x", "1e400", "1e-400", "0.1",
    "1e99999999999", "255", "4294967296", "9223372036854775807", "-9223372036854775808",
    "18446744073709551616", "null", "true", "NaN", ".inf", "é", "İ", "🍐", "\u{a0}", "\u{85}",
    "\u{2028}", "\u{feff}",
];

/// One input of the pool, with a few changes.
pub(crate) fn mutation(rng: &mut Rng, pool: &[Vec<u8>]) -> Vec<u8> {
    let mut input = pool[rng.usize(..pool.len())].clone();
    for _ in 0..[1, 1, 1, 2, 2, 4][rng.usize(..6)] {
        let place = piece(rng, &input);
        let (range, new) = match rng.u8(..20) {
            0..3 => (place, Vec::new()),
            3..7 => (place.start..place.start, TOKENS[rng.usize(..TOKENS.len())].into()),
            7..11 => (place, TOKENS[rng.usize(..TOKENS.len())].into()),
            11..13 => (place.start..input.len().min(place.start + 1), vec![rng.u8(..)]),
            13..17 => {
                let other = &pool[rng.usize(..pool.len())];
                (place, other[piece(rng, other)].to_vec())
            }
            17 => (place.start..input.len(), Vec::new()),
            _ => {
                // Many copies make what is deep or long.
                let copies = if rng.u8(..16) == 0 { rng.usize(100..5000) } else { 2 };
                (place.clone(), input[place].repeat(copies))
            }
        };
        input.splice(range, new);
        input.truncate(LONGEST);
    }
    input
}

/// A few bytes, a word or a line.
fn piece(rng: &mut Rng, input: &[u8]) -> Range<usize> {
    let at = rng.usize(..=input.len());
    let is_inside: fn(&u8) -> bool = match rng.u8(..5) {
        0 | 1 => return at..input.len().min(at + rng.usize(..8)),
        2 | 3 => u8::is_ascii_alphanumeric,
        _ => |byte| *byte != b'\n',
    };
    let before = input[..at].iter().rev().take_while(|byte| is_inside(byte)).count();
    at - before..at + input[at..].iter().take_while(|byte| is_inside(byte)).count()
}
