//! Puts generated files in place of the folder that held the last ones.

use std::path::Path;

use plumb_codegen::Files;

use crate::error::{Error, Result};

/// Marks a folder as generated, for Git hosts and for the next run. Pulumi writes the same.
const MARK: (&str, &str) = (".gitattributes", "* linguist-generated\n");

/// The old folder stays whole until the new one is. A folder that was not generated is refused.
pub fn replace_folder(folder: &Path, files: &Files) -> Result {
    let is_generated =
        std::fs::read_to_string(folder.join(MARK.0)).is_ok_and(|text| text.trim() == MARK.1.trim());
    let exists = folder.symlink_metadata().is_ok();
    if exists && !is_generated && fs_err::read_dir(folder)?.next().is_some() {
        return Err(Error::new(format!(
            "{} holds files that were not generated",
            folder.display()
        ))
        .with_hint("move them away, or choose another folder"));
    }
    let parent = folder.parent().unwrap_or(folder);
    fs_err::create_dir_all(parent)?;
    let scratch = tempfile::Builder::new().prefix(".plumb-").tempdir_in(parent)?;
    let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
    for (path, text) in files.iter().map(|(path, text)| (&**path, &**text)).chain([MARK]) {
        let path = new.join(path);
        fs_err::create_dir_all(path.parent().unwrap_or(&new))?;
        fs_err::write(path, text)?;
    }
    if exists {
        fs_err::rename(folder, old)?;
    }
    Ok(fs_err::rename(new, folder)?)
}
