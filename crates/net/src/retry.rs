//! Trying again after a passing failure.

use std::time::Duration;

const ATTEMPTS: u32 = 5;
const FIRST_DELAY: Duration = Duration::from_millis(80);

/// A failed attempt that is about to be repeated.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// The first is 1.
    pub attempt: u32,
    pub attempts: u32,
    pub delay: Duration,
}

/// Runs `attempt` up to five times, with a doubling delay, for as long as `again` agrees.
pub async fn retry<T, E, F: Future<Output = Result<T, E>>>(
    mut attempt: impl FnMut() -> F,
    mut again: impl FnMut(&E, Retry) -> bool,
) -> Result<T, E> {
    let mut retry = Retry { attempt: 1, attempts: ATTEMPTS, delay: FIRST_DELAY };
    loop {
        match attempt().await {
            Err(error) if retry.attempt < ATTEMPTS && again(&error, retry) => {}
            outcome => return outcome,
        }
        tokio::time::sleep(retry.delay).await;
        retry = Retry { attempt: retry.attempt + 1, delay: retry.delay * 2, ..retry };
    }
}
