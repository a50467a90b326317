//! The checks, in the order in which an object meets them.

mod converge;
mod import;
mod preview;
mod removal;
mod unknowns;

use crate::Check;
use crate::trial::Trial;

impl Trial<'_> {
    /// Everything up to the delete. The object stays, for later cases to use.
    pub async fn build(&mut self, earlier: &[Trial<'_>]) {
        let mut needed = self.case.references().filter_map(|found| earlier.get(found.case));
        if let Some(missing) = needed.find(|trial| trial.halted.is_some()) {
            self.halted = Some(format!("it needs `{}`, which failed", missing.case.name));
        } else if self.grow(earlier).await.is_none() {
            self.halted = Some("there is no sound object to check".to_owned());
        }
    }

    /// `None` if the object could not be made, or has been lost.
    async fn grow(&mut self, earlier: &[Trial<'_>]) -> Option<()> {
        self.tell("previewing");
        let inputs = self.record(Check::Create, self.inputs(earlier))?;
        let before = self.preview_creates(&inputs).await;
        self.create(&inputs.first).await?;
        self.require_sighted_witness(before).await;
        self.refresh(&inputs.first, "create").await?;
        self.import(&inputs.first, earlier).await;
        self.outage().await;
        self.preview_changes(&inputs).await;
        if let Some(updated) = &inputs.updated
            && self.update(updated).await.is_some()
        {
            self.refresh(updated, "update").await?;
        }
        self.conclude(Check::Refresh, Ok(()));
        Some(())
    }
}
