//! The workspace file, which records a project's selected stack for each backend.

use std::collections::BTreeMap;
use std::path::PathBuf;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::Result;
use crate::files;
use crate::session::ProjectFile;

pub struct Selection {
    path: PathBuf,
    content: Content,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Content {
    /// From releases that did not record the backend.
    #[serde(skip_serializing_if = "String::is_empty")]
    stack: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    stacks: BTreeMap<String, String>,
}

impl Selection {
    pub fn read(context: &Context, project: &ProjectFile) -> Result<Self> {
        let hash = digest(&SHA1_FOR_LEGACY_USE_ONLY, project.path.as_os_str().as_encoded_bytes());
        let name = format!("{}-{}-workspace.json", project.name(), hex::encode(hash));
        let path = context.home()?.join("workspaces").join(name);
        Ok(Selection { content: files::read_json(&path)?, path })
    }

    pub fn on(&self, backend: &str) -> Option<&str> {
        let name = self.content.stacks.get(backend).unwrap_or(&self.content.stack);
        Some(name.as_str()).filter(|name| !name.is_empty())
    }

    /// A stack that is selected on some other backend, and that backend.
    pub fn elsewhere(&self, backend: &str) -> Option<(&str, &str)> {
        let (url, name) = self.content.stacks.iter().find(|(url, _)| *url != backend)?;
        Some((name, url))
    }

    pub fn set(mut self, backend: &str, stack: String) -> Result {
        self.content.stacks.insert(backend.to_owned(), stack);
        files::write_private_json(&self.path, &self.content)
    }

    pub fn clear(mut self, backend: &str) -> Result {
        self.content.stack.clear();
        self.content.stacks.remove(backend);
        if self.content.stacks.is_empty() {
            return files::remove_if_present(&self.path);
        }
        files::write_private_json(&self.path, &self.content)
    }
}
