//! File operations that leave something whole wherever they are cut short.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// Pulumi keeps each file's content type and MD5 beside it, and does without when that is missing.
pub(super) const SIDECAR: &str = ".attrs";

pub(super) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(super) fn remove(path: &Path) -> io::Result<()> {
    remove_sidecar(path)?;
    if_present(fs::remove_file(path)).map(drop)
}

fn remove_sidecar(path: &Path) -> io::Result<()> {
    let mut sidecar = path.as_os_str().to_owned();
    sidecar.push(SIDECAR);
    if_present(fs::remove_file(sidecar)).map(drop)
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Makes a folder's entries survive the machine.
pub(super) fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some file systems cannot do it, and a folder above the backend may not be ours to read.
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::InvalidInput
                    | io::ErrorKind::Unsupported
                    | io::ErrorKind::PermissionDenied
            ) =>
        {
            Ok(())
        }
        other => other,
    }
}

/// Creates the missing folders down to this one, durably.
pub(super) fn ensure_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|path| !path.is_dir()).collect();
    fs::create_dir_all(folder)?;
    missing.into_iter().try_for_each(|created| sync_folder(folder_of(created)))
}

/// Has `fill` write a new file in the first of `folders`, then renames it to `target`. The second
/// folder is for a target on another file system than the first.
pub(super) fn place(
    folders: [&Path; 2],
    target: &Path,
    mut fill: impl FnMut(&mut File) -> io::Result<()>,
) -> io::Result<File> {
    ensure_folder(folder_of(target))?;
    let mut place_from = |folder: &Path| {
        ensure_folder(folder)?;
        let draft = Draft(folder.join(format!("{}.tmp", crate::unique_id()?)));
        let mut file = File::create_new(&draft.0)?;
        if let Ok(replaced) = fs::metadata(target) {
            // Not every file system has permissions.
            let _ = file.set_permissions(replaced.permissions());
        }
        fill(&mut file)?;
        remove_sidecar(target)?;
        fs::rename(&draft.0, target).map(|()| file)
    };
    match place_from(folders[0]) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => place_from(folders[1]),
        placed => placed,
    }
}

/// A file that is removed unless it has been renamed.
struct Draft(PathBuf);

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
