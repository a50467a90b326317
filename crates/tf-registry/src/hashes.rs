//! Terraform's two hashes of a provider: `zh:` of its archive and `h1:` of the unpacked files.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_install::sha256;
use serde::{Deserialize, Serialize};

/// What is known of one platform's build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hashes {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archive: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<String>,
}

pub(crate) type ByPlatform = BTreeMap<String, Hashes>;

impl Hashes {
    /// The first well-formed hash of each kind. Later kinds of hash are passed over.
    pub(crate) fn from_list(list: &[String]) -> Self {
        let first = |test: fn(&str) -> bool| list.iter().find(|hash| test(hash)).cloned();
        Hashes { archive: first(is_archive_hash), files: first(is_files_hash) }
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        *self != Hashes::default()
            && self.archive.as_deref().is_none_or(is_archive_hash)
            && self.files.as_deref().is_none_or(is_files_hash)
    }

    /// One hash is enough, since a mirror may have packed the same files anew.
    pub(crate) fn matches(&self, other: &Hashes) -> bool {
        self.iter().any(|own| other.iter().any(|hash| hash == own))
    }

    pub(crate) fn is_comparable_to(&self, other: &Hashes) -> bool {
        (self.archive.is_some() && other.archive.is_some())
            || (self.files.is_some() && other.files.is_some())
    }

    /// Takes the kinds of hash that it lacks.
    pub(crate) fn complete(&mut self, other: &Hashes) {
        self.archive = self.archive.take().or_else(|| other.archive.clone());
        self.files = self.files.take().or_else(|| other.files.clone());
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &String> {
        self.archive.iter().chain(&self.files)
    }
}

impl fmt::Display for Hashes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(String::as_str).collect::<Vec<_>>().join(" and "))
    }
}

pub(crate) fn is_archive_hash(text: &str) -> bool {
    let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    text.strip_prefix("zh:").is_some_and(|hex| hex.len() == 64 && hex.bytes().all(is_digit))
}

fn is_files_hash(text: &str) -> bool {
    let digest = text.strip_prefix("h1:").and_then(|digest| STANDARD.decode(digest).ok());
    digest.is_some_and(|digest| digest.len() == 32)
}

pub(crate) fn of_archive(content: impl Read) -> io::Result<String> {
    Ok(format!("zh:{}", hex::encode(sha256(content)?)))
}

pub(crate) fn of_files(folder: &Path) -> io::Result<String> {
    let mut listing = Vec::new();
    for name in files_in(folder)? {
        let digest = hex::encode(sha256(fs_err::File::open(folder.join(&name))?)?);
        listing.extend([digest.as_bytes(), b"  ", name.as_os_str().as_bytes(), b"\n"].concat());
    }
    Ok(format!("h1:{}", STANDARD.encode(sha256(&listing[..])?)))
}

/// The files below a folder, relative to it, in the order of their names' bytes.
pub(crate) fn files_in(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs_err::read_dir(root.join(&folder))? {
            let entry = entry?;
            let list = if entry.file_type()?.is_dir() { &mut folders } else { &mut files };
            list.push(folder.join(entry.file_name()));
        }
    }
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

/// A short name for some text, such as a path.
pub(crate) fn key(text: &[u8]) -> String {
    hex::encode(&digest(&SHA256, text).as_ref()[..16])
}
