//! Compares the stack's outputs with planned ones.

use plumb_state::ResourceState;
use plumb_value::{PropertyMap, PropertyPath, Value, json};

use super::values::departures;

/// A shorter value is part of too many others.
const SHORTEST_QUOTED_RESULT: usize = 4;

/// The outputs that are not as planned. A preview only guesses at what a write returns, so a planned
/// output may take a value from the entries that are `written`.
pub(super) fn changed_outputs<'a>(
    planned: &PropertyMap,
    actual: &PropertyMap,
    written: impl Iterator<Item = &'a ResourceState> + Clone,
) -> Vec<PropertyPath> {
    let is_result = |path: &PropertyPath| {
        // A field that comes or goes is judged by the object that holds it.
        let sides = |length: usize| {
            let place = PropertyPath(path.0[..length].to_vec());
            Some((length == path.0.len(), text(&place.get(planned)?), text(&place.get(actual)?)))
        };
        let Some((is_leaf, was, is)) = (1..=path.0.len()).rev().find_map(sides) else {
            return false;
        };
        let explains = |result: &str| {
            is == result
                || (is_leaf
                    && result.len() >= SHORTEST_QUOTED_RESULT
                    && is.contains(result)
                    && !was.contains(result))
        };
        let holds = |output: &Value| output.find(&|value| explains(&text(value))).is_some();
        written.clone().any(|state| {
            state.id.as_deref().is_some_and(explains) || state.outputs.values().any(holds)
        })
    };
    let mut paths = departures(planned, actual);
    paths.retain(|path| !is_result(path));
    paths
}

fn text(value: &Value) -> String {
    value.reveal().as_str().map_or_else(|| json::to_revealed_text(value), str::to_owned)
}
