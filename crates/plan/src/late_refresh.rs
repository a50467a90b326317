//! The refresh of `up --refresh --run-program`. Each object is read just before its step, when the
//! program has given its provider the current settings, such as credentials that have not expired.

use plumb_model::Operation;
use plumb_state::{EntryId, ResourceState};

use crate::providers::Handler;
use crate::refresh::is_readable;
use crate::register::Job;
use crate::run::{Fallible, Run};

impl Run {
    pub fn refreshes_late(&self) -> bool {
        let settings = &self.settings;
        settings.refresh && settings.run_program && matches!(settings.operation, Operation::Update)
    }

    /// The job forgets an old entry whose object is gone.
    pub async fn refresh_declared(&self, job: &mut Job) -> Fallible {
        // A read takes part even where the flags leave it out, but its refresh does not.
        let Some(entry) = job.old.filter(|_| self.selection.selects(&job.goal.urn)) else {
            return Ok(());
        };
        if let Some(old) = self.entry(entry).filter(|old| is_readable(old)) {
            self.refresh_entry(entry, self.successor_of_provider(job, &old).await?).await?;
        }
        if self.entry(entry).is_none() {
            (job.old, job.alias) = (None, None);
        }
        Ok(())
    }

    /// The job's provider, if it takes the object over as it is, as a new version does. One for
    /// another region would call the object gone, and it would be left behind.
    async fn successor_of_provider(
        &self,
        job: &Job,
        old: &ResourceState,
    ) -> Fallible<Option<Handler>> {
        let (Some(from), Some(to)) = (&old.provider, &job.goal.provider) else { return Ok(None) };
        let takes_over = job.goal.custom
            && old.type_token == job.goal.type_token
            && !self.move_replaces(from, to).await?;
        Ok(takes_over.then(|| job.handler.clone()))
    }

    /// Whether a dependent that a replacement takes along still has an object to delete.
    pub async fn outlives_refresh(&self, entry: EntryId) -> Fallible<bool> {
        if self.refreshes_late() && self.entry(entry).is_some_and(|state| self.is_due(&state)) {
            Box::pin(self.refresh_entry(entry, None)).await?;
        }
        Ok(self.entry(entry).is_some())
    }

    /// Reads what the program no longer declares, so that nothing is deleted that is already gone.
    pub async fn refresh_undeclared(&self) -> Fallible {
        if !self.refreshes_late() {
            return Ok(());
        }
        let due = {
            let (ledger, registry) = (self.ledger(), self.registry.borrow());
            let undeclared = ledger.entries().filter(|(id, _)| registry.standing_of(*id).is_none());
            undeclared.filter(|(_, state)| self.is_due(state)).map(|(id, _)| id).collect()
        };
        self.refresh_entries(due).await
    }

    fn is_due(&self, state: &ResourceState) -> bool {
        is_readable(state) && self.selection.selects(&state.urn)
    }
}
