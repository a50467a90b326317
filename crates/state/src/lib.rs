//! Snapshots, journal entries, replay and integrity.

mod extensions;
mod integrity;
mod journal;
mod ledger;
mod order;
mod resource;
mod snapshot;

pub use integrity::{IntegrityError, verify};
pub use journal::{Change, EntryId, JournalEntry, OperationId};
pub use ledger::{Ledger, ReplayError};
pub use resource::{Baseline, CustomTimeouts, ExtraFields, Link, PlumbRecord, ResourceState};
pub use snapshot::{Crypter, OperationKind, PendingOperation, SecretsProvider, Snapshot};
