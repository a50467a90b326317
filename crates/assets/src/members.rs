//! Lists the files of an archive, with the names and in the order that Pulumi gives them.

use std::io::{self, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use fs_err::File;
use plumb_limits::Limit;
use plumb_value::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource};

use crate::content::{self, Format, Packed, Sources, invalid};

/// Takes a file's name, size and content.
pub type Visit<'a> = dyn FnMut(&[u8], u64, &mut dyn Read) -> io::Result<()> + 'a;

/// Pulumi's own files, which are left out at every depth.
const BOOKKEEPING: &str = ".pulumi";

pub fn of_asset(
    asset: &Asset,
    name: &[u8],
    sources: &Sources,
    visit: &mut Visit,
) -> io::Result<()> {
    match &asset.source {
        AssetSource::Text(text) => visit(name, text.len() as u64, &mut text.as_bytes()),
        AssetSource::Path(path) => of_file(content::open(&sources.path(path))?, name, visit),
        AssetSource::Uri(uri) => of_file(sources.open_uri(uri)?, name, visit),
    }
}

pub fn of_archive(archive: &Archive, sources: &Sources, visit: &mut Visit) -> io::Result<()> {
    match &archive.source {
        ArchiveSource::Path(path) => of_packed(sources.archive_at_path(path)?, visit),
        ArchiveSource::Uri(uri) => of_packed(sources.archive_at_uri(uri)?, visit),
        ArchiveSource::Entries(entries) => {
            entries.iter().try_for_each(|(key, entry)| match entry {
                ArchiveEntry::Asset(asset) => of_asset(asset, key.as_bytes(), sources, visit),
                ArchiveEntry::Archive(inner) => {
                    of_archive(inner, sources, &mut |name, size, data| {
                        visit(&join(&[key.as_bytes(), name]), size, data)
                    })
                }
            })
        }
    }
}

pub fn of_packed(packed: Packed, visit: &mut Visit) -> io::Result<()> {
    match packed {
        Packed::File(file, format) => {
            let path = file.path().to_owned();
            let listed = match format {
                Format::Tar => of_tar(BufReader::new(file), visit),
                Format::GzippedTar => of_tar(MultiGzDecoder::new(file), visit),
                Format::Zip => of_zip(file, visit),
            };
            listed.map_err(|error| invalid(format!("cannot unpack {}: {error}", path.display())))
        }
        // Pulumi follows no link to a folder, not even the one that an archive names.
        Packed::Folder(path) if path.ends_with(BOOKKEEPING) || path.is_symlink() => Ok(()),
        Packed::Folder(path) => of_folder(&path, b"", visit),
    }
}

fn of_file(mut file: File, name: &[u8], visit: &mut Visit) -> io::Result<()> {
    visit(name, file.metadata()?.len(), &mut file)
}

fn of_folder(folder: &Path, prefix: &[u8], visit: &mut Visit) -> io::Result<()> {
    let mut entries = fs_err::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(fs_err::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| entry.file_name() != BOOKKEEPING) {
        let (path, name) = (entry.path(), join(&[prefix, entry.file_name().as_encoded_bytes()]));
        if entry.file_type()?.is_dir() {
            of_folder(&path, &name, visit)?;
        } else if !path.is_dir() {
            of_file(content::open(&path)?, &name, visit)?;
        }
    }
    Ok(())
}

fn of_tar(reader: impl Read, visit: &mut Visit) -> io::Result<()> {
    Limit::ARCHIVE.visit_tar(reader, |mut entry| {
        let name = entry.path_bytes().into_owned();
        let kind = entry.header().entry_type();
        if kind.is_dir() || (kind.is_file() && name.ends_with(b"/")) {
            return Ok(());
        }
        if !kind.is_file() {
            let name = String::from_utf8_lossy(&name);
            return Err(invalid(format!("its member {name} is neither a file nor a folder")));
        }
        visit(&clean(&name), entry.size(), &mut entry)
    })
}

fn of_zip(file: File, visit: &mut Visit) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
    let mut total = 0_u64;
    for index in 0..archive.len() {
        total = total.saturating_add(archive.by_index_raw(index)?.size());
    }
    Limit::ARCHIVE.admit_unpacked(total)?;
    for index in 0..archive.len() {
        let mut member = archive.by_index(index)?;
        let folder_mode = member.unix_mode().is_some_and(|mode| mode & 0o170_000 == 0o040_000);
        if !folder_mode && !member.name_raw().ends_with(b"/") {
            visit(&clean(member.name_raw()), member.size(), &mut member)?;
        }
    }
    Ok(())
}

/// Joins the parts that are not empty and cleans the result, as Go's `path.Join` does.
pub fn join(parts: &[&[u8]]) -> Vec<u8> {
    let parts: Vec<&[u8]> = parts.iter().copied().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { Vec::new() } else { clean(&parts.join(&b'/')) }
}

/// The shortest equivalent of a slash-separated path, as Go's `path.Clean` gives it.
pub fn clean(path: &[u8]) -> Vec<u8> {
    let rooted = path.starts_with(b"/");
    let mut kept: Vec<&[u8]> = Vec::new();
    for part in path.split(|byte| *byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if kept.last().is_some_and(|last| *last != b"..") => drop(kept.pop()),
            b".." if rooted => {}
            _ => kept.push(part),
        }
    }
    match kept.join(&b'/') {
        rest if rooted => [b"/", &rest[..]].concat(),
        rest if rest.is_empty() => b".".into(),
        rest => rest,
    }
}
