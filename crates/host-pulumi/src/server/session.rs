//! The run on whose behalf a program's or plugin's requests are made, and what went wrong in them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_ports::RunContext;
use plumb_value::PropertyMap;
use tonic::Status;
use tonic::metadata::MetadataValue;

use super::attendance::Attendance;
use super::secret_config::SecretConfig;
use super::{callback, lineage, lock, secret_ids, sources, unopened};

/// Begins every refusal, by which a library's echo of one is known.
const REFUSAL: &str = "could not register";

/// Overlapping calls share one session, since plugins keep the monitor in global state and their
/// requests cannot be told apart.
#[derive(Default)]
pub(super) struct Sessions(Mutex<Weak<Session>>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    Program,
    /// A provider, during `Construct` or `Call`.
    Plugin,
}

/// One process's part in a run.
pub(super) struct Session {
    pub context: RunContext,
    pub caller: Caller,
    pub run: Arc<Shared>,
    pub attendance: Attendance,
    pub logged_error: Flag,
    /// Every library sends the stack's outputs once the program's body has ended.
    pub sent_stack_outputs: Flag,
    turned_away: Flag,
    faults: Mutex<Diagnostics>,
}

/// What the program and all component providers of one run have in common.
#[derive(Default)]
pub(super) struct Shared {
    pub channels: callback::Channels,
    pub lineages: lineage::Lineages,
    secret_config: OnceLock<SecretConfig>,
    pub secret_ids: secret_ids::SecretIds,
    pub sources: sources::Sources,
    pub unopened: unopened::Unopened,
}

impl Shared {
    /// Gives values from a program the marks that they could not carry on the way to it.
    pub(super) fn restore_marks(&self, properties: &mut PropertyMap) {
        self.secret_ids.mark(properties);
        self.unopened.seal_again(properties);
    }
}

#[derive(Default)]
pub(super) struct Flag(AtomicBool);

impl Flag {
    pub(super) fn raise(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub(super) fn is_raised(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

impl Sessions {
    pub(super) fn join(&self, context: &RunContext, caller: Caller) -> Arc<Session> {
        let mut current = lock(&self.0);
        let is_same_run =
            |session: &Arc<Session>| Arc::ptr_eq(&session.context.settings, &context.settings);
        current.upgrade().filter(is_same_run).unwrap_or_else(|| {
            let session = Arc::new(Session {
                context: context.clone(),
                caller,
                run: context.monitor.shared(),
                attendance: Attendance::default(),
                logged_error: Flag::default(),
                sent_stack_outputs: Flag::default(),
                turned_away: Flag::default(),
                faults: Mutex::default(),
            });
            *current = Arc::downgrade(&session);
            session
        })
    }

    pub(super) fn current(&self) -> Option<Arc<Session>> {
        lock(&self.0).upgrade()
    }
}

impl Session {
    pub(super) fn secret_config(&self) -> &SecretConfig {
        self.run.secret_config.get_or_init(|| SecretConfig::of(&self.context.settings))
    }

    /// Readies outputs for a program, which may have no use for the secrets that stay sealed.
    pub(super) fn withhold_unopened(&self, subject: &str, outputs: &mut PropertyMap) {
        if self.run.unopened.replace(outputs) {
            let message = format!(
                "{subject} has secrets that cannot be decrypted here, so the program must not use them"
            );
            self.context.log.report(Diagnostic::warning(message));
        }
    }

    /// Refuses a faulty request, which the engine never sees.
    pub(super) fn turn_away(&self, subject: &str, cause: &str, span: Option<Span>) -> Status {
        let fault = Diagnostic::error(format!("{REFUSAL} {subject}: {cause}")).at(span);
        let status = self.refusal(&fault.message);
        match self.caller {
            Caller::Program => self.context.log.report(fault),
            Caller::Plugin => lock(&self.faults).push(fault),
        }
        status
    }

    /// Passes on a refusal of the engine's, which has told the user why.
    pub(super) fn refused(&self, subject: &str) -> Status {
        let message = format!("{REFUSAL} {subject}: its step failed or was not started");
        let status = self.refusal(&message);
        if self.caller == Caller::Plugin {
            lock(&self.faults).push(Diagnostic::error(message));
        }
        status
    }

    /// Never `Unavailable` or `Cancelled`, after which Node carries on as if all were well.
    fn refusal(&self, message: &str) -> Status {
        self.turned_away.raise();
        let mut status = Status::unknown(message);
        if self.caller == Caller::Program {
            let told = MetadataValue::from_static("true");
            status.metadata_mut().insert("pulumi-error-already-reported", told);
        }
        status
    }

    pub(super) fn has_turned_away(&self) -> bool {
        self.turned_away.is_raised()
    }

    /// Whether a logged error is only a program's library repeating a refusal, with a stack trace.
    pub(super) fn is_echo(&self, message: &str) -> bool {
        self.caller == Caller::Program && self.has_turned_away() && message.contains(REFUSAL)
    }

    /// A plugin's refusals, which become the error of its call.
    pub(super) fn faults(&self) -> Diagnostics {
        lock(&self.faults).clone()
    }

    /// Whether the caller has shown that it registered all of its resources.
    pub(super) fn is_complete(&self) -> bool {
        self.sent_stack_outputs.is_raised()
            && self.attendance.all_answered()
            && !self.has_turned_away()
            && !self.logged_error.is_raised()
    }
}
