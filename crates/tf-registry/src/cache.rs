//! The cache of unpacked providers, in the layout of a filesystem mirror.
//!
//! A provider is unpacked and checked in a workshop, a hidden folder under a lock, and enters the
//! cache by one rename. So a reader needs no lock, and a refused archive leaves nothing.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use plumb_install::{Lock, write_file};
use plumb_limits::Limit;
use semver::Version;

use crate::layout::{self, Stored, binary_in, entries};
use crate::{Address, hashes};

const MOST_ENTRIES: usize = 100_000;

/// A provider in the cache.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cached {
    pub address: Address,
    pub version: Version,
    pub folder: PathBuf,
}

/// This machine's providers, by address, newest first.
pub(crate) fn list(cache: &Path) -> Vec<Cached> {
    let below = |folders: Vec<PathBuf>| folders.iter().flat_map(|it| entries(it)).collect();
    let providers: Vec<PathBuf> = below(below(entries(cache)));
    let address =
        |folder: &PathBuf| Address::parse(folder.strip_prefix(cache).ok()?.to_str()?).ok();
    let mut cached = Vec::new();
    for address in providers.iter().filter_map(address) {
        for (version, stored) in layout::stored(cache, &address) {
            if let Stored::Unpacked(folder) = stored {
                cached.push(Cached { address: address.clone(), version, folder });
            }
        }
    }
    cached.sort_by(|a, b| (&a.address, &b.version).cmp(&(&b.address, &a.version)));
    cached
}

/// The sole right to change one provider in the cache. Dropping it clears the workshop away.
pub(crate) struct Workshop {
    lock: Option<Lock>,
    folder: PathBuf,
    name: String,
    pub target: PathBuf,
}

impl Workshop {
    pub(crate) async fn open(
        cache: &Path,
        address: &Address,
        version: &Version,
        on_wait: impl FnOnce(),
    ) -> io::Result<Workshop> {
        let key = hashes::key(format!("{address}/{version}/{}", layout::platform()).as_bytes());
        let folder = cache.join(format!(".installing-{key}"));
        let lock = Some(Lock::acquire(&folder, on_wait).await?);
        if folder.exists() {
            // A run was killed here.
            fs_err::remove_dir_all(&folder)?;
        }
        fs_err::create_dir(&folder)?;
        let target = layout::folder(cache, address, version);
        Ok(Workshop { lock, folder, name: address.name.clone(), target })
    }

    /// A file without a name, of which a kill leaves nothing behind.
    pub(crate) fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.folder)
    }

    /// Returns the hash of the files.
    pub(crate) fn unpack(&self, archive: File) -> io::Result<String> {
        let into = self.folder.join("new");
        unzip(archive, &into, Limit::ARCHIVE)?;
        let binary = binary_in(&into, &self.name).ok_or_else(|| {
            io::Error::other(format!("the archive holds no terraform-provider-{}", self.name))
        })?;
        // An archive that was made on Windows has no permissions.
        fs_err::set_permissions(binary, PermissionsExt::from_mode(0o755))?;
        hashes::of_files(&into)
    }

    /// Puts what was unpacked in place of whatever the cache has.
    pub(crate) fn publish(&self) -> io::Result<()> {
        self.withdraw()?;
        fs_err::create_dir_all(self.target.parent().unwrap_or(&self.target))?;
        fs_err::rename(self.folder.join("new"), &self.target)
    }

    pub(crate) fn withdraw(&self) -> io::Result<()> {
        match self.target.symlink_metadata() {
            Ok(_) => fs_err::rename(&self.target, self.folder.join("old")),
            Err(_) => Ok(()),
        }
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.lock.take().map(Lock::remove) {
            tracing::debug!(%error, "could not clear up after installing a provider");
        }
    }
}

/// Makes no links, so nothing can be written through one.
fn unzip(archive: impl Read + io::Seek, into: &Path, limit: Limit) -> io::Result<()> {
    let damaged = |error| io::Error::other(format!("the archive is damaged or not a zip: {error}"));
    let mut archive = zip::ZipArchive::new(archive).map_err(damaged)?;
    if archive.len() > MOST_ENTRIES {
        return Err(io::Error::other(format!("the archive has over {MOST_ENTRIES} entries")));
    }
    // The sizes that the entries claim spare the unpacking, but they may be a lie.
    let mut claimed = 0_u64;
    for index in 0..archive.len() {
        claimed = claimed.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    limit.admit_unpacked(claimed)?;
    let mut total = 0;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        let Some(name) = entry.enclosed_name().filter(|_| !entry.is_symlink()) else {
            let name = entry.name().map_err(damaged)?;
            return Err(io::Error::other(format!(
                "the archive's entry {name:?} is a link, or leads out of the provider's folder"
            )));
        };
        if entry.is_dir() {
            continue;
        }
        let (path, mode) = (into.join(name), entry.unix_mode().unwrap_or(0o644));
        fs_err::create_dir_all(path.parent().unwrap_or(into))?;
        total += write_file(&mut entry.take(limit.bytes() - total + 1), &path, mode)?;
        limit.admit_unpacked(total)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use zip::write::SimpleFileOptions;

    use super::*;

    fn unzip_one(name: &str, size: usize, is_link: bool) -> io::Result<Vec<PathBuf>> {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        if is_link {
            writer.add_symlink(name, "elsewhere", SimpleFileOptions::default()).unwrap();
        } else {
            writer.start_file(name, SimpleFileOptions::default()).unwrap();
            writer.write_all(&vec![0; size]).unwrap();
        }
        let root = tempfile::tempdir().unwrap();
        unzip(writer.finish().unwrap(), &root.path().join("in"), Limit::new(1000, "a test"))?;
        hashes::files_in(root.path())
    }

    #[test]
    fn an_archive_stays_inside_its_folder_and_its_limit() {
        assert_eq!(unzip_one("docs/a", 999, false).unwrap(), [Path::new("in/docs/a")]);
        for (name, size, is_link, expected) in [
            ("../a", 1, false, "leads out"),
            ("a", 1, true, "is a link"),
            ("a", 5000, false, "larger than 1000 bytes"),
        ] {
            let message = unzip_one(name, size, is_link).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn entries_that_are_too_large_together_are_refused_before_any_is_written() {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for name in ["a", "b"] {
            writer.start_file(name, SimpleFileOptions::default()).unwrap();
            writer.write_all(&[0; 600]).unwrap();
        }
        let root = tempfile::tempdir().unwrap();
        let error =
            unzip(writer.finish().unwrap(), root.path(), Limit::new(1000, "a test")).unwrap_err();
        assert!(error.to_string().contains("larger than 1000 bytes"), "{error}");
        assert_eq!(hashes::files_in(root.path()).unwrap(), [] as [PathBuf; 0]);
    }
}
