//! `host:Password`, which exists only in the state.

use plumb_diag::Diagnostic;
use plumb_model::Diff;
use plumb_provider_sdk::Data;
use plumb_value::{PropertyMap, Value};

use crate::change::{Comparison, given};
use crate::random;
use crate::schema::invalid;

/// Safe in a URL, a shell and any configuration format.
const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const MAX_LENGTH: usize = 4096;

/// A random password, kept in the state.
#[derive(Data)]
pub(super) struct Fields {
    /// How many letters and digits it has.
    #[field(default = 32, min = 1, max = MAX_LENGTH as u32)]
    length: Option<i64>,
    /// The password.
    #[field(output, secret)]
    result: String,
}

fn length(inputs: &PropertyMap) -> Result<usize, Diagnostic> {
    let length = given(inputs, "length")
        .and_then(|length| length.reveal().as_number()?.as_i64()?.try_into().ok());
    length
        .filter(|length| (1..=MAX_LENGTH).contains(length))
        .ok_or_else(|| invalid("length", &format!("must be from 1 to {MAX_LENGTH}")))
}

pub(super) fn diff(old: &PropertyMap, new: &PropertyMap) -> Diff {
    let mut comparison = Comparison::new(old, new);
    comparison.replace_on("length");
    comparison.finish()
}

pub(super) fn preview(inputs: &PropertyMap) -> PropertyMap {
    outputs(inputs, Value::Unknown)
}

pub(super) fn create(inputs: &PropertyMap) -> Result<PropertyMap, Diagnostic> {
    let (length, mut password) = (length(inputs)?, String::new());
    while password.len() < length {
        // Dropping the two values past the alphabet keeps every character equally likely.
        let characters = random::bytes::<64>()?.map(|byte| ALPHABET.get(usize::from(byte % 64)));
        password.extend(characters.into_iter().flatten().map(|byte| char::from(*byte)));
    }
    password.truncate(length);
    Ok(outputs(inputs, password.into()))
}

pub(super) fn update(old: &PropertyMap, inputs: &PropertyMap) -> PropertyMap {
    outputs(inputs, old.get("result").cloned().unwrap_or_default())
}

fn outputs(inputs: &PropertyMap, result: Value) -> PropertyMap {
    let mut outputs = inputs.clone();
    outputs.insert("result".into(), result.into_secret());
    outputs
}
