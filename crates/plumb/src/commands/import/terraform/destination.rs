//! Where the program goes.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use plumb_diag::Diagnostic;

use crate::commands::import::check_destination;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::ProjectFile;
use crate::undo::Undo;

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    File(&'a Path),
    StandardOutput,
    Nowhere,
}

impl Destination<'_> {
    /// Returns whether the project will run what is written there.
    pub fn check(self, project: &ProjectFile) -> Result<bool> {
        let Destination::File(path) = self else { return Ok(false) };
        check_destination(path)?;
        if path.symlink_metadata().is_ok() {
            return Err(Error::new(format!("{} exists, and is not overwritten", path.display()))
                .with_hint("move it away, or give --out another name"));
        }
        let folder = project.program_folder();
        let written_in = std::path::absolute(path)?.with_file_name("").canonicalize()?;
        let is_program = project.is_plain_yaml()
            && path.ends_with("Main.yaml")
            && written_in == folder.canonicalize()?
            && !folder.join("Main.json").exists();
        let has_entries =
            |node: &&plumb_yaml::Node| node.as_mapping().is_some_and(|it| !it.is_empty());
        let section = |name| project.settings.tree.get(name).filter(has_entries);
        match ["resources", "variables", "outputs"].into_iter().find_map(section) {
            Some(resources) if is_program => {
                let message = format!("{} would take the place of this program", path.display());
                let hint = "adopt the state in a project of its own, or give --out another name and merge the two";
                Err(Diagnostic::error(message).at(resources.span().clone()).with_hint(hint).into())
            }
            _ => Ok(is_program),
        }
    }

    /// Whole or not at all, and never over a file that has appeared since the check.
    pub fn create(self, text: &str, undo: &mut Undo<'_>) -> Result {
        let Destination::File(path) = self else { return Ok(()) };
        let write = || {
            let mut draft = (tempfile::Builder::new().prefix(".plumb-"))
                .permissions(PermissionsExt::from_mode(0o666))
                .tempfile_in(std::path::absolute(path)?.with_file_name(""))?;
            draft.write_all(text.as_bytes())?;
            draft.as_file().sync_all()?;
            draft.persist_noclobber(path).map_err(|error| error.error)
        };
        write().map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))?;
        undo.note_created(path);
        Ok(())
    }

    pub fn conclude(self, context: &Context, text: &str, is_program: bool) {
        if let Destination::StandardOutput = self {
            context.out(text);
        }
        if !is_program {
            context.warn("the project's program must declare these resources, or the next `up` will try to delete them");
        }
        context.note(
            "Check with `plumb preview --refresh` that the providers reach the same objects, and \
             run Terraform on this state no more.",
        );
    }
}
