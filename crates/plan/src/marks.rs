//! Keeps values secret on their way back from a provider, whatever the provider did with the marks.

use std::sync::Arc;

use plumb_state::ResourceState;
use plumb_value::{PropertyMap, Value};

/// Marks each value whose namesake in `model` holds a secret. Objects are matched key by key, and
/// anything else whole, since a provider may reorder a list.
pub(crate) fn copy_marks(values: &mut PropertyMap, model: &PropertyMap) {
    for (key, model) in model.iter().filter(|(_, model)| model.contains_secrets()) {
        match (values.get_mut(key), model) {
            (None, _) => {}
            (Some(Value::Object(values)), Value::Object(model)) => copy_marks(values, model),
            (Some(value), _) if is_marked_like(value, model) => {}
            (Some(value), _) => *value = std::mem::take(value).into_secret(),
        }
    }
}

/// Whether the provider kept the marks itself, in which case they need no widening.
fn is_marked_like(value: &Value, model: &Value) -> bool {
    match (value, model) {
        _ if value.is_secret() || !model.contains_secrets() => true,
        (Value::Array(items), Value::Array(models)) => {
            items.len() == models.len()
                && items.iter().zip(models).all(|(item, model)| is_marked_like(item, model))
        }
        (Value::Object(map), Value::Object(models)) => models
            .iter()
            .all(|(key, model)| map.get(key).is_none_or(|item| is_marked_like(item, model))),
        _ => false,
    }
}

pub(crate) fn mark_outputs(mut outputs: PropertyMap, state: &ResourceState) -> PropertyMap {
    copy_marks(&mut outputs, &state.inputs);
    for key in &state.additional_secret_outputs {
        if let Some(value) = outputs.get_mut(key) {
            *value = std::mem::take(value).into_secret();
        }
    }
    outputs
}

/// The old outputs of an unchanged resource, whose inputs or options may have become secret.
pub(crate) fn remark_outputs(
    outputs: &Arc<PropertyMap>,
    state: &ResourceState,
) -> Arc<PropertyMap> {
    if state.additional_secret_outputs.is_empty()
        && !state.inputs.values().any(Value::contains_secrets)
    {
        return Arc::clone(outputs);
    }
    Arc::new(mark_outputs((**outputs).clone(), state))
}

/// Drops another stack's ciphertexts, which our key could not open again.
pub(crate) fn storable(mut outputs: PropertyMap) -> PropertyMap {
    fn prune(value: &mut Value) {
        match value {
            Value::Sealed(_) => *value = Value::Null,
            Value::Object(map) => map.retain(|_, item| !matches!(item, Value::Sealed(_))),
            _ => {}
        }
        value.for_each_child_mut(prune);
    }
    outputs.retain(|_, item| !matches!(item, Value::Sealed(_)));
    outputs.values_mut().for_each(prune);
    outputs
}

pub(crate) fn holds_sealed(value: &Value) -> bool {
    value.find(&|value| matches!(value, Value::Sealed(_))).is_some()
}
