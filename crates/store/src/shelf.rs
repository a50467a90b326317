//! The policy packs of a backend: objects that belong to all of its stacks.

use std::time::Duration;

use plumb_diag::Diagnostic;

use crate::{Backend, ErrorKind, LockHolder, Result, StackRef, StackWriter};

/// No stack of a project has a lock under this name, since it has no project.
const NAME: &str = "plumb-policies";

/// The one process that may change the shelf. Dropping it releases the lock.
pub struct ShelfWriter(StackWriter);

fn key(name: &str) -> String {
    format!(".pulumi/{NAME}/{name}")
}

impl Backend {
    /// The object's bytes as they were put. Takes no lock.
    pub async fn read_shelf(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.get(&key(name)).await
    }

    /// Where the object is, for messages.
    pub fn locate_on_shelf(&self, name: &str) -> String {
        self.blobs.locate(&key(name))
    }

    pub async fn lock_shelf(&self, timeout: Duration) -> Result<ShelfWriter> {
        let locked = self.lock_name(&StackRef::legacy(NAME)?, timeout).await;
        locked.map(ShelfWriter).map_err(|mut error| {
            if error.kind == ErrorKind::Locked {
                let holders = error.diagnostic.message.split_once('\n').unwrap_or_default().1;
                error.diagnostic =
                    Diagnostic::error(format!("the backend's policies are locked:\n{holders}"))
                        .with_hint("if that process has ended, run `plumb policy unlock`");
            }
            error
        })
    }

    /// Deletes every lock on the shelf, and returns who held them.
    pub async fn unlock_shelf(&self) -> Result<Vec<LockHolder>> {
        Ok(self.cancel(&StackRef::legacy(NAME)?).await?.locks)
    }
}

impl ShelfWriter {
    /// Replaces the object, whole or not at all.
    pub async fn put(&self, name: &str, content: Vec<u8>) -> Result<()> {
        self.0.lock().put(&key(name), content).await
    }

    pub async fn delete(&self, name: &str) -> Result<()> {
        self.0.lock().delete(&key(name)).await
    }

    pub async fn release(&self) -> Result<()> {
        self.0.release().await
    }
}
