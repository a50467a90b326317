//! Small files that must never be seen half written.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use plumb_limits::Limit;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// Who may read a file that does not exist yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    Owner,
    Anyone,
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    Ok(unless_missing(Limit::SETTINGS.read(path))?)
}

pub fn read_stdin(limit: Limit) -> io::Result<Vec<u8>> {
    limit.read_open("standard input", io::stdin().as_fd().try_clone_to_owned()?.into())
}

pub fn remove_if_present(path: &Path) -> Result {
    Ok(unless_missing(fs_err::remove_file(path)).map(drop)?)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// A missing or empty file gives the default.
pub fn read_json<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let Some(bytes) = read_if_present(path)?.filter(|bytes| !bytes.is_empty()) else {
        return Ok(T::default());
    };
    let text = plumb_diag::decode(&path.display().to_string(), bytes)?.text;
    serde_json::from_str(&text).map_err(|error| {
        // The parser's own message may quote a token.
        let place = format!("{}:{}:{}", path.display(), error.line(), error.column());
        Error::new(format!("{place}: the file is damaged")).with_hint("repair or delete it")
    })
}

pub fn write_private_json(path: &Path, value: &impl Serialize) -> Result {
    let text = serde_json::to_vec_pretty(value).map_err(io::Error::from)?;
    replace(path, &text, Readers::Owner)
}

/// Replaces a file in one durable step. It keeps the file's permissions, and a link to it.
pub fn replace(path: &Path, content: &[u8], readers: Readers) -> Result {
    let target = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    write_by_rename(&target, content, readers)
        .map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))
}

fn write_by_rename(target: &Path, content: &[u8], readers: Readers) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    let (mut folders, mut files) = (std::fs::DirBuilder::new(), tempfile::Builder::new());
    match readers {
        Readers::Owner => drop(folders.mode(0o700)),
        Readers::Anyone => drop(files.permissions(std::fs::Permissions::from_mode(0o666))),
    }
    folders.recursive(true).create(folder)?;
    let mut file = files.prefix(".plumb-").tempfile_in(folder)?;
    if let (Readers::Anyone, Ok(old)) = (readers, std::fs::metadata(target)) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    std::fs::File::open(folder)?.sync_all()?;
    Ok(())
}

/// Writes a file that the user named for a command's output. It may be a device or a pipe.
pub fn write_output(path: &Path, content: &[u8], readers: Readers) -> Result {
    match std::fs::symlink_metadata(path) {
        Ok(existing) if !existing.is_file() => Ok(fs_err::write(path, content)?),
        _ => replace(path, content, readers),
    }
}
