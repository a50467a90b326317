//! Structs to and from protobuf's JSON form, which most REST services accept as well.

use heck::ToLowerCamelCase;
use plumb_value::{Number, Value, json};
use serde_json::Value as Json;

use super::{Data, Field, Format, Kind, Spelling, child};
use crate::{Error, Result};

/// A request's JSON. Outputs and fields that are `None` are left out, and enums take their wire
/// spelling.
pub fn to_wire<T: Data>(data: &T) -> Json {
    encode(&T::kind(), &data.to_value(), key)
}

/// The same with Rust's names as keys, for a service that spells them in snake case.
pub fn to_rest<T: Data>(data: &T) -> Json {
    encode(&T::kind(), &data.to_value(), |field| field.wire.unwrap_or(field.rust_name).to_owned())
}

/// Reads an answer. What is absent is `None` or zero, and keys that the struct lacks are skipped.
pub fn from_wire<T: Data>(json: &Json) -> Result<T> {
    let read = decode(&T::kind(), json).and_then(|value| T::from_value(&value));
    read.map_err(|error| error.during("reading the service's answer"))
}

fn travels(field: &&Field) -> bool {
    !field.local && !field.unsent && field.refused.is_none()
}

fn key(field: &Field) -> String {
    field.wire.map_or_else(|| field.rust_name.to_lower_camel_case(), str::to_owned)
}

fn encode(kind: &Kind, value: &Value, key: fn(&Field) -> String) -> Json {
    match (kind, value) {
        (Kind::Object(structure), Value::Object(_)) => {
            let sent = structure.fields.iter().filter(travels).filter(|field| !field.output);
            sent.filter(|field| !child(value, field.name).is_null())
                .map(|field| (key(field), encode(&field.kind, child(value, field.name), key)))
                .collect()
        }
        (Kind::List(kind), Value::Array(items)) => {
            items.iter().map(|it| encode(kind, it, key)).collect()
        }
        (Kind::Map(kind), Value::Object(map)) => {
            map.iter().map(|(name, item)| (name.clone(), encode(kind, item, key))).collect()
        }
        (Kind::Choice(all), _) => Spelling::find(all, value).map(|at| all[at].wire).into(),
        (Kind::Text(Some(Format { on_wire: Some(spell), .. })), Value::String(text)) => {
            spell(text).unwrap_or_default()
        }
        _ => serde_json::from_str(&json::to_revealed_text(value)).unwrap_or_default(),
    }
}

fn decode(kind: &Kind, answer: &Json) -> Result<Value> {
    Ok(match (kind, answer) {
        (_, Json::Null) => Value::Null,
        (Kind::Object(structure), Json::Object(map)) => {
            let entry = |field: &Field| {
                let item = map.get(&key(field)).or(map.get(field.rust_name)).unwrap_or(&Json::Null);
                let item = decode(&field.kind, item).map_err(|error| error.inside(field.name))?;
                Ok((field.name.to_owned(), item))
            };
            Value::Object(
                structure.fields.iter().filter(travels).map(entry).collect::<Result<_>>()?,
            )
        }
        (Kind::Object(_), _) => return Err(Error::new("expected an object")),
        (Kind::List(kind), Json::Array(items)) => {
            let mut items = items.iter().map(|it| decode(kind, it)).collect::<Result<Vec<_>>>()?;
            items.retain(|item| !item.is_null() || !matches!(**kind, Kind::Choice(_)));
            Value::Array(items)
        }
        (Kind::Map(kind), Json::Object(map)) => {
            let entry = |(key, item): (&String, &Json)| Ok((key.clone(), decode(kind, item)?));
            Value::Object(map.iter().map(entry).collect::<Result<_>>()?)
        }
        (Kind::Choice(all), _) => decode_choice(all, answer)?,
        (Kind::Integer(..) | Kind::Float32 | Kind::Float64, Json::String(text)) => {
            text.parse::<Number>().map_err(|_| Error::new("expected a number"))?.into()
        }
        (Kind::Text(Some(_)), Json::String(text)) if text.is_empty() => Value::Null,
        (Kind::Text(Some(_)), Json::Number(number)) => number.to_string().into(),
        _ => json::from_plain(answer),
    })
}

fn decode_choice(all: &[Spelling], answer: &Json) -> Result<Value> {
    let is_unset = |text: &str| text.is_empty() || text.ends_with("UNSPECIFIED");
    match all.iter().find(|it| *answer == it.wire || (*answer == it.number && it.number != 0)) {
        Some(spelling) => Ok(spelling.name().into()),
        None if *answer == 0 || answer.as_str().is_some_and(is_unset) => Ok(Value::Null),
        None => Err(Error::new(format!("the provider does not know the value {answer}"))),
    }
}
