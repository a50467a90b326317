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

/// Compact JSON text with secrets in the clear and every digit kept. What JSON cannot hold is null.
pub fn to_revealed_text(value: &Value) -> String {
    let quote = |text: &str| Json::from(text).to_string();
    match value.reveal() {
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) if number.is_finite() => number.to_string(),
        Value::String(text) => quote(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(to_revealed_text).collect::<Vec<_>>().join(","))
        }
        Value::Object(map) => {
            let fields =
                map.iter().map(|(key, item)| format!("{}:{}", quote(key), to_revealed_text(item)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
        }
        _ => "null".to_owned(),
    }
}
