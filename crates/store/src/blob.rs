//! What a backend needs of the place that keeps its bytes. Keys are paths with `/` between their
//! segments.

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;

/// An object or a folder directly inside a folder.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    pub is_folder: bool,
    pub modified: SystemTime,
}

#[async_trait]
pub trait BlobStore: Send + Sync {
    /// Where the key is, for messages. It holds no credentials.
    fn locate(&self, key: &str) -> String;

    async fn get(&self, key: &str) -> io::Result<Option<Vec<u8>>>;

    /// In order of name. A missing folder is empty.
    async fn list(&self, folder: &str) -> io::Result<Vec<Listed>>;

    /// Deleting a missing object succeeds.
    async fn delete(&self, key: &str) -> io::Result<()>;

    /// Creates a lock object, whole or not at all. Half-written objects go under `scratch`.
    /// `None` means that a competitor got in the way, and that another try may work.
    async fn claim(
        &self,
        key: &str,
        content: Vec<u8>,
        scratch: &str,
    ) -> io::Result<Option<Arc<dyn Claim>>>;

    /// Names the realm in which [`Self::is_abandoned`] can be believed, such as one boot of one
    /// machine. `None` if a holder's death can never be proved.
    fn witness(&self) -> Option<String>;

    /// Whether the process that claimed this key, under the same [witness](Self::witness), is gone.
    async fn is_abandoned(&self, key: &str) -> bool;
}

/// A lock object that this process made. All writes go through one, and fail once it is deleted.
#[async_trait]
pub trait Claim: Send + Sync {
    async fn is_held(&self) -> io::Result<bool>;

    /// Called once this is the only claim: makes the writes that earlier holders have begun fail.
    async fn fence(&self) -> io::Result<()>;

    /// Replaces the object, whole or not at all, and durably.
    async fn put(&self, key: &str, content: Arc<Vec<u8>>) -> io::Result<()>;

    /// Replaces `to`, whole or not at all.
    async fn copy(&self, from: &str, to: &str) -> io::Result<()>;

    /// Makes `content` the end of the object, from `offset` on; at 0 it creates the object. A store
    /// that cannot append keeps the pieces, and treats them as one object everywhere else.
    async fn append(
        &self,
        key: &str,
        offset: u64,
        content: Arc<Vec<u8>>,
        durable: bool,
    ) -> io::Result<()>;

    /// Whether the lock object stays behind, abandoned, when the claim is released or dropped.
    fn outlive(&self, outlive: bool);

    async fn release(&self) -> io::Result<()>;
}
