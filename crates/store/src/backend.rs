use std::path::{Path, PathBuf};
use std::sync::Arc;

use plumb_checkpoint::Manifest;
use plumb_diag::Diagnostic;

use crate::layout::{STACKS, split_checkpoint_name};
use crate::{
    BlobStore, Compression, ErrorKind, Integrity, Listed, Result, StackRef, StoreError,
    concurrently, location,
};

/// What a backend takes from its surroundings.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    /// What a relative path starts from.
    pub working_dir: PathBuf,
    /// Takes a missing folder for an empty backend, and not for a mistake.
    pub create: bool,
    pub compression: Compression,
    /// Keeps every checkpoint as `<stack>.json.<time>`.
    pub retain_checkpoints: bool,
    /// Leaves `backups/` alone.
    pub disable_backups: bool,
    /// Who to name in locks.
    pub username: String,
}

/// The stacks in one place. Cheap to clone.
#[derive(Clone)]
pub struct Backend {
    url: Arc<str>,
    pub(crate) blobs: Arc<dyn BlobStore>,
    pub(crate) options: Arc<Options>,
    pub(crate) unsent_folder: Option<Arc<Path>>,
    warnings: Arc<[Diagnostic]>,
}

#[derive(Clone, Debug, Default)]
pub struct StackFilter {
    pub project: Option<String>,
    /// A tag's name, and the value that it must have, if any. An empty value is a value.
    pub tag: Option<(String, Option<String>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackSummary {
    /// RFC 3339. Like the count, `None` for a stack that was never updated.
    pub last_update: Option<String>,
    pub resource_count: Option<usize>,
}

impl Backend {
    /// Checks the URL and the layout behind it. Nothing is written.
    pub async fn open(url: &str, options: Options) -> Result<Self> {
        Backend::over(location::open(url, &options)?, url, options).await
    }

    /// `url` appears in messages, so it must hold no password.
    pub async fn over(blobs: Arc<dyn BlobStore>, url: &str, options: Options) -> Result<Self> {
        let backend = Backend::unchecked(blobs, url, options);
        Ok(Backend { warnings: backend.check_layout().await?.into_iter().collect(), ..backend })
    }

    pub(crate) fn unchecked(blobs: Arc<dyn BlobStore>, url: &str, options: Options) -> Self {
        let (options, warnings) = (options.into(), Arc::default());
        Backend { url: url.into(), blobs, options, unsent_folder: None, warnings }
    }

    /// Where the result of a run goes that the backend does not take. See [`crate::Unsent`].
    #[must_use]
    pub fn keeping_unsent_in(self, folder: &Path) -> Self {
        Backend { unsent_folder: Some(folder.into()), ..self }
    }

    /// As it was given.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// About stacks that are still in the legacy layout.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub async fn exists(&self, stack: &StackRef) -> Result<bool> {
        Ok(!self.checkpoint_variants(stack).await?.is_empty())
    }

    /// In order of project, then name.
    pub async fn list(&self, filter: &StackFilter) -> Result<Vec<StackRef>> {
        let mut stacks = Vec::new();
        for project in self.entries(STACKS).await?.into_iter().filter(|entry| entry.is_folder) {
            if filter.project.as_ref().is_none_or(|wanted| *wanted == project.name) {
                let files = self.files(&format!("{STACKS}/{}", project.name)).await?;
                let names = files.iter().filter_map(|file| split_checkpoint_name(&file.name));
                stacks
                    .extend(names.filter_map(|(name, _)| StackRef::new(&project.name, name).ok()));
            }
        }
        stacks.sort();
        stacks.dedup();
        let Some((tag, wanted)) = &filter.tag else { return Ok(stacks) };
        let tags = concurrently(stacks.iter().map(|stack| self.tags(stack)).collect()).await?;
        let mut tagged = Vec::new();
        for (stack, mut tags) in stacks.into_iter().zip(tags) {
            let value = tags.remove(tag);
            if value.is_some() && (wanted.is_none() || *wanted == value) {
                tagged.push(stack);
            }
        }
        Ok(tagged)
    }

    pub async fn summary(&self, stack: &StackRef) -> Result<StackSummary> {
        let document = self.load(stack, Integrity::Skip).await?.document;
        let count = document.snapshot.resources.len();
        Ok(StackSummary {
            resource_count: (document.manifest.is_some() || count > 0).then_some(count),
            last_update: (document.manifest.map(|manifest| manifest.time))
                .filter(|time| *time != Manifest::default().time),
        })
    }

    /// The codecs in which the checkpoint exists. The one that counts, the newest, is last.
    pub(crate) async fn checkpoint_variants(&self, stack: &StackRef) -> Result<Vec<Compression>> {
        let mut files = self.files(&stack.checkpoint_folder()).await?;
        files.sort_by_key(|file| file.modified);
        let names = files.iter().filter_map(|file| split_checkpoint_name(&file.name));
        Ok(names.filter(|(name, _)| *name == stack.name()).map(|(_, codec)| codec).collect())
    }

    pub(crate) async fn current_variant(&self, stack: &StackRef) -> Result<Compression> {
        self.checkpoint_variants(stack).await?.pop().ok_or_else(|| self.not_found(stack))
    }

    pub(crate) fn not_found(&self, stack: &StackRef) -> StoreError {
        let message = format!("no stack named '{stack}' found in the backend {}", self.url);
        let hint = "`plumb stack ls --all` lists its stacks; `plumb login` chooses another backend";
        StoreError::new(ErrorKind::NotFound, Diagnostic::error(message).with_hint(hint))
    }

    pub(crate) async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.blobs.get(key).await.map_err(|error| self.failure("read", key, error))
    }

    pub(crate) async fn files(&self, folder: &str) -> Result<Vec<Listed>> {
        Ok(self.entries(folder).await?.into_iter().filter(|entry| !entry.is_folder).collect())
    }

    async fn entries(&self, folder: &str) -> Result<Vec<Listed>> {
        self.blobs.list(folder).await.map_err(|error| self.failure("list", folder, error))
    }

    pub(crate) fn failure(&self, action: &str, key: &str, error: std::io::Error) -> StoreError {
        StoreError::io(action, &self.blobs.locate(key), error)
    }

    /// Reads one of the small JSON files beside the checkpoints.
    pub(crate) async fn get_json<T: serde::de::DeserializeOwned>(
        &self,
        key: &str,
    ) -> Result<Option<T>> {
        let Some(bytes) = self.get(key).await? else { return Ok(None) };
        let bytes = crate::compression::decompress(bytes)
            .map_err(|error| self.failure("decompress", key, error))?;
        let name = self.blobs.locate(key);
        let text = plumb_diag::decode(&name, bytes)?.text;
        serde_json::from_str(&text).map(Some).map_err(|error| {
            let file = plumb_diag::SourceFile::new(&name, text);
            file.conceal(vec![0..usize::MAX; 1]);
            Diagnostic::error(format!("cannot read {name}: {error}"))
                .at(file.span_at(error.line(), error.column()))
                .with_hint("mend or delete the file; the stack's resources do not depend on it")
                .into()
        })
    }
}
