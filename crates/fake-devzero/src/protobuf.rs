//! What becomes of JSON that passes through a protobuf message: unknown fields and enum values
//! vanish, as do zeros that have no presence; floats lose digits, and long integers become text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Map, Value as Json};

use crate::Refusal;

/// The fields of each message and the values of each enum.
static DEFINITIONS: LazyLock<BTreeMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let (mut definitions, mut current) = (BTreeMap::<_, Vec<_>>::new(), "");
    for line in include_str!("messages.txt").lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        if !line.starts_with(' ') {
            current = words.next().unwrap_or_default();
        }
        definitions.entry(current).or_default().extend(words);
    }
    definitions
});

#[derive(Clone, Copy)]
pub(crate) struct Decoder {
    /// Whether the server knows the fields that the published protos lack.
    pub is_current: bool,
}

impl Decoder {
    pub fn message(self, name: &str, given: &Json) -> Result<Json, Refusal> {
        let mut message = Map::new();
        for field in DEFINITIONS.get(name).into_iter().flatten() {
            let Some((name, kind)) = field.trim_start_matches('+').split_once(':') else {
                continue;
            };
            if given[name].is_null() || (field.starts_with('+') && !self.is_current) {
                continue;
            }
            let value = self.field(kind, &given[name]);
            let value = value
                .map_err(|refusal| Refusal::invalid(format!("{name}: {}", refusal.message)))?;
            message.extend(value.map(|value| (name.to_owned(), value)));
        }
        Ok(message.into())
    }

    fn field(self, kind: &str, given: &Json) -> Result<Option<Json>, Refusal> {
        if let Some(element) = kind.strip_prefix('*') {
            let items = given.as_array().ok_or_else(|| Refusal::invalid("not a list"))?;
            let items = items.iter().filter_map(|item| self.value(element, item).transpose());
            let items = items.collect::<Result<Vec<_>, _>>()?;
            return Ok((!items.is_empty()).then(|| items.into()));
        }
        let is_zero = |value: &Json| match kind {
            "bool" => *value == false,
            "string" => *value == "",
            "int64" => *value == "0",
            "int32" | "float" => value.as_f64() == Some(0.0),
            "map" => value.as_object().is_some_and(Map::is_empty),
            _ => false,
        };
        Ok(self.value(kind.trim_start_matches('?'), given)?.filter(|value| !is_zero(value)))
    }

    fn value(self, kind: &str, given: &Json) -> Result<Option<Json>, Refusal> {
        let integer = || given.as_i64().or_else(|| given.as_str()?.parse().ok());
        let value = match (kind, given) {
            ("bool", Json::Bool(_)) | ("string", Json::String(_)) => Some(given.clone()),
            ("map", Json::Object(map)) if map.values().all(Json::is_string) => Some(given.clone()),
            ("int32", _) => integer().and_then(|number| i32::try_from(number).ok()).map(Json::from),
            ("int64", _) => integer().map(|number| number.to_string().into()),
            // As a double, the way that a server which stores one would give it back.
            ("float", Json::Number(number)) => {
                number.as_f64().map(|number| f64::from(number as f32).into())
            }
            (_, Json::Object(_)) if DEFINITIONS.contains_key(kind) => {
                Some(self.message(kind, given)?)
            }
            (_, Json::String(name))
                if DEFINITIONS.get(kind).is_some_and(|words| !words[0].contains(':')) =>
            {
                return Ok(DEFINITIONS[kind].contains(&name.as_str()).then(|| given.clone()));
            }
            _ => None,
        };
        value.map(Some).ok_or_else(|| Refusal::invalid(format!("not a value of the type {kind}")))
    }
}
