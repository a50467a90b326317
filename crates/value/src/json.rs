//! Values as plain JSON, where no object has a special meaning.

use serde_json::Value as Json;

use crate::{Number, Value};

/// Reads plain JSON. Numbers are as precise as `serde_json` left them: 64 bits.
pub fn from_plain(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => {
            number.to_string().parse::<Number>().map_or(Value::Null, Value::Number)
        }
        Json::String(text) => Value::String(text.clone()),
        Json::Array(items) => Value::Array(items.iter().map(from_plain).collect()),
        Json::Object(map) => {
            Value::Object(map.iter().map(|(key, item)| (key.clone(), from_plain(item))).collect())
        }
    }
}
