//! How long a look at one's own lock can be believed.
//!
//! No bucket makes a write to one object depend on another, and looking at the lock before and
//! after each write would triple its time. So a holder believes a look for [`TERM`], and whoever
//! ends a lock or inherits a journal waits that long. A journal write that is acknowledged within
//! the term is thus read by every successor. It takes no agreement between clocks.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

pub(crate) const TERM: Duration = Duration::from_millis(500);

pub(crate) async fn outwait() {
    tokio::time::sleep(TERM + TERM / 5).await;
}

/// By both clocks: the first stands still while the machine sleeps, and the second can be set back.
#[derive(Clone, Copy)]
pub(crate) struct Moment(Instant, SystemTime);

impl Moment {
    pub fn now() -> Self {
        Moment(Instant::now(), SystemTime::now())
    }
}

#[derive(Default)]
pub(crate) struct Lease(Mutex<Standing>);

#[derive(Clone, Copy, Default)]
enum Standing {
    #[default]
    Unseen,
    Seen(Moment),
    Ended,
}

impl Lease {
    /// A request that was sent at this moment has found the lock.
    pub fn renew(&self, sent: Moment) {
        self.update(|standing| match standing {
            Standing::Seen(last) if last.0 > sent.0 => standing,
            Standing::Seen(_) | Standing::Unseen => Standing::Seen(sent),
            Standing::Ended => standing,
        });
    }

    pub fn end(&self) {
        self.update(|_| Standing::Ended);
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.update(|standing| standing), Standing::Ended)
    }

    pub fn is_younger_than(&self, age: Duration) -> bool {
        let Standing::Seen(Moment(steady, wall)) = self.update(|standing| standing) else {
            return false;
        };
        steady.elapsed() < age && wall.elapsed().is_ok_and(|passed| passed < age)
    }

    fn update(&self, change: impl FnOnce(Standing) -> Standing) -> Standing {
        let mut standing = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *standing = change(*standing);
        *standing
    }
}
