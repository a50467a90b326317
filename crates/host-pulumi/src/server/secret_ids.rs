//! IDs that hold a secret.
//!
//! The state has such an ID masked, and the real one as the secret output `id`. A program needs the
//! real one, but the protocol has no secret mark for an ID. So it is sent plain, and whatever comes
//! back with it inside is marked again.

use std::sync::Mutex;

use plumb_value::{PropertyMap, Redactor, Value};

use super::lock;

#[derive(Default)]
pub(super) struct SecretIds(Mutex<Option<Redactor>>);

impl SecretIds {
    /// The ID to give a program, from the stored one and the resource's outputs.
    pub(super) fn reveal(&self, stored: String, outputs: &PropertyMap) -> String {
        let secret = outputs.get("id").filter(|id| id.is_secret() && !stored.is_empty());
        match secret.and_then(|id| id.reveal().as_str()) {
            Some(real) if stored.contains(plumb_value::MASK) => {
                lock(&self.0).get_or_insert_default().learn_text(real);
                real.to_owned()
            }
            _ => stored,
        }
    }

    pub(super) fn mark(&self, properties: &mut PropertyMap) {
        if let Some(ids) = &*lock(&self.0) {
            properties.values_mut().for_each(|value| mark(ids, value));
        }
    }
}

fn mark(ids: &Redactor, value: &mut Value) {
    let quotes_one = |text: &str| ids.finds_in(text);
    let is_tainted = match &*value {
        Value::Secret(_) => return,
        Value::String(text) => quotes_one(text),
        Value::Resource(reference) => {
            reference.id.as_ref().and_then(Value::as_str).is_some_and(quotes_one)
        }
        _ => false,
    };
    if is_tainted {
        *value = std::mem::take(value).into_secret();
    } else {
        value.for_each_child_mut(|child| mark(ids, child));
    }
}
