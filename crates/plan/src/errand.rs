//! What the machine asks of the program, of policies and of others, beside its effects.

use plumb_diag::Diagnostics;
use plumb_model::{HookCall, Inspected, Verdict};

use crate::RequestId;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Errand {
    /// Answered by [`Answer::Retry`].
    RunHook(HookCall),
    /// Answered by [`Answer::Verdict`].
    Inspect(Box<Inspected>),
    /// Answered by [`Answer::Verdict`].
    InspectStack(Vec<Inspected>),
    /// Gives the program the error of a function, to catch or to fail with. The request's own
    /// response follows, and is to be dropped.
    PassOnError(RequestId, Diagnostics),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Answer {
    Done,
    Retry(bool),
    Verdict(Verdict),
}
