//! Finds the bytes behind a path or a URI.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use fs_err::File;
use plumb_net::Url;

use crate::members::clean;

pub struct Sources {
    pub folder: PathBuf,
    /// What each remote URI held.
    pub downloads: BTreeMap<String, tempfile::NamedTempFile>,
}

#[derive(Clone, Copy)]
pub enum Format {
    Tar,
    GzippedTar,
    Zip,
}

/// Where an archive's members are.
pub enum Packed {
    File(File, Format),
    Folder(PathBuf),
}

impl Sources {
    /// Like Pulumi, resolves `..` in a relative path by its text and not through links.
    pub fn path(&self, path: &str) -> PathBuf {
        if Path::new(path).is_absolute() {
            return path.into();
        }
        let joined = clean(self.folder.join(path).as_os_str().as_encoded_bytes());
        String::from_utf8(joined).map_or_else(|_| self.folder.join(path), PathBuf::from)
    }

    pub fn open_uri(&self, uri: &str) -> io::Result<File> {
        if let Some(download) = self.downloads.get(uri) {
            return File::open(download.path());
        }
        let url = parse(uri)?;
        if url.scheme() != "file" {
            return Err(invalid(format!(
                "the scheme `{}` is not http, https or file",
                url.scheme()
            )));
        }
        match url.to_file_path() {
            Ok(path) if url.query().is_none() && url.fragment().is_none() => open(&path),
            _ => Err(invalid("a file URI has an absolute path, and no host, query or fragment")),
        }
    }

    pub fn archive_at_path(&self, path: &str) -> io::Result<Packed> {
        let path = self.path(path);
        match Format::of(&path.to_string_lossy()) {
            Some(format) => Ok(Packed::File(open(&path)?, format)),
            None if fs_err::metadata(&path)?.is_dir() => Ok(Packed::Folder(path)),
            None => Err(invalid(format!("{} is neither a folder nor {FORMATS}", path.display()))),
        }
    }

    pub fn archive_at_uri(&self, uri: &str) -> io::Result<Packed> {
        let format = Format::of(parse(uri)?.path())
            .ok_or_else(|| invalid(format!("the URI does not name {FORMATS}")))?;
        Ok(Packed::File(self.open_uri(uri)?, format))
    }
}

const FORMATS: &str = "a .tar, .tgz, .tar.gz, .zip or .jar file";

impl Format {
    fn of(name: &str) -> Option<Format> {
        match name.rsplit_once('.')? {
            (_, "tar") => Some(Format::Tar),
            (_, "tgz") => Some(Format::GzippedTar),
            (stem, "gz") if stem.ends_with(".tar") => Some(Format::GzippedTar),
            (_, "zip" | "jar") => Some(Format::Zip),
            _ => None,
        }
    }
}

/// Opens a regular file. Anything else, such as a pipe, could block for ever.
pub fn open(path: &Path) -> io::Result<File> {
    let metadata = fs_err::metadata(path)?;
    if metadata.is_dir() {
        return Err(invalid(format!("{} is a folder; use an archive for it", path.display())));
    }
    if !metadata.is_file() {
        return Err(invalid(format!("{} is not a regular file", path.display())));
    }
    File::open(path)
}

fn parse(uri: &str) -> io::Result<Url> {
    Url::parse(uri).map_err(|error| invalid(format!("the URI is malformed: {error}")))
}

pub fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}
