//! Tells what a policy made of a value from what the program says.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_drift::Reason;
use plumb_model::Step;
use plumb_value::{PropertyMap, Urn, Value};

use crate::run::Run;

/// Each remediated resource's inputs, before the policies and after them.
#[derive(Default)]
pub(super) struct Remediations(RefCell<BTreeMap<Urn, [Arc<PropertyMap>; 2]>>);

impl Run {
    /// The first counts, since a replacement is checked again after its reasons are found.
    pub fn note_remediation(&self, urn: &Urn, before: &Arc<PropertyMap>, after: &PropertyMap) {
        let mut all = self.drift.remediations.0.borrow_mut();
        all.entry(urn.clone()).or_insert_with(|| [Arc::clone(before), Arc::new(after.clone())]);
    }

    pub(super) fn trace_remediations(&self, step: &mut Step) {
        let all = self.drift.remediations.0.borrow();
        let Some(sides) = all.get(&step.urn) else { return };
        for entry in step.reasons.iter_mut().filter(|entry| !entry.path.is_empty()) {
            let path = entry.path.property_path();
            let [before, after] = sides.each_ref().map(|side| path.get(side).unwrap_or_default());
            let is_edit = matches!(entry.reason, Reason::ConfigChanged | Reason::RemoteAlreadySet);
            if !is_edit || before.equivalent(&after) {
                continue;
            }
            // A value with parts may hold the program's edit beside the policy's.
            let has_parts = entry.path.enters_text()
                || matches!(before.reveal(), Value::Array(_) | Value::Object(_));
            let applied =
                step.old.as_ref().and_then(|old| path.get(&super::baseline::applied(old)));
            if has_parts && !before.equivalent(&applied.unwrap_or_default()) {
                entry.note.get_or_insert_with(|| "or a policy's remediation".to_owned());
            } else {
                entry.remediated = true;
            }
        }
    }
}
