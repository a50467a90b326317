//! What a provider has to say about deleting an object, such as that it can only be disabled.
//!
//! No protocol of Pulumi's previews a delete, so the note waits in a hidden output, as
//! `{"version": 1, "text": "…"}`. It is safe to lose.

use plumb_value::{PropertyMap, Value};

const KEY: &str = "__plumbOnDelete";
const VERSION: i64 = 1;

/// The warning for a plan that deletes the object with these outputs.
pub fn delete_note(outputs: &PropertyMap) -> Option<&str> {
    let note = outputs.get(KEY)?.as_object()?;
    note.get("text")?.as_str().filter(|_| note.get("version") == Some(&VERSION.into()))
}

pub fn set_delete_note(outputs: &mut PropertyMap, text: Option<&str>) {
    let Some(text) = text else { return drop(outputs.remove(KEY)) };
    let note = [("version".to_owned(), VERSION.into()), ("text".to_owned(), text.into())];
    outputs.insert(KEY.to_owned(), Value::Object(note.into()));
}
