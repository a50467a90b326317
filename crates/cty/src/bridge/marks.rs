//! What must stay out of plain state: sensitive inputs, copies of secrets and write-only values.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_value::{MASK, PropertyMap, PropertyPath, Segment, Value};

use super::inputs::structure_in;
use crate::{Field, Type};

/// A shorter secret would turn up inside unrelated text by chance, so it must match in full.
const SHORTEST_PART: usize = 4;

/// The strings inside secrets, to recognise where a provider has copied them.
#[derive(Clone, Default)]
pub struct SecretTexts(BTreeSet<String>);

impl SecretTexts {
    pub fn learn(&mut self, properties: &PropertyMap) {
        properties.values().for_each(|value| self.learn_value(value, false));
    }

    fn learn_value(&mut self, value: &Value, within_secret: bool) {
        let is_secret = within_secret || value.is_secret();
        match value.reveal() {
            Value::String(text) if is_secret && !text.is_empty() => {
                let escaped = serde_json::Value::from(text.as_str()).to_string();
                let escaped = escaped[1..escaped.len() - 1].to_owned();
                let others = [escaped, text.trim().to_owned(), STANDARD.encode(text)];
                self.0.extend(others.into_iter().filter(|other| other.len() > SHORTEST_PART));
                self.0.insert(text.clone());
            }
            Value::Array(items) => items.iter().for_each(|item| self.learn_value(item, is_secret)),
            Value::Object(map) => map.values().for_each(|item| self.learn_value(item, is_secret)),
            _ => {}
        }
    }

    fn found_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a String> {
        let is_part = |secret: &str| secret.len() >= SHORTEST_PART && text.contains(secret);
        self.0.iter().filter(move |secret| *secret == text || is_part(secret))
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.found_in(text).next().is_some()
    }

    /// `text` with each secret in it masked.
    pub fn mask(&self, text: &str) -> String {
        let mut found: Vec<&String> = self.found_in(text).collect();
        found.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        found.iter().fold(text.to_owned(), |text, secret| text.replace(*secret, MASK))
    }
}

/// Marks the inputs that the schema calls sensitive or write-only.
pub fn mark_sensitive(ty: &Type, inputs: &mut PropertyMap) {
    let is_hidden = |field: &Field| field.sensitive || field.write_only;
    visit_fields(ty, inputs, &mut PropertyPath::default(), &mut |field, value, _| {
        // JSON text cannot be secret in part.
        let is_hidden_text = || field.ty.has_field(&is_hidden) && structure_in(value).is_some();
        if !value.is_null() && (is_hidden(field) || is_hidden_text()) {
            *value = std::mem::take(value).into_secret();
        }
        true
    });
}

/// Marks what is at `path` secret, or the deepest value on the way to it.
pub fn mark_path(properties: &mut PropertyMap, path: &PropertyPath) {
    fn mark(value: &mut Value, rest: &[Segment]) {
        let child = match (&mut *value, rest.first()) {
            (Value::Object(map), Some(Segment::Key(key))) => map.get_mut(key),
            (Value::Array(items), Some(Segment::Index(index))) => items.get_mut(*index),
            _ => return *value = std::mem::take(value).into_secret(),
        };
        child.into_iter().for_each(|child| mark(child, &rest[1..]));
    }
    if let Some(value) = path.root_key().and_then(|key| properties.get_mut(key)) {
        mark(value, &path.0[1..]);
    }
}

/// The write-only values of one resource, held apart from its inputs so that they are never stored.
#[derive(Clone, Default)]
pub struct WriteOnly(Vec<(PropertyPath, Value)>);

impl WriteOnly {
    pub fn take_from(ty: &Type, inputs: &mut PropertyMap) -> Self {
        let mut taken = Vec::new();
        visit_fields(ty, inputs, &mut PropertyPath::default(), &mut |field, value, path| {
            if field.write_only {
                taken.push((path.clone(), std::mem::take(value)));
            }
            !field.write_only
        });
        WriteOnly(taken)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn put_back(&self, inputs: PropertyMap) -> PropertyMap {
        let mut whole = Value::Object(inputs);
        for (path, value) in &self.0 {
            insert(&mut whole, &path.0, value);
        }
        if let Value::Object(inputs) = whole { inputs } else { PropertyMap::new() }
    }
}

fn insert(target: &mut Value, path: &[Segment], value: &Value) {
    let (child, rest) = match (revealed(target), path) {
        (Value::Object(map), [Segment::Key(key)]) => {
            return drop(map.insert(key.clone(), value.clone()));
        }
        (Value::Object(map), [Segment::Key(key), rest @ ..]) => (map.get_mut(key), rest),
        (Value::Array(items), [Segment::Index(index), rest @ ..]) => (items.get_mut(*index), rest),
        _ => return,
    };
    if let Some(child) = child {
        insert(child, rest, value);
    }
}

fn revealed(value: &mut Value) -> &mut Value {
    match value {
        Value::Secret(secret) => revealed(secret.reveal_mut()),
        Value::Output(output) => revealed(&mut output.value),
        other => other,
    }
}

/// Visits each given field at any depth, and removes it if `visit` returns false.
fn visit_fields(
    ty: &Type,
    properties: &mut PropertyMap,
    path: &mut PropertyPath,
    visit: &mut impl FnMut(&Field, &mut Value, &PropertyPath) -> bool,
) {
    for field in ty.fields() {
        let Some(value) = properties.get_mut(&field.property) else { continue };
        path.0.push(Segment::Key(field.property.clone()));
        if visit(field, value, path) {
            visit_inside(field.single_item().unwrap_or(&field.ty), value, path, visit);
        } else {
            properties.remove(&field.property);
        }
        path.0.pop();
    }
}

fn visit_inside(
    ty: &Type,
    value: &mut Value,
    path: &mut PropertyPath,
    visit: &mut impl FnMut(&Field, &mut Value, &PropertyPath) -> bool,
) {
    let items: Vec<(Segment, &mut Value)> = match (ty, revealed(value)) {
        (Type::Object(_), Value::Object(properties)) => {
            return visit_fields(ty, properties, path, visit);
        }
        (Type::List(_) | Type::Set(_), Value::Array(items)) => items
            .iter_mut()
            .enumerate()
            .map(|(index, item)| (Segment::Index(index), item))
            .collect(),
        (Type::Map(_), Value::Object(entries)) => {
            entries.iter_mut().map(|(key, item)| (Segment::Key(key.clone()), item)).collect()
        }
        _ => return,
    };
    for (segment, item) in items {
        path.0.push(segment);
        visit_inside(ty.item(0), item, path, visit);
        path.0.pop();
    }
}
