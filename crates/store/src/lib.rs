//! State backends: checkpoints, journals, locks and history, in Pulumi's layout.
//!
//! A [`Backend`] reads without locking. Every change goes through a [`StackWriter`], which holds
//! the stack's lock. Both work on any [`BlobStore`].

mod backend;
mod blob;
mod compression;
mod error;
mod history;
mod journal;
mod layout;
mod legacy;
mod lifecycle;
mod load;
mod local;
mod location;
mod lock;
mod name;
mod process;
mod shelf;
mod tags;
mod unsent;
mod writer;

pub use backend::{Backend, Options, StackFilter, StackSummary};
pub use blob::{BlobStore, Claim, Listed};
pub use compression::Compression;
pub use error::{ErrorKind, StoreError};
pub use history::{Page, UpdateRecord};
pub use legacy::LegacyStack;
pub use lifecycle::Removal;
pub use load::{Integrity, Loaded, integrity_errors};
pub use lock::{Cancelled, LockHolder};
pub use name::{ORGANIZATION, StackRef};
pub use shelf::ShelfWriter;
pub use tags::Tags;
pub use unsent::Unsent;
pub use writer::StackWriter;

type Result<T> = std::result::Result<T, StoreError>;

/// Runs work that blocks or takes long away from the async thread.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // Only a runtime that is shutting down cancels the work, and it drops this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Runs independent requests side by side, and gives their results in order.
async fn concurrently<T>(requests: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
    use futures_util::{StreamExt, TryStreamExt, stream};
    stream::iter(requests).buffered(16).try_collect().await
}

/// A random UUID.
fn unique_id() -> std::io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|_| std::io::Error::other("the system has no random numbers"))?;
    Ok(uuid::Builder::from_random_bytes(bytes).into_uuid().to_string())
}
