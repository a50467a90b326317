//! What a previewed update will return, where the last apply knows better than the provider.

use std::collections::BTreeMap;

use plumb_drift::{Entry, Reason};
use plumb_model::Step;
use plumb_value::PropertyMap;

/// A preview's outputs often just echo the inputs. But a server that rewrote or filled in a property
/// will do so again, and the echo would show as a change in all that the property feeds.
pub(crate) fn foresee_outputs(step: &Step, outputs: &mut PropertyMap) {
    let (Some(old), Some(new)) = (&step.old, &step.new) else { return };
    let recurs = |entry: &Entry| {
        let is_habit = matches!(entry.reason, Reason::Normalized | Reason::BackendDefault);
        entry.is_skip() && (entry.held || (is_habit && entry.old == entry.new))
    };
    let mut stays = BTreeMap::new();
    for entry in &step.reasons {
        if let Some(key) = entry.path.root_key() {
            *stays.entry(key).or_insert(true) &= recurs(entry);
        }
    }
    for (key, _) in stays.into_iter().filter(|(_, stays)| *stays) {
        if let (Some(output), Some(input), Some(stored)) =
            (outputs.get_mut(key), new.inputs.get(key), old.outputs.get(key))
            && output.equivalent(input)
        {
            output.clone_from(stored);
        }
    }
}
