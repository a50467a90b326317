//! The fields that requests may have. The service drops others; failing on them finds a client's typos.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value as Json;

use crate::http::{Outcome, Refusal};

/// What `tests/databricks/shapes.py` prints for the official SDK: a line for each request, struct and enum.
pub const SHAPES: &str = include_str!("shapes.txt");

static BY_NAME: LazyLock<BTreeMap<&str, &str>> =
    LazyLock::new(|| SHAPES.lines().filter_map(|line| line.split_once(' ')).collect());

/// Each with its type. A required one ends in `!`.
fn fields(shape: &str) -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    let list = BY_NAME.get(shape).and_then(|body| body.strip_prefix("{ ")?.strip_suffix(" }"));
    list.unwrap_or_default().split(", ").filter_map(|field| field.split_once(": "))
}

pub(crate) fn has_field(shape: &str, name: &str) -> bool {
    fields(shape).any(|(field, _)| field.trim_end_matches('!') == name)
}

/// Like the service, it keeps no nulls, empty lists or empty maps.
pub(crate) fn admit(shape: &str, request: &Json) -> Outcome {
    Ok(read(shape, request, "request")?.unwrap_or_default())
}

fn read(shape: &str, value: &Json, place: &str) -> Outcome<Option<Json>> {
    let inner = shape.get(1..shape.len() - 1).unwrap_or_default();
    let values = BY_NAME.get(shape).and_then(|body| body.strip_prefix("= "));
    let fits = match (shape, value) {
        (_, Json::Null) => return Ok(None),
        ("str", _) => value.is_string(),
        ("bool", _) => value.is_boolean(),
        ("int", _) => value.is_i64(),
        ("float", _) => value.is_number(),
        (_, Json::Array(items)) if shape.starts_with('[') => {
            let items = items.iter().filter_map(|item| read(inner, item, place).transpose());
            let items: Vec<_> = items.collect::<Outcome<_>>()?;
            return Ok((!items.is_empty()).then(|| items.into()));
        }
        (_, Json::Object(map)) if shape.starts_with('{') => {
            map.values().try_for_each(|item| read(inner, item, place).map(drop))?;
            return Ok((!map.is_empty()).then(|| value.clone()));
        }
        (_, Json::Object(_)) if values.is_none() && !shape.starts_with('[') => {
            return read_struct(shape, value, place).map(Some);
        }
        _ => values.is_some_and(|values| values.split(" | ").any(|it| value == it)),
    };
    let misfit =
        || Refusal::new(400, "MALFORMED_REQUEST", format!("{place} is not a valid {shape}"));
    fits.then(|| Some(value.clone())).ok_or_else(misfit)
}

fn read_struct(shape: &str, object: &Json, place: &str) -> Outcome {
    let mut keys = object.as_object().into_iter().flat_map(|map| map.keys());
    if let Some(key) = keys.find(|key| !has_field(shape, key)) {
        return Err(Refusal::new(
            400,
            "MALFORMED_REQUEST",
            format!("{place} has the unknown field {key}"),
        ));
    }
    let mut kept = serde_json::Map::new();
    for (field, kind) in fields(shape) {
        let name = field.trim_end_matches('!');
        // A policy may supply the runtime, so it is asked for later.
        if object[name].is_null() && field.ends_with('!') && name != "spark_version" {
            return Err(Refusal::invalid(format!("Missing required field: {place}.{name}")));
        }
        if !object[name].is_null() {
            kept.extend(
                read(kind, &object[name], &format!("{place}.{name}"))?
                    .map(|it| (name.to_owned(), it)),
            );
        }
    }
    Ok(kept.into())
}
