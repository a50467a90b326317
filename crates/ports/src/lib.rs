//! The traits between the engine and its adapters.

mod hook;
mod policy;
mod program;
mod provider;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_state::JournalEntry;
use plumb_value::Value;

pub use hook::{Hook, HookDefinition};
pub use policy::Policy;
pub use program::{Control, Log, LogMessage, Monitor, MonitorCall, Program};
pub use provider::{Launcher, Provider, RunContext, Schemas};

#[async_trait]
pub trait Journal: Send + Sync {
    /// Appends a batch in order. It returns once the batch survives this process, and if any entry
    /// [is an intent](JournalEntry::is_intent), once it survives the machine. Calls never overlap.
    async fn append(&self, entries: Vec<JournalEntry>) -> Result<(), Diagnostic>;

    /// Whether each append is a round trip over a network. Some creates are then journalled early.
    fn is_distant(&self) -> bool {
        false
    }

    /// Fails if the run has lost the stack. Asked before a create, whose intent may be old by then.
    async fn confirm(&self) -> Result<(), Diagnostic> {
        Ok(())
    }
}

#[async_trait]
pub trait AssetHasher: Send + Sync {
    /// Fills in the missing `hash` of every asset and archive in `value`.
    async fn hash(&self, value: &mut Value) -> Result<(), Diagnostic>;
}
