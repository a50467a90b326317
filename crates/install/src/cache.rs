//! The plugin cache, which Pulumi may be using at the same time.
//!
//! A plugin is the folder `<kind>-<name>-v<version>`. Whoever changes it holds `<folder>.lock`,
//! and `<folder>.partial` exists for as long as the folder is incomplete.

use std::fs::TryLockError;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use plumb_model::parse_version;
use semver::Version;

use crate::plugin::{Kind, Plugin, is_name};

const LOCK: &str = ".lock";
const PARTIAL: &str = ".partial";
const LAST_USED: &str = ".lastused";
/// Where a plugin waits while it is reinstalled. Both tools pass over `.tmp<digits>`.
const REPLACED: &str = ".tmp0";

/// A complete plugin in the cache.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    pub kind: Kind,
    pub name: String,
    pub version: Version,
    pub folder: PathBuf,
}

/// What is known of a plugin's folder.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub bytes: u64,
    pub installed: Option<SystemTime>,
    pub last_used: Option<SystemTime>,
}

impl Usage {
    /// Measures a folder or a single file.
    pub fn of(path: &Path) -> Usage {
        let own = path.metadata().ok();
        let marker = sibling(path, LAST_USED).metadata().and_then(|marker| marker.modified());
        Usage {
            bytes: size(path),
            installed: own.as_ref().and_then(|own| own.modified().ok()),
            last_used: marker.ok().or_else(|| own?.accessed().ok()),
        }
    }
}

fn size(path: &Path) -> u64 {
    let (mut bytes, mut paths) = (0, vec![path.to_owned()]);
    while let Some(path) = paths.pop() {
        match path.symlink_metadata() {
            Ok(entry) if entry.is_dir() => {
                paths.extend(path.read_dir().into_iter().flatten().flatten().map(|e| e.path()));
            }
            Ok(entry) => bytes += entry.len(),
            Err(_) => {}
        }
    }
    bytes
}

/// The complete plugins, by name and kind, newest first.
pub(crate) fn list(cache: &Path) -> io::Result<Vec<Installed>> {
    let entries = match fs_err::read_dir(cache) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut plugins = Vec::new();
    for entry in entries {
        let entry = entry?;
        if let Some((kind, name, version)) = entry.file_name().to_str().and_then(parse_folder_name)
            && is_complete(&entry.path())
        {
            plugins.push(Installed { kind, name, version, folder: entry.path() });
        }
    }
    plugins.sort_by(|a, b| (&a.name, a.kind, &b.version).cmp(&(&b.name, b.kind, &a.version)));
    Ok(plugins)
}

fn parse_folder_name(text: &str) -> Option<(Kind, String, Version)> {
    let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.len() < text.len() && stem.ends_with(".tmp") {
        return None;
    }
    let (kind, rest) = text.split_once('-')?;
    // Both the name and a prerelease label may hold `-v`.
    rest.rmatch_indices("-v").find_map(|(at, _)| {
        let name = Some(&rest[..at]).filter(|name| is_name(name))?;
        Some((kind.parse().ok()?, name.to_owned(), parse_version(&rest[at + 2..]).ok()?))
    })
}

pub(crate) fn folder(cache: &Path, plugin: &Plugin, version: &Version) -> PathBuf {
    cache.join(format!("{}-{}-v{version}", plugin.kind, plugin.name))
}

/// The folder is looked at first, because an install makes the marker before the folder.
pub(crate) fn is_complete(folder: &Path) -> bool {
    folder.is_dir() && matches!(sibling(folder, PARTIAL).try_exists(), Ok(false))
}

/// A cache that cannot be written to still works, so failure is no error.
pub(crate) fn mark_used(folder: &Path) {
    if let Err(error) = fs_err::write(sibling(folder, LAST_USED), "") {
        tracing::debug!(%error, "could not record the use of a plugin");
    }
}

fn sibling(folder: &Path, suffix: &str) -> PathBuf {
    let mut path = folder.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// The sole right to change one plugin's folder. The system releases it if plumb dies.
pub struct Lock {
    folder: PathBuf,
    _file: fs_err::File,
}

impl Lock {
    /// Polls instead of blocking, so that dropping the future gives up at once.
    pub async fn acquire(folder: &Path, on_wait: impl FnOnce()) -> io::Result<Lock> {
        let mut on_wait = Some(on_wait);
        loop {
            if let Some(lock) = Lock::try_acquire(folder)? {
                return Ok(lock);
            }
            if let Some(on_wait) = on_wait.take() {
                on_wait();
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    fn try_acquire(folder: &Path) -> io::Result<Option<Lock>> {
        let cache = folder.parent().unwrap_or(folder);
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(cache).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot create {}: {error}", cache.display()))
        })?;
        let path = sibling(folder, LOCK);
        let file = fs_err::OpenOptions::new().create(true).append(true).open(&path)?;
        match file.file().try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        // A removal unlinks the lock file, and a lock on an unlinked file keeps nobody out.
        let locked = file.metadata()?.ino();
        let is_current = path.metadata().is_ok_and(|current| current.ino() == locked);
        Ok(is_current.then(|| Lock { folder: folder.to_owned(), _file: file }))
    }

    /// Has `write` fill the empty folder. If that fails, what was installed before is put back.
    pub(crate) fn fill(self, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let (partial, replaced) = (sibling(&self.folder, PARTIAL), sibling(&self.folder, REPLACED));
        let was_complete = is_complete(&self.folder);
        remove_folder(&replaced)?;
        fs_err::write(&partial, "")?;
        if was_complete {
            fs_err::rename(&self.folder, &replaced)?;
        }
        remove_folder(&self.folder)?;
        let outcome = fs_err::create_dir(&self.folder).and_then(|()| write(&self.folder));
        if outcome.is_err() {
            remove_folder(&self.folder)?;
            if was_complete {
                fs_err::rename(&replaced, &self.folder)?;
            }
        }
        remove_folder(&replaced)?;
        fs_err::remove_file(partial)?;
        outcome
    }

    /// Removes the folder, and then the lock file.
    pub fn remove(self) -> io::Result<()> {
        // Marked first: half a removal must not pass for a plugin.
        fs_err::write(sibling(&self.folder, PARTIAL), "")?;
        remove_folder(&self.folder)?;
        remove_folder(&sibling(&self.folder, REPLACED))?;
        for suffix in [LAST_USED, PARTIAL, LOCK] {
            unless_absent(fs_err::remove_file(sibling(&self.folder, suffix)))?;
        }
        Ok(())
    }
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    unless_absent(fs_err::remove_dir_all(folder))
}

fn unless_absent(outcome: io::Result<()>) -> io::Result<()> {
    outcome
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_folder_names_give_a_plugin_that_is_found_under_its_own() {
        plumb_fuzz::text(3000, &["resource-a-vpc-v1.2.3-v4+b", "tool-x.y-v0.1.0"], |text| {
            let Some((kind, name, version)) = parse_folder_name(text) else { return false };
            let own = folder(Path::new(""), &Plugin::new(kind, name, None), &version);
            assert_eq!(own.components().count(), 1);
            assert!(parse_folder_name(own.to_str().unwrap()).is_some());
            true
        });
    }
}
