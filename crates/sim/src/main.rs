//! `plumb-sim [--drift] [CASES [FIRST_SEED]]` runs that many cases, on all cores, and shows the first
//! failure. With `--drift` it plays only their stories of drift.

#![allow(clippy::print_stdout, reason = "a development tool")]

use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).peekable();
    let only_drift = arguments.next_if_eq("--drift").is_some();
    let numbers: Result<Vec<u64>, _> = arguments.map(|argument| argument.parse()).collect();
    let (cases, first) = match numbers.as_deref() {
        Ok([]) => (10_000, 0),
        Ok([cases]) => (*cases, 0),
        Ok([cases, first]) => (*cases, *first),
        _ => {
            println!("usage: plumb-sim [--drift] [CASES [FIRST_SEED]]");
            return ExitCode::from(2);
        }
    };
    let (taken, failure) = (AtomicU64::new(0), OnceLock::new());
    let work = || {
        while let offset = taken.fetch_add(1, Ordering::Relaxed)
            && offset < cases
            && failure.get().is_none()
        {
            let seed = first.wrapping_add(offset);
            let lifecycle = match only_drift {
                true => Ok(()),
                false => plumb_sim::check_seed(seed).map_err(|failure| failure.to_string()),
            };
            let drift = || plumb_sim::check_drift_seed(seed).map_err(|violation| violation.0);
            if let Err(found) = lifecycle.and_then(|()| drift()) {
                failure.get_or_init(|| found);
            }
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    match failure.get() {
        Some(failure) => {
            println!("{failure}");
            ExitCode::FAILURE
        }
        None => {
            println!("{cases} cases from seed {first} passed");
            ExitCode::SUCCESS
        }
    }
}
