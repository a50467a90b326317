//! A refresh, told as a comparison with the last apply.

use std::sync::Arc;

use plumb_drift::Entry;
use plumb_model::{Event, ResourceChanges, Step, StepOp};

use crate::Report;

/// A refresh compares with the stored state, which an earlier refresh may have moved. This judges
/// its finished step by the drift that it found instead.
pub fn judged_by_drift(event: &Event) -> Event {
    match event {
        Event::StepFinished(step) if step.op == StepOp::Refresh && step.new.is_some() => {
            let has_drift = step.reasons.iter().any(Entry::is_drift);
            let refreshed_as = Some(if has_drift { StepOp::Update } else { StepOp::Same });
            Event::StepFinished(Arc::new(Step { refreshed_as, ..(**step).clone() }))
        }
        other => other.clone(),
    }
}

impl Report {
    /// How many of the managed objects that were read are unchanged, changed and gone.
    pub fn drift_counts(&self) -> ResourceChanges {
        let is_managed = |step: &&Step| {
            step.old.as_ref().is_some_and(|old| old.custom && !old.external)
                && !step.urn.is_provider()
        };
        let mut counts = ResourceChanges::default();
        for op in self.steps().filter(is_managed).filter_map(|step| step.refreshed_as) {
            *counts.0.entry(op).or_default() += 1;
        }
        counts
    }
}
