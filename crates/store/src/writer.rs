//! Loading and saving under the lock.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use plumb_checkpoint::{
    Document, Manifest, Sealer, content_hash, encode_checkpoint, has_open_secrets, is_sealed,
};
use plumb_diag::Diagnostic;
use plumb_state::{SecretsProvider, Snapshot};
use plumb_value::Urn;

use crate::error::itemize;
use crate::layout::stamp;
use crate::load::{self, Leftover, Stored, integrity_errors};
use crate::lock::Lock;
use crate::{Backend, Compression, ErrorKind, Integrity, Result, StackRef, StoreError, off_thread};

const WRITER_VERSION: &str = concat!("plumb-", env!("CARGO_PKG_VERSION"));

/// The one process that may change a stack. Dropping it releases the lock.
pub struct StackWriter(Arc<Shared>);

struct Shared {
    lock: Lock,
    progress: Mutex<Progress>,
}

#[derive(Default)]
pub(crate) struct Progress {
    /// `None` until the state has been loaded or written.
    pub base: Option<Base>,
    pub journal: JournalFile,
    /// Counts checkpoints written, so that a journal notices when its base is gone.
    pub generation: u64,
    /// The codecs in which the checkpoint exists, if that is known.
    pub variants: Option<Vec<Compression>>,
    notices: Vec<Diagnostic>,
}

/// What a journal needs to know of the checkpoint that it continues.
pub(crate) struct Base {
    pub hash: String,
    urns: Vec<Urn>,
    operations: usize,
    /// The provider, if any secret in the checkpoint depends on it.
    sealed_by: Option<Option<SecretsProvider>>,
}

/// What the next checkpoint means for the journal in the store.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum JournalFile {
    Absent,
    /// The state in memory includes it, so it goes.
    Included(String),
    /// There may be one that the state in memory lacks, in whole or in part. It is set aside.
    #[default]
    Unread,
}

impl Base {
    pub fn of(snapshot: &Snapshot, hash: String) -> Self {
        let has_secrets = is_sealed(snapshot) || has_open_secrets(snapshot);
        Base {
            hash,
            urns: snapshot.resources.iter().map(|state| state.urn.clone()).collect(),
            operations: snapshot.pending_operations.len(),
            sealed_by: has_secrets.then(|| snapshot.secrets_provider.clone()),
        }
    }

    /// Whether a journal of changes to `snapshot` has the same numbering and key on this checkpoint.
    pub fn stands_for(&self, snapshot: &Snapshot) -> bool {
        self.urns.iter().eq(snapshot.resources.iter().map(|state| &state.urn))
            && self.operations == snapshot.pending_operations.len()
            && self.sealed_by.as_ref().is_none_or(|provider| *provider == snapshot.secrets_provider)
    }
}

impl Backend {
    /// Takes the lock of an existing stack, waiting up to `timeout` for a holder that is not dead.
    pub async fn lock(&self, stack: &StackRef, timeout: Duration) -> Result<StackWriter> {
        if !self.blobs.is_remote() {
            self.current_variant(stack).await?;
            return self.lock_name(stack, timeout).await;
        }
        // Side by side, which saves a round trip.
        match tokio::join!(self.current_variant(stack), self.lock_name(stack, timeout)) {
            (Ok(_), locked) => locked,
            (Err(error), Ok(writer)) => writer.release().await.and(Err(error)),
            (Err(error), Err(_)) => Err(error),
        }
    }

    /// The stack need not exist.
    pub(crate) async fn lock_name(
        &self,
        stack: &StackRef,
        timeout: Duration,
    ) -> Result<StackWriter> {
        let (lock, notices) = Lock::acquire(self, stack, timeout).await?;
        let progress = Mutex::new(Progress { notices, ..Progress::default() });
        Ok(StackWriter(Arc::new(Shared { lock, progress })))
    }
}

impl StackWriter {
    pub fn stack(&self) -> &StackRef {
        self.lock().stack()
    }

    /// What the user should hear of since the last call: a lock taken over, a journal recovered.
    pub fn take_notices(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.progress().notices)
    }

    /// The state, with its secrets sealed. A journal that an earlier run left is folded into the
    /// checkpoint, which takes no key.
    pub async fn load(&self, integrity: Integrity) -> Result<Document> {
        let stored = self.read_and_catch_up().await?;
        if let Leftover::Damaged(damage) = stored.journal {
            return Err(damage.into());
        }
        self.adopt(stored, integrity).await
    }

    /// Loads whatever can be read, for a repair. With it comes the damage, if a journal could be
    /// replayed only in part; the next save then sets that journal aside.
    pub async fn salvage(&self) -> Result<(Document, Option<Diagnostic>)> {
        let stored = self.read_and_catch_up().await?;
        let damage = if let Leftover::Damaged(damage) = &stored.journal {
            Some(damage.clone())
        } else {
            None
        };
        Ok((self.adopt(stored, Integrity::Skip).await?, damage))
    }

    pub(crate) async fn read(&self) -> Result<Stored> {
        let stored = self.backend().read(self.stack(), Some(self.lock())).await?;
        self.progress().variants = Some(stored.variants.clone());
        Ok(stored)
    }

    /// On a remote store, what was seen under the lock saves a round trip.
    async fn variants(&self) -> Result<Vec<Compression>> {
        let known = self.progress().variants.clone().filter(|_| self.backend().blobs.is_remote());
        match known {
            Some(variants) => Ok(variants),
            None => self.backend().checkpoint_variants(self.stack()).await,
        }
    }

    pub(crate) async fn current_variant(&self) -> Result<Compression> {
        self.variants().await?.pop().ok_or_else(|| self.backend().not_found(self.stack()))
    }

    async fn read_and_catch_up(&self) -> Result<Stored> {
        let mut stored = self.read().await?;
        if self.catch_up(&mut stored).await? { self.read().await } else { Ok(stored) }
    }

    async fn adopt(&self, stored: Stored, integrity: Integrity) -> Result<Document> {
        let Stored { mut document, hash, journal, .. } = stored;
        load::check(self.stack(), &document, integrity)?;
        let mut file = JournalFile::Absent;
        match journal {
            Leftover::None => {}
            Leftover::Spent => self.lock().delete(&self.stack().journal_key()).await?,
            Leftover::Damaged(_) => file = JournalFile::Unread,
            Leftover::Foreign(operations) => {
                let kept = self.set_journal_aside().await?;
                self.notify(load::unmerged(&operations, &kept));
            }
            Leftover::Replayed { id, entries, garbled } => {
                self.notify(Diagnostic::info(format!(
                    "recovered {entries} journal entries of an interrupted run"
                )));
                self.progress().notices.extend(garbled);
                file = JournalFile::Included(id);
            }
        }
        self.lock().keep_for_journal(file != JournalFile::Absent);
        let foldable = matches!(file, JournalFile::Included(_))
            && !has_open_secrets(&document.snapshot)
            && (integrity == Integrity::Check || integrity_errors(&document).is_empty());
        let base = Base::of(&document.snapshot, hash);
        self.set_loaded(base, file);
        if foldable {
            document.manifest = Some(manifest());
            self.write(document.clone(), None).await?;
        }
        Ok(document)
    }

    /// Replaces the loaded state, and drops the journal, whose entries `snapshot` must include.
    /// `sealer` may be `None` if no secret is open. A snapshot that fails the integrity rules is
    /// written beside the checkpoint instead, and the journal stays.
    pub async fn save(&self, snapshot: &Snapshot, sealer: Option<Arc<Sealer>>) -> Result<()> {
        if self.progress().base.is_none() {
            return Err(Diagnostic::error("a state cannot be saved before it is loaded").into());
        }
        let mut document = Document {
            snapshot: snapshot.clone(),
            manifest: Some(manifest()),
            folded_journal: None,
        };
        let errors = integrity_errors(&document);
        if !errors.is_empty() {
            return Err(self.reject(document, sealer, errors).await);
        }
        // Pulumi notes here why the state was invalid, which it no longer is.
        if let Some(metadata) = document.snapshot.extra.get_mut("metadata")
            && metadata.starts_with(r#"{"integrity_error":"#)
        {
            *metadata = "{}".into();
        }
        let generation = self.progress().generation;
        let written = self.write(document.clone(), sealer.clone()).await;
        let is_stored = self.progress().generation != generation;
        match written {
            Err(error) if !is_stored => Err(self.keep_unsent(document, sealer, error).await),
            written => written,
        }
    }

    /// Replaces the state, whatever shape it is in, and keeps the document's manifest.
    /// [`Integrity::Skip`] is the one way to store a snapshot that fails the rules.
    pub async fn import(
        &self,
        document: Document,
        sealer: Option<Arc<Sealer>>,
        integrity: Integrity,
    ) -> Result<()> {
        let errors =
            if integrity == Integrity::Check { integrity_errors(&document) } else { Vec::new() };
        if !errors.is_empty() {
            let message =
                format!("the imported state fails its integrity check:{}", itemize(errors));
            let hint =
                "to import it all the same, add `--force`; `plumb state repair` can then mend it";
            return Err(StoreError::new(
                ErrorKind::Integrity,
                Diagnostic::error(message).with_hint(hint),
            ));
        }
        if self.progress().base.is_none() && self.backend().has_journal(self.stack()).await? {
            // Folding puts the journal's work into the `.bak`. If that fails, it is set aside.
            let _ = self.load(Integrity::Skip).await;
        }
        self.write(document, sealer).await
    }

    /// Ends the lock. If a journal is still outside the checkpoint, the lock file stays behind to
    /// keep Pulumi away, and the next plumb takes it over.
    pub async fn release(&self) -> Result<()> {
        self.lock().release().await
    }

    pub(crate) async fn write(
        &self,
        mut document: Document,
        sealer: Option<Arc<Sealer>>,
    ) -> Result<()> {
        let (backend, stack, lock) = (self.backend(), self.stack(), self.lock());
        let journal = self.progress().journal.clone();
        // With the ID in the checkpoint, a kill before the journal is removed does no harm.
        document.folded_journal =
            if let JournalFile::Included(id) = &journal { Some(id.clone()) } else { None };
        let codec = backend.options.compression;
        let key = stack.checkpoint_key(codec);
        let (name, location) = (stack.qualified(), backend.blobs.locate(&key));
        let encoded = off_thread(move || -> Result<_> {
            let plain = encode_checkpoint(&name, &document, sealer.as_deref().into())?;
            let base = Base::of(&document.snapshot, content_hash(&plain));
            Ok((
                codec
                    .compress(plain)
                    .map_err(|error| StoreError::io("compress", &location, error))?,
                base,
            ))
        });
        let ((bytes, base), variants) = tokio::try_join!(encoded, self.variants())?;
        self.progress().variants = None;
        // Only an object that was read through the lock is replaced conditionally.
        let is_read = self.progress().base.is_some() && variants.last() == Some(&codec);
        if backend.blobs.is_remote() && !is_read {
            let _unreadable_is_replaced_too = lock.get(&key).await;
        }
        if let Some(previous) = variants.last().map(|codec| stack.checkpoint_key(*codec))
            && let Err(error) = lock.copy(&previous, &format!("{previous}.bak")).await
        {
            // The new state matters more than a copy of the old.
            self.notify(Diagnostic::warning(format!(
                "the previous state is not kept: {}",
                error.diagnostic.message
            )));
        }
        lock.put(&key, bytes).await?;
        self.set_loaded(base, journal.clone());
        for stale in variants.into_iter().filter(|other| *other != codec) {
            lock.delete(&stack.checkpoint_key(stale)).await?;
        }
        self.progress().variants = Some(vec![codec]);
        self.retire_journal().await?;
        if backend.options.retain_checkpoints {
            lock.copy(&key, &format!("{key}.{}", stamp())).await?;
        }
        Ok(())
    }

    /// Removes a journal that the state includes, and sets any other aside.
    pub(crate) async fn retire_journal(&self) -> Result<()> {
        let journal = self.progress().journal.clone();
        match journal {
            JournalFile::Included(_) => self.lock().delete(&self.stack().journal_key()).await?,
            JournalFile::Unread if self.backend().has_journal(self.stack()).await? => {
                let kept = self.set_journal_aside().await?;
                self.notify(Diagnostic::warning(format!(
                    "the journal of an interrupted run could not be replayed in full; it is kept as {kept}"
                )));
            }
            JournalFile::Unread | JournalFile::Absent => {}
        }
        self.progress().journal = JournalFile::Absent;
        self.lock().keep_for_journal(false);
        Ok(())
    }

    /// Returns where it is now.
    async fn set_journal_aside(&self) -> Result<String> {
        let key = self.stack().journal_key();
        let aside = format!("{key}.{}.unmerged", stamp());
        self.lock().copy(&key, &aside).await?;
        self.lock().delete(&key).await?;
        Ok(self.backend().blobs.locate(&aside))
    }

    async fn reject(
        &self,
        document: Document,
        sealer: Option<Arc<Sealer>>,
        errors: Vec<String>,
    ) -> StoreError {
        let (name, key) = (self.stack().qualified(), self.stack().rejected_key());
        let written =
            match off_thread(move || encode_checkpoint(&name, &document, sealer.as_deref().into()))
                .await
            {
                Ok(bytes) => self.lock().put(&key, bytes).await,
                Err(error) => Err(error.into()),
            };
        let copy = match written {
            Ok(()) => format!("the refused state is in {}", self.backend().blobs.locate(&key)),
            Err(error) => error.diagnostic.message.clone(),
        };
        let message = format!(
            "the new state fails its integrity check, so it was not saved:{}",
            itemize(errors)
        );
        let hint = format!("the last good checkpoint and the journal are kept; {copy}");
        StoreError::new(ErrorKind::Integrity, Diagnostic::error(message).with_hint(hint))
    }

    pub(crate) fn set_loaded(&self, base: Base, journal: JournalFile) {
        let mut progress = self.progress();
        (progress.base, progress.journal) = (Some(base), journal);
        progress.generation += 1;
    }

    pub(crate) fn notify(&self, notice: Diagnostic) {
        self.progress().notices.push(notice);
    }

    pub(crate) fn share(&self) -> StackWriter {
        StackWriter(Arc::clone(&self.0))
    }

    pub(crate) fn lock(&self) -> &Lock {
        &self.0.lock
    }

    pub(crate) fn backend(&self) -> &Backend {
        self.lock().backend()
    }

    pub(crate) fn progress(&self) -> MutexGuard<'_, Progress> {
        self.0.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn manifest() -> Manifest {
    Manifest::new(jiff::Timestamp::now().to_string(), WRITER_VERSION.into())
}
