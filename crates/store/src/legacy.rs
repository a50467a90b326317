//! The version of a backend's layout, and the upgrade from the one without projects.

use std::sync::Arc;
use std::time::Duration;

use plumb_diag::Diagnostic;

use crate::error::itemize;
use crate::layout::{META, STACKS, split_checkpoint_name};
use crate::{Backend, BlobStore, Integrity, Options, Result, StackRef, StackWriter, location};

const VERSION: u32 = 1;
const UPGRADE: &str = "run `plumb state upgrade` to move them into their projects";

/// A stack whose checkpoint lies directly in `stacks/`.
pub struct LegacyStack {
    backend: Backend,
    stack: StackRef,
}

impl Backend {
    /// Refuses a layout that we cannot use. Returns a warning if only some stacks are left behind.
    pub(crate) async fn check_layout(&self) -> Result<Option<Diagnostic>> {
        let (version, legacy) = tokio::try_join!(self.layout_version(), self.legacy_names())?;
        let (url, names) = (self.url(), itemize(&legacy));
        match version {
            Some(VERSION) | None if legacy.is_empty() => Ok(None),
            Some(VERSION) => Ok(Some(
                Diagnostic::warning(format!("found legacy stack files in {url}:{names}"))
                    .with_hint(UPGRADE),
            )),
            _ => Err(Diagnostic::error(format!(
                "the backend {url} keeps its stacks in the legacy layout{names}"
            ))
            .with_hint(UPGRADE)
            .into()),
        }
    }

    async fn layout_version(&self) -> Result<Option<u32>> {
        let Some(bytes) = self.get(META).await? else { return Ok(None) };
        let name = self.blobs.locate(META);
        let text = plumb_diag::decode(&name, bytes)?.text;
        let value = text.lines().find_map(|line| line.strip_prefix("version:")?.split('#').next());
        match value.and_then(|value| value.trim().parse().ok()) {
            Some(version @ ..=VERSION) => Ok(Some(version)),
            Some(version) => Err(Diagnostic::error(format!(
                "{name} has version {version}, and the latest supported is {VERSION}"
            ))
            .with_hint("a newer Pulumi wrote this backend; upgrade plumb")
            .into()),
            None => Err(Diagnostic::error(format!("cannot read {name}: it has no `version`"))
                .with_hint(format!("its one line should be `version: {VERSION}`"))
                .into()),
        }
    }

    async fn legacy_names(&self) -> Result<Vec<StackRef>> {
        let files = self.files(STACKS).await?;
        let names = files
            .iter()
            .filter_map(|file| StackRef::legacy(split_checkpoint_name(&file.name)?.0).ok());
        Ok(names.collect::<std::collections::BTreeSet<_>>().into_iter().collect())
    }
}

impl StackWriter {
    pub(crate) async fn mark_layout(&self) -> Result<()> {
        if self.backend().layout_version().await? == Some(VERSION) {
            return Ok(());
        }
        self.lock().put(META, format!("version: {VERSION}\n").into_bytes()).await
    }
}

impl LegacyStack {
    /// All that a backend has, which may be one that [`Backend::open`] refuses.
    pub async fn list(url: &str, options: Options) -> Result<Vec<LegacyStack>> {
        LegacyStack::list_over(location::open(url, &options)?, url, options).await
    }

    /// The same, with the arguments of [`Backend::over`].
    pub async fn list_over(
        blobs: Arc<dyn BlobStore>,
        url: &str,
        options: Options,
    ) -> Result<Vec<LegacyStack>> {
        let backend = Backend::unchecked(blobs, url, options);
        let stacks = backend.legacy_names().await?;
        if backend.layout_version().await? == Some(0) && stacks.is_empty() {
            // With no stack to move, the backend is as good as a new one.
            backend
                .blobs
                .delete(META)
                .await
                .map_err(|error| backend.failure("delete", META, error))?;
        }
        Ok(stacks
            .into_iter()
            .map(|stack| LegacyStack { backend: backend.clone(), stack })
            .collect())
    }

    pub fn name(&self) -> &str {
        self.stack.name()
    }

    /// The project in its URNs, if it has any.
    pub async fn project(&self) -> Result<Option<String>> {
        let snapshot = self.backend.load(&self.stack, Integrity::Skip).await?.document.snapshot;
        Ok(snapshot.resources.first().map(|state| state.urn.project().to_owned()))
    }

    /// Moves it, as it is, into the project.
    pub async fn upgrade(&self, project: &str) -> Result<()> {
        let new = StackRef::new(project, self.name())?;
        let writer = self.backend.lock(&self.stack, Duration::ZERO).await?;
        writer.move_to(&new, writer.load(Integrity::Skip).await?).await?;
        writer.release().await
    }
}
