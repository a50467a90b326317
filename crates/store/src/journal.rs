//! The write-ahead journal of one run.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_checkpoint::{JournalEncoder, JournalHeader, Sealer};
use plumb_diag::Diagnostic;
use plumb_ports::Journal;
use plumb_state::{JournalEntry, Snapshot};
use tokio::sync::Mutex;

use crate::writer::JournalFile;
use crate::{StackWriter, unique_id};

struct RunJournal {
    writer: StackWriter,
    sealer: Option<Arc<Sealer>>,
    stage: Mutex<Stage>,
}

enum Stage {
    /// Nothing is written until there is an entry, so a run with no changes leaves no trace.
    Unopened(Snapshot),
    Open(Tail),
    /// An entry is missing, and later ones are numbered after it.
    Broken(Diagnostic),
}

struct Tail {
    encoder: JournalEncoder,
    generation: u64,
    written: u64,
    /// Lines whose write failed. They go out with the next batch, since entries build on each other.
    backlog: Vec<u8>,
}

impl StackWriter {
    /// The journal for a run that starts from `base`, which is the loaded state, unsealed and with
    /// the secrets provider of `sealer`. Any other edit of an entry must be saved first.
    pub fn journal(&self, base: &Snapshot, sealer: Option<Arc<Sealer>>) -> Arc<dyn Journal> {
        Arc::new(RunJournal {
            writer: self.share(),
            sealer,
            stage: Mutex::new(Stage::Unopened(base.clone())),
        })
    }
}

#[async_trait]
impl Journal for RunJournal {
    async fn append(&self, entries: Vec<JournalEntry>) -> Result<(), Diagnostic> {
        if entries.is_empty() {
            return Ok(());
        }
        let mut stage = self.stage.lock().await;
        let cut_short =
            Stage::Broken(Diagnostic::error("an earlier write to the journal was cut short"));
        let tail = match std::mem::replace(&mut *stage, cut_short) {
            Stage::Unopened(base) => self.open(&base).await,
            Stage::Open(tail) => Ok(tail),
            Stage::Broken(error) => Err(error),
        };
        let durable = entries.iter().any(JournalEntry::is_intent);
        // Encoding a batch takes less time than handing it to another thread.
        let encode = |mut tail: Tail| {
            for entry in &entries {
                tail.encoder.entry(entry, self.sealer.as_deref().into(), &mut tail.backlog)?;
            }
            Ok(tail)
        };
        let mut tail =
            tail.and_then(encode).inspect_err(|error| *stage = Stage::Broken(error.clone()))?;
        let flushed = self.flush(&mut tail, durable).await;
        *stage = Stage::Open(tail);
        flushed
    }

    fn is_distant(&self) -> bool {
        self.writer.backend().blobs.is_remote()
    }

    async fn confirm(&self) -> Result<(), Diagnostic> {
        Ok(self.writer.lock().confirm().await?)
    }
}

impl RunJournal {
    async fn open(&self, base: &Snapshot) -> Result<Tail, Diagnostic> {
        let writer = &self.writer;
        let is_stored = {
            let progress = writer.progress();
            progress.journal == JournalFile::Absent
                && progress.base.as_ref().is_some_and(|stored| stored.stands_for(base))
        };
        if !is_stored {
            writer.save(base, self.sealer.clone()).await?;
        }
        let id = unique_id().map_err(|error| Diagnostic::error(error.to_string()))?;
        let mut progress = writer.progress();
        let header = JournalHeader {
            id: id.clone(),
            base: progress.base.as_ref().map(|stored| stored.hash.clone()).unwrap_or_default(),
            secrets_provider: base.secrets_provider.clone(),
        };
        progress.journal = JournalFile::Included(id);
        writer.lock().keep_for_journal(true);
        let mut backlog = Vec::new();
        let encoder = JournalEncoder::start(&header, &mut backlog);
        Ok(Tail { encoder, generation: progress.generation, written: 0, backlog })
    }

    async fn flush(&self, tail: &mut Tail, durable: bool) -> Result<(), Diagnostic> {
        if tail.generation != self.writer.progress().generation {
            return Err(Diagnostic::error(
                "the journal cannot go on once the state has been saved",
            ));
        }
        let (key, lines) =
            (self.writer.stack().journal_key(), Arc::new(std::mem::take(&mut tail.backlog)));
        let appended =
            self.writer.lock().append(&key, tail.written, Arc::clone(&lines), durable).await;
        match appended {
            Ok(()) => tail.written += lines.len() as u64,
            Err(_) => tail.backlog = Arc::unwrap_or_clone(lines),
        }
        Ok(appended?)
    }
}
