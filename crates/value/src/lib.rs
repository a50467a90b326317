//! Property values, numbers, paths and URNs.

mod asset;
pub mod json;
mod number;
mod path;
mod redact;
pub mod signature;
mod urn;
mod value;

pub use asset::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource};
pub use number::{Number, NumberError};
pub use path::{PathError, PropertyPath, Segment};
pub use redact::{MASK, Redactor};
pub use urn::{ProviderRef, ROOT_STACK_TYPE, TypeToken, Urn, UrnError};
pub use value::{OutputValue, PropertyMap, ResourceReference, Sealed, Secret, Value};
