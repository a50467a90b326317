//! What the engine reports. Values keep their secret marks; whoever shows them masks them.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Span};
use plumb_state::ResourceState;
use plumb_value::Urn;

use crate::Diff;

#[derive(Clone, Debug)]
pub enum Event {
    StepStarted(Arc<Step>),
    /// The same step with its results. In a preview they may be unknown.
    StepFinished(Arc<Step>),
    StepFailed(Arc<Step>),
    /// A component's outputs, or the stack's, arrived after its step.
    Outputs(Arc<Step>),
    /// Its text is already free of secrets.
    Diagnostic(Diagnostic),
    /// What a provider is doing about a resource now; the next one supersedes it.
    Status {
        urn: Urn,
        message: String,
    },
    /// No further step starts; those running are waited for.
    Cancelling,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub op: StepOp,
    pub urn: Urn,
    pub old: Option<Arc<ResourceState>>,
    /// `None` for deletes, and for a finished refresh that found the object gone.
    pub new: Option<Arc<ResourceState>>,
    /// For updates, replacements and drift. `delete_before_replace` is the order actually taken.
    pub diff: Diff,
    /// Why a resource is replaced, when no property of its own says so.
    pub cause: Option<Cause>,
    /// For a finished refresh: `Same`, `Update` or `Delete`.
    pub refreshed_as: Option<StepOp>,
    /// Why the step is taken, and why each differing field is changed or skipped. For a finished
    /// refresh: what changed since the last apply.
    pub reasons: Vec<plumb_drift::Entry>,
    /// Where the program declares the resource.
    pub declared_at: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// `--replace`.
    Requested,
    Tainted,
    TriggerChanged,
    /// This other resource, or provider, is replaced.
    DependencyReplaced(Urn),
    /// An earlier operation on it half failed or was interrupted.
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StepOp {
    Same,
    Create,
    Update,
    Delete,
    /// Marks a replacement, whose work is in the steps around it.
    Replace,
    CreateReplacement,
    DeleteReplaced,
    Read,
    ReadReplacement,
    Discard,
    DiscardReplaced,
    Refresh,
    Import,
    ImportReplacement,
    RemovePendingReplace,
}

/// How many resources each kind of step applied to, as Pulumi counts them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResourceChanges(pub BTreeMap<StepOp, usize>);

impl StepOp {
    pub fn as_str(self) -> &'static str {
        match self {
            StepOp::Same => "same",
            StepOp::Create => "create",
            StepOp::Update => "update",
            StepOp::Delete => "delete",
            StepOp::Replace => "replace",
            StepOp::CreateReplacement => "create-replacement",
            StepOp::DeleteReplaced => "delete-replaced",
            StepOp::Read => "read",
            StepOp::ReadReplacement => "read-replacement",
            StepOp::Discard => "discard",
            StepOp::DiscardReplaced => "discard-replaced",
            StepOp::Refresh => "refresh",
            StepOp::Import => "import",
            StepOp::ImportReplacement => "import-replacement",
            StepOp::RemovePendingReplace => "remove-pending-replace",
        }
    }

    /// Whether it trips `--expect-no-changes`.
    pub fn is_change(self) -> bool {
        !matches!(
            self,
            StepOp::Same
                | StepOp::Read
                | StepOp::ReadReplacement
                | StepOp::Discard
                | StepOp::DiscardReplaced
        )
    }
}

impl Step {
    pub fn new(
        op: StepOp,
        urn: Urn,
        old: Option<Arc<ResourceState>>,
        new: Option<Arc<ResourceState>>,
    ) -> Self {
        let (diff, reasons) = Default::default();
        Step {
            op,
            urn,
            old,
            new,
            diff,
            cause: None,
            refreshed_as: None,
            reasons,
            declared_at: None,
        }
    }

    /// Whether it stands for a change of its own, and is not a refresh or a part of a replacement.
    pub fn is_logical(&self) -> bool {
        !matches!(
            self.op,
            StepOp::CreateReplacement
                | StepOp::DeleteReplaced
                | StepOp::DiscardReplaced
                | StepOp::ReadReplacement
                | StepOp::ImportReplacement
                | StepOp::RemovePendingReplace
                | StepOp::Refresh
        )
    }
}

impl ResourceChanges {
    pub fn has_changes(&self) -> bool {
        self.0.keys().any(|op| op.is_change())
    }
}
