//! A folder on this machine as a blob store.

mod claim;
mod files;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use plumb_limits::Limit;

use self::claim::LocalClaim;
use crate::blob::{BlobStore, Claim, Listed};
use crate::off_thread;

pub(crate) struct LocalFiles {
    root: PathBuf,
}

impl LocalFiles {
    pub fn new(root: PathBuf) -> Self {
        LocalFiles { root }
    }
}

#[async_trait]
impl BlobStore for LocalFiles {
    fn locate(&self, key: &str) -> String {
        self.root.join(key).display().to_string()
    }

    async fn get(&self, key: &str) -> io::Result<Option<Vec<u8>>> {
        let path = self.root.join(key);
        // Only a run writes its journal, and recovery needs it at any size.
        if key.ends_with("/journal") {
            return off_thread(move || files::if_present(fs::read(path))).await;
        }
        let read = move || Limit::STATE.read_open("it", File::open(&path)?);
        off_thread(move || files::if_present(read())).await
    }

    async fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        let path = self.root.join(folder);
        off_thread(move || list(&path)).await
    }

    async fn delete(&self, key: &str) -> io::Result<()> {
        let path = self.root.join(key);
        off_thread(move || files::remove(&path)).await
    }

    async fn claim(
        &self,
        key: &str,
        content: Vec<u8>,
        scratch: &str,
    ) -> io::Result<Option<Arc<dyn Claim>>> {
        let (root, path, scratch) =
            (self.root.clone(), self.root.join(key), self.root.join(scratch));
        let claim = off_thread(move || LocalClaim::create(root, path, scratch, &content)).await;
        Ok(files::if_present(claim)?.map(|claim| Arc::new(claim) as Arc<dyn Claim>))
    }

    /// A file lock may not reach across machines, and two machines may share a name, but not a boot.
    fn witness(&self) -> Option<String> {
        if cfg!(target_os = "linux") {
            Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
        } else {
            Some(std::env::consts::OS.to_owned())
        }
    }

    async fn is_abandoned(&self, key: &str) -> bool {
        let path = self.root.join(key);
        // Shared, so that two who look at once do not take each other for the holder.
        let is_free =
            |path: &Path| File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok());
        // A holder that lets go properly removes the file first.
        off_thread(move || is_free(&path) && path.exists()).await
    }
}

/// Writes a file that only its owner can read, whole or not at all, and durably.
pub(crate) fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = files::folder_of(path);
    files::place([folder; 2], path, |file| {
        file.set_permissions(fs::Permissions::from_mode(0o600))?;
        file.write_all(content)?;
        file.sync_all()
    })?;
    files::sync_folder(folder)
}

fn list(folder: &Path) -> io::Result<Vec<Listed>> {
    let mut listed = Vec::new();
    for entry in files::if_present(fs::read_dir(folder))?.into_iter().flatten() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        match files::if_present(fs::metadata(entry.path()))? {
            Some(found) if found.is_dir() || !name.ends_with(files::SIDECAR) => {
                listed.push(Listed {
                    name,
                    is_folder: found.is_dir(),
                    modified: found.modified()?,
                });
            }
            _ => {}
        }
    }
    listed.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(listed)
}
