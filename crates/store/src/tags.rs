use std::collections::BTreeMap;

use plumb_diag::Diagnostic;
use serde::Deserialize;

use crate::{Backend, Result, StackRef, StackWriter};

const VERSION: u32 = 1;

pub type Tags = BTreeMap<String, String>;

#[derive(Deserialize)]
struct TagsFile {
    version: u32,
    tags: Option<Tags>,
}

impl Backend {
    pub async fn tags(&self, stack: &StackRef) -> Result<Tags> {
        let key = stack.tags_key();
        match self.get_json(&key).await? {
            None => Ok(Tags::new()),
            Some(TagsFile { version: VERSION, tags }) => Ok(tags.unwrap_or_default()),
            Some(TagsFile { version, .. }) => {
                let file = self.blobs.locate(&key);
                Err(Diagnostic::error(format!(
                    "cannot read {file}: it has version {version}, and only {VERSION} is supported"
                ))
                .into())
            }
        }
    }
}

impl StackWriter {
    /// Replaces all of the stack's tags.
    pub async fn set_tags(&self, tags: &Tags) -> Result<()> {
        let key = self.stack().tags_key();
        if tags.is_empty() {
            return self.lock().delete(&key).await;
        }
        self.lock()
            .put(
                &key,
                serde_json::json!({ "version": VERSION, "tags": tags }).to_string().into_bytes(),
            )
            .await
    }
}
