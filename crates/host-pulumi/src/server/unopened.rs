//! Another stack's secrets that no key at hand opens.
//!
//! A program gets all of a stack reference's outputs at once, and nothing tells which it reads. So
//! each such secret is sent as a stand-in, and whatever comes back with one inside is sealed again,
//! for the engine to refuse.

use std::sync::Mutex;

use plumb_value::{PropertyMap, Redactor, Value};

use super::lock;
use crate::quotes::quotes;

#[derive(Default)]
pub(super) struct Unopened(Mutex<StandIns>);

#[derive(Default)]
struct StandIns {
    /// What each stands for, by its number.
    sealed: Vec<Value>,
    /// Finds any of them, also escaped or in base64.
    finder: Redactor,
}

impl Unopened {
    /// Returns whether there was anything to replace.
    pub(super) fn replace(&self, properties: &mut PropertyMap) -> bool {
        let mut found = false;
        for value in properties.values_mut() {
            if value.find(&|inner| matches!(inner, Value::Sealed(_))).is_some() {
                found = true;
                lock(&self.0).replace(value);
            }
        }
        found
    }

    pub(super) fn seal_again(&self, properties: &mut PropertyMap) {
        let known = lock(&self.0);
        if known.sealed.is_empty() {
            return;
        }
        for value in properties.values_mut() {
            if let Some(sealed) = known.quoted_in(value) {
                value.clone_from(sealed);
            }
        }
    }
}

impl StandIns {
    fn replace(&mut self, value: &mut Value) {
        if !matches!(value, Value::Sealed(_)) {
            return value.for_each_child_mut(|child| self.replace(child));
        }
        let stand_in = stand_in(self.sealed.len());
        self.finder.remember(&stand_in);
        self.sealed.push(std::mem::replace(value, Value::from(stand_in).into_secret()));
    }

    /// The first sealed value whose stand-in is in `value`.
    fn quoted_in(&self, value: &Value) -> Option<&Value> {
        let finds = |finder: &Redactor| quotes(value, &|text| finder.finds_in(text));
        if !finds(&self.finder) {
            return None;
        }
        self.sealed.iter().enumerate().find_map(|(number, sealed)| {
            let mut finder = Redactor::default();
            finder.remember(&stand_in(number));
            finds(&finder).then_some(sealed)
        })
    }
}

/// No escaping changes it, and none is the start of another.
fn stand_in(number: usize) -> String {
    format!("plumb-undecryptable-{number}-secret")
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use plumb_value::Sealed;

    use super::*;

    #[test]
    fn whatever_holds_a_stand_in_becomes_the_sealed_value_again() {
        let sealed =
            |text: &str| Value::Sealed(Sealed { ciphertext: text.into(), refusal: None }.into());
        let unopened = Unopened::default();
        let mut outputs = ["a", "b"].map(|key| (key.to_owned(), sealed(key))).into();
        assert!(unopened.replace(&mut outputs));
        let given = outputs["b"].reveal().as_str().unwrap();
        for text in [given, &STANDARD.encode(format!("user:{given}"))] {
            let mut inputs = crate::quotes::holders(text);
            unopened.seal_again(&mut inputs);
            inputs.iter().for_each(|(key, value)| assert_eq!(*value, sealed("b"), "{key}"));
        }
        let mut others = crate::quotes::holders("plumb-undecryptable");
        unopened.seal_again(&mut others);
        assert_eq!(others, crate::quotes::holders("plumb-undecryptable"));
    }
}
