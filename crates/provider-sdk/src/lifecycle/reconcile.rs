//! Between what the user wrote and what the service says.

use plumb_value::{PropertyMap, Value};

use super::compare::{aligned, is_unset, is_zero, means_the_same, partners};
use crate::model::{Field, Form, Kind, Protocol, Structure, child};

fn object<'a>(entries: impl Iterator<Item = (&'a Field, Value)>) -> Value {
    let present = entries.filter(|(_, value)| !value.is_null());
    Value::Object(present.map(|(field, value)| (field.name.to_owned(), value)).collect())
}

/// Rebuilds `found` with `each` applied to the structs in it, and `leaf` to all else.
fn rebuild(
    (field, kind): (&Field, &Kind),
    (found, wanted): (&Value, &Value),
    each: fn(&Structure, &Value, &Value) -> Value,
    leaf: fn(&Field, &Kind, &Value, &Value) -> Value,
) -> Value {
    match (kind, found) {
        (Kind::Object(structure), Value::Object(_)) => each(structure, found, wanted),
        (Kind::List(item), Value::Array(items)) => {
            let pairs = aligned(field, item, items, wanted.as_array().unwrap_or_default());
            Value::Array(
                pairs.into_iter().map(|it| rebuild((field, item), it, each, leaf)).collect(),
            )
        }
        (Kind::Map(item), Value::Object(map)) => {
            let entry = |(key, found): (&String, &Value)| {
                (key.clone(), rebuild((field, item), (found, child(wanted, key)), each, leaf))
            };
            Value::Object(map.iter().map(entry).collect())
        }
        _ => leaf(field, kind, found, wanted),
    }
}

/// `found`, but in the spelling and order of `wanted` wherever the two mean the same.
pub(crate) fn reconcile(structure: &Structure, found: &Value, wanted: &Value) -> Value {
    let kept = structure.fields.iter().filter(|field| field.refused.is_none());
    object(kept.map(|field| {
        (field, reconcile_field(field, child(found, field.name), child(wanted, field.name)))
    }))
}

fn reconcile_field(field: &Field, found: &Value, wanted: &Value) -> Value {
    if is_unset(field, found) && !field.output {
        let must_appear = field.required || field.defaulted || field.default.is_some();
        if is_unset(field, wanted) && !(must_appear && wanted.is_null()) {
            return wanted.clone();
        }
        // To leave it out would be to ask for the default.
        match &field.default {
            Some(Value::Bool(_)) if !field.exact => return false.into(),
            Some(Value::Number(_)) if !field.exact => return 0.into(),
            _ => {}
        }
    }
    rebuild((field, &field.kind), (found, wanted), reconcile, respell_leaf)
}

fn respell_leaf(field: &Field, kind: &Kind, found: &Value, wanted: &Value) -> Value {
    if means_the_same(field, kind, found, wanted) { wanted.clone() } else { found.clone() }
}

/// The same for earlier inputs, which gain no zero: the service may have chosen something else for
/// a field that was left out, so writing `false` there is an edit.
pub(super) fn respell(structure: &Structure, earlier: &Value, wanted: &Value) -> Value {
    object(structure.fields.iter().map(|field| {
        let sides @ (earlier, wanted) = (child(earlier, field.name), child(wanted, field.name));
        match wanted.is_null() && is_unset(field, earlier) {
            true => (field, Value::Null),
            false => (field, rebuild((field, &field.kind), sides, respell, respell_leaf)),
        }
    }))
}

/// The part of `found` that `wanted` can differ from: no outputs, and nothing left to the service.
pub(crate) fn input_view(structure: &Structure, found: &Value, wanted: &Value) -> Value {
    object(structure.fields.iter().filter(|field| field.is_input()).map(|field| {
        let (found, wanted) = (child(found, field.name), child(wanted, field.name));
        let view =
            rebuild((field, &field.kind), (found, wanted), input_view, |_, _, it, _| it.clone());
        let is_hollow = matches!(field.kind, Kind::Object(_)) && is_unset(field, &view);
        (field, if wanted.is_null() && (field.defaulted || is_hollow) { Value::Null } else { view })
    }))
}

/// Copies from `source` each field that `takes` picks by what `target` has there.
pub(super) fn carry(
    structure: &Structure,
    target: &mut Value,
    source: &Value,
    takes: fn(&Field, &Value) -> bool,
) {
    let (Value::Object(map), Value::Object(_)) = (target, source) else { return };
    for field in &structure.fields {
        let (mut value, given) =
            (map.remove(field.name).unwrap_or_default(), child(source, field.name));
        if !takes(field, &value) {
            carry_within(field, &field.kind, &mut value, given, takes);
        } else if !given.is_null() || field.local {
            value = given.clone();
        }
        if !value.is_null() {
            map.insert(field.name.to_owned(), value);
        }
    }
}

fn carry_within(
    field: &Field,
    kind: &Kind,
    target: &mut Value,
    source: &Value,
    takes: fn(&Field, &Value) -> bool,
) {
    match (kind, target, source) {
        _ if kind.structure().is_none() => {}
        (Kind::Object(structure), target, _) => carry(structure, target, source, takes),
        (Kind::List(item), Value::Array(items), Value::Array(sources)) => {
            let partners = partners(field, item, sources, items);
            for (target, at) in items.iter_mut().zip(partners) {
                carry_within(
                    field,
                    item,
                    target,
                    at.map_or(&Value::Null, |at| &sources[at]),
                    takes,
                );
            }
        }
        (Kind::Map(item), Value::Object(map), _) => {
            for (key, target) in map {
                carry_within(field, item, target, child(source, key), takes);
            }
        }
        _ => {}
    }
}

/// Calls `visit` on each struct directly inside a field's value.
pub(super) fn for_each_struct(
    kind: &Kind,
    value: &mut Value,
    visit: &mut impl FnMut(&Structure, &mut PropertyMap),
) {
    match (kind, value) {
        (_, Value::Secret(secret)) => for_each_struct(kind, secret.reveal_mut(), visit),
        (Kind::Object(structure), Value::Object(map)) => visit(structure, map),
        (Kind::List(item) | Kind::Map(item), value) if item.structure().is_some() => {
            value.for_each_child_mut(|value| for_each_struct(item, value, visit));
        }
        _ => {}
    }
}

/// What a create is known to give: the inputs, with all that the service decides unknown.
pub(crate) fn anticipated(structure: &Structure, inputs: &Value) -> Value {
    let mut map = crate::model::into_map(inputs.clone());
    forget(structure, &mut map);
    for field in structure.fields.iter().filter(|field| field.has_backend_default) {
        if !is_block(structure, field) {
            map.entry(field.name.to_owned()).or_insert(Value::Unknown);
        }
    }
    map.into()
}

/// Terraform takes the blocks of a plan from the configuration.
fn is_block(structure: &Structure, field: &Field) -> bool {
    structure.protocol == Protocol::Terraform && field.form != Form::Attribute
}

/// Makes unknown what the service has yet to decide, and the outputs that a write may change.
pub(super) fn forget(structure: &Structure, map: &mut PropertyMap) {
    for field in &structure.fields {
        match map.get_mut(field.name) {
            Some(_) if field.output && field.stable => {}
            Some(value) if !field.output => for_each_struct(&field.kind, value, &mut forget),
            _ if field.output || (field.defaulted && !is_block(structure, field)) => {
                map.insert(field.name.to_owned(), Value::Unknown);
            }
            _ => {}
        }
    }
}

/// A value that the provider's struct can always hold: whatever is unknown or invalid is left out.
pub(super) fn decodable(structure: &Structure, value: &Value) -> Value {
    object(structure.fields.iter().map(|field| {
        let value = decodable_part(&field.kind, child(value, field.name));
        (field, if value.is_null() && !field.is_optional_type { blank(&field.kind) } else { value })
    }))
}

fn decodable_part(kind: &Kind, value: &Value) -> Value {
    let or_blank = |kind: &Kind, value: &Value| match decodable_part(kind, value) {
        Value::Null => blank(kind),
        value => value,
    };
    match (kind, value.reveal()) {
        (_, Value::Null | Value::Unknown) => Value::Null,
        (Kind::Object(structure), Value::Object(_)) => decodable(structure, value),
        (Kind::List(item), Value::Array(items)) => {
            Value::Array(items.iter().map(|value| or_blank(item, value)).collect())
        }
        (Kind::Map(item), Value::Object(map)) => {
            Value::Object(map.iter().map(|(key, it)| (key.clone(), or_blank(item, it))).collect())
        }
        (_, value) if super::validate::mismatch(kind, value).is_some() => Value::Null,
        (_, value) => value.clone(),
    }
}

/// An enum has no zero, so its first variant stands in.
fn blank(kind: &Kind) -> Value {
    match kind {
        Kind::Choice([first, ..]) => first.name().into(),
        Kind::Object(structure) => decodable(structure, &Value::Null),
        _ => Value::Null,
    }
}

/// The inputs that describe an imported object.
pub(super) fn declared(structure: &Structure, state: &Value) -> Value {
    let mut inputs = crate::model::into_map(input_view(structure, state, state));
    drop_needless(structure, &mut inputs);
    inputs.into()
}

fn drop_needless(structure: &Structure, map: &mut PropertyMap) {
    for field in &structure.fields {
        let Some(value) = map.get_mut(field.name) else { continue };
        for_each_struct(&field.kind, value, &mut drop_needless);
        if field.defaulted && !field.exact && is_zero(&field.kind, value) {
            map.remove(field.name);
        }
    }
}
