//! Computes hashes. All of it blocks.

use std::collections::HashSet;
use std::io::{self, Read, Write};

use aws_lc_rs::digest;
use plumb_diag::Diagnostic;
use plumb_value::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Value};

use crate::content::{Packed, Sources};
use crate::download::shown;
use crate::members::{self, Visit};
use crate::tar_stream;

pub fn fill(item: &mut Value, sources: &Sources) -> Result<(), Diagnostic> {
    match item {
        Value::Asset(asset) => fill_asset(asset, sources),
        Value::Archive(archive) => fill_archive(archive, sources),
        _ => Ok(()),
    }
}

fn fill_asset(asset: &mut Asset, sources: &Sources) -> Result<(), Diagnostic> {
    let subject = match &asset.source {
        _ if asset.hash.is_some() => return Ok(()),
        AssetSource::Text(_) => "a text asset".into(),
        AssetSource::Path(path) => format!("the asset `{path}`"),
        AssetSource::Uri(uri) => format!("the asset `{}`", shown(uri)),
    };
    asset.hash = Some(of_asset(asset, sources).map_err(failure(subject, sources))?);
    Ok(())
}

fn fill_archive(archive: &mut Archive, sources: &Sources) -> Result<(), Diagnostic> {
    let subject = match &mut archive.source {
        _ if archive.hash.is_some() => return Ok(()),
        ArchiveSource::Path(path) => format!("the archive `{path}`"),
        ArchiveSource::Uri(uri) => format!("the archive `{}`", shown(uri)),
        ArchiveSource::Entries(entries) => {
            entries.values_mut().try_for_each(|entry| match entry {
                ArchiveEntry::Asset(asset) => fill_asset(asset, sources),
                ArchiveEntry::Archive(inner) => fill_archive(inner, sources),
            })?;
            "a member of an archive".into()
        }
    };
    archive.hash = Some(of_archive(archive, sources).map_err(failure(subject, sources))?);
    Ok(())
}

fn failure(subject: String, sources: &Sources) -> impl FnOnce(io::Error) -> Diagnostic {
    move |error| {
        let diagnostic = Diagnostic::error(format!("cannot read {subject}: {error}"));
        if error.kind() != io::ErrorKind::NotFound {
            return diagnostic;
        }
        diagnostic.with_hint(format!("relative paths start at {}", sources.folder.display()))
    }
}

fn of_asset(asset: &Asset, sources: &Sources) -> io::Result<String> {
    let mut hash = Sha256::new();
    members::of_asset(asset, b"", sources, &mut |_, _, data| hash.read(data))?;
    Ok(hash.finish())
}

/// An archive file is hashed as it is. Any other archive is hashed as an uncompressed tar.
fn of_archive(archive: &Archive, sources: &Sources) -> io::Result<String> {
    let packed = match &archive.source {
        ArchiveSource::Path(path) => sources.archive_at_path(path)?,
        ArchiveSource::Uri(uri) => sources.archive_at_uri(uri)?,
        ArchiveSource::Entries(_) => {
            return as_tar(|visit| members::of_archive(archive, sources, visit));
        }
    };
    let Packed::File(mut file, _) = packed else {
        return as_tar(|visit| members::of_packed(packed, visit));
    };
    let mut hash = Sha256::new();
    hash.read(&mut file)?;
    Ok(hash.finish())
}

/// Of several files with one name, the first counts.
fn as_tar(list: impl FnOnce(&mut Visit) -> io::Result<()>) -> io::Result<String> {
    let mut hash = Sha256::new();
    let mut seen = HashSet::new();
    list(&mut |name, size, data| {
        if seen.insert(name.to_vec()) {
            tar_stream::append(&mut hash, name, size, data)
        } else {
            Ok(())
        }
    })?;
    tar_stream::finish(&mut hash)?;
    Ok(hash.finish())
}

struct Sha256(digest::Context);

impl Sha256 {
    fn new() -> Self {
        Sha256(digest::Context::new(&digest::SHA256))
    }

    fn read(&mut self, data: &mut dyn Read) -> io::Result<()> {
        io::copy(data, self).map(drop)
    }

    fn finish(self) -> String {
        hex::encode(self.0.finish())
    }
}

impl Write for Sha256 {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
