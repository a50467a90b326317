//! Objects as programs, the state and the server each write them.

use base64::prelude::*;
use plumb_value::{PropertyMap, Value, json};
use serde_json::Value as Json;

use super::identity::Class;
use crate::tree::{self, unveiled};

/// The SDKs cannot put dashes in the names of these schema extensions.
const EXTENSIONS: [&str; 7] = [
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
    "x-kubernetes-preserve-unknown-fields",
    "x-kubernetes-validations",
];

/// The metadata that only the server writes.
pub(super) const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

pub(super) fn from_wire(object: &Json) -> PropertyMap {
    let Value::Object(mut object) = json::from_plain(object) else { return PropertyMap::new() };
    object.values_mut().for_each(|value| respell(value, '-', "_"));
    object
}

pub(super) fn to_wire(object: PropertyMap) -> String {
    let mut object = Value::Object(object);
    respell(&mut object, '_', "-");
    json::to_revealed_text(&object)
}

fn respell(value: &mut Value, from: char, to: &str) {
    if let Value::Object(map) = value {
        let is_extension = |key: &&String| {
            key.starts_with('x')
                && key.contains(from)
                && EXTENSIONS.contains(&&*key.replace('_', "-"))
        };
        for key in map.keys().filter(is_extension).cloned().collect::<Vec<_>>() {
            let moved = map.remove(&key).unwrap_or_default();
            map.insert(key.replace(from, to), moved);
        }
    }
    value.for_each_child_mut(|child| respell(child, from, to));
}

/// Gives inputs, today's or stored ones, the one form in which they are compared and applied.
pub(super) fn normalize(class: &Class, inputs: &mut PropertyMap) {
    inputs.retain(|key, value| !value.reveal().is_null() && key != "__defaults");
    inputs.values_mut().for_each(|value| respell(value, '-', "_"));
    if let Some(Value::Object(metadata)) = inputs.get_mut("metadata").map(unveiled) {
        metadata.retain(|key, value| {
            !value.reveal().is_null() && !SERVER_METADATA.contains(&key.as_str())
        });
    }
    if class.is_builtin() {
        inputs.remove("status");
    }
    if class.is("", "Secret") {
        encode_secret(inputs);
    }
}

/// The server never returns `stringData`, nor tracks who owns what came from it.
fn encode_secret(inputs: &mut PropertyMap) {
    for key in ["data", "stringData"] {
        if let Some(value) = inputs.get_mut(key) {
            value.reveal_all();
        }
    }
    let texts = inputs.get("stringData").and_then(Value::as_object);
    let can_merge = inputs.get("data").is_none_or(|data| data.as_object().is_some());
    let texts = texts
        .filter(|texts| can_merge && texts.values().all(|text| text.as_str().is_some()))
        .cloned();
    if let Some(Value::Object(data)) = inputs.get_mut("data") {
        for value in data.values_mut() {
            if let Value::String(encoded) = value {
                encoded.retain(|it| !matches!(it, '\r' | '\n'));
            }
        }
    }
    if let Some(texts) = texts {
        inputs.remove("stringData");
        for (key, text) in texts {
            tree::set(
                inputs,
                &["data", &key],
                BASE64_STANDARD.encode(text.as_str().unwrap_or_default()),
            );
        }
    }
    for key in ["data", "stringData"] {
        if let Some(value) = inputs.get_mut(key) {
            *value = std::mem::take(value).into_secret();
        }
    }
}
