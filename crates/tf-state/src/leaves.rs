//! Walking the scalars of a value.

use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

/// A string or a number.
pub(crate) struct Leaf<'a> {
    pub path: PropertyPath,
    pub value: &'a Value,
    /// It, or something around it.
    pub is_secret: bool,
}

impl Leaf<'_> {
    pub(crate) fn text(&self) -> String {
        self.value.as_str().map_or_else(
            || self.value.as_number().map(ToString::to_string).unwrap_or_default(),
            str::to_owned,
        )
    }

    /// The name of the property that holds it, or its list.
    pub(crate) fn key(&self) -> &str {
        let mut keys = self.path.0.iter().filter_map(|segment| match segment {
            Segment::Key(key) => Some(key.as_str()),
            _ => None,
        });
        keys.next_back().unwrap_or_default()
    }
}

/// Without the bookkeeping properties, whose names start with two underscores.
pub(crate) fn leaves(properties: &PropertyMap) -> Vec<Leaf<'_>> {
    let top = properties.iter().rev().filter(|(key, _)| !key.starts_with("__"));
    let mut pending: Vec<_> =
        top.map(|(key, value)| (PropertyPath::key(key), value, false)).collect();
    let mut leaves = Vec::new();
    while let Some((path, value, is_secret)) = pending.pop() {
        let is_secret = is_secret || value.is_secret();
        let child = |segment, item| (path.join(segment), item, is_secret);
        match value.reveal() {
            Value::Array(items) => {
                pending.extend(
                    items
                        .iter()
                        .enumerate()
                        .rev()
                        .map(|(index, item)| child(Segment::Index(index), item)),
                );
            }
            Value::Object(map) => {
                pending.extend(
                    map.iter().rev().map(|(key, item)| child(Segment::Key(key.clone()), item)),
                );
            }
            value @ (Value::String(_) | Value::Number(_)) => {
                leaves.push(Leaf { path, value, is_secret })
            }
            _ => {}
        }
    }
    leaves
}
