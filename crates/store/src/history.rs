//! A stack's updates, numbered from 1 in the order of their time stamps, each with its checkpoint.

mod copy;

use std::collections::BTreeMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use plumb_checkpoint::Document;
use plumb_diag::Diagnostic;
use serde::{Deserialize, Deserializer, Serialize};

use crate::layout::{split_checkpoint_name, stamp};
use crate::lifecycle::rename_urns;
use crate::{Backend, Listed, Result, StackRef, StackWriter, StoreError, off_thread};

/// On a bucket, each is a round trip.
const REQUESTS_AT_ONCE: usize = 8;

/// One `up`, `refresh`, `destroy` or `import`, as Pulumi records it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct UpdateRecord {
    /// `update`, `refresh`, `destroy`, `resource-import`, or `import` for a whole state.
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

/// What a file of the history has before `.history.json` or `.checkpoint.json`.
fn stem<'a>(file: &'a Listed, ending: &str) -> Option<&'a str> {
    split_checkpoint_name(&file.name)?.0.strip_suffix(ending)
}

/// The oldest first, each with its stem.
fn records(files: &[Listed]) -> Vec<(&str, &Listed)> {
    let mut records: Vec<_> =
        files.iter().filter_map(|file| Some((stem(file, ".history")?, file))).collect();
    records.sort_by_key(|(stem, _)| *stem);
    records
}

impl Backend {
    /// The newest first.
    pub async fn history(&self, stack: &StackRef, page: Page) -> Result<Vec<UpdateRecord>> {
        let numbered = self.numbered_history(stack, page).await?;
        Ok(numbered.into_iter().map(|(_, record)| record).collect())
    }

    /// The newest first, each with the number that [`Self::load_version`] takes.
    pub async fn numbered_history(
        &self,
        stack: &StackRef,
        page: Page,
    ) -> Result<Vec<(u64, UpdateRecord)>> {
        let folder = stack.history_folder();
        let files = self.files(&folder).await?;
        let skipped = page.size.saturating_mul(page.number.saturating_sub(1));
        let size = if page.size == 0 { usize::MAX } else { page.size };
        let records = records(&files);
        let chosen = records.iter().enumerate().rev().skip(skipped).take(size);
        let chosen =
            chosen.map(|(index, (_, file))| (index as u64 + 1, format!("{folder}/{}", file.name)));
        let reads = stream::iter(Vec::from_iter(chosen)).map(|(number, key)| async move {
            Ok::<_, StoreError>(self.get_json(&key).await?.map(|record| (number, record)))
        });
        let found: Vec<_> = reads.buffered(REQUESTS_AT_ONCE).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// The state after an update, with its secrets sealed and its integrity unchecked. If the stack
    /// has been renamed since, the URNs have its present name.
    pub async fn load_version(&self, stack: &StackRef, version: u64) -> Result<Document> {
        let folder = stack.history_folder();
        let files = self.files(&folder).await?;
        let records = records(&files);
        let index = usize::try_from(version).ok().and_then(|version| version.checked_sub(1));
        let Some((wanted, _)) = index.and_then(|index| records.get(index)) else {
            return Err(no_such_version(stack, version, records.len()).into());
        };
        let lost = || {
            let place = self.blobs.locate(&format!("{folder}/{wanted}.checkpoint.json"));
            Diagnostic::error(format!("the state of version {version} is gone: {place} is missing"))
        };
        let file = files.iter().find(|file| stem(file, ".checkpoint") == Some(wanted));
        let key = format!("{folder}/{}", file.ok_or_else(lost)?.name);
        let bytes = self.get(&key).await?.ok_or_else(lost)?;
        let (name, stack) = (self.blobs.locate(&key), stack.clone());
        off_thread(move || {
            let bytes = crate::compression::decompress(bytes)
                .map_err(|error| StoreError::io("decompress", &name, error))?;
            let mut document = plumb_checkpoint::decode(&name, bytes)?;
            document.folded_journal = None;
            adopt_name(&mut document, &stack);
            Ok(document)
        })
        .await
    }

    /// Whether the checkpoint can be fetched, but not understood.
    pub async fn is_damaged(&self, stack: &StackRef) -> Result<bool> {
        let key = stack.checkpoint_key(self.current_variant(stack).await?);
        let bytes = self.get(&key).await?.ok_or_else(|| self.not_found(stack))?;
        let is_understood = move || {
            let bytes = crate::compression::decompress(bytes);
            bytes.is_ok_and(|bytes| plumb_checkpoint::decode(&key, bytes).is_ok())
        };
        Ok(!off_thread(is_understood).await)
    }
}

fn adopt_name(document: &mut Document, stack: &StackRef) {
    let is_renamed = document.snapshot.resources.first().is_some_and(|state| {
        (state.urn.stack(), state.urn.project()) != (stack.name(), stack.project())
    });
    if is_renamed {
        rename_urns(&mut document.snapshot, stack);
    }
}

fn no_such_version(stack: &StackRef, version: u64, count: usize) -> Diagnostic {
    let hint = match count {
        0 => "it has never been updated".to_owned(),
        1 => "its only version is 1".to_owned(),
        _ => format!("its versions are 1 to {count}; `plumb stack history` lists them"),
    };
    Diagnostic::error(format!("the stack {stack} has no version {version}")).with_hint(hint)
}

impl StackWriter {
    /// Adds an operation to the history, with a copy of the checkpoint as it is now, and a backup.
    pub async fn record(&self, record: &UpdateRecord) -> Result<()> {
        let (backend, stack, lock) = (self.backend(), self.stack(), self.lock());
        let codec = self.current_variant().await?;
        let (checkpoint, extension) = (stack.checkpoint_key(codec), codec.extension());
        let (name, stamp) = (stack.name(), stamp());
        let prefix = format!("{}/{name}-{stamp}", stack.history_folder());
        // The record comes second, so none lacks its checkpoint.
        lock.copy(&checkpoint, &format!("{prefix}.checkpoint.json{extension}")).await?;
        let key = format!("{prefix}.history.json{extension}");
        let bytes =
            serde_json::to_vec(record).map_err(Into::into).and_then(|json| codec.compress(json));
        let bytes = bytes.map_err(|error| backend.failure("write", &key, error))?;
        let backup = format!("{}/{name}.{stamp}.json{extension}", stack.backup_folder());
        let back_up = async {
            if backend.options.disable_backups {
                Ok(())
            } else {
                lock.copy(&checkpoint, &backup).await
            }
        };
        let (recorded, backed_up) =
            futures_util::future::join(lock.put(&key, bytes), back_up).await;
        recorded.and(backed_up)
    }
}
