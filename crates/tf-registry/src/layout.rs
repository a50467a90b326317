//! The folders of filesystem mirrors and caches.

use std::path::{Path, PathBuf};

use semver::Version;

use crate::Address;

pub const BINARY_PREFIX: &str = "terraform-provider-";

/// This machine's, as mirrors spell it: `linux_amd64`.
pub(crate) fn platform() -> String {
    plumb_install::platform().replace('-', "_")
}

/// A provider's files in a mirror.
#[derive(Clone, Debug)]
pub(crate) enum Stored {
    Unpacked(PathBuf),
    Packed(PathBuf),
}

pub(crate) fn folder(root: &Path, address: &Address, version: &Version) -> PathBuf {
    address.under(root).join(version.to_string()).join(platform())
}

/// What a mirror has for this machine. An unpacked version comes before its archive.
pub(crate) fn stored(root: &Path, address: &Address) -> Vec<(Version, Stored)> {
    let (prefix, suffix) =
        (format!("{BINARY_PREFIX}{}_", address.name), format!("_{}.zip", platform()));
    let read = |path: PathBuf| {
        let name = path.file_name()?.to_str()?;
        if let Some(version) = name.strip_prefix(&prefix) {
            return Some((version.strip_suffix(&suffix)?.parse().ok()?, Stored::Packed(path)));
        }
        let (version, folder) = (name.parse().ok()?, path.join(platform()));
        binary_in(&folder, &address.name).map(|_| (version, Stored::Unpacked(folder)))
    };
    entries(&address.under(root)).into_iter().filter_map(read).collect()
}

/// The executable of the provider `name`, whose file may have a version or an extension.
pub fn binary_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let stem = format!("{BINARY_PREFIX}{name}");
    entries(folder).into_iter().find(|path| {
        let suffix = path.file_name().and_then(|file| file.to_str()?.strip_prefix(&stem));
        suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(['_', '.']))
            && path.is_file()
    })
}

/// In order of name. A folder that cannot be read holds nothing.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
