//! IDs that hold a secret.
//!
//! The state has such an ID masked, and the real one as the secret output `id`. A program needs the
//! real one, but the protocol has no secret mark for an ID. So it is sent plain, and whatever comes
//! back with it inside is marked again.

use std::sync::Mutex;

use plumb_value::{PropertyMap, Redactor};

use super::lock;
use crate::mark_quotes;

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
            properties
                .values_mut()
                .for_each(|value| mark_quotes(value, &|text| ids.finds_in(text)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revealed_id_is_secret_again_in_whatever_holds_it() {
        let (ids, real) = (SecretIds::default(), "quince-calm-owl");
        let outputs = [("id".to_owned(), plumb_value::Value::from(real).into_secret())].into();
        assert_eq!(ids.reveal("[secret]-calm-owl".into(), &outputs), real);
        for (text, is_secret) in [(real, true), ("calm-owl", false)] {
            let mut inputs = crate::quotes::holders(text);
            ids.mark(&mut inputs);
            inputs
                .iter()
                .for_each(|(key, value)| assert_eq!(value.is_secret(), is_secret, "{key}"));
        }
    }
}
