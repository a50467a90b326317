//! Hashes that are remembered for as long as the files stay as they were, because the largest
//! provider takes seconds to hash. Losing a record only costs that time, or a download.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::hashes::{self, ByPlatform};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    version: u32,
    stamp: String,
    /// `h1:` for a folder and `zh:` for an archive.
    pub hash: String,
    /// What its source said of all platforms. Empty unless plumb installed these very files.
    pub published: ByPlatform,
}

#[derive(Clone)]
pub(crate) struct Records(pub Option<PathBuf>);

impl Records {
    /// Hashes a folder or an archive, unless it is unchanged.
    pub(crate) fn of(&self, path: &Path) -> io::Result<Record> {
        let stamp = stamp(path)?;
        let earlier = match self.read(path) {
            Some(record) if record.stamp == stamp => return Ok(record),
            earlier => earlier,
        };
        let hash = match path.is_dir() {
            true => hashes::of_files(path)?,
            false => hashes::of_archive(fs_err::File::open(path)?)?,
        };
        let published = earlier.filter(|earlier| earlier.hash == hash).map(|same| same.published);
        let record =
            Record { version: FORMAT, stamp, hash, published: published.unwrap_or_default() };
        self.write(path, &record);
        Ok(record)
    }

    pub(crate) fn installed(&self, folder: &Path, hash: String, published: ByPlatform) {
        if let Ok(stamp) = stamp(folder) {
            self.write(folder, &Record { version: FORMAT, stamp, hash, published });
        }
    }

    pub(crate) fn forget(&self, path: &Path) {
        if let Some(file) = self.file(path) {
            let _ = std::fs::remove_file(file);
        }
    }

    fn file(&self, path: &Path) -> Option<PathBuf> {
        let key = hashes::key(std::path::absolute(path).ok()?.as_os_str().as_bytes());
        Some(self.0.as_ref()?.join(key))
    }

    fn read(&self, path: &Path) -> Option<Record> {
        let record: Record = serde_json::from_slice(&std::fs::read(self.file(path)?).ok()?).ok()?;
        (record.version == FORMAT).then_some(record)
    }

    fn write(&self, path: &Path, record: &Record) {
        let (Some(folder), Some(file)) = (&self.0, self.file(path)) else { return };
        let write = || -> io::Result<()> {
            fs_err::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(&serde_json::to_vec(record)?)?;
            Ok(draft.persist(file).map(drop)?)
        };
        if let Err(error) = write() {
            tracing::debug!(%error, "could not remember a provider's hash");
        }
    }
}

/// Changes when any file does. No program can set a file's time of change back.
fn stamp(path: &Path) -> io::Result<String> {
    let files = match path.is_dir() {
        true => hashes::files_in(path)?.into_iter().map(|name| path.join(name)).collect(),
        false => vec![path.to_owned()],
    };
    let mut facts = String::new();
    for file in files {
        let own = fs_err::metadata(&file)?;
        facts += &format!("{:?}", (file, own.ino(), own.len(), own.ctime(), own.ctime_nsec()));
    }
    Ok(hashes::key(facts.as_bytes()))
}
