//! Creating, renaming and removing stacks.

use std::time::Duration;

use plumb_checkpoint::{Document, rewrite_urns};
use plumb_diag::Diagnostic;
use plumb_state::{SecretsProvider, Snapshot};
use plumb_value::Urn;

use crate::{
    Backend, Compression, ErrorKind, Integrity, Result, StackRef, StackWriter, StoreError,
    concurrently,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Removal {
    /// Removes a stack that still has resources, or whose state cannot be read.
    pub force: bool,
    /// Removes the backups too, and leaves no `.bak`.
    pub backups: bool,
}

impl Backend {
    /// Creates a stack with no resources. Returns what the user should hear of.
    pub async fn create(
        &self,
        stack: &StackRef,
        secrets_provider: Option<SecretsProvider>,
    ) -> Result<Vec<Diagnostic>> {
        let document = Document {
            manifest: secrets_provider.as_ref().map(|_| crate::writer::manifest()),
            snapshot: Snapshot { secrets_provider, ..Snapshot::default() },
            folded_journal: None,
        };
        let writer = self.lock_unused(stack).await?;
        writer.write(document, None).await?;
        writer.release().await?;
        Ok(writer.take_notices())
    }

    /// Locks a name that no stack has.
    pub(crate) async fn lock_unused(&self, stack: &StackRef) -> Result<StackWriter> {
        let ensure_unused = async || {
            let taken = Diagnostic::error(format!("stack '{stack}' already exists"));
            if self.exists(stack).await? {
                Err(StoreError::new(ErrorKind::AlreadyExists, taken))
            } else {
                Ok(())
            }
        };
        ensure_unused().await?;
        let writer = self.lock_name(stack, Duration::ZERO).await?;
        ensure_unused().await?;
        writer.mark_layout().await?;
        // Pulumi's `stack rm` leaves a journal behind, and it must not continue the new stack.
        writer.retire_journal().await?;
        Ok(writer)
    }
}

impl StackWriter {
    /// Moves the state, its URNs, tags and history to a new name, which may be in another project.
    /// Secrets stay sealed. Until the new stack is whole, the old one stays.
    pub async fn rename(&self, new: &StackRef) -> Result<()> {
        let mut document = self.load(Integrity::Check).await?;
        rename_urns(&mut document.snapshot, new);
        crate::load::check(new, &document, Integrity::Check)?;
        self.move_to(new, document).await
    }

    pub(crate) async fn move_to(&self, new: &StackRef, document: Document) -> Result<()> {
        let (backend, old) = (self.backend(), self.stack());
        let tags = backend.tags(old).await?;
        let target = backend.lock_unused(new).await?;
        target.set_tags(&tags).await?;
        let (from, to) = (old.history_folder(), new.history_folder());
        let copies = backend.files(&from).await?.into_iter().filter_map(|file| {
            let rest = file.name.strip_prefix(&format!("{}-", old.name()))?;
            Some((format!("{from}/{}", file.name), format!("{to}/{}-{rest}", new.name())))
        });
        let copies: Vec<_> = copies.collect();
        concurrently(copies.iter().map(|(from, to)| target.lock().copy(from, to)).collect())
            .await?;
        target.write(document, None).await?;
        self.erase(false).await?;
        target.take_notices().into_iter().for_each(|notice| self.notify(notice));
        target.release().await
    }

    /// Removes the stack with its tags and history. Its last state stays as a `.bak`.
    pub async fn remove(&self, removal: Removal) -> Result<()> {
        match self.load(Integrity::Skip).await {
            Err(error) if !removal.force => return Err(error),
            Ok(Document { snapshot, .. }) if !removal.force && !is_empty(&snapshot) => {
                let message =
                    format!("'{}' still has resources; removal rejected", self.stack().name());
                let hint = "run `plumb destroy` to delete them first, or add `--force` to forget them and leave them running";
                return Err(Diagnostic::error(message).with_hint(hint).into());
            }
            _ => {}
        }
        self.erase(removal.backups).await
    }

    async fn erase(&self, backups: bool) -> Result<()> {
        let (stack, lock) = (self.stack(), self.lock());
        let variants = self.backend().checkpoint_variants(stack).await?;
        self.progress().variants = None;
        if let Some(key) =
            variants.last().filter(|_| !backups).map(|codec| stack.checkpoint_key(*codec))
        {
            lock.copy(&key, &format!("{key}.bak")).await?;
        }
        // The checkpoint goes after the rest, so a removal that is cut short can be run again.
        lock.delete(&stack.tags_key()).await?;
        self.empty_folder(&stack.history_folder()).await?;
        if backups {
            self.empty_folder(&stack.backup_folder()).await?;
            lock.delete(&stack.journal_key()).await?;
            self.empty_folder(&stack.own_folder()).await?;
            lock.delete(&stack.rejected_key()).await?;
            for codec in Compression::ALL {
                lock.delete(&format!("{}.bak", stack.checkpoint_key(codec))).await?;
            }
        }
        for codec in variants {
            lock.delete(&stack.checkpoint_key(codec)).await?;
        }
        // The `.bak` lacks a journal that could not be folded.
        self.progress().journal = Default::default();
        self.retire_journal().await
    }

    async fn empty_folder(&self, folder: &str) -> Result<()> {
        let files = self.backend().files(folder).await?;
        let keys: Vec<_> = files.iter().map(|file| format!("{folder}/{}", file.name)).collect();
        concurrently(keys.iter().map(|key| self.lock().delete(key)).collect()).await.map(drop)
    }
}

/// An interrupted operation may have left a real object.
fn is_empty(snapshot: &Snapshot) -> bool {
    snapshot.pending_operations.is_empty()
        && snapshot.resources.iter().all(|state| state.urn.is_root_stack())
}

pub(crate) fn rename_urns(snapshot: &mut Snapshot, new: &StackRef) {
    let rename = |urn: &Urn| match urn.is_root_stack() {
        true => Urn::root_stack(new.name(), new.project()),
        false => Urn::new(new.name(), new.project(), None, urn.qualified_type(), urn.name()),
    };
    let pending = snapshot.pending_operations.iter().map(|operation| &operation.resource);
    let urns = snapshot.resources.iter().chain(pending).map(|state| &state.urn);
    let names = urns.map(|urn| (urn.clone(), rename(urn))).collect();
    rewrite_urns(snapshot, &names);
}
