//! Reading and editing property values, through their secret marks.

use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

pub(crate) fn child<'a>(parent: &'a Value, key: &str) -> Option<&'a Value> {
    parent.reveal().as_object()?.get(key).filter(|value| !value.reveal().is_null())
}

/// The value at `keys`, unless that is null.
pub(crate) fn at<'a>(root: &'a PropertyMap, keys: &[&str]) -> Option<&'a Value> {
    let (first, rest) = keys.split_first()?;
    let top = root.get(*first).filter(|value| !value.reveal().is_null())?;
    rest.iter().try_fold(top, |value, key| child(value, key))
}

/// The text at `keys`, unless it is empty.
pub(crate) fn text_at<'a>(root: &'a PropertyMap, keys: &[&str]) -> Option<&'a str> {
    at(root, keys)?.reveal().as_str().filter(|text| !text.is_empty())
}

/// Whether the value at `keys`, or one above it, is unknown.
pub(crate) fn is_unknown_at(root: &PropertyMap, keys: &[&str]) -> bool {
    (1..=keys.len()).any(|end| at(root, &keys[..end]).is_some_and(is_unknown))
}

pub(crate) fn is_unknown(value: &Value) -> bool {
    *value.reveal() == Value::Unknown
}

pub(crate) fn has_unknowns(root: &PropertyMap) -> bool {
    root.values().any(Value::contains_unknowns)
}

pub(crate) fn path_of(keys: &[&str]) -> PropertyPath {
    PropertyPath(keys.iter().map(|key| Segment::Key((*key).to_owned())).collect())
}

pub(crate) fn unveiled(value: &mut Value) -> &mut Value {
    match value {
        Value::Secret(secret) => unveiled(secret.reveal_mut()),
        other => other,
    }
}

pub(crate) fn set(root: &mut PropertyMap, keys: &[&str], value: impl Into<Value>) {
    put(root, &path_of(keys).0, Some(value.into()));
}

pub(crate) fn remove(root: &mut PropertyMap, keys: &[&str]) {
    put(root, &path_of(keys).0, None);
}

/// Sets or removes a value. Missing objects are made on the way; an unknown one is left as it is.
pub(crate) fn put(root: &mut PropertyMap, path: &[Segment], value: Option<Value>) {
    match (path, value) {
        ([Segment::Key(key)], Some(value)) => _ = root.insert(key.clone(), value),
        ([Segment::Key(key)], None) => _ = root.remove(key),
        ([Segment::Key(key), rest @ ..], value) if value.is_some() || root.contains_key(key) => {
            put_inside(root.entry(key.clone()).or_default(), rest, value);
        }
        _ => {}
    }
}

fn put_inside(parent: &mut Value, path: &[Segment], value: Option<Value>) {
    let parent = unveiled(parent);
    if parent.is_null() && value.is_some() {
        *parent = PropertyMap::new().into();
    }
    match (parent, path) {
        (Value::Object(map), _) => put(map, path, value),
        (Value::Array(items), [Segment::Index(index), rest @ ..]) if *index < items.len() => {
            match rest {
                [] => items[*index] = value.unwrap_or_default(),
                _ => put_inside(&mut items[*index], rest, value),
            }
        }
        _ => {}
    }
}
