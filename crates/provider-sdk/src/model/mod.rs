//! What the derive macros say about a type, and how its values become property values.

mod choice;
mod data;
mod field;
mod formats;
mod kind;
mod proto_json;

pub use choice::{Choice, Spelling, decode_choice};
pub use data::{Data, Encoder, decode_field};
pub(crate) use data::{child, into_map};
pub use field::Field;
pub(crate) use field::Form;
pub(crate) use formats::parse_duration;
pub use formats::{Document, Format, Id};
pub use kind::{Kind, Protocol, Structure};
pub use proto_json::{from_wire, to_rest, to_wire};
