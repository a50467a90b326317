//! What the service may add to a new object, which its plan must leave unknown.
//!
//! The host plans each dependent again with the real values, and fails if one that was known differs.

use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use crate::Description;
use crate::model::{Field, Form, Kind, Structure};

/// Makes unknown, at any depth, each input that a drift rule expects from the service.
pub(super) fn leave_open(root: &Structure, description: &Description, planned: &mut Value) {
    let rules = Rules {
        additions: description.paths_of("ignore_remote_additions").collect(),
        defaults: description.paths_of("backend_defaults").map(|(path, _)| path).collect(),
    };
    if let Value::Object(map) = planned {
        rules.object(root, map, &PropertyPath::default(), false);
    }
}

struct Rules {
    additions: Vec<(PropertyPath, Option<PropertyPath>)>,
    defaults: Vec<PropertyPath>,
}

fn names(pattern: &PropertyPath, path: &PropertyPath) -> bool {
    pattern.0.len() == path.0.len() && pattern.contains(path)
}

impl Rules {
    fn takes_additions(&self, path: &PropertyPath, object: &PropertyMap) -> bool {
        let is_set = |gate: &PropertyPath| gate.get(object).is_some_and(|it| !it.is_null());
        let mut rules = self.additions.iter();
        rules.any(|(pattern, gate)| names(pattern, path) && gate.as_ref().is_none_or(is_set))
    }

    fn object(
        &self,
        structure: &Structure,
        map: &mut PropertyMap,
        path: &PropertyPath,
        is_open: bool,
    ) {
        let is_open = is_open || self.takes_additions(path, map);
        let is_returned = |field: &&Field| field.is_input() && !field.local && !field.once;
        for field in structure.fields.iter().filter(is_returned) {
            let path = path.join(Segment::Key(field.name.into()));
            let is_expected = is_open || self.defaults.iter().any(|it| names(it, &path));
            match map.get_mut(field.name).filter(|value| !value.is_null()) {
                Some(value) => self.part(&field.kind, value, &path, is_open),
                // The host takes the blocks of a plan from the configuration.
                None if is_expected && field.form == Form::Attribute => {
                    map.insert(field.name.to_owned(), Value::Unknown);
                }
                None => {}
            }
        }
    }

    fn part(&self, kind: &Kind, value: &mut Value, path: &PropertyPath, is_open: bool) {
        match (kind, &mut *value) {
            (Kind::Object(structure), Value::Object(map)) => {
                self.object(structure, map, path, is_open)
            }
            (Kind::List(item), Value::Array(items)) => {
                for (index, value) in items.iter_mut().enumerate() {
                    self.part(item, value, &path.join(Segment::Index(index)), is_open);
                }
            }
            (Kind::Map(item), Value::Object(map)) if item.structure().is_some() => {
                for (key, value) in map {
                    self.part(item, value, &path.join(Segment::Key(key.clone())), is_open);
                }
            }
            // A plan cannot say that a map has these keys and perhaps more.
            (Kind::Map(_), Value::Object(_)) if is_open => {
                *value = Value::Unknown;
            }
            _ => {}
        }
    }
}
