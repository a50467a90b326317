//! Secret marks, which come off before a provider sees a value and go back on afterwards.

use plumb_value::{PropertyMap, Value};

use super::reconcile::for_each_struct;
use crate::model::{Structure, child, into_map};

pub(crate) fn plain(properties: &PropertyMap) -> Value {
    let mut value = Value::Object(properties.clone());
    value.flatten_outputs();
    value.reveal_all();
    value
}

/// Marks the secret fields, and whatever is secret in any of `sources`.
pub(crate) fn marked(root: &Structure, value: Value, sources: &[&PropertyMap]) -> PropertyMap {
    let mut map = into_map(value);
    mark_fields(root, &mut map);
    for (key, source) in sources.iter().copied().flatten() {
        map.get_mut(key).into_iter().for_each(|value| copy_marks(value, source));
    }
    map
}

fn mark_fields(structure: &Structure, map: &mut PropertyMap) {
    for field in &structure.fields {
        match map.get_mut(field.name) {
            Some(value) if field.secret => *value = std::mem::take(value).into_secret(),
            Some(value) => for_each_struct(&field.kind, value, &mut mark_fields),
            None => {}
        }
    }
}

/// A service may reorder a list, so one with a secret in it is secret as a whole.
fn copy_marks(target: &mut Value, source: &Value) {
    match (&mut *target, source) {
        _ if !source.contains_secrets() => {}
        (Value::Object(map), Value::Object(_)) => {
            map.iter_mut().for_each(|(key, value)| copy_marks(value, child(source, key)));
        }
        _ => *target = std::mem::take(target).into_secret(),
    }
}
