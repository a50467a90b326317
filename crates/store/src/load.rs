//! A stack's state is its checkpoint, with the journal replayed if that continues it.

use std::collections::BTreeMap;

use plumb_checkpoint::{Document, JournalContents, content_hash, decode, decode_journal};
use plumb_diag::Diagnostic;
use plumb_state::{Change, JournalEntry, Ledger, Snapshot};

use crate::compression::decompress;
use crate::error::itemize;
use crate::lock::Lock;
use crate::{Backend, Compression, ErrorKind, Result, StackRef, StoreError, off_thread};

/// Whether to refuse a snapshot that breaks the integrity rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrity {
    Check,
    Skip,
}

/// A stack's state with its secrets sealed, and what the user should know about it.
#[derive(Debug)]
pub struct Loaded {
    pub document: Document,
    pub notices: Vec<Diagnostic>,
}

pub(crate) struct Stored {
    pub document: Document,
    /// Of the checkpoint's bytes. Empty unless a writer has read it, or it is needed for a journal.
    pub hash: String,
    pub journal: Leftover,
    /// The codecs in which the checkpoint was found.
    pub variants: Vec<Compression>,
}

/// What became of the journal that was found with a checkpoint.
pub(crate) enum Leftover {
    None,
    /// It adds nothing: it is empty, or the checkpoint has taken it in.
    Spent,
    Replayed {
        id: String,
        entries: usize,
        garbled: Option<Diagnostic>,
    },
    /// Replayed only as far as the damage.
    Damaged(Diagnostic),
    /// It continues another checkpoint, and was not replayed. Holds a list of its operations.
    Foreign(String),
}

impl Backend {
    /// Reads without locking, so during a run it gives the state so far.
    pub async fn load(&self, stack: &StackRef, integrity: Integrity) -> Result<Loaded> {
        let mut stored = self.read(stack, None).await?;
        if matches!(stored.journal, Leftover::Foreign(_) | Leftover::Damaged(_)) {
            // A writer may have moved on in the midst of our reads.
            stored = self.read(stack, None).await?;
        }
        let notice = match stored.journal {
            Leftover::Damaged(damage) => return Err(damage.into()),
            Leftover::Replayed { garbled, .. } => garbled,
            Leftover::Foreign(operations) => {
                Some(unmerged(&operations, &self.blobs.locate(&stack.journal_key())))
            }
            Leftover::None | Leftover::Spent => None,
        };
        let document = stored.document;
        let document = off_thread({
            let stack = stack.clone();
            move || check(&stack, &document, integrity).map(|()| document)
        });
        Ok(Loaded { document: document.await?, notices: notice.into_iter().collect() })
    }

    /// A writer passes its lock, so that its save replaces only what it has read.
    pub(crate) async fn read(&self, stack: &StackRef, lock: Option<&Lock>) -> Result<Stored> {
        // A writer replaces the checkpoint before it removes the journal, so in the opposite order
        // we never get an old checkpoint without its journal.
        let journal_key = stack.journal_key();
        let journal = async {
            let journal = self.blobs.get_appended(&journal_key).await;
            journal.map_err(|error| self.failure("read", &journal_key, error))
        };
        let (journal, variants) = tokio::try_join!(journal, self.checkpoint_variants(stack))?;
        let codec = *variants.last().ok_or_else(|| self.not_found(stack))?;
        let fetch = |key: String| async move {
            let bytes =
                if let Some(lock) = lock { lock.get(&key).await? } else { self.get(&key).await? };
            Ok::<_, StoreError>(bytes.map(|bytes| (key, bytes)))
        };
        let (key, bytes) = match fetch(stack.checkpoint_key(codec)).await? {
            Some(found) => found,
            // A writer has just changed the codec.
            None => fetch(stack.checkpoint_key(self.current_variant(stack).await?))
                .await?
                .ok_or_else(|| self.not_found(stack))?,
        };
        let with_hash = lock.is_some();
        let (name, journal_name) = (self.blobs.locate(&key), self.blobs.locate(&journal_key));
        let history = self.blobs.locate(&stack.history_folder());
        off_thread(move || {
            let advise = |mut error: Diagnostic| {
                error.hint.get_or_insert(format!(
                    "mend the file, or restore an earlier state with `plumb stack import --file`: {history} has the state after each update, and {name}.bak the one before the last write"
                ));
                error
            };
            let bytes = decompress(bytes).map_err(|error| advise(StoreError::io("decompress", &name, error).into()))?;
            let hash = if with_hash || journal.is_some() { content_hash(&bytes) } else { String::new() };
            let mut document = decode(&name, bytes).map_err(advise)?;
            let journal = journal.map_or(Leftover::None, |bytes| {
                continue_with(decode_journal(&journal_name, &bytes), &journal_name, &mut document, &hash)
            });
            Ok(Stored { document, hash, journal, variants })
        })
        .await
    }
}

fn continue_with(
    journal: JournalContents,
    name: &str,
    document: &mut Document,
    hash: &str,
) -> Leftover {
    let JournalContents { header, entries, garbled_tail, mut damage } = journal;
    let damaged = |mut error: Diagnostic| {
        error.hint.get_or_insert_with(|| {
            "`plumb state repair` keeps what comes before the damage and sets the journal aside; then check the rest with `plumb refresh`".into()
        });
        Leftover::Damaged(error)
    };
    let Some(header) = header else {
        let unreadable =
            || Diagnostic::error(format!("cannot read {name}: no line matches its checksum"));
        return damage
            .or_else(|| (garbled_tail > 0).then(unreadable))
            .map_or(Leftover::Spent, damaged);
    };
    let is_empty = entries.is_empty() && damage.is_none() && garbled_tail == 0;
    if is_empty || document.folded_journal.as_ref() == Some(&header.id) {
        return Leftover::Spent;
    }
    if header.base != hash {
        return Leftover::Foreign(describe(&entries));
    }
    let snapshot = &mut document.snapshot;
    snapshot.secrets_provider = header.secrets_provider.or(snapshot.secrets_provider.take());
    if let Err((index, error)) = replay(snapshot, &entries) {
        damage =
            Some(Diagnostic::error(format!("cannot replay line {} of {name}: {error}", index + 2)));
    }
    let garbled = (garbled_tail > 0).then(|| {
        Diagnostic::warning(format!("dropped {garbled_tail} garbled line(s) at the end of {name}, as a power cut may leave them"))
            .with_hint("`plumb refresh` checks the state against the real resources")
    });
    damage.map_or(Leftover::Replayed { id: header.id, entries: entries.len(), garbled }, damaged)
}

/// Applies the entries, or those before the first that does not fit.
fn replay(
    snapshot: &mut Snapshot,
    entries: &[JournalEntry],
) -> std::result::Result<(), (usize, plumb_state::ReplayError)> {
    let mut ledger = Ledger::new(snapshot.clone());
    for (index, entry) in entries.iter().enumerate() {
        if let Err(error) = ledger.apply(entry) {
            // The ledger holds part of the failed entry, so start again without it.
            return replay(snapshot, &entries[..index]).and(Err((index, error)));
        }
    }
    *snapshot = ledger.snapshot();
    Ok(())
}

/// The operations that a journal began, with the IDs that they are known to have led to.
fn describe(entries: &[JournalEntry]) -> String {
    let changes = || entries.iter().flat_map(|entry| &entry.0);
    let ids: BTreeMap<_, _> = changes()
        .filter_map(|change| match change {
            Change::Add(state) | Change::Set(_, state) => Some((&state.urn, state.id.as_ref()?)),
            _ => None,
        })
        .collect();
    let operations = changes().filter_map(|change| {
        let Change::Begin(operation) = change else { return None };
        let urn = &operation.resource.urn;
        let id = operation.resource.id.as_ref().or(ids.get(urn).copied());
        let id = id.map(|id| format!(" (ID {id})")).unwrap_or_default();
        Some(format!("{} {urn}{id}", operation.kind.as_str()))
    });
    itemize(operations.collect::<Vec<_>>())
}

pub(crate) fn unmerged(operations: &str, journal: &str) -> Diagnostic {
    let operations = match operations {
        "" => "it had not begun to change any resource".into(),
        list => format!("the state may lack these operations of that run:{list}"),
    };
    Diagnostic::warning(format!(
        "the journal of an interrupted run was not replayed, because something else has changed the checkpoint since; {operations}"
    ))
    .with_hint(format!("import or delete what that run created, and run `plumb refresh`; the journal is kept as {journal}"))
}

/// Every integrity rule that the document breaks.
pub fn integrity_errors(document: &Document) -> Vec<String> {
    let magic = document.manifest.as_ref().filter(|manifest| !manifest.magic_matches());
    let magic = magic.map(|_| "the manifest's `magic` does not match its `version`".to_owned());
    let broken = plumb_state::verify(&document.snapshot).err().unwrap_or_default();
    magic.into_iter().chain(broken.iter().map(ToString::to_string)).collect()
}

pub(crate) fn check(stack: &StackRef, document: &Document, integrity: Integrity) -> Result<()> {
    let errors =
        if integrity == Integrity::Check { integrity_errors(document) } else { Vec::new() };
    if errors.is_empty() {
        return Ok(());
    }
    let message =
        format!("the state of stack {stack} fails its integrity check:{}", itemize(errors));
    let hint = "`plumb state repair` mends order and dangling references; `plumb state edit` opens the state for the rest";
    Err(StoreError::new(ErrorKind::Integrity, Diagnostic::error(message).with_hint(hint)))
}
