//! Finds and reads `Pulumi.yaml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use plumb_diag::{Encoding, SourceFile};
use plumb_limits::Limit;
use plumb_project::Project;

use crate::commands::version;
use crate::context::Context;
use crate::error::{Error, Result};

/// In the order that Pulumi tries them.
pub const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

pub struct ProjectFile {
    /// Absolute.
    pub path: PathBuf,
    pub dir: PathBuf,
    pub settings: Project,
}

impl ProjectFile {
    /// Looks in the working folder and those above it.
    pub fn find(context: &Context) -> Result<Option<Self>> {
        let cwd = context.cwd()?;
        cwd.ancestors().find_map(|dir| Self::in_folder(context, dir).transpose()).transpose()
    }

    /// The same, for a command that needs one.
    pub fn require(context: &Context) -> Result<Self> {
        Self::find(context)?.ok_or_else(|| Self::missing(context))
    }

    /// Looks in that folder alone.
    pub fn in_folder(context: &Context, dir: &Path) -> Result<Option<Self>> {
        let mut paths = EXTENSIONS.iter().map(|extension| dir.join(format!("Pulumi.{extension}")));
        let Some(path) = paths.find(|path| path.is_file()) else { return Ok(None) };
        tracing::info!(path = %path.display(), "reading the project");
        for other in paths.filter(|path| path.is_file()) {
            let (other, read) = (context.relative(&other), context.relative(&path));
            context.warn(format!("{other} is not read; the project's file is {read}"));
        }
        let settings = Project::parse(&source(context, &path, Limit::SETTINGS.read(&path)?)?.0)?;
        settings.check_version(&version::matched())?;
        context.report_all(&settings.warnings);
        Ok(Some(ProjectFile { path, dir: dir.to_owned(), settings }))
    }

    pub fn missing(context: &Context) -> Error {
        let start = context.cwd().unwrap_or_default();
        Error::new(format!(
            "no Pulumi.yaml project file found (searching upwards from {})",
            start.display()
        ))
        .with_hint(
            "run this in a project's folder, or name that folder with --cwd; `plumb new` makes one",
        )
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub fn runtime(&self) -> Option<&str> {
        Some(&self.settings.runtime.as_ref()?.name)
    }

    /// Whether its program is YAML that a file holds, and no `compiler` prints.
    pub fn is_plain_yaml(&self) -> bool {
        let runtime = self.settings.runtime.as_ref();
        runtime.is_some_and(|it| it.name == "yaml" && !it.options.contains_key("compiler"))
    }

    /// `main` may name a file, and may lie outside the project's folder.
    pub fn program_folder(&self) -> PathBuf {
        let main = self.dir.join(self.settings.main.as_deref().unwrap_or_default());
        let folder = main.ancestors().find(|path| path.is_dir());
        folder.map_or_else(|| self.dir.clone(), |folder| folder.components().collect())
    }

    /// A stack's file takes the extension of the project's.
    pub fn stack_file_path(&self, stack: &str) -> PathBuf {
        let extension = self.path.extension().unwrap_or_default().to_string_lossy();
        self.stack_files_dir().join(format!("Pulumi.{stack}.{extension}"))
    }

    /// The stack files that exist, of any extension, each with the stack that it names.
    pub fn stack_files(&self) -> Result<Vec<(String, PathBuf)>> {
        let dir = self.stack_files_dir();
        let mut files = Vec::new();
        for entry in dir.is_dir().then(|| fs_err::read_dir(dir)).transpose()?.into_iter().flatten()
        {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let parts = name.strip_prefix("Pulumi.").and_then(|rest| rest.rsplit_once('.'));
            if let Some((stack, _)) = parts.filter(|(_, extension)| EXTENSIONS.contains(extension))
            {
                files.push((stack.to_owned(), entry.path()));
            }
        }
        files.sort();
        Ok(files)
    }

    fn stack_files_dir(&self) -> PathBuf {
        // Pulumi puts even an absolute path below the project.
        let dir = self.settings.stack_config_dir.as_deref().unwrap_or_default();
        self.dir.join(dir.trim_start_matches('/'))
    }
}

/// Decodes a file's bytes, and names it as the user would from the working folder.
pub fn source(
    context: &Context,
    path: &Path,
    bytes: Vec<u8>,
) -> Result<(Arc<SourceFile>, Encoding)> {
    let name = context.relative(path);
    let decoded = plumb_diag::decode(&name, bytes)?;
    Ok((SourceFile::new(name, decoded.text), decoded.encoding))
}
