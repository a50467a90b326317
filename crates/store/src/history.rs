use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use crate::layout::{split_checkpoint_name, stamp};
use crate::{Backend, Result, StackRef, StackWriter};

/// One `up`, `refresh`, `destroy` or `import`, as Pulumi records it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UpdateRecord {
    /// `update`, `refresh`, `destroy` or `resource-import`.
    pub kind: String,
    /// Unix seconds.
    pub start_time: i64,
    pub message: String,
    #[serde(deserialize_with = "null_as_empty")]
    pub environment: BTreeMap<String, String>,
    /// As in the stack file: a secret is `{"secure": <ciphertext>}`.
    #[serde(deserialize_with = "null_as_empty")]
    pub config: serde_json::Map<String, serde_json::Value>,
    /// Always 0 on a self-managed backend.
    pub version: u64,
    /// `succeeded` or `failed`.
    pub result: String,
    pub end_time: i64,
    /// Counts by the name of the step.
    #[serde(deserialize_with = "null_as_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub resource_changes: BTreeMap<String, u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Page {
    /// 0 for everything.
    pub size: usize,
    /// From 1.
    pub number: usize,
}

fn null_as_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> std::result::Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

impl Backend {
    /// The newest first.
    pub async fn history(&self, stack: &StackRef, page: Page) -> Result<Vec<UpdateRecord>> {
        let folder = stack.history_folder();
        let is_record = |file: &str| {
            split_checkpoint_name(file).is_some_and(|(stem, _)| stem.ends_with(".history"))
        };
        let files =
            self.files(&folder).await?.into_iter().rev().filter(|file| is_record(&file.name));
        let skipped = page.size.saturating_mul(page.number.saturating_sub(1));
        let mut records = Vec::new();
        for file in files.skip(skipped).take(if page.size == 0 { usize::MAX } else { page.size }) {
            records
                .extend(self.get_json::<UpdateRecord>(&format!("{folder}/{}", file.name)).await?);
        }
        Ok(records)
    }
}

impl StackWriter {
    /// Adds an operation to the history, with a copy of the checkpoint as it is now, and a backup.
    pub async fn record(&self, record: &UpdateRecord) -> Result<()> {
        let (backend, stack, lock) = (self.backend(), self.stack(), self.lock());
        let codec = backend.current_variant(stack).await?;
        let (checkpoint, extension) = (stack.checkpoint_key(codec), codec.extension());
        let (name, stamp) = (stack.name(), stamp());
        let prefix = format!("{}/{name}-{stamp}", stack.history_folder());
        // The record comes second, so none lacks its checkpoint.
        lock.copy(&checkpoint, &format!("{prefix}.checkpoint.json{extension}")).await?;
        let key = format!("{prefix}.history.json{extension}");
        let bytes =
            serde_json::to_vec(record).map_err(Into::into).and_then(|json| codec.compress(json));
        lock.put(&key, bytes.map_err(|error| backend.failure("write", &key, error))?).await?;
        if backend.options.disable_backups {
            return Ok(());
        }
        lock.copy(&checkpoint, &format!("{}/{name}.{stamp}.json{extension}", stack.backup_folder()))
            .await
    }
}
