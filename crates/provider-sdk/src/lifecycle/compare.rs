//! When two values mean the same.

use plumb_value::Value;

use crate::model::{Field, Kind, Spelling, Structure, child};

/// Whether a service that cannot tell zero from unset might say either for the other.
pub(super) fn is_zero(kind: &Kind, value: &Value) -> bool {
    match (kind, value) {
        (_, Value::Null | Value::Bool(false)) => true,
        (_, Value::Number(number)) => number.as_i64() == Some(0),
        (_, Value::String(text)) => text.is_empty(),
        (_, Value::Array(items)) => items.is_empty(),
        (Kind::Object(structure), Value::Object(_)) => {
            structure.fields.iter().all(|field| is_unset(field, child(value, field.name)))
        }
        (_, Value::Object(map)) => map.is_empty(),
        _ => false,
    }
}

pub(super) fn is_unset(field: &Field, value: &Value) -> bool {
    if field.exact { value.is_null() } else { is_zero(&field.kind, value) }
}

/// Whether `found` is what `wanted` asks for, apart from outputs and what is left to the service.
fn satisfies(field: &Field, kind: &Kind, found: &Value, wanted: &Value) -> bool {
    match (kind, found, wanted) {
        (Kind::Object(structure), Value::Object(_), Value::Object(_)) => {
            satisfies_all(structure, found, wanted)
        }
        (Kind::List(item), Value::Array(found), Value::Array(wanted)) => {
            let is_met = |(wanted, at): (&Value, Option<usize>)| {
                at.is_some_and(|at| satisfies(field, item, &found[at], wanted))
            };
            found.len() == wanted.len()
                && wanted.iter().zip(partners(field, item, found, wanted)).all(is_met)
        }
        (Kind::Map(item), Value::Object(found), Value::Object(wanted)) => {
            found.keys().eq(wanted.keys())
                && found.values().zip(wanted.values()).all(|(a, b)| satisfies(field, item, a, b))
        }
        _ => means_the_same(field, kind, found, wanted),
    }
}

fn satisfies_all(structure: &Structure, found: &Value, wanted: &Value) -> bool {
    structure.fields.iter().filter(|field| field.is_input()).all(|field| {
        let (found, wanted) = (child(found, field.name), child(wanted, field.name));
        (field.defaulted && wanted.is_null())
            || (is_unset(field, found) && (field.once || field.local || is_unset(field, wanted)))
            || satisfies(field, &field.kind, found, wanted)
    })
}

/// For values that are not taken apart.
pub(super) fn means_the_same(field: &Field, kind: &Kind, a: &Value, b: &Value) -> bool {
    match (kind, a, b) {
        _ if a.equivalent(b) => true,
        _ if is_declared_equal(field, a, b) => true,
        (Kind::Float32, Value::Number(a), Value::Number(b)) => {
            a.to_string().parse::<f32>() == b.to_string().parse::<f32>()
        }
        (Kind::Choice(all), ..) => {
            Spelling::find(all, a).is_some_and(|at| Spelling::find(all, b) == Some(at))
        }
        (Kind::Text(format), Value::String(a), Value::String(b)) => {
            let meaning = |text: &str| ((*format)?.meaning)(text);
            field.same.is_some_and(|same| same(a, b))
                || meaning(a).is_some_and(|a| meaning(b) == Some(a))
        }
        _ => false,
    }
}

fn is_declared_equal(field: &Field, found: &Value, wanted: &Value) -> bool {
    let is_solid = |value: &Value| !value.is_null() && !value.contains_unknowns();
    field.equal.is_some_and(|equal| is_solid(found) && is_solid(wanted) && equal(found, wanted))
}

/// For each wanted element, where it is among those found: by its key in a keyed list, by its
/// content in a set, and otherwise by its place.
pub(super) fn partners(
    field: &Field,
    item: &Kind,
    found: &[Value],
    wanted: &[Value],
) -> Vec<Option<usize>> {
    if !field.is_unordered() {
        return (0..wanted.len()).map(|at| (at < found.len()).then_some(at)).collect();
    }
    let key = field.key_field();
    let is_partner = |found: &Value, wanted: &Value| match key {
        Some(key) => {
            means_the_same(key, &key.kind, child(found, key.name), child(wanted, key.name))
        }
        None => satisfies(field, item, found, wanted),
    };
    let mut free: std::collections::VecDeque<usize> = (0..found.len()).collect();
    let take =
        |wanted: &Value| free.remove(free.iter().position(|at| is_partner(&found[*at], wanted))?);
    wanted.iter().map(take).collect()
}

/// The elements found, in the order of the wanted ones, each with the one that it most likely
/// stands for, or null.
pub(super) fn aligned<'a>(
    field: &Field,
    item: &Kind,
    found: &'a [Value],
    wanted: &'a [Value],
) -> Vec<(&'a Value, &'a Value)> {
    let partners = partners(field, item, found, wanted);
    let mut is_taken = vec![false; found.len()];
    partners.iter().flatten().for_each(|at| is_taken[*at] = true);
    let mut spare = found.iter().zip(is_taken).filter(|(_, taken)| !taken).map(|(it, _)| it);
    let mut pairs = Vec::with_capacity(found.len());
    for (wanted, at) in wanted.iter().zip(partners) {
        let found =
            at.map(|at| &found[at]).or_else(|| field.key.is_none().then(|| spare.next())?);
        pairs.extend(found.map(|found| (found, wanted)));
    }
    pairs.extend(spare.map(|found| (found, &Value::Null)));
    pairs
}
