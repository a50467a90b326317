//! Deletes what the checks have not, after a failure or an interruption.

use crate::Check;
use crate::trial::{During, Trial};

impl Trial<'_> {
    pub async fn clean_up(&mut self) {
        let Some(object) = self.object.clone() else { return };
        self.tell(&format!("cleaning up {}", object.id));
        let (provider, subject) = (&self.bench.provider, &self.subject);
        let was_interrupted = self.is_interrupted();
        let mut deleted = provider.delete(subject, &object).await;
        // The first interruption cancels the call in flight, which may have been this one.
        if deleted.is_err() && !was_interrupted && self.is_interrupted() {
            deleted = provider.delete(subject, &object).await;
        }
        self.stuck = match (deleted.during("the delete"), provider.refresh(subject, &object).await)
        {
            (_, Ok(None)) => None,
            (Err(finding), _) => Some(finding),
            (Ok(()), Ok(Some(_))) if !self.case.waives(Check::Gone) => {
                Some("it can still be read after its delete".to_owned())
            }
            (Ok(()), _) => None,
        };
        if self.stuck.is_none() {
            self.object = None;
        }
    }
}
