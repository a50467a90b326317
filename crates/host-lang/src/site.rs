//! Where code lies, and the surroundings in which its tools run.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use plumb_diag::Diagnostic;
use plumb_install::is_executable;
use plumb_limits::Limit;
use tempfile::TempDir;

use crate::Environment;

pub(crate) struct Site {
    /// The manifest's folder.
    pub root: PathBuf,
    /// The code's folder.
    pub directory: PathBuf,
    /// `.` or a file in `directory`.
    pub entry: String,
    pub environment: Environment,
    /// Whether the code is a provider's.
    pub is_plugin: bool,
}

impl Site {
    /// A variable that is set and not empty.
    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.environment
            .get(OsStr::new(name))
            .map(AsRef::as_ref)
            .filter(|it: &&OsStr| !it.is_empty())
    }

    pub(crate) fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        self.variable("PATH").into_iter().flat_map(std::env::split_paths)
    }

    /// Looks for a command as a shell in the code's folder would, but in no relative folder of
    /// `PATH`, where a checkout could plant one.
    pub(crate) fn find(&self, command: impl AsRef<Path>) -> Option<PathBuf> {
        let command = command.as_ref();
        if command.components().count() > 1 {
            return Some(self.directory.join(command)).filter(|path| is_executable(path));
        }
        let folders = self.search_path().filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(command)).find(|path| is_executable(path))
    }

    /// A tool that must be there. `product` is what to install for it.
    pub(crate) fn tool(&self, name: &str, product: &str) -> Result<Command, Diagnostic> {
        let path = self.find(name).ok_or_else(|| {
            Diagnostic::error(format!(
                "the code in {} needs `{name}`, which is not on your PATH",
                self.directory.display()
            ))
            .with_hint(format!("install {product}"))
        })?;
        Ok(self.command(&path))
    }

    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.directory).env_clear().envs(&self.environment);
        // Those of a stack whose program has started plumb.
        command.env_remove("PULUMI_CONFIG").env_remove("PULUMI_CONFIG_SECRET_KEYS");
        command
    }

    /// The nearest folder, from the code's upwards, that holds `name`.
    pub(crate) fn folder_with(&self, name: &str) -> Option<&Path> {
        self.directory.ancestors().find(|folder| folder.join(name).exists())
    }

    /// The code's folder, or its entry if that is a file.
    pub(crate) fn entry_path(&self) -> PathBuf {
        self.directory.join(&self.entry).components().collect()
    }

    pub(crate) fn install_hint(&self) -> String {
        format!("run `plumb install` in {}", self.root.display())
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String, Diagnostic> {
    let bytes = Limit::SETTINGS.read(path).map_err(|error| Diagnostic::error(error.to_string()))?;
    Ok(plumb_diag::decode(&path.display().to_string(), bytes)?.text)
}

/// A private temporary folder with these files in it.
pub(crate) fn scratch(files: &[(&str, &str)]) -> Result<TempDir, Diagnostic> {
    let make = || {
        let private = std::fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("plumb-").permissions(private).tempdir()?;
        files.iter().try_for_each(|(name, text)| fs_err::write(folder.path().join(name), text))?;
        Ok(folder)
    };
    make().map_err(|error: std::io::Error| {
        Diagnostic::error(format!("cannot make a temporary folder: {error}"))
            .with_hint("set TMPDIR to a folder that you can write to")
    })
}
