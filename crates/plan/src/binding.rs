//! The gate that each step passes before it starts.

use plumb_model::Step;

use crate::run::{Fallible, Run};

impl Run {
    pub fn gate(&self, _step: &Step) -> Fallible {
        self.proceed()
    }
}
