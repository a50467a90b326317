//! What a refresh finds, set against the last apply.

use std::sync::Arc;

use plumb_classify::{Flags, Subject, classify};
use plumb_drift::{Action, Entry, Reason};
use plumb_model::{Diff, Operation, SourceMap};
use plumb_state::ResourceState;
use plumb_value::Urn;

use super::baseline::{self, Values};
use super::judge::flags_of;
use crate::diff;
use crate::providers::{Handler, Instance};
use crate::replace::parse_paths;
use crate::run::{Fallible, Run};

impl Run {
    pub fn note_vanished(&self, urn: &Urn) -> Vec<Entry> {
        self.drift.vanished.borrow_mut().insert(urn.clone());
        vec![Entry::whole(Action::Create, Reason::RemoteDeleted)]
    }

    /// What has changed on the object since the last apply. `restoring` is the provider's diff of
    /// the old entry's inputs against `new`, if it was asked; it is cleared if it shows nothing but
    /// the way in which the server spells them.
    pub async fn drift_of(
        &self,
        instance: Instance,
        old: &ResourceState,
        new: &mut ResourceState,
        restoring: &mut Diff,
    ) -> Fallible<Vec<Entry>> {
        if !self.classifies() || matches!(self.settings.operation, Operation::Destroy) {
            return Ok(Vec::new());
        }
        let has_baseline = new.plumb.baseline.outputs.is_some();
        let has_moved = new.plumb.baseline.values().next().is_some()
            || (!has_baseline && new.outputs != old.outputs);
        if !has_moved {
            if has_baseline {
                *restoring = Diff::default();
            }
            return Ok(Vec::new());
        }
        let (applied, ignored) = (baseline::applied(new), parse_paths(&new.ignore_changes));
        let mut profile = self.profile(instance, new).await?;
        // Within an update the plan follows, and loads the schema only if it must.
        let is_report = matches!(self.settings.operation, Operation::Refresh);
        if is_report && (!has_baseline || Values::new(new, &applied, &profile).has_unplaced_drift())
        {
            profile = self.shaped(instance, new, &profile).await;
        }
        let values = Values::new(new, &applied, &profile);
        let earlier = (!has_baseline).then(|| values.view(&old.outputs));
        let subject = Subject {
            baseline: earlier.as_ref().or(values.subject().baseline),
            ..values.subject()
        };
        let mut guide = self.guide(&profile, new);
        guide.ignore_changes = &ignored;
        let mut entries = classify(subject, &guide, &Flags::default()).drift();
        if !entries.is_empty() {
            let diff = match restoring.changed {
                Some(_) if old.inputs == applied => restoring.clone(),
                _ => {
                    let request = diff::request(new, Arc::clone(&applied), &ignored);
                    let diff = self.diff(&Handler::Instance(instance), request).await;
                    diff.map_err(|error| {
                        self.fail_on(&new.urn, &SourceMap::default(), error.diagnostics)
                    })?
                }
            };
            entries = classify(subject, &guide, &flags_of(&diff, &new.inputs, &applied)).drift();
        } else if has_baseline {
            *restoring = Diff::default();
        }
        // What only the server sets changes all the time, and is not worth keeping.
        let moved = subject.baseline.map(|baseline| baseline::difference(baseline, subject.remote));
        if let (Some(stored), Some(moved)) = (&mut new.plumb.baseline.outputs, moved) {
            stored.retain(|key, _| profile.shape.is_none() || moved.contains_key(key));
        }
        Ok(entries)
    }
}
