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

    /// Whether it lies across a network, where no file lock shows that a holder lives.
    fn is_remote(&self) -> bool {
        false
    }

    /// Whether the server itself has seen the end of whoever claimed this key, on any machine.
    async fn is_deserted(&self, _key: &str) -> bool {
        false
    }

    /// Returns once a holder whose lock was deleted before the call can have no write accepted.
    async fn outwait_holder(&self) {}

    /// Reads an object that was made by [`Claim::append`].
    async fn get_appended(&self, key: &str) -> io::Result<Option<Vec<u8>>> {
        self.get(key).await
    }

    async fn has_appended(&self, key: &str) -> io::Result<bool> {
        let (folder, name) = key.rsplit_once('/').unwrap_or(("", key));
        Ok(self.list(folder).await?.iter().any(|entry| !entry.is_folder && entry.name == name))
    }
}

/// A lock object that this process made. All writes go through one, and fail once it is deleted.
#[async_trait]
pub trait Claim: Send + Sync {
    async fn is_held(&self) -> io::Result<bool>;

    /// Fails if the lock is gone. For stores whose appends may be acknowledged long before they
    /// are acted on; cheap enough to call for every step.
    async fn confirm(&self) -> io::Result<()> {
        Ok(())
    }

    /// Called once this is the only claim: makes the writes that earlier holders have begun fail.
    async fn fence(&self) -> io::Result<()>;

    /// Reads ahead what [`Self::take_over`] needs, while rivals are still being looked for.
    async fn prepare(&self, _key: &str) -> io::Result<()> {
        Ok(())
    }

    /// Called after [`Self::fence`] with the key that this claim may append to. Returns whether
    /// that object exists. `store` is the one that made the claim, here and below.
    async fn take_over(&self, store: &dyn BlobStore, key: &str) -> io::Result<bool> {
        store.has_appended(key).await
    }

    /// Reads an object. Where the store can tell, a later put fails if it has changed since.
    async fn get(&self, store: &dyn BlobStore, key: &str) -> io::Result<Option<Vec<u8>>> {
        store.get(key).await
    }

    async fn delete(&self, store: &dyn BlobStore, key: &str) -> io::Result<()> {
        if !self.is_held().await? {
            return Err(io::Error::other("the lock is gone"));
        }
        store.delete(key).await
    }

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
