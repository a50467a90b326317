//! What the machine asks of the program, of policies and of others, beside its effects.

use std::fmt;
use std::sync::Arc;

use plumb_diag::Diagnostics;
use plumb_drift::Profile;
use plumb_model::{HookCall, Inspected, MoveRequest, PackageSpec, RemoteObject, Verdict};
use plumb_schema::PackageSchema;
use plumb_value::TypeToken;

use crate::{ProviderKey, RequestId};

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
    /// Answered by [`Answer::Moved`], or by [`Answer::Done`] if the state stays as it is.
    Move(ProviderKey, Box<MoveRequest>),
    /// Answered by [`Answer::Done`].
    Extend(ProviderKey, Arc<plumb_model::Extension>),
    /// Answered by [`Answer::Profile`], or by [`Answer::Done`] if the provider has none at hand.
    Profile(ProviderKey, TypeToken),
    /// Answered by [`Answer::Mapping`], or by [`Answer::Done`] if the provider has no rules.
    DriftRules(ProviderKey),
    /// Answered by [`Answer::Schema`].
    Schema(Box<PackageSpec>),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Answer {
    Done,
    Retry(bool),
    Verdict(Verdict),
    Moved(Box<RemoteObject>),
    Profile(Arc<Profile>),
    Mapping(Vec<u8>),
    Schema(SharedSchema),
}

#[derive(Clone)]
pub struct SharedSchema(pub Arc<dyn PackageSchema>);

impl fmt::Debug for SharedSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the schema of {}", self.0.name())
    }
}

impl From<Arc<dyn PackageSchema>> for Answer {
    fn from(schema: Arc<dyn PackageSchema>) -> Self {
        Answer::Schema(SharedSchema(schema))
    }
}
