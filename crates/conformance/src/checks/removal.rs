//! A read says that an object is gone when it is, and only then. Deleting it again succeeds.

use crate::Check;
use crate::client::Object;
use crate::trial::{During, Trial, Verdict};

impl Trial<'_> {
    pub(super) async fn outage(&mut self) {
        let outage = self.bench.examples.outage.as_ref().filter(|_| self.wants(Check::Outage));
        let (Some(outage), Some(object)) = (outage, &self.object) else { return };
        let verdict = match self.shell("outage.begin", &outage.begin).await {
            Ok(_) => match self.bench.provider.refresh(&self.subject, object).await {
                Err(_) => Ok(()),
                Ok(None) => Err("during the outage, the object is said to be gone".to_owned()),
                Ok(Some(_)) => Err("the read succeeded in spite of the outage".to_owned()),
            },
            Err(finding) => Err(finding),
        };
        let ended = self.shell("outage.end", &outage.end).await;
        self.record(Check::Outage, ended);
        self.conclude(Check::Outage, verdict);
    }

    /// Whatever this does not see deleted is left in `object`, for the clean-up.
    pub async fn remove(&mut self) {
        let Some(object) = self.object.clone().filter(|_| self.halted.is_none()) else { return };
        self.tell(&format!("deleting {}", object.id));
        if let Err(finding) = self.delete_elsewhere(&object).await {
            self.conclude(Check::Gone, Err(finding));
            self.halted = Some("the object could not be deleted".to_owned());
            return;
        }
        let is_gone = self.require_gone(&object).await;
        if self.wants(Check::DeleteTwice) {
            let again = self.bench.provider.delete(&self.subject, &object).await;
            self.conclude(Check::DeleteTwice, again.during("the second delete"));
        }
        self.preview_revival(is_gone.then_some(&object)).await;
    }

    async fn delete_elsewhere(&self, object: &Object) -> Verdict {
        match &self.case.delete_elsewhere {
            Some(script) => self.shell("deleteElsewhere", script).await.map(drop),
            None => self.bench.stranger.delete(&self.subject, object).await.during("the delete"),
        }
    }

    async fn require_gone(&mut self, object: &Object) -> bool {
        let read = self.bench.provider.refresh(&self.subject, object).await;
        let verdict = read.during("the read after the delete").and_then(|found| match found {
            Some(_) => Err(format!("{} can still be read after its delete", object.id)),
            None => Ok(()),
        });
        let (is_gone, is_waived) = (verdict.is_ok(), self.case.waives(Check::Gone));
        if is_gone || is_waived {
            self.object = None;
        }
        match verdict {
            Err(finding) if is_waived => self.note(Check::Gone, finding),
            verdict => self.conclude(Check::Gone, verdict),
        }
        is_gone
    }
}
