//! The raw state delta: what turns stored outputs back into the provider's JSON state, without
//! the schema that they were written under.
//!
//! A delta is an object with one key. `obj`, `map` and `arr` give the deltas of what is inside;
//! `plu` makes a list of a bare item; `num` a number of a string; `replace` holds the JSON itself.

use plumb_value::{PropertyMap, Value};

use super::names::snake_case;
use crate::{Cty, Error, Field, Type, json};

/// `None` for a value that reads back as it is stored.
fn compute(ty: &Type, value: &Cty) -> Option<Value> {
    match value {
        Cty::Null | Cty::Unknown | Cty::Bool(_) | Cty::String(_) => None,
        Cty::Number(number) if json::survives_a_double(number) => None,
        Cty::List(items) | Cty::Set(items) if !matches!(ty, Type::Tuple(_)) => {
            let deltas = items
                .iter()
                .enumerate()
                .filter_map(|(index, item)| Some((index.to_string(), compute(ty.item(0), item)?)));
            Some(node("arr", [("el", deltas.collect())]))
        }
        Cty::Map(entries) => {
            let deltas = entries
                .iter()
                .filter_map(|(key, item)| Some((key.clone(), compute(ty.item(0), item)?)));
            Some(node("map", [("el", deltas.collect())]))
        }
        Cty::Object(_) => Some(of_object(ty, value, None)),
        _ => Some(replacement(ty, value)),
    }
}

/// A null attribute is left out, since providers read a missing one as null.
pub(super) fn of_object(ty: &Type, value: &Cty, exported: Option<&PropertyMap>) -> Value {
    let (mut deltas, mut renamed) = (PropertyMap::new(), PropertyMap::new());
    for (field, item) in ty.fields().iter().zip(value.items()) {
        if *item != Cty::Null && snake_case(&field.property) != field.name {
            renamed.insert(field.property.clone(), field.name.as_str().into());
        }
        if let Some(delta) = of_field(field, item) {
            let output = exported.and_then(|exported| exported.get(&field.property));
            let is_secret = output.is_some_and(Value::contains_secrets) && names_map_keys(&delta);
            deltas.insert(field.property.clone(), delta.secret_if(is_secret));
        }
    }
    node("obj", [("ps", deltas), ("renamed", renamed)])
}

fn of_field(field: &Field, value: &Cty) -> Option<Value> {
    match (field.single_item(), value) {
        (Some(ty), Cty::List(items) | Cty::Set(items)) if items.len() <= 1 => match items.first() {
            None => Some(node("plu", [])),
            Some(item @ Cty::Object(_)) => {
                Some(single("plu", single("i", of_object(ty, item, None))))
            }
            Some(_) => Some(replacement(&field.ty, value)),
        },
        _ => compute(&field.ty, value),
    }
}

/// Always secret, since the output that it repeats may be made secret later.
fn replacement(ty: &Type, value: &Cty) -> Value {
    single("replace", single("raw", json::to_plain(ty, value))).into_secret()
}

fn names_map_keys(delta: &Value) -> bool {
    delta.find(&|delta| part(delta, "map").and_then(|map| part(map, "el")).is_some()).is_some()
}

fn single(key: &str, value: Value) -> Value {
    Value::Object(PropertyMap::from([(key.to_owned(), value)]))
}

fn node<const N: usize>(kind: &str, parts: [(&str, PropertyMap); N]) -> Value {
    let parts = parts.into_iter().filter(|(_, part)| !part.is_empty());
    single(kind, Value::Object(parts.map(|(key, part)| (key.to_owned(), part.into())).collect()))
}

fn part<'a>(delta: &'a Value, key: &str) -> Option<&'a Value> {
    delta.reveal().as_object()?.get(key)
}

/// The delta for `key` in one of a node's tables.
fn inner<'a>(node: &'a Value, table: &str, key: &str) -> &'a Value {
    part(node, table).and_then(|table| part(table, key)).unwrap_or(&Value::Null)
}

/// The JSON state that `outputs` and their delta stand for.
pub(super) fn recover_outputs(delta: &Value, outputs: &PropertyMap) -> Result<Value, Error> {
    match part(delta, "obj") {
        Some(node) => recover_object(node, outputs),
        None => recover(delta, &Value::Object(outputs.clone())),
    }
}

fn recover(delta: &Value, stored: &Value) -> Result<Value, Error> {
    let first = delta.reveal().as_object().and_then(PropertyMap::first_key_value);
    let (kind, node) = first.map_or(("", &Value::Null), |(kind, node)| (kind.as_str(), node));
    Ok(match (kind, stored.reveal()) {
        ("replace", _) => {
            let mut raw = part(node, "raw").cloned().unwrap_or_default();
            raw.reveal_all();
            raw
        }
        ("plu", Value::Null) => Value::Array(Vec::new()),
        ("plu", item) => {
            Value::Array(vec![recover(part(node, "i").unwrap_or(&Value::Null), item)?])
        }
        ("obj", Value::Object(properties)) => recover_object(node, properties)?,
        ("map", Value::Object(entries)) => Value::Object(
            (entries.iter())
                .map(|(key, item)| Ok((key.clone(), recover(inner(node, "el", key), item)?)))
                .collect::<Result<_, Error>>()?,
        ),
        ("arr" | "", Value::Array(items)) => Value::Array(
            (items.iter().enumerate())
                .map(|(index, item)| recover(inner(node, "el", &index.to_string()), item))
                .collect::<Result<_, _>>()?,
        ),
        ("num", Value::String(text)) => Value::Number(json::parse_number(text)?),
        ("", plain @ (Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_))) => {
            plain.clone()
        }
        ("", other) => return Err(Error::new(format!("{} has no delta", other.kind()))),
        (_, other) => {
            return Err(Error::new(format!("`{kind}` does not apply to {}", other.kind())));
        }
    })
}

fn recover_object(node: &Value, properties: &PropertyMap) -> Result<Value, Error> {
    let ignored =
        part(node, "ignored").and_then(|keys| keys.reveal().as_array()).unwrap_or_default();
    let is_state = |key: &&String| {
        !super::stored::is_bookkeeping(key)
            && !ignored.iter().any(|other| other.as_str() == Some(key))
    };
    let deltas = part(node, "ps").and_then(|deltas| deltas.reveal().as_object());
    let unstored =
        deltas.into_iter().flat_map(PropertyMap::keys).filter(|key| !properties.contains_key(*key));
    let attribute = |key: &String| {
        let name = inner(node, "renamed", key).reveal().as_str();
        let raw = recover(inner(node, "ps", key), properties.get(key).unwrap_or(&Value::Null))
            .map_err(|error| Error::new(format!("{key}: {error}")))?;
        Ok((name.map_or_else(|| snake_case(key), str::to_owned), raw))
    };
    let attributes = properties.keys().filter(is_state).chain(unstored).map(attribute);
    Ok(Value::Object(attributes.collect::<Result<_, Error>>()?))
}
