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
    let mut texts = Vec::new();
    state.inputs.values().for_each(|value| collect_secret_texts(value, false, &mut texts));
    if !texts.is_empty() {
        let own = outputs.iter_mut().filter(|(key, _)| !key.starts_with("__"));
        own.for_each(|(_, value)| mark_echoes(value, &texts));
    }
    for key in &state.additional_secret_outputs {
        if let Some(value) = outputs.get_mut(key) {
            *value = std::mem::take(value).into_secret();
        }
    }
    outputs
}

/// Shorter secrets turn up by chance.
pub(crate) const SHORTEST_TRACED_SECRET: usize = 6;

pub(crate) fn collect_secret_texts<'a>(
    value: &'a Value,
    is_secret: bool,
    texts: &mut Vec<&'a str>,
) {
    match value {
        Value::Secret(secret) => collect_secret_texts(secret.reveal(), true, texts),
        Value::Array(items) => {
            items.iter().for_each(|item| collect_secret_texts(item, is_secret, texts))
        }
        Value::Object(map) => {
            map.values().for_each(|item| collect_secret_texts(item, is_secret, texts))
        }
        Value::String(text) if is_secret && text.trim().len() >= SHORTEST_TRACED_SECRET => {
            texts.push(text.trim())
        }
        _ => {}
    }
}

/// Marks the strings that quote a secret, such as the output of a command that printed it.
fn mark_echoes(value: &mut Value, texts: &[&str]) {
    match value {
        Value::Secret(_) => {}
        Value::String(text) if texts.iter().any(|secret| text.contains(secret)) => {
            *value = std::mem::take(value).into_secret()
        }
        _ => value.for_each_child_mut(|child| mark_echoes(child, texts)),
    }
}

/// An output that the program asked to keep secret, and that the ID gives away.
pub(crate) fn secret_output_in_id(state: &ResourceState) -> Option<&String> {
    let id = state.id.as_deref()?;
    let text_of = |key: &String| {
        state
            .outputs
            .get(key)?
            .reveal()
            .as_str()
            .filter(|text| text.len() >= SHORTEST_TRACED_SECRET)
    };
    state
        .additional_secret_outputs
        .iter()
        .find(|key| text_of(key).is_some_and(|text| id.contains(text)))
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

#[cfg(test)]
mod tests {
    use plumb_value::Urn;

    use super::*;

    #[test]
    fn an_output_that_quotes_a_secret_input_becomes_secret_by_itself() {
        let mut state = ResourceState::new(Urn::root_stack("dev", "demo"), "a:b:C".into(), true);
        state.inputs =
            Arc::new([("token".to_owned(), Value::from("quince-88").into_secret())].into());
        let lines = |quoting: Value| {
            PropertyMap::from([("lines".to_owned(), vec!["plain".into(), quoting].into())])
        };
        let quoting = Value::from("got quince-88");
        assert_eq!(mark_outputs(lines(quoting.clone()), &state), lines(quoting.into_secret()));
    }
}
