//! Reading properties through their secret marks, and comparing them.

use std::collections::BTreeMap;

use plumb_model::{Diff, DiffKind, PropertyDiff};
use plumb_value::{PropertyMap, PropertyPath, Value};

/// A property, unless it is absent or null.
pub(crate) fn given<'a>(properties: &'a PropertyMap, key: &str) -> Option<&'a Value> {
    properties.get(key).filter(|value| !value.reveal().is_null())
}

pub(crate) fn text<'a>(properties: &'a PropertyMap, key: &str) -> Option<&'a str> {
    properties.get(key)?.reveal().as_str()
}

pub(crate) fn is_secret(properties: &PropertyMap, key: &str) -> bool {
    properties.get(key).is_some_and(Value::contains_secrets)
}

/// Builds a diff of new inputs against the recorded properties that echo them.
pub(crate) struct Comparison<'a> {
    old: &'a PropertyMap,
    new: &'a PropertyMap,
    diff: Diff,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a PropertyMap, new: &'a PropertyMap) -> Self {
        Comparison { old, new, diff: Diff { changed: Some(false), ..Diff::default() } }
    }

    pub fn differs(&self, key: &str) -> bool {
        let [old, new] = [self.old, self.new].map(|side| side.get(key).unwrap_or(&Value::Null));
        !old.equivalent(new)
    }

    /// A new secret mark is a change too, since it must reach the outputs derived from the value.
    pub fn update_on(&mut self, key: &str) {
        if self.differs(key) || is_secret(self.old, key) != is_secret(self.new, key) {
            self.record(key, false);
        }
    }

    pub fn replace_on(&mut self, key: &str) {
        if self.differs(key) { self.record(key, true) } else { self.update_on(key) }
    }

    pub fn record(&mut self, key: &str, replace: bool) {
        let kind = match (given(self.old, key), given(self.new, key)) {
            (None, _) => DiffKind::Add,
            (_, None) => DiffKind::Delete,
            _ => DiffKind::Update,
        };
        self.diff.changed = Some(true);
        self.diff.changed_keys.push(key.into());
        self.diff.replace_keys.extend(replace.then(|| key.into()));
        let detailed = self.diff.detailed.get_or_insert_with(BTreeMap::new);
        detailed.insert(PropertyPath::key(key), PropertyDiff { kind, replace, input_diff: false });
    }

    pub fn finish(self) -> Diff {
        self.diff
    }
}
