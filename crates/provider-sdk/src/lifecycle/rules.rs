//! A resource in the terms of the drift classifier.

use plumb_drift::{Role, Shape};
use plumb_value::{PropertyPath, Segment};
use serde_json::{Value as Json, json};

use crate::Description;
use crate::model::{Field, Kind, Structure};

/// One item of the list that `GetMapping` serves: the declared rules, and those that fields imply.
pub(crate) fn drift_rules(token: &str, description: &Description, root: &Structure) -> Json {
    let mut rules = description.rules.clone();
    implied(root, &PropertyPath::default(), &mut rules);
    let mut item = json!({"type": token});
    for (kind, rule) in rules {
        match &mut item[kind] {
            Json::Array(list) => list.push(rule),
            none => *none = json!([rule]),
        }
    }
    item
}

fn implied(structure: &Structure, parent: &PropertyPath, rules: &mut Vec<(&str, Json)>) {
    for field in structure.fields.iter().filter(|field| field.is_input()) {
        let mut path = parent.join(Segment::Key(field.name.into()));
        let mut rule = json!({"path": path.to_string()});
        if field.defaulted {
            rules.push(("backend_defaults", rule.clone()));
        }
        if field.is_unordered() {
            field.key_field().into_iter().for_each(|key| rule["key"] = key.name.into());
            rules.push(("keyed_lists", rule));
        }
        let mut kind = &field.kind;
        while let Kind::List(item) | Kind::Map(item) = kind {
            (path, kind) = (path.join(Segment::Any), item);
        }
        kind.structure().into_iter().for_each(|inner| implied(inner, &path, rules));
    }
}

pub(crate) fn shape(structure: &Structure) -> Shape {
    let entry = |field: &Field| (field.name.to_owned(), (Role::Input, shape_of(&field.kind)));
    Shape::Object(structure.fields.iter().filter(|field| field.is_input()).map(entry).collect())
}

fn shape_of(kind: &Kind) -> Shape {
    match kind {
        Kind::Text(_) => Shape::Verbatim,
        Kind::List(item) => Shape::List(shape_of(item).into()),
        Kind::Map(item) => Shape::Map(shape_of(item).into()),
        Kind::Object(structure) => shape(structure),
        _ => Shape::Any,
    }
}
