//! Package schemas, decoded on demand.

mod bind;
mod document;
mod export;
mod model;
mod section;
mod spec;

pub use document::{BasePlugin, JsonSchema};
pub use model::{FunctionSchema, ObjectType, PackageSchema, Property, ResourceSchema, Type};
