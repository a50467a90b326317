//! Configuration as JSON text, with every digit kept.

use plumb_value::Value;
use serde_json::value::RawValue;

use crate::sealed;
use crate::stored::SECURE;

/// Compact JSON with sorted keys, as programs and the history get a structure. A stored secret is
/// `{"secure":…}`; a decrypted one is **revealed**.
pub fn to_json(value: &Value) -> String {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    match value.reveal() {
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) if number.is_finite() => number.to_string(),
        Value::String(text) => string(text),
        Value::Sealed(secret) => format!("{{\"{SECURE}\":{}}}", string(&secret.ciphertext)),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(to_json).collect::<Vec<_>>().join(","))
        }
        Value::Object(map) => {
            let entries: Vec<_> = map
                .iter()
                .map(|(key, item)| format!("{}:{}", string(key), to_json(item)))
                .collect();
            format!("{{{}}}", entries.join(","))
        }
        _ => "null".into(),
    }
}

/// Reads JSON in which `{"secure":…}` is a stored secret. The error quotes none of the text.
pub fn from_json(text: &str) -> Result<Value, String> {
    let checked: &RawValue = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut value = plumb_yaml::json_value(checked.get())
        .ok_or("it repeats a key, or is nested more than 128 levels deep")?;
    seal(&mut value);
    Ok(value)
}

fn seal(value: &mut Value) {
    match value.as_object().filter(|map| map.len() == 1).and_then(|map| map.get(SECURE)?.as_str()) {
        Some(ciphertext) => *value = sealed(ciphertext.to_owned()),
        None => value.for_each_child_mut(seal),
    }
}
