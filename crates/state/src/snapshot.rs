use std::sync::Arc;

use crate::{ExtraFields, ResourceState};

/// The state of a stack. Every entry comes after those that it refers to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub resources: Vec<Arc<ResourceState>>,
    /// Operations that began and whose outcome is unknown.
    pub pending_operations: Vec<PendingOperation>,
    pub secrets_provider: Option<SecretsProvider>,
    pub extra: ExtraFields,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PendingOperation {
    pub kind: OperationKind,
    pub resource: Arc<ResourceState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    Creating,
    Updating,
    Deleting,
    Reading,
    Importing,
}

/// What encrypts a stack's secrets, as stored.
#[derive(Clone, Debug, PartialEq)]
pub struct SecretsProvider {
    pub kind: String,
    pub state: serde_json::Value,
}

/// Encrypts and decrypts with one stack's key. Errors are for the user and never quote a secret.
pub trait Crypter: Send + Sync {
    fn encrypt(&self, plaintext: &str) -> Result<String, String>;

    fn decrypt(&self, ciphertext: &str) -> Result<String, String>;
}

impl Snapshot {
    /// The root stack resource, whose outputs are the stack's.
    pub fn root(&self) -> Option<&Arc<ResourceState>> {
        self.resources.iter().find(|resource| resource.urn.is_root_stack() && !resource.delete)
    }
}

impl OperationKind {
    pub const ALL: [OperationKind; 5] =
        [Self::Creating, Self::Updating, Self::Deleting, Self::Reading, Self::Importing];

    /// As stored.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Creating => "creating",
            Self::Updating => "updating",
            Self::Deleting => "deleting",
            Self::Reading => "reading",
            Self::Importing => "importing",
        }
    }
}
