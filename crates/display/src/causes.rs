//! A program says only which resources feed each top-level property. This tells a value that such a
//! resource changed from one that was edited beside it.

use std::sync::Arc;

use plumb_drift::{Entry, Reason};
use plumb_model::Step;
use plumb_state::ResourceState;
use plumb_value::{Urn, Value, json};

use crate::difference;

/// Of a replacement's steps, only the create has the new outputs.
pub(crate) fn has_outputs(step: &Step) -> bool {
    step.new.as_ref().is_some_and(|new| !new.outputs.is_empty())
}

/// The step, without the causes that its values do not bear out. `source` finds a resource's last
/// step that [has outputs](has_outputs).
pub(crate) fn weighed<'a>(
    step: &Arc<Step>,
    source: impl Fn(&Urn) -> Option<&'a Step>,
) -> Arc<Step> {
    let is_claim = |entry: &Entry| {
        entry.reason == Reason::ConfigChanged && entry.cause.is_some() && !entry.path.is_empty()
    };
    let mut step = Arc::clone(step);
    if step.reasons.iter().any(is_claim) {
        let Step { old, new, reasons, .. } = Arc::make_mut(&mut step);
        let sides = [old.as_deref(), new.as_deref()];
        reasons
            .iter_mut()
            .filter(|entry| is_claim(entry))
            .for_each(|entry| weigh(entry, sides, &source));
        if !reasons.iter().any(is_claim) {
            let is_edit = |entry: &&mut Entry| entry.reason == Reason::ConfigChanged;
            reasons.iter_mut().filter(is_edit).for_each(|entry| entry.cause = None);
        }
    }
    step
}

fn weigh<'a>(
    entry: &mut Entry,
    sides: [Option<&ResourceState>; 2],
    source: impl Fn(&Urn) -> Option<&'a Step>,
) {
    let Some(cause) = entry.cause.clone() else { return };
    let Some(source) = source(&cause) else { return };
    let (Some(old), Some(new)) = (&source.old, &source.new) else { return };
    let changes = difference::between(&old.outputs, &new.outputs);
    let known = changes.iter().filter(|change| !change.new.is_some_and(Value::contains_unknowns));
    let mut moves: Vec<_> = known.map(|change| (text(change.old), text(change.new))).collect();
    moves.extend(old.id.clone().zip(new.id.clone()).filter(|(old, new)| old != new));
    let whole = |side: Option<&ResourceState>| entry.path.property_path().get(&side?.inputs);
    let [before, after] = match entry.path.enters_text() {
        true => sides.map(|side| text(whole(side).as_ref())),
        false => [text(entry.old.as_ref()), text(entry.new.as_ref())],
    };
    if moves.iter().any(|(old, new)| before.contains(old) && after.contains(new)) {
        return;
    }
    entry.cause = None;
    if !moves.is_empty() && entry.note.is_none() {
        // The program may have made the value from the changed one, as with a hash.
        entry.note = Some(format!("or it follows from {}", cause.name()));
    }
}

fn text(value: Option<&Value>) -> String {
    match value.map(Value::reveal) {
        None => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => json::to_revealed_text(other),
    }
}
