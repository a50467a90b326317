//! The new project, made and checked in memory, and then written.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_project::Project;
use plumb_value::Segment;
use plumb_yaml::{Data, Document};

use super::fill::Identity;
use super::template::File;
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::undo::Undo;

pub struct Draft {
    pub project: Project,
    files: Vec<File>,
}

impl Draft {
    pub fn new(
        files: Vec<File>,
        project_file: &str,
        identity: &Identity,
        runtime_options: &[String],
    ) -> Result<Self> {
        let mut files =
            files.into_iter().map(|it| identity.fill(it)).collect::<Result<Vec<_>>>()?;
        let file = files.iter_mut().find(|file| file.path == Path::new(project_file));
        let file = file.ok_or_else(|| Error::new(format!("the template has no {project_file}")))?;
        let decoded = plumb_diag::decode(project_file, std::mem::take(&mut file.content))?;
        let mut document = Document::parse(&SourceFile::new(project_file, decoded.text))?;
        document.remove(&path(&["template"]))?;
        document.set(&path(&["name"]), &Data::String(identity.name.clone()))?;
        match identity.description.as_str() {
            "" => document.remove(&path(&["description"]))?,
            text => document.set(&path(&["description"]), &Data::String(text.into()))?,
        }
        for option in runtime_options {
            set_runtime_option(&mut document, option.trim())?;
        }
        file.content = decoded.encoding.encode(document.file().text());
        Ok(Draft { project: Project::parse(document.file())?, files })
    }

    /// Even `--force` deletes no folder, and writes through no link.
    pub fn check_room(&self, root: &Path) -> Result {
        let mut problems = Diagnostics::default();
        for file in &self.files {
            let is_in_the_way = |part: &&Path| match root.join(part).symlink_metadata() {
                Ok(found) if *part == file.path => !found.is_file(),
                Ok(found) => !found.is_dir(),
                Err(_) => false,
            };
            let mut parts = file.path.ancestors().filter(|part| !part.as_os_str().is_empty());
            if let Some(part) = parts.find(is_in_the_way) {
                let (file, part) = (file.path.display(), part.display());
                let problem =
                    Diagnostic::error(format!("cannot write {file}: {part} is in the way"));
                problems.push(problem.with_hint("move it, or name another folder with --dir"));
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }

    pub fn write(&self, root: &Path, undo: &mut Undo) -> Result {
        for file in &self.files {
            let path = root.join(&file.path);
            undo.watch(&path)?;
            files::replace(&path, &file.content, Readers::Anyone)?;
            if file.executable {
                let mode = fs_err::metadata(&path)?.permissions().mode();
                // Whoever may read it may run it.
                fs_err::set_permissions(
                    &path,
                    PermissionsExt::from_mode(mode | (mode & 0o444) >> 2),
                )?;
            }
        }
        Ok(())
    }
}

fn path(keys: &[&str]) -> Vec<Segment> {
    keys.iter().map(|key| Segment::Key((*key).into())).collect()
}

fn set_runtime_option(document: &mut Document, option: &str) -> Result {
    let Some((key, text)) = option.split_once('=').filter(|(key, _)| !key.is_empty()) else {
        return Err(Error::new(format!("`{option}` is not a runtime option"))
            .with_hint("write KEY=VALUE, as in --runtime-options toolchain=uv"));
    };
    if let Some(name) = document.root().get("runtime").and_then(|it| it.text()).map(String::from) {
        document.set(&path(&["runtime"]), &Data::map([("name", Data::String(name))]))?;
    }
    let value = text.parse().map_or_else(|_| Data::String(text.into()), Data::Bool);
    Ok(document.set(&path(&["runtime", "options", key]), &value)?)
}
