//! Reads and hashes assets and archives.
//!
//! Hashes must equal Pulumi's, or a stack that it deployed would show changes that are not there.

mod content;
mod download;
mod hashing;
mod members;
mod tar_stream;

use std::path::PathBuf;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_ports::AssetHasher;
use plumb_value::Value;

use crate::content::Sources;

pub struct Hasher {
    folder: PathBuf,
}

impl Hasher {
    /// Relative paths start at `folder`, where the program runs.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Hasher { folder: folder.into() }
    }
}

#[async_trait]
impl AssetHasher for Hasher {
    async fn hash(&self, value: &mut Value) -> Result<(), Diagnostic> {
        let mut unhashed = Vec::new();
        visit_unhashed(value, false, &mut |item, secret| unhashed.push((item.clone(), secret)));
        let mut hashed = Vec::with_capacity(unhashed.len());
        for (item, secret) in unhashed {
            hashed.push(self.hash_one(item).await.map_err(|cause| {
                // The cause names paths and addresses, which are part of the secret.
                if secret {
                    Diagnostic::error("cannot read a secret asset or archive")
                } else {
                    cause
                }
            })?);
        }
        let mut hashed = hashed.into_iter();
        visit_unhashed(value, false, &mut |item, _| *item = hashed.next().unwrap_or_default());
        Ok(())
    }
}

impl Hasher {
    async fn hash_one(&self, mut item: Value) -> Result<Value, Diagnostic> {
        let downloads = download::fetch_all(&item).await?;
        let sources = Sources { folder: self.folder.clone(), downloads };
        tokio::task::spawn_blocking(move || hashing::fill(&mut item, &sources).map(|()| item))
            .await
            .map_err(|error| Diagnostic::error(format!("cannot hash an asset: {error}")))?
    }
}

/// Visits each asset and archive that has no hash, and says whether it is within a secret.
fn visit_unhashed(value: &mut Value, secret: bool, visit: &mut impl FnMut(&mut Value, bool)) {
    match value {
        Value::Asset(asset) if asset.hash.is_none() => visit(value, secret),
        Value::Archive(archive) if archive.hash.is_none() => visit(value, secret),
        _ => {
            let secret = secret || value.is_secret();
            value.for_each_child_mut(|child| visit_unhashed(child, secret, visit));
        }
    }
}
