//! A resource whose alias names another type.

use std::sync::Arc;

use plumb_value::{PropertyMap, Urn};

use crate::PackageSpec;

/// Asks the provider of the new type to take over the state of the old one. Nothing remote changes.
#[derive(Clone, Debug)]
pub struct MoveRequest {
    pub from: Urn,
    /// The package that served the old type.
    pub from_package: PackageSpec,
    pub to: Urn,
    pub id: String,
    pub inputs: Arc<PropertyMap>,
    pub outputs: Arc<PropertyMap>,
}
