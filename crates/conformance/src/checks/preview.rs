//! A preview writes nothing, and plans a replacement for a new identity.
//!
//! No protocol shows a write, so it is looked for in three ways: the object reads the same after
//! previews of changes, a previewed create does not bring a deleted object back, and the file's
//! witness prints the same.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_value::{PropertyMap, PropertyPath};

use super::import::differences;
use crate::Check;
use crate::client::{Object, quoted};
use crate::trial::{During, Inputs, Trial, Verdict};

/// What the witness printed, if there is one that works.
type Testimony = Option<Vec<u8>>;

impl Trial<'_> {
    async fn testimony(&mut self) -> Testimony {
        let script = self.bench.examples.witness.as_ref().filter(|_| self.wants(Check::Preview))?;
        let printed = self.shell("witness", script).await;
        self.record(Check::Preview, printed)
    }

    /// Fails the check if the witness has changed, and gives what it says now.
    async fn require_same_testimony(&mut self, before: &Testimony, what: &str) -> Testimony {
        let after = self.testimony().await;
        if before.is_some() && after.is_some() && *before != after {
            self.fail_preview(format!("the witness changed during the preview of {what}"));
        }
        after
    }

    fn fail_preview(&mut self, finding: String) {
        self.record::<()>(Check::Preview, Err(finding));
    }

    pub(super) async fn preview_creates(&mut self, inputs: &Inputs) -> Testimony {
        let before = self.testimony().await;
        if self.wants(Check::Preview) {
            // Inputs that the provider refuses are for the create to report.
            let provider = &self.bench.provider;
            if let Ok(checked) = provider.check(&self.subject, None, &inputs.first).await {
                let previewed = provider.create(&self.subject, &checked, true).await;
                self.record(Check::Preview, previewed.during("the preview of the create"));
            }
        }
        self.try_unknowns(inputs, None).await;
        let after = self.require_same_testimony(&before, "a create").await;
        if before.is_some() && after.is_some() && before != after {
            self.suspected = Some("a preview wrote something, and may have made it".to_owned());
        }
        after
    }

    /// A witness that misses a real create proves nothing.
    pub(super) async fn require_sighted_witness(&mut self, before: Testimony) {
        if before.is_some() && self.testimony().await == before {
            self.fail_preview("the witness did not change when the object was created".into());
        }
    }

    pub(super) async fn preview_changes(&mut self, inputs: &Inputs) {
        let Some(object) = self.object.clone() else { return };
        // Two reads tell which outputs change by themselves.
        let (first, second) = (self.look(&object).await, self.look(&object).await);
        let before = self.testimony().await;
        if let Some(updated) = inputs.updated.as_ref().filter(|_| self.wants(Check::Preview)) {
            let verdict = self.preview_update(&object, updated).await;
            self.record(Check::Preview, verdict);
        }
        self.identity(&object, inputs).await;
        self.try_unknowns(inputs, Some(&object)).await;
        self.conclude(Check::Unknowns, Ok(()));
        self.require_same_testimony(&before, "a change").await;
        if let (Some(first), Some(second), Some(last)) = (first, second, self.look(&object).await) {
            let restless = differences(&first.outputs, &second.outputs);
            let changed: BTreeSet<PropertyPath> =
                &differences(&second.outputs, &last.outputs) - &restless;
            if !changed.is_empty() {
                self.fail_preview(format!("a preview changed {}", quoted(changed)));
            }
        }
    }

    async fn look(&mut self, object: &Object) -> Option<Object> {
        if !self.wants(Check::Preview) {
            return None;
        }
        let read = self.bench.stranger.refresh(&self.subject, object).await;
        let found = read
            .during("reading the object around a preview")
            .and_then(|found| found.ok_or("the object reads as gone around a preview".to_owned()));
        self.record(Check::Preview, found)
    }

    async fn preview_update(&self, object: &Object, inputs: &Arc<PropertyMap>) -> Verdict {
        let provider = &self.bench.provider;
        // A plan that fails, or is no update, is for the update to report.
        match provider.plan(&self.subject, object, inputs).await {
            Ok(plan) if plan.changes && !plan.replaces => {
                let previewed = provider.update(&self.subject, &plan, true).await;
                previewed.during("the preview of the update").map(drop)
            }
            _ => Ok(()),
        }
    }

    async fn identity(&mut self, object: &Object, inputs: &Inputs) {
        for (name, renamed) in &inputs.renamed {
            if !self.wants(Check::Identity) {
                return;
            }
            let plan = self.bench.provider.plan(&self.subject, object, renamed).await;
            let verdict = plan.during(&format!("planning a new `{name}`")).and_then(|plan| {
                let finding =
                    || format!("a new `{name}` must replace, but plans {}", plan.describe());
                plan.replaces.then_some(()).ok_or_else(finding)
            });
            self.record(Check::Identity, verdict);
        }
        self.conclude(Check::Identity, Ok(()));
    }

    /// `deleted` is the object, if it has been seen to be gone.
    pub(super) async fn preview_revival(&mut self, deleted: Option<&Object>) {
        if !self.wants(Check::Preview) {
            return;
        }
        if !self.bench.provider.supports_preview().await {
            self.note(
                Check::Preview,
                "the provider has no previews, so it only checked and diffed",
            );
        } else if self.bench.examples.witness.is_none() {
            self.note(Check::Preview, "without a `witness`, only this object was watched");
        }
        let verdict = match deleted {
            Some(deleted) => self.require_no_revival(deleted).await,
            None => Ok(()),
        };
        self.conclude(Check::Preview, verdict);
    }

    async fn require_no_revival(&mut self, deleted: &Object) -> Verdict {
        let (provider, subject) = (&self.bench.provider, &self.subject);
        let previewed = provider.create(subject, &deleted.inputs, true).await;
        let found = self.bench.stranger.refresh(subject, deleted).await;
        self.object = found.during("the read after a preview")?;
        match self.object {
            Some(_) => Err("the preview of a create made the object".to_owned()),
            None => previewed.during("the preview of a create after the delete").map(drop),
        }
    }
}
