//! Values as text, byte for byte as Go writes them: that text becomes inputs, and a difference
//! would show as a change when a stack moves between plumb and Pulumi.

use std::collections::BTreeMap;
use std::fmt::Write;

use plumb_value::Number;
use serde_json::value::RawValue;

use super::MAX_DEPTH;
use crate::datum::{Datum, Kind};

/// Writes JSON, skipping unknowns. The error is the part that JSON cannot hold.
pub(super) fn write<'a>(datum: &'a Datum, out: &mut String) -> Result<(), &'a Datum> {
    match datum.meaning() {
        Kind::Null => out.push_str("null"),
        Kind::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Kind::Number(number) if number.is_finite() => out.push_str(&number_text(number)),
        Kind::Text(text) => write_string(text, out),
        Kind::List(group) => {
            out.push('[');
            for (position, item) in group.parts.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                write(item, out)?;
            }
            out.push(']');
        }
        Kind::Object(group) => {
            out.push('{');
            for (position, (key, field)) in group.parts.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                write_string(key, out);
                out.push(':');
                write(&field.value, out)?;
            }
            out.push('}');
        }
        Kind::Unknown(_) => {}
        _ => return Err(datum),
    }
    Ok(())
}

fn number_text(number: &Number) -> String {
    match number.as_exact_f64() {
        Some(float) if float.abs() >= 1e21 => format!("{float:e}").replace('e', "e+"),
        Some(float) if float != 0.0 && float.abs() < 1e-6 => format!("{float:e}"),
        _ => number.to_string(),
    }
}

fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\0'..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                // Writing to a string cannot fail.
                let _ = write!(out, "\\u{:04x}", u32::from(character));
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// Writes a value as Go's `%v` does. The error is the part that has no such form.
pub(super) fn write_as_go<'a>(datum: &'a Datum, out: &mut String) -> Result<(), &'a Datum> {
    match &datum.kind {
        Kind::Null => out.push_str("<nil>"),
        Kind::List(group) => {
            out.push('[');
            for (position, item) in group.parts.iter().enumerate() {
                out.extend((position > 0).then_some(' '));
                write_as_go(item, out)?;
            }
            out.push(']');
        }
        Kind::Object(group) => {
            out.push_str("map[");
            for (position, (key, field)) in group.parts.iter().enumerate() {
                out.extend((position > 0).then_some(' '));
                out.extend([key, ":"]);
                write_as_go(&field.value, out)?;
            }
            out.push(']');
        }
        _ => out.push_str(&datum.as_text().ok_or(datum)?),
    }
    Ok(())
}

/// Reads a JSON list or object. Its numbers keep their text.
pub(super) fn read_structure(text: &str) -> Option<Kind> {
    let text = text.trim();
    text.starts_with(['[', '{']).then(|| read(text, MAX_DEPTH)).flatten()
}

fn read(text: &str, depth: usize) -> Option<Kind> {
    let inner = |raw: &RawValue| Some(Datum::from(read(raw.get(), depth.checked_sub(1)?)?));
    Some(match text.as_bytes().first()? {
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            Kind::list(items.into_iter().map(inner).collect::<Option<_>>()?)
        }
        b'{' => {
            let entries: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
            let entries = entries.iter().map(|(key, raw)| Some((key.as_str(), inner(raw)?)));
            Datum::record(entries.collect::<Option<Vec<_>>>()?).kind
        }
        b'"' => Kind::Text(serde_json::from_str::<String>(text).ok()?.into()),
        b'n' => Kind::Null,
        b't' | b'f' => Kind::Bool(text == "true"),
        _ => Kind::untyped(text, Kind::Number(text.parse().ok()?)),
    })
}
