//! Filling a plugin's folder, and nothing outside it.
//!
//! Links are made last, when all folders and files exist, so nothing is ever written through one.

use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use plumb_limits::Limit;
use tar::EntryType;

pub const MOST_BYTES: u64 = Limit::ARCHIVE.bytes();

/// Unpacks a `.tar.gz` into the empty folder `into`.
pub(crate) fn archive(compressed: impl Read, into: &Path) -> io::Result<()> {
    archive_within(compressed, into, Limit::ARCHIVE)
}

fn archive_within(compressed: impl Read, into: &Path, limit: Limit) -> io::Result<()> {
    let mut rest = MultiGzDecoder::new(compressed).take(limit.bytes() + 1);
    let outcome = extract(&mut rest, into, limit);
    // The gzip checksum comes after the last entry.
    let outcome = outcome.and_then(|()| io::copy(&mut rest, &mut io::sink()));
    match outcome {
        _ if rest.limit() == 0 => limit.admit_unpacked(limit.bytes() + 1),
        Err(error) if is_damage(&error) => {
            Err(refuse(format!("the archive is damaged or not a .tar.gz: {error}")))
        }
        outcome => outcome.map(drop),
    }
}

fn is_damage(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, Other, UnexpectedEof};
    matches!(error.kind(), InvalidInput | Other | UnexpectedEof)
}

fn extract(archive: impl Read, into: &Path, limit: Limit) -> io::Result<()> {
    let mut links = Vec::new();
    limit.visit_tar(archive, |mut entry| {
        let kind = entry.header().entry_type();
        if kind == EntryType::XGlobalHeader {
            return Ok(());
        }
        let name = confined(&entry.path()?)?;
        let path = into.join(&name);
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        fs_err::create_dir_all(into.join(name.parent().unwrap_or(&name)))?;
        match kind {
            EntryType::Directory => fs_err::create_dir_all(&path)?,
            EntryType::Regular => {
                let (mode, size) = (entry.header().mode()?, entry.size());
                if write_file(&mut entry, &path, mode)? != size {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
            }
            EntryType::Link => fs_err::hard_link(into.join(confined(&target)?), &path)?,
            EntryType::Symlink if stays_inside(&name, &target) => links.push((target, path)),
            EntryType::Symlink => {
                return Err(refuse(format!("the link {name:?} leads out of the plugin's folder")));
            }
            _ => return Err(refuse(format!("{name:?} is not a file, folder or link"))),
        }
        Ok(())
    })?;
    links.into_iter().try_for_each(|(target, path)| fs_err::os::unix::fs::symlink(target, path))
}

fn confined(path: &Path) -> io::Result<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    if parts.clone().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(parts.collect());
    }
    Err(refuse(format!("the path {path:?} leads out of the plugin's folder")))
}

/// `..` may only lead a target. After a name it could step out of wherever another link leads.
fn stays_inside(link: &Path, target: &Path) -> bool {
    let parts = target.components().filter(|part| *part != Component::CurDir);
    let climbs = parts.clone().take_while(|part| *part == Component::ParentDir).count();
    climbs < link.components().count()
        && parts.skip(climbs).all(|part| matches!(part, Component::Normal(_)))
}

/// Copies the folder `from` into the empty folder `into`. A link out of it becomes a copy.
pub(crate) fn folder(from: &Path, into: &Path) -> io::Result<()> {
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs_err::read_dir(from.join(&folder))? {
            let entry = entry?;
            let name = folder.join(entry.file_name());
            let target = entry.path().read_link().ok();
            if let Some(target) = target.filter(|target| stays_inside(&name, target)) {
                fs_err::os::unix::fs::symlink(target, into.join(name))?;
            } else if entry.file_type()?.is_dir() {
                fs_err::create_dir(into.join(&name))?;
                folders.push(name);
            } else {
                file(&entry.path(), &into.join(name))?;
            }
        }
    }
    Ok(())
}

pub(crate) fn file(from: &Path, to: &Path) -> io::Result<()> {
    let source = fs_err::metadata(from)?;
    if !source.is_file() {
        return Err(refuse(format!("{} is not a file", from.display())));
    }
    write_file(&mut fs_err::File::open(from)?, to, source.permissions().mode()).map(drop)
}

/// Synced, so that a power cut cannot leave an empty file in a plugin that is marked complete.
pub fn write_file(content: &mut impl Read, path: &Path, mode: u32) -> io::Result<u64> {
    let mut file = fs_err::File::create(path)?;
    let written = io::copy(content, &mut file)?;
    file.set_permissions(std::fs::Permissions::from_mode(mode & 0o755 | 0o600))?;
    file.sync_data()?;
    Ok(written)
}

fn refuse(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

#[cfg(test)]
mod tests {
    use plumb_testkit::Tarball;

    use super::*;

    #[test]
    fn an_archive_that_unpacks_to_too_much_is_refused() {
        let bytes = Tarball::new().file("zeros", [0; 100_000]).finish();
        let into = tempfile::tempdir().unwrap();
        let within = |limit| archive_within(&bytes[..], into.path(), Limit::new(limit, "a test"));
        let error = within(50_000).unwrap_err().to_string();
        assert_eq!(error, "its unpacked content is larger than 50000 bytes, the limit for a test");
        within(200_000).unwrap();
    }
}
