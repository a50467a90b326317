//! Terraform types, values, plan rules and their mapping to property values.

pub mod bridge;
pub mod json;
pub mod msgpack;
mod path;
pub mod plan;
mod shape;
mod types;
mod value;

pub use path::{Step, property_path};
pub use types::{Field, Form, Object, Type};
pub use value::Cty;

/// Bounds recursion on what providers and programs send.
const MAX_DEPTH: usize = 128;

/// Why some bytes or some stored state are not a value of the type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn new(message: impl Into<String>) -> Self {
        Error(message.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Error(format!("bad JSON: {error}"))
    }
}
