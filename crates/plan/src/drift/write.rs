//! Around a write: the values that an update holds, and the baseline that it leaves.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_classify::{Flags, HELD_KEY, Revision, Shortfall, Subject, Written, advance, classify};
use plumb_diag::Diagnostic;
use plumb_drift::{Action, Entry, FieldPath, Profile, Shape};
use plumb_model::{Aftermath, DiffRequest, ProviderError};
use plumb_state::{Baseline, Change, ResourceState};
use plumb_value::{PropertyMap, PropertyPath, Segment};

use super::baseline::{self, Values};
use super::judge::{Verdicts, dishonoured};
use crate::diff;
use crate::providers::{Handler, Instance};
use crate::register::Job;
use crate::run::{Fallible, Run};

/// A create or an update that succeeded.
pub(crate) struct Write<'a> {
    job: &'a Job,
    instance: Instance,
    /// The entry as it was just before. A create has none.
    before: Option<&'a ResourceState>,
    flags: Flags,
    profile: Arc<Profile>,
    shortfalls: BTreeSet<(Shortfall, FieldPath)>,
}

impl Run {
    /// Gives a step that writes nothing its baseline, and returns its reasons.
    pub fn carry_over(&self, job: &Job, new: &mut ResourceState, verdicts: Verdicts) -> Vec<Entry> {
        baseline::store(new, verdicts.baseline);
        self.warn_of_shortfalls(job, &verdicts.shortfalls);
        verdicts.reasons
    }

    /// A replacement is made from the program alone.
    pub fn forgo_protected(&self, job: &Job, verdicts: Verdicts) -> Vec<Entry> {
        let Verdicts { mut reasons, protected, .. } = verdicts;
        let lost: BTreeSet<&FieldPath> = protected.iter().collect();
        for entry in &mut reasons {
            entry.held = false;
            if lost.contains(&entry.path) {
                entry.note = Some("lost in the replacement".to_owned());
            }
        }
        if !lost.is_empty() {
            let warning =
                format!("the replacement does not keep what was set remotely: {}", list(lost));
            self.warn(
                job,
                Diagnostic::warning(warning).with_hint("put what must stay in the program"),
            );
        }
        reasons
    }

    /// What to send with an update, and the entry as it was read for that, if it was.
    pub async fn update_request(
        &self,
        job: &Job,
        instance: Instance,
        old: &ResourceState,
        inputs: &Arc<PropertyMap>,
        verdicts: &Verdicts,
    ) -> Fallible<(DiffRequest, Option<ResourceState>)> {
        let plain = DiffRequest {
            urn: job.goal.urn.clone(),
            ..diff::request(old, Arc::clone(inputs), &job.options.ignore_changes)
        };
        let Some(profile) = &verdicts.profile else { return Ok((plain, None)) };
        let fail =
            |error: ProviderError| self.fail_on(&job.goal.urn, &job.source, error.diagnostics);
        let guide = self.guide_for(profile, job, old);
        let (mut revision, mut read, mut held) =
            (verdicts.update.clone(), None, verdicts.protected.clone());
        if guide.holds_values() && !self.settings.preview && !verdicts.was_refused {
            let Some(now) = self.read_again(instance, old).await.map_err(fail)? else {
                let error = job.error("the object to update no longer exists".to_owned());
                return Err(self.fail(error.with_hint("run `up --refresh` to create it again")));
            };
            if now.outputs != old.outputs {
                let values = Values::new(&now, inputs, profile);
                let mut classified = classify(values.subject(), &guide, &verdicts.first_answer);
                // What the provider overlooked must be shown to it in the update too.
                if verdicts.second_answer.is_some() {
                    classified.review(verdicts.flags());
                }
                (revision, held) = (classified.update(), classified.protected().cloned().collect());
                // A provider that heeds these would put back the older values of the stored outputs.
                revision.iter_mut().for_each(|revision| revision.ignore_changes.clear());
            }
            read = Some(now);
        }
        let Some(mut revision) = revision else { return Ok((plain, read)) };
        // Only a provider that serves drift rules was written with plumb in mind.
        if !profile.exact_state && !profile.rules.types.is_empty() {
            name_held_values(&mut revision);
        }
        match self.revised(job, instance, old, revision, profile.exact_state).await {
            Ok(request) => Ok((request, read)),
            Err(error)
                if matches!(error.aftermath, Aftermath::Unchanged)
                    && error.diagnostics.iter().all(|error| error.path.is_some()) =>
            {
                held.iter().for_each(|path| self.warn(job, dishonoured(path)));
                Ok((plain, read))
            }
            Err(error) => Err(fail(error)),
        }
    }

    /// Gives `new` its baseline. It asks nothing of the outside, since the result is not durable yet.
    pub fn record_write<'a>(
        &self,
        job: &'a Job,
        profile: Option<Arc<Profile>>,
        before: Option<(&'a ResourceState, &Verdicts)>,
        new: &mut ResourceState,
    ) -> Option<Write<'a>> {
        let Handler::Instance(instance) = job.handler else { return None };
        if self.settings.preview {
            return None;
        }
        let Some(profile) = profile.or_else(|| before?.1.profile.clone()) else {
            new.plumb.baseline.outputs = before.is_none().then(PropertyMap::new);
            return None;
        };
        let everything = || [(PropertyPath::default(), Action::Update)].into_iter().collect();
        let flags = before.map_or_else(everything, |(_, verdicts)| verdicts.flags());
        let before = before.map(|(before, _)| before);
        let mut write =
            Write { job, instance, before, flags, profile, shortfalls: BTreeSet::new() };
        let learned = self.learn(&mut write, new, None);
        baseline::store(new, learned);
        Some(write)
    }

    /// `read` holds the outputs that a read gave after the write.
    fn learn(
        &self,
        write: &mut Write,
        new: &ResourceState,
        read: Option<&PropertyMap>,
    ) -> Baseline {
        let (before, none) = (write.before.unwrap_or(&write.job.goal), PropertyMap::new());
        let values = Values::new(before, &new.inputs, &write.profile);
        let subject = match write.before {
            Some(_) => values.subject(),
            None => Subject { applied: &none, program: &new.inputs, remote: &none, baseline: None },
        };
        let (reply, read) = (values.view(&new.outputs), read.map(|outputs| values.view(outputs)));
        let written = Written {
            remote: read.as_ref().unwrap_or(&reply),
            reply: read.as_ref().map(|_| &reply),
        };
        let guide = self.guide_for(&write.profile, write.job, before);
        let advance = advance(subject, &guide, &write.flags, written);
        let stored = values.stored(&advance, &new.outputs);
        write.shortfalls = advance.shortfalls;
        stored
    }

    /// Once the result is stored: reads the object back if the run refreshes, and says where it is
    /// not what the program asked for.
    pub async fn conclude_write(&self, mut write: Write<'_>, new: &Arc<ResourceState>) {
        self.drift.mirrors.note_write(write.instance, &write.profile, new);
        // A Terraform provider reads back by itself.
        let reads_back =
            self.settings.refresh && !write.profile.exact_state && !self.is_cancelled();
        let read = if reads_back {
            self.read_again(write.instance, new).await.ok().flatten()
        } else {
            None
        };
        let is_missing =
            |(shortfall, _): &(Shortfall, FieldPath)| *shortfall == Shortfall::NotReturned;
        let read = read.filter(|read| read.outputs != new.outputs);
        if read.is_some() || write.shortfalls.iter().any(is_missing) {
            write.profile = self.shaped(write.instance, &write.job.goal, &write.profile).await;
            let mut state = ResourceState::clone(new);
            let learned = self.learn(&mut write, new, read.as_ref().map(|read| &*read.outputs));
            baseline::store(&mut state, learned);
            let live = self.ledger().live(&new.urn).map(|(entry, _)| entry);
            if let Some(entry) = live.filter(|_| state != **new) {
                self.commit(vec![Change::Set(entry, Arc::new(state))]);
            }
        }
        // A provider with no schema that gives back none of its inputs has dropped nothing.
        let is_mute =
            !new.inputs.keys().any(|key| !key.starts_with("__") && new.outputs.contains_key(key));
        if is_mute && write.profile.shape.as_deref() == Some(&Shape::Any) {
            write.shortfalls.retain(|shortfall| !is_missing(shortfall));
        }
        self.warn_of_shortfalls(write.job, &write.shortfalls);
    }

    /// For a create. Asking for it refuses a provider's bad rules before its first step.
    pub async fn profile_for(&self, job: &Job) -> Fallible<Option<Arc<Profile>>> {
        match job.handler {
            Handler::Instance(instance) if self.classifies() => {
                self.profile(instance, &job.goal).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    fn warn_of_shortfalls(&self, job: &Job, shortfalls: &BTreeSet<(Shortfall, FieldPath)>) {
        const SETTLE: &str = "if the server is meant to do that, a rule of `ignore_remote_changes` in `plumb.drift` says so";
        let kinds: BTreeSet<Shortfall> = shortfalls.iter().map(|(kind, _)| *kind).collect();
        for kind in kinds {
            let paths =
                || shortfalls.iter().filter(|(other, _)| *other == kind).map(|(_, path)| path);
            let names = list(paths());
            let (message, hint) = match kind {
                Shortfall::Ignored => (
                    format!("the update did not change {names}, so that is still to be done"),
                    SETTLE,
                ),
                Shortfall::NotRemoved => (
                    format!("the object still has {names}, which the program does not set"),
                    "to get another value, set one in the program",
                ),
                Shortfall::NotReturned => {
                    (format!("the server did not return {names}, and may have dropped it"), SETTLE)
                }
                Shortfall::Rewritten => {
                    (format!("the server returned another value for {names}"), SETTLE)
                }
            };
            let path = paths().next().map(FieldPath::property_path).unwrap_or_default();
            self.warn(job, Diagnostic::warning(message).for_path(path).with_hint(hint));
        }
    }
}

/// Tells the provider of the held values that plain `ignoreChanges` cannot name.
fn name_held_values(revision: &mut Revision) {
    let named: BTreeSet<&PropertyPath> = revision.ignore_changes.iter().collect();
    let unnamed = revision.held.iter().filter(|path| !named.contains(path));
    let marked: Vec<PropertyPath> = unnamed
        .map(|path| PropertyPath([&[Segment::Key(HELD_KEY.into())], &path.0[..]].concat()))
        .collect();
    revision.ignore_changes.extend(marked);
}

fn list<'a>(paths: impl IntoIterator<Item = &'a FieldPath>) -> String {
    const MOST: usize = 10;
    let mut names: Vec<String> = paths.into_iter().map(|path| format!("`{path}`")).collect();
    if names.len() > MOST {
        let more = format!("{} more", names.len() - MOST);
        names.splice(MOST.., [more]);
    }
    names.join(", ")
}
