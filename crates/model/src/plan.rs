//! What a preview promises, and what it cannot know.

use std::sync::Arc;

use plumb_state::ResourceState;
use plumb_value::{PropertyPath, Urn};

use crate::{Step, StepOp};

/// One step of a reviewed preview, cut down to what binds a later run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedStep {
    pub op: StepOp,
    pub urn: Urn,
    /// The options that it leads to, and the inputs of a step that writes them.
    pub goal: Option<Arc<ResourceState>>,
    /// The fields that an update changes. Empty if the provider did not say.
    pub changes: Vec<PropertyPath>,
    pub deletes_first: bool,
    /// It rests on an unknown, so a replacement may turn out an update, and either nothing at all.
    pub tentative: bool,
    /// The provider could not be configured, so the inputs are the program's, without its defaults.
    pub unchecked: bool,
    /// The goal also holds hooks and timeouts, and for the stack its outputs. Older plans lack them.
    pub has_full_goal: bool,
}

impl PlannedStep {
    pub fn new(op: StepOp, urn: Urn) -> Self {
        let (goal, changes) = Default::default();
        PlannedStep {
            op,
            urn,
            goal,
            changes,
            deletes_first: false,
            tentative: false,
            unchecked: false,
            has_full_goal: false,
        }
    }

    /// See [`Step::unseen`].
    pub fn is_unseen(&self) -> bool {
        self.op == StepOp::Same && self.goal.is_none()
    }
}

impl Step {
    /// Stands for a resource whose declaration a preview could not reach. The update may keep,
    /// change or delete it, so it has no new state and is not counted.
    pub fn unseen(old: Arc<ResourceState>) -> Self {
        Step::new(StepOp::Same, old.urn.clone(), Some(old), None)
    }

    pub fn is_unseen(&self) -> bool {
        self.op == StepOp::Same && self.new.is_none()
    }
}
