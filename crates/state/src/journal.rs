use std::sync::Arc;

use plumb_value::Urn;

use crate::{PendingOperation, ResourceState};

/// One entry of the state during a run. Those of the base snapshot are numbered by position, and
/// each [`Change::Add`] takes the next number. Unlike a URN, it never names two entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryId(pub usize);

/// One pending operation, numbered like entries: the base snapshot's, then each [`Change::Begin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OperationId(pub usize);

/// Changes that take effect together or not at all. Every prefix of a journal replays to a valid
/// snapshot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JournalEntry(pub Vec<Change>);

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// The intent to ask a provider for a change. It must be durable before the provider hears of it.
    Begin(PendingOperation),
    /// The operation's outcome is known, and is in the other changes of this entry.
    End(OperationId),
    /// A new entry, behind all others until it is finished.
    Add(Arc<ResourceState>),
    /// New content for an entry, which keeps its place.
    Set(EntryId, Arc<ResourceState>),
    /// The entry is finished in this run, and moves behind the others that are.
    Finish(EntryId),
    Remove(EntryId),
    /// Sets `delete`.
    MarkReplaced(EntryId),
    /// Sets `pending_replacement`.
    MarkDeleted(EntryId),
    /// Every entry with this URN, and every reference to it, takes the new one.
    Rename {
        from: Urn,
        to: Urn,
    },
}

impl JournalEntry {
    /// Whether a provider call waits for this entry to be durable.
    pub fn is_intent(&self) -> bool {
        self.0.iter().any(|change| matches!(change, Change::Begin(_)))
    }
}
