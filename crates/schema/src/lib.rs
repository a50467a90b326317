//! Package schemas, decoded on demand.

mod model;

pub use model::{FunctionSchema, ObjectType, PackageSchema, Property, ResourceSchema, Type};
