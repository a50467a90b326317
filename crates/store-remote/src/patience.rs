//! Repeating a request until the backend takes it, or has been away for too long.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use plumb_diag::Diagnostic;

use crate::Settings;
use crate::driver::{Cause, Driver, Outcome};

const LEAST_ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// A backend that has never answered is more likely mistyped than busy. Also when the user is told.
const SHORT_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Patience {
    settings: Settings,
    has_answered: AtomicBool,
    /// After one request has been given up, the next ones do not each wait as long again.
    is_away: AtomicBool,
    has_warned: AtomicBool,
}

impl Patience {
    pub fn new(settings: Settings) -> Self {
        let (has_answered, is_away, has_warned) = Default::default();
        Patience { settings, has_answered, is_away, has_warned }
    }

    pub async fn persist<T, F: Future<Output = Outcome<T>>>(
        &self,
        driver: &dyn Driver,
        attempt: impl Fn() -> F,
    ) -> io::Result<T> {
        let (started, mut attempts) = (Instant::now(), 0);
        loop {
            let mut failure = match attempt().await {
                Ok(value) => {
                    self.has_answered.store(true, Ordering::Relaxed);
                    self.is_away.store(false, Ordering::Relaxed);
                    return Ok(value);
                }
                Err(failure) => failure,
            };
            attempts += 1;
            let has_answered = self.has_answered.load(Ordering::Relaxed);
            match failure.cause {
                Cause::Passing => {}
                // Those that worked before have expired, and something may be about to renew them.
                Cause::Credentials if has_answered => driver.forget_credentials().await,
                Cause::Credentials | Cause::Lasting => return Err(failure.into()),
            }
            let (waited, limit) = (started.elapsed(), self.limit(has_answered));
            if attempts >= LEAST_ATTEMPTS && waited >= limit {
                self.is_away.store(true, Ordering::Relaxed);
                failure.diagnostic.message += &format!(" (tried {attempts} times)");
                return Err(failure.into());
            }
            tracing::info!(attempts, cause = failure.diagnostic.message, "the backend failed");
            if (SHORT_WAIT..limit).contains(&waited)
                && !self.has_warned.swap(true, Ordering::Relaxed)
            {
                let cause = &failure.diagnostic.message;
                let message =
                    format!("the backend is failing, and is retried for up to {limit:?}: {cause}");
                (self.settings.warn)(Diagnostic::warning(message));
            }
            tokio::time::sleep(pause(attempts)).await;
        }
    }

    fn limit(&self, has_answered: bool) -> Duration {
        match self.is_away.load(Ordering::Relaxed) {
            true => Duration::ZERO,
            false if has_answered => self.settings.retry_for,
            false => self.settings.retry_for.min(SHORT_WAIT),
        }
    }
}

/// Doubles, and is spread so that throttled clients do not come back together.
fn pause(attempts: u32) -> Duration {
    let mut byte = [0];
    let _ = getrandom::fill(&mut byte);
    let full = FIRST_PAUSE.saturating_mul(1 << (attempts - 1).min(16)).min(LONGEST_PAUSE);
    full * (256 + u32::from(byte[0])) / 512
}
