//! The result of a run that a remote backend did not take, kept in a local file until it does.
//!
//! The file is a checkpoint with one more field, which says what state it continues.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plumb_checkpoint::{Document, Sealer, content_hash, decode, encode_checkpoint};
use plumb_diag::Diagnostic;
use plumb_limits::Limit;
use serde::{Deserialize, Serialize};

use crate::error::itemize;
use crate::load::{self, Leftover, Stored};
use crate::writer::{Base, JournalFile};
use crate::{Compression, Integrity, Result, StackRef, StackWriter, StoreError, local, off_thread};

const VERSION: u32 = 1;

/// A file with the state that a run could not save.
pub struct Unsent {
    path: PathBuf,
    stack: StackRef,
    base: String,
    document: Document,
}

#[derive(Deserialize)]
struct Envelope {
    plumb: Option<Origin>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Origin {
    version: u32,
    stack: String,
    /// The hash of the checkpoint that the run started from.
    base: String,
}

impl Unsent {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = File::open(path).and_then(|file| Limit::STATE.read_open("it", file));
        let bytes = bytes.map_err(|error| StoreError::io("read", &name, error))?;
        let text = plumb_diag::decode(&name, bytes)?.text;
        let envelope = serde_json::from_str::<Envelope>(&text).ok();
        let document = decode(&name, text.into_bytes())?;
        let Some(origin) = envelope.and_then(|envelope| envelope.plumb) else {
            let message = format!("{name} is not a state that plumb could not send");
            let hint = "`plumb stack import --file` takes exports and checkpoints";
            return Err(Diagnostic::error(message).with_hint(hint).into());
        };
        if origin.version != VERSION {
            let message =
                format!("{name} has version {}, and only {VERSION} is supported", origin.version);
            let hint = "push it with the release of plumb that wrote it";
            return Err(Diagnostic::error(message).with_hint(hint).into());
        }
        let stack = StackRef::parse(&origin.stack, None)?;
        Ok(Unsent { path: path.to_owned(), stack, base: origin.base, document })
    }

    pub fn stack(&self) -> &StackRef {
        &self.stack
    }

    /// Whether the backend holds nothing but what this file's run found or wrote there.
    fn continues(&self, stored: &Stored) -> bool {
        let ours = self.document.folded_journal.as_ref();
        match &stored.journal {
            Leftover::Replayed { id, .. } => Some(id) == ours,
            Leftover::None | Leftover::Spent => {
                stored.hash == self.base
                    || ours.is_some() && stored.document.folded_journal.as_ref() == ours
            }
            Leftover::Damaged(_) | Leftover::Foreign(_) => false,
        }
    }

    fn overtaken(&self, stored: &Document) -> (String, String) {
        let known = stored.snapshot.resources.iter().map(|state| (&state.urn, &state.id));
        let known: BTreeSet<_> = known.collect();
        let lacking = self.document.snapshot.resources.iter().filter_map(|state| {
            let id = state.id.as_ref().filter(|_| !known.contains(&(&state.urn, &state.id)))?;
            Some(format!("{} (ID {id})", state.urn))
        });
        let lacking = match itemize(lacking.collect::<Vec<_>>()) {
            list if list.is_empty() => "the state has every resource that the file has".into(),
            list => format!("the state lacks these resources of the file:{list}"),
        };
        let file = self.path.display();
        (
            format!("{file} was not pushed, because something else has changed the stack since; {lacking}"),
            "import or delete what that run created, run `plumb refresh`, and remove the file; or discard the later changes with `plumb stack import --file`".into(),
        )
    }
}

impl StackWriter {
    /// Makes the file the stack's state and deletes it, unless the stack has changed since its run.
    pub async fn push(&self, unsent: Unsent) -> Result<()> {
        let mut stored = self.read().await?;
        if unsent.stack != *self.stack() || !unsent.continues(&stored) {
            let (message, hint) = unsent.overtaken(&stored.document);
            return Err(Diagnostic::error(message).with_hint(hint).into());
        }
        self.replace_with(unsent, &mut stored).await
    }

    /// Pushes what earlier runs on this machine have left, so that no run builds on less.
    /// Returns whether `stored` is out of date now.
    pub(crate) async fn catch_up(&self, stored: &mut Stored) -> Result<bool> {
        let Some(folder) = self.unsent_folder() else { return Ok(false) };
        let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let files =
            files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        for path in files.collect::<BTreeSet<_>>() {
            let unsent = Unsent::read(&path)?;
            if unsent.continues(stored) {
                self.replace_with(unsent, stored).await?;
                let notice =
                    format!("pushed the state that an earlier run had kept in {}", path.display());
                self.notify(Diagnostic::info(notice));
                return Ok(true);
            }
            let (message, hint) = unsent.overtaken(&stored.document);
            self.notify(Diagnostic::warning(message).with_hint(hint));
        }
        Ok(false)
    }

    async fn replace_with(&self, unsent: Unsent, stored: &mut Stored) -> Result<()> {
        let Unsent { path, document, .. } = unsent;
        load::check(self.stack(), &document, Integrity::Check)?;
        let base = Base::of(&stored.document.snapshot, std::mem::take(&mut stored.hash));
        self.set_loaded(
            base,
            JournalFile::Included(document.folded_journal.clone().unwrap_or_default()),
        );
        self.write(document, None).await?;
        if let Err(error) = std::fs::remove_file(&path) {
            self.notify(Diagnostic::warning(format!("cannot delete {}: {error}", path.display())));
        }
        Ok(())
    }

    /// Keeps the state that `error` kept from the backend, and says so in the error.
    pub(crate) async fn keep_unsent(
        &self,
        mut document: Document,
        sealer: Option<Arc<Sealer>>,
        mut error: StoreError,
    ) -> StoreError {
        let (journal, base) = {
            let progress = self.progress();
            (progress.journal.clone(), progress.base.as_ref().map(|base| base.hash.clone()))
        };
        // Without a journal no resource was touched, and the command can simply be run again.
        let (JournalFile::Included(id), Some(base), Some(folder)) =
            (journal, base, self.unsent_folder())
        else {
            return error;
        };
        let name = format!("{id}.json");
        let places =
            [folder.join(&name), self.backend().options.working_dir.join(format!("unsent-{name}"))];
        document.folded_journal = Some(id);
        let origin = Origin { version: VERSION, stack: self.stack().qualified(), base };
        let kept = off_thread(move || {
            let checkpoint = encode_checkpoint(&origin.stack, &document, sealer.as_deref().into());
            let checkpoint = checkpoint.map_err(|error| io::Error::other(error.message.clone()))?;
            let content =
                [br#"{"plumb":"#, &serde_json::to_vec(&origin)?[..], b",", &checkpoint[1..]]
                    .concat();
            let write = |path: PathBuf| local::write_private(&path, &content).map(|()| path);
            let [usual, fallback] = places;
            write(usual).or_else(|_: io::Error| write(fallback))
        });
        let diagnostic = &mut error.diagnostic;
        match kept.await {
            Ok(path) => {
                let path = path.display().to_string();
                diagnostic.message += &format!(
                    "\nthe state of this run is kept in {path}, with its secrets encrypted"
                );
                diagnostic.hint = Some(format!(
                    "once the backend can be written again, run `plumb state push {}`; on another machine, run `plumb cancel` first",
                    shell_words::quote(&path)
                ));
            }
            Err(cause) => {
                diagnostic.message +=
                    &format!("\nthe state could not be kept in a local file either: {cause}")
            }
        }
        error
    }

    /// One for each stack of each backend.
    fn unsent_folder(&self) -> Option<PathBuf> {
        let (backend, stack) = (self.backend(), self.stack());
        let place =
            content_hash(backend.blobs.locate(&stack.checkpoint_key(Compression::None)).as_bytes());
        let name = format!("{}-{}-{}", stack.project(), stack.name(), &place[..12]);
        Some(backend.unsent_folder.as_ref()?.join(name))
    }
}
