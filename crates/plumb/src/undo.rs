//! Puts files back as they were, unless the work that changed them is completed.

use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::Result;
use crate::files::{self, Readers};

pub struct Undo<'a> {
    context: &'a Context,
    earlier: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// The folders that the files lacked, outer ones first.
    folders: Vec<PathBuf>,
}

impl<'a> Undo<'a> {
    pub fn new(context: &'a Context) -> Self {
        Undo { context, earlier: Vec::new(), folders: Vec::new() }
    }

    /// Call this before the file is changed or made.
    pub fn watch(&mut self, path: &Path) -> Result {
        let missing = Vec::from_iter(path.ancestors().skip(1).take_while(|it| !it.exists()));
        self.folders.extend(missing.into_iter().rev().map(Path::to_owned));
        self.earlier.push((path.to_owned(), files::read_if_present(path)?));
        Ok(())
    }

    pub fn note_created(&mut self, path: &Path) {
        self.earlier.push((path.to_owned(), None));
    }

    pub fn keep(&mut self) {
        self.earlier.clear();
        self.folders.clear();
    }
}

impl Drop for Undo<'_> {
    fn drop(&mut self) {
        for (path, content) in self.earlier.drain(..).rev() {
            let restored = match content {
                _ if files::read_if_present(&path).is_ok_and(|now| now == content) => Ok(()),
                Some(content) => files::replace(&path, &content, Readers::Anyone),
                None => files::remove_if_present(&path),
            };
            if let Err(error) = restored {
                self.context.report_all(&error.diagnostics);
            }
        }
        // One that has gained other files stays.
        self.folders.iter().rev().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
}
