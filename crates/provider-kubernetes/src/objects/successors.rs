//! Objects that this run's creates may have taken over. When a resource is renamed, the create of the
//! new name comes first, and the delete of the old one must then spare the object.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use plumb_value::PropertyMap;

use super::stored::MANAGER;
use crate::tree::text_at;

/// Field managers, by the UID of their object.
#[derive(Default)]
pub(super) struct Successors(Mutex<BTreeMap<String, String>>);

fn claim(outputs: &PropertyMap) -> Option<(&str, &str)> {
    text_at(outputs, &["metadata", "uid"]).zip(text_at(outputs, &[MANAGER]))
}

impl Successors {
    pub fn note(&self, outputs: &PropertyMap) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.extend(claim(outputs).map(|(uid, manager)| (uid.to_owned(), manager.to_owned())));
    }

    /// Whether the object of these outputs is now another resource's.
    pub fn has_taken(&self, outputs: &PropertyMap) -> bool {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        claim(outputs).is_some_and(|(uid, own)| all.get(uid).is_some_and(|manager| manager != own))
    }
}
