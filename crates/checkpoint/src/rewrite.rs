//! Renames resources in every place where a stored snapshot can name them.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_state::{ResourceState, Snapshot};
use plumb_value::{Urn, Value};

/// Gives each URN in `names` its new one: in entries, links, pending operations, references among
/// values, and the fields that we only carry along. Sealed secrets are out of reach.
pub fn rewrite_urns(snapshot: &mut Snapshot, names: &BTreeMap<Urn, Urn>) {
    let pending = snapshot.pending_operations.iter_mut().map(|operation| &mut operation.resource);
    for state in snapshot.resources.iter_mut().chain(pending) {
        rewrite_resource(Arc::make_mut(state), names);
    }
}

fn rewrite_resource(state: &mut ResourceState, names: &BTreeMap<Urn, Urn>) {
    let follow = |urn: &Urn| names.get(urn).unwrap_or(urn).clone();
    state.urn = follow(&state.urn);
    state.relink(|_, urn| Some(follow(urn)));
    if let Some(json) = state.extra.get_mut("viewOf")
        && let Some(owner) =
            serde_json::from_str::<String>(json).ok().and_then(|text| text.parse().ok())
    {
        *json = serde_json::Value::from(follow(&owner).as_str()).to_string().into();
    }
    let (inputs, outputs) = (Arc::make_mut(&mut state.inputs), Arc::make_mut(&mut state.outputs));
    for value in inputs
        .values_mut()
        .chain(outputs.values_mut())
        .chain([&mut state.replacement_trigger])
        .chain(state.plumb.baseline.values_mut())
    {
        rewrite_value(value, names);
    }
}

fn rewrite_value(value: &mut Value, names: &BTreeMap<Urn, Urn>) {
    if let Value::Resource(reference) = value
        && let Some(renamed) = names.get(&reference.urn)
    {
        reference.urn = renamed.clone();
    }
    value.for_each_child_mut(|child| rewrite_value(child, names));
}
