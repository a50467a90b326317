//! Reads the stacks that a program refers to.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_builtin::StackReader;
use plumb_diag::Diagnostic;
use plumb_state::Snapshot;
use plumb_store::{Integrity, StackRef};

use crate::session::Session;

pub struct OtherStacks {
    pub session: Arc<Session>,
    /// The project of a name that gives none.
    pub project: String,
}

#[async_trait]
impl StackReader for OtherStacks {
    async fn read(&self, name: &str) -> Result<Snapshot, Diagnostic> {
        let Session { backend, keys, .. } = &*self.session;
        let stack = StackRef::parse(name, Some(&self.project))?;
        // Its outputs are readable even if some other part of it is at fault.
        let sealed = backend.load(&stack, Integrity::Skip).await?.document.snapshot;
        let provider =
            sealed.secrets_provider.as_ref().filter(|_| plumb_checkpoint::is_sealed(&sealed));
        // A secret that stays sealed is an error only for the program that uses it.
        if let Some(provider) = provider
            && let Ok(key) = keys.open_unasked(provider).await
        {
            let mut opened = sealed.clone();
            if key.sealer.unseal(&mut opened).is_ok() {
                return Ok(opened);
            }
        }
        Ok(sealed)
    }
}
