//! The classifier's place in a run.

use plumb_model::Step;

use crate::run::{Fallible, Run};

#[derive(Default)]
pub(crate) struct Drift {}

impl Run {
    pub async fn check_rules(&self) -> Fallible {
        let Drift {} = self.drift;
        Ok(())
    }

    pub fn explained(&self, step: Step) -> Step {
        step
    }
}
