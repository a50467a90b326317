//! Another stack's secrets that no key at hand opens.
//!
//! A program gets all of a stack reference's outputs at once, and nothing tells which it reads. So
//! each such secret is sent as a stand-in, and whatever comes back with one inside is sealed again,
//! for the engine to refuse.

use std::sync::Mutex;

use plumb_value::{PropertyMap, Value};

use super::lock;

/// Each stand-in, with the sealed value that it stands for.
#[derive(Default)]
pub(super) struct Unopened(Mutex<Vec<(String, Value)>>);

impl Unopened {
    /// Returns whether there was anything to replace.
    pub(super) fn replace(&self, properties: &mut PropertyMap) -> bool {
        let mut found = false;
        for value in properties.values_mut() {
            if value.find(&|inner| matches!(inner, Value::Sealed(_))).is_some() {
                found = true;
                replace(&mut lock(&self.0), value);
            }
        }
        found
    }

    pub(super) fn seal_again(&self, properties: &mut PropertyMap) {
        for (stand_in, sealed) in lock(&self.0).iter() {
            let quotes_it =
                |value: &Value| value.reveal().as_str().is_some_and(|text| text.contains(stand_in));
            for value in properties.values_mut().filter(|value| value.find(&quotes_it).is_some()) {
                *value = sealed.clone();
            }
        }
    }
}

fn replace(known: &mut Vec<(String, Value)>, value: &mut Value) {
    if !matches!(value, Value::Sealed(_)) {
        return value.for_each_child_mut(|child| replace(known, child));
    }
    // No escaping changes it, and none is the start of another.
    let stand_in = format!("plumb-undecryptable-{}-secret", known.len());
    let sealed = std::mem::replace(value, Value::from(stand_in.as_str()).into_secret());
    known.push((stand_in, sealed));
}
