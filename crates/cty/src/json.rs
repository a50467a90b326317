//! The JSON form of values, in which state is stored. Numbers keep every digit.
//!
//! JSON documents are held as plain property values: no marks, no unknowns.

use std::collections::BTreeMap;

use plumb_value::{Number, PropertyMap, Value};
use serde_json::value::RawValue;

use crate::{Cty, Error, MAX_DEPTH, Type};

pub fn encode(ty: &Type, value: &Cty) -> String {
    write(&to_plain(ty, value))
}

pub fn decode(ty: &Type, text: &[u8]) -> Result<Cty, Error> {
    from_plain(ty, &parse(text)?)
}

pub(crate) fn parse(text: &[u8]) -> Result<Value, Error> {
    parse_raw(serde_json::from_slice(text)?, 0)
}

fn parse_raw(raw: &RawValue, depth: usize) -> Result<Value, Error> {
    if depth > MAX_DEPTH {
        return Err(Error::new(format!(
            "the JSON is nested too deeply: the limit is {MAX_DEPTH} levels"
        )));
    }
    let text = raw.get();
    Ok(match text.as_bytes().first() {
        Some(b'{') => Value::Object(
            serde_json::from_str::<BTreeMap<String, &RawValue>>(text)?
                .into_iter()
                .map(|(key, item)| Ok((key, parse_raw(item, depth + 1)?)))
                .collect::<Result<_, Error>>()?,
        ),
        Some(b'[') => Value::Array(
            serde_json::from_str::<Vec<&RawValue>>(text)?
                .into_iter()
                .map(|item| parse_raw(item, depth + 1))
                .collect::<Result<_, _>>()?,
        ),
        Some(b'"') => Value::String(serde_json::from_str(text)?),
        Some(b't' | b'f') => Value::Bool(text == "true"),
        Some(b'n') => Value::Null,
        _ => Value::Number(parse_number(text)?),
    })
}

/// Decimal text, or an infinity as Go spells it.
pub(crate) fn parse_number(text: &str) -> Result<Number, Error> {
    match text {
        "inf" | "Inf" | "+Inf" => Ok(f64::INFINITY.into()),
        "-inf" | "-Inf" => Ok(f64::NEG_INFINITY.into()),
        _ => text.parse().map_err(|error| Error::new(format!("bad number: {error}"))),
    }
}

pub(crate) fn write(plain: &Value) -> String {
    let mut text = String::new();
    write_to(&mut text, plain);
    text
}

fn write_to(out: &mut String, plain: &Value) {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    match plain.reveal() {
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) if number.is_finite() => out.push_str(&number.to_string()),
        Value::Number(number) => out.push_str(&quoted(&number.to_string())),
        Value::String(text) => out.push_str(&quoted(text)),
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                write_to(out, item);
            }
            out.push(']');
        }
        Value::Object(entries) => {
            out.push('{');
            for (index, (key, item)) in entries.iter().enumerate() {
                out.extend([if index == 0 { "" } else { "," }, &quoted(key), ":"]);
                write_to(out, item);
            }
            out.push('}');
        }
        _ => out.push_str("null"),
    }
}

pub(crate) fn to_plain(ty: &Type, value: &Cty) -> Value {
    match value {
        Cty::Null | Cty::Unknown => Value::Null,
        Cty::Bool(flag) => Value::Bool(*flag),
        // Providers read a number from a string too, and a string survives tools that use doubles.
        Cty::Number(number) if !survives_a_double(number) => Value::String(number.to_string()),
        Cty::Number(number) => Value::Number(number.clone()),
        Cty::String(text) => Value::String(text.clone()),
        Cty::List(items) | Cty::Set(items) => Value::Array(
            items.iter().enumerate().map(|(index, item)| to_plain(ty.item(index), item)).collect(),
        ),
        Cty::Map(entries) => Value::Object(
            entries.iter().map(|(key, item)| (key.clone(), to_plain(ty.item(0), item))).collect(),
        ),
        Cty::Object(items) => Value::Object(
            (ty.fields().iter().zip(items))
                .map(|(field, item)| (field.name.clone(), to_plain(&field.ty, item)))
                .collect(),
        ),
        Cty::Typed(typed) => Value::Object(PropertyMap::from([
            ("type".into(), typed.0.to_plain()),
            ("value".into(), to_plain(&typed.0, &typed.1)),
        ])),
    }
}

pub(crate) fn survives_a_double(number: &Number) -> bool {
    number.is_finite() && number.as_exact_f64().is_some()
}

/// A missing attribute is null, and one that the type lacks is dropped.
pub(crate) fn from_plain(ty: &Type, plain: &Value) -> Result<Cty, Error> {
    let sequence = |items: &[Value]| {
        let items = items.iter().enumerate().map(|(index, item)| from_plain(ty.item(index), item));
        Ok::<_, Error>(Cty::sequence(ty, items.collect::<Result<_, _>>()?))
    };
    let member = |entries: &PropertyMap, name: &str, ty: &Type| {
        entries.get(name).map_or(Ok(Cty::Null), |item| from_plain(ty, item))
    };
    Ok(match (ty, plain.reveal()) {
        (_, Value::Null) => Cty::Null,
        (Type::Bool, Value::Bool(flag)) => Cty::Bool(*flag),
        (Type::Number, Value::Number(number)) => Cty::Number(number.clone()),
        (Type::Number, Value::String(text)) => Cty::Number(parse_number(text)?),
        (Type::String, Value::String(text)) => Cty::String(text.clone()),
        (Type::List(_) | Type::Set(_), Value::Array(items)) => sequence(items)?,
        (Type::Tuple(types), Value::Array(items)) if types.len() == items.len() => sequence(items)?,
        (Type::Map(item_type), Value::Object(entries)) => Cty::Map(
            (entries.iter())
                .map(|(key, item)| Ok((key.clone(), from_plain(item_type, item)?)))
                .collect::<Result<_, Error>>()?,
        ),
        (Type::Object(object), Value::Object(entries)) => Cty::Object(
            (object.fields.iter())
                .map(|field| member(entries, &field.name, &field.ty))
                .collect::<Result<_, _>>()?,
        ),
        (Type::Dynamic, Value::Object(entries)) => {
            let ty = Type::from_plain(entries.get("type").unwrap_or(&Value::Null))?;
            let value = member(entries, "value", &ty)?;
            Cty::Typed(Box::new((ty, value)))
        }
        (_, other) => {
            return Err(Error::new(format!("expected {}, found {}", ty.kind(), other.kind())));
        }
    })
}

/// Removes the attributes that `ty` no longer has, which a provider would refuse.
pub(crate) fn drop_removed(ty: &Type, plain: &mut Value) {
    match (ty, plain) {
        (Type::Object(object), Value::Object(entries)) => entries.retain(|name, item| {
            object.field(name).map(|(_, field)| drop_removed(&field.ty, item)).is_some()
        }),
        (Type::List(item_type) | Type::Set(item_type) | Type::Map(item_type), plain) => {
            plain.for_each_child_mut(|item| drop_removed(item_type, item));
        }
        _ => {}
    }
}
