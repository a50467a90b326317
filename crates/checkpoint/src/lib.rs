//! The stored form of snapshots and journals.
//!
//! Reading needs no key: a ciphertext becomes a [`plumb_value::Value::Sealed`], which a [`Sealer`]
//! opens and which is otherwise written back as it came.

mod document;
mod journal;
mod read;
mod rewrite;
mod seal;
mod write;

pub use document::{Document, Manifest, content_hash};
pub use journal::{JournalContents, JournalEncoder, JournalHeader, decode_journal};
pub use read::decode;
pub use rewrite::rewrite_urns;
pub use seal::{Sealer, Secrets, has_open_secrets, is_sealed, unseal_value};
pub use write::{encode_checkpoint, encode_export, encode_value};

/// How deep values may nest. The writer keeps to it too, so whatever we store we can read.
const MAX_DEPTH: usize = 256;

/// Starts the keys of `ExtraFields` that are notes to the writer, and not stored fields. A stored
/// name that starts with it gets a second one.
const NOTE_PREFIX: char = '\0';
/// On a resource: its empty property dependencies were spelled `null`, as Go spells a nil list.
const NOTE_NULL_LISTS: &str = "\0null lists";
/// On a snapshot: it was stored with the `byteString` feature, whose use a ciphertext may hide.
const NOTE_BYTE_STRINGS: &str = "\0byte strings";

const BASELINE_VERSION: u32 = 1;
