//! The run on whose behalf a plugin's requests are made.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_ports::RunContext;

/// Overlapping calls share one session, since plugins keep the monitor in global state and their
/// requests cannot be told apart.
#[derive(Default)]
pub(super) struct Sessions(Mutex<Weak<Session>>);

pub(super) struct Session {
    pub context: RunContext,
    faults: Mutex<Diagnostics>,
}

impl Sessions {
    pub(super) fn join(&self, context: &RunContext) -> Arc<Session> {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same_run =
            |session: &Arc<Session>| Arc::ptr_eq(&session.context.settings, &context.settings);
        current.upgrade().filter(is_same_run).unwrap_or_else(|| {
            let session = Arc::new(Session { context: context.clone(), faults: Mutex::default() });
            *current = Arc::downgrade(&session);
            session
        })
    }

    pub(super) fn current(&self) -> Option<Arc<Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).upgrade()
    }
}

impl Session {
    pub(super) fn record_fault(&self, message: &str) {
        let mut faults = self.faults.lock().unwrap_or_else(PoisonError::into_inner);
        faults.push(Diagnostic::error(message));
    }

    pub(super) fn faults(&self) -> Diagnostics {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
