//! A step's `reasons`.

use plumb_drift::Entry;
use plumb_value::Urn;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::values::{Blinded, Form};
use crate::Options;

/// An entry that has been [blinded](crate::sides::Sides::blind). An absent value has no key, since
/// null is a value.
pub(crate) struct Reason<'a>(pub &'a Entry, pub &'a Options);

impl<'a> Reason<'a> {
    /// `None` in a run that gives no reasons.
    pub fn list(entries: &'a [Entry], options: &'a Options) -> Option<Vec<Self>> {
        (options.classified || !entries.is_empty())
            .then(|| entries.iter().map(|entry| Reason(entry, options)).collect())
    }
}

impl Serialize for Reason<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Reason(entry, options) = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("path", &options.mask(&entry.path.to_string()))?;
        map.serialize_entry("action", entry.action.as_str())?;
        map.serialize_entry("reason", entry.reason.as_str())?;
        for (key, value) in [("old", &entry.old), ("new", &entry.new), ("remote", &entry.remote)] {
            if let Some(value) = value {
                map.serialize_entry(key, &Blinded { value, form: Form::Digest, options })?;
            }
        }
        map.serialize_entry("source", entry.source.as_str())?;
        map.serialize_entry("held", &entry.held)?;
        if entry.remediated {
            map.serialize_entry("remediated", &true)?;
        }
        if let Some(cause) = entry.cause.as_ref().map(Urn::as_str) {
            map.serialize_entry("cause", cause)?;
        }
        if let Some(note) = &entry.note {
            map.serialize_entry("note", &options.mask(note))?;
        }
        map.end()
    }
}
