//! What the engine asks of a provider, in the same terms for every protocol.
//!
//! Values carry their secret marks both ways. An adapter whose peer cannot take marks strips them
//! and puts them back on the reply.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_value::{PropertyMap, PropertyPath, Urn};

use crate::Registration;

/// In the result of a function: the list of the texts in it that must never be stored.
pub const EPHEMERAL_KEY: &str = "__ephemeral";

pub type ProviderResult<T> = Result<T, ProviderError>;

#[derive(Clone, Debug)]
pub struct ProviderError {
    /// At least one error. The engine adds the resource and the source position.
    pub diagnostics: Diagnostics,
    pub aftermath: Aftermath,
}

/// What a failed call left behind.
#[derive(Clone, Debug)]
pub enum Aftermath {
    /// The provider answered, and reported no new state.
    Unchanged,
    /// The provider crashed or the connection broke, so the operation stays pending.
    Unknown,
    /// The object exists in this state, though the operation failed.
    Partial(Box<Partial>),
}

#[derive(Clone, Debug, Default)]
pub struct Partial {
    pub object: RemoteObject,
    /// Stored as `initErrors`, which make the next run update the resource.
    pub reasons: Vec<String>,
    /// The next run must replace it instead, as after a failed Terraform create.
    pub taint: bool,
}

/// An object as its provider reports it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RemoteObject {
    /// `None` in the preview of a create; after an update, `None` keeps the ID.
    pub id: Option<String>,
    pub outputs: PropertyMap,
    /// The inputs that describe the object, if the provider says.
    pub inputs: Option<PropertyMap>,
    pub refresh_before_update: bool,
}

#[derive(Clone, Debug)]
pub struct ConfigureRequest {
    pub urn: Urn,
    pub id: Option<String>,
    /// Wholly known: the engine never configures a provider with unknowns.
    pub inputs: Arc<PropertyMap>,
}

/// How the engine must treat a configured provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProviderTraits {
    /// `create` and `update` honour `preview`. Otherwise a preview never calls them.
    pub supports_preview: bool,
    /// `confirm_absent` runs before the intent to create is journalled.
    pub confirms_absence: bool,
    /// Deleting a replaced object may destroy its successor, so the successor is read back.
    pub may_share_objects: bool,
}

/// Validates inputs and fills in defaults, for a resource or for the provider's configuration.
#[derive(Clone, Debug)]
pub struct CheckRequest {
    pub urn: Urn,
    /// `None` for a create or a replacement, which get fresh automatic names.
    pub old_inputs: Option<Arc<PropertyMap>>,
    pub inputs: Arc<PropertyMap>,
    pub random_seed: [u8; 32],
}

#[derive(Clone, Debug)]
pub struct DiffRequest {
    pub urn: Urn,
    pub id: String,
    pub old_inputs: Arc<PropertyMap>,
    pub old_outputs: Arc<PropertyMap>,
    pub inputs: Arc<PropertyMap>,
    pub ignore_changes: Vec<PropertyPath>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    /// `None` when the provider does not say, and the engine compares inputs.
    pub changed: Option<bool>,
    pub changed_keys: Vec<String>,
    /// Top-level properties that force a replacement.
    pub replace_keys: Vec<String>,
    /// Outputs that an update leaves as they are.
    pub stable_keys: Vec<String>,
    pub detailed: Option<BTreeMap<PropertyPath, PropertyDiff>>,
    /// The provider's order for a replacement, should there be one; the program may overrule it.
    /// Set it even when nothing changed, since a replacement can be forced.
    pub delete_before_replace: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PropertyDiff {
    pub kind: DiffKind,
    pub replace: bool,
    /// The new input is compared with the old input, not the old output.
    pub input_diff: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffKind {
    Add,
    Delete,
    Update,
}

#[derive(Clone, Debug)]
pub struct CreateRequest {
    pub urn: Urn,
    pub inputs: Arc<PropertyMap>,
    /// Seconds; zero leaves it to the provider.
    pub timeout: f64,
    pub preview: bool,
}

#[derive(Clone, Debug)]
pub struct ReadRequest {
    pub urn: Urn,
    pub id: String,
    pub purpose: ReadPurpose,
    pub inputs: Arc<PropertyMap>,
    /// The stored outputs; for an external resource, the state that the program gave.
    pub outputs: Arc<PropertyMap>,
    pub timeout: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadPurpose {
    Refresh,
    /// Adopts by ID alone. The reply must have `inputs`.
    Import,
    External,
}

#[derive(Clone, Debug)]
pub struct UpdateRequest {
    pub change: DiffRequest,
    pub timeout: f64,
    pub preview: bool,
}

#[derive(Clone, Debug)]
pub struct DeleteRequest {
    pub urn: Urn,
    pub id: String,
    pub inputs: Arc<PropertyMap>,
    pub outputs: Arc<PropertyMap>,
    pub timeout: f64,
}

/// What a provider can say, without changing anything, about a create of unknown outcome.
#[derive(Clone, Debug, PartialEq)]
pub enum Recovery {
    /// This object exists and can only be ours.
    Adopt(RemoteObject),
    /// Nothing exists outside the state.
    Absent,
    /// Something may exist, and the same create again takes it over instead of making a twin.
    Repeatable,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct InvokeRequest {
    pub token: String,
    pub arguments: PropertyMap,
    pub is_method: bool,
    pub preview: bool,
}

/// Has a provider build a component, by registering resources as a program would.
#[derive(Clone, Debug)]
pub struct ConstructRequest {
    /// With inherited options filled in, and `providers` complete.
    pub registration: Registration,
    pub preview: bool,
}

#[derive(Clone, Debug)]
pub struct Constructed {
    pub urn: Urn,
    pub outputs: PropertyMap,
}

impl Diff {
    pub fn replaces(&self) -> bool {
        !self.replace_keys.is_empty()
            || self.detailed.iter().flatten().any(|(_, property)| property.replace)
    }
}

impl From<Diagnostics> for ProviderError {
    fn from(diagnostics: Diagnostics) -> Self {
        ProviderError { diagnostics, aftermath: Aftermath::Unchanged }
    }
}

impl From<Diagnostic> for ProviderError {
    fn from(diagnostic: Diagnostic) -> Self {
        Diagnostics::from(diagnostic).into()
    }
}
