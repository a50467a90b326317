//! Waiting for things that other processes do.

use std::time::{Duration, Instant};

/// Far longer than anything takes on a busy machine: reaching it means a hang.
pub(crate) const PATIENCE: Duration = Duration::from_secs(180);

/// Polls until `condition` holds. `what` finishes the sentence "gave up waiting until ...".
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    assert!(poll(PATIENCE, || condition().then_some(())).is_some(), "gave up waiting until {what}");
}

pub(crate) fn poll<T>(limit: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return Some(value);
        }
        let waited = start.elapsed();
        if waited > limit {
            return None;
        }
        std::thread::sleep(
            (waited / 20).clamp(Duration::from_millis(1), Duration::from_millis(25)),
        );
    }
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("bind a loopback port");
    listener.local_addr().expect("a bound socket has an address").port()
}
