//! Turns a provider's diff into the plan's verdict, with a reason for each field.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_classify::{Classification, Flags, Guide, Revision, Shortfall, Subject, classify};
use plumb_diag::Diagnostic;
use plumb_drift::{Action, Entry, FieldPath, Profile, Reason, Role, Source};
use plumb_model::{Diff, PropertyDiff};
use plumb_state::{Baseline, ResourceState};
use plumb_value::{PropertyMap, PropertyPath};

use super::baseline::Values;
use crate::decide::Comparison;
use crate::diff;
use crate::providers::{Handler, Instance};
use crate::register::Job;
use crate::run::{Fallible, Run};

/// What the classifier made of a comparison, for the step that follows.
#[derive(Default)]
pub(crate) struct Verdicts {
    pub reasons: Vec<Entry>,
    /// Remote values that are meant to be left alone.
    pub(super) protected: Vec<FieldPath>,
    /// `None` where no provider holds an object.
    pub(super) profile: Option<Arc<Profile>>,
    /// What the provider said of the program's inputs.
    pub(super) first_answer: Flags,
    /// What it said when it was shown the changes that it had overlooked, if there were any.
    pub(super) second_answer: Option<Flags>,
    pub(super) update: Option<Revision>,
    /// The provider refused some remote value as an input.
    pub(super) was_refused: bool,
    /// For a step that writes nothing.
    pub(super) baseline: Baseline,
    pub(super) shortfalls: BTreeSet<(Shortfall, FieldPath)>,
}

impl Verdicts {
    /// All that the provider flagged, in either answer.
    pub(super) fn flags(&self) -> Flags {
        self.first_answer.iter().chain(self.second_answer.iter().flat_map(Flags::iter)).collect()
    }
}

/// The paths that a diff names. One that names none stands for the inputs that differ.
pub(super) fn flags_of(diff: &Diff, old: &PropertyMap, new: &PropertyMap) -> Flags {
    if diff.changed != Some(true) {
        return Flags::default();
    }
    let action =
        |property: &PropertyDiff| if property.replace { Action::Replace } else { Action::Update };
    let path = |key: &String| match old.contains_key(key) || new.contains_key(key) {
        true => PropertyPath::key(key),
        false => key.parse().unwrap_or_else(|_| PropertyPath::key(key)),
    };
    let detailed = || diff.detailed.iter().flatten();
    let mut flags: Flags =
        detailed().map(|(path, property)| (path.clone(), action(property))).collect();
    if flags.is_empty() {
        flags.extend(diff.changed_keys.iter().map(|key| (path(key), Action::Update)));
    }
    if flags.is_empty() {
        flags.extend(
            diff::compare(old, new)
                .detailed
                .into_iter()
                .flatten()
                .map(|(path, _)| (path, Action::Update)),
        );
    }
    let named: BTreeSet<&str> = detailed()
        .filter(|(_, property)| property.replace)
        .filter_map(|(path, _)| path.root_key())
        .collect();
    let unnamed = diff
        .replace_keys
        .iter()
        .filter(|key| !named.contains(key.as_str()) && *key != diff::INIT_ERROR_PATH);
    flags.extend(unnamed.map(|key| (path(key), Action::Replace)));
    if flags.is_empty() {
        flags.insert(
            PropertyPath::default(),
            if diff.replaces() { Action::Replace } else { Action::Update },
        );
    }
    flags
}

/// The entries for two sets of inputs that no remote object bears on.
pub(super) fn edits(
    old: &PropertyMap,
    new: &PropertyMap,
    guide: &Guide,
    flags: &Flags,
) -> Vec<Entry> {
    let subject = Subject { applied: old, program: new, remote: old, baseline: Some(old) };
    let mut entries = classify(subject, guide, flags).entries();
    entries.iter_mut().for_each(|entry| entry.remote = None);
    entries
}

impl Run {
    /// `unchecked` is the program's inputs after `ignoreChanges`.
    pub async fn judge(
        &self,
        job: &Job,
        old: &ResourceState,
        unchecked: &Arc<PropertyMap>,
        change: &mut Comparison,
    ) -> Fallible {
        if !self.classifies() {
            if *super::baseline::applied(old) == *change.inputs {
                change.verdicts.baseline.outputs.clone_from(&old.plumb.baseline.outputs);
            }
            return Ok(());
        }
        match job.handler {
            Handler::Instance(instance) => self.judge_object(job, instance, old, change).await?,
            _ if change.diff.changed == Some(true) => {
                change.verdicts.reasons = self.input_reasons(old, &change.inputs, &change.diff)
            }
            _ => change.verdicts.baseline = old.plumb.baseline.clone(),
        }
        if let (Handler::Unconfigured, Some(provider)) = (&job.handler, &job.goal.provider) {
            change.verdicts.reasons.retain(|entry| !entry.path.is_empty());
            Box::pin(self.doubt_removals(old, &provider.urn, &mut change.verdicts.reasons)).await;
            let mut entry = Entry::whole(Action::Update, Reason::Unknown);
            entry.cause = Some(provider.urn.clone());
            change.verdicts.reasons.insert(0, entry);
        }
        if !Arc::ptr_eq(unchecked, &job.goal.inputs) {
            self.note_ignored(job, unchecked, &mut change.verdicts.reasons);
        }
        Ok(())
    }

    pub fn input_reasons(
        &self,
        old: &ResourceState,
        inputs: &PropertyMap,
        diff: &Diff,
    ) -> Vec<Entry> {
        if !self.classifies() {
            return Vec::new();
        }
        let (profile, applied) = (Profile::default(), super::baseline::applied(old));
        let mut flags = flags_of(diff, &applied, inputs);
        if let Some(condemning) = self.drift.condemned.borrow().get(&old.urn) {
            let differs = |path: &PropertyPath| path.get(&applied) != path.get(inputs);
            flags.extend(
                condemning
                    .iter()
                    .filter(|(path, action)| *action == Action::Replace && differs(path)),
            );
        }
        edits(&applied, inputs, &self.guide(&profile, old), &flags)
    }

    /// `diff` is what the provider says of a dependent once the values that it is fed are unknown.
    pub fn note_condemning(&self, state: &ResourceState, diff: &Diff) {
        let flags = flags_of(diff, &state.inputs, &state.inputs);
        self.drift.condemned.borrow_mut().insert(state.urn.clone(), flags);
    }

    /// What the program says under `ignoreChanges`, which the provider never hears.
    fn note_ignored(&self, job: &Job, restored: &PropertyMap, reasons: &mut Vec<Entry>) {
        let profile = Profile::default();
        for mut entry in
            edits(restored, &job.goal.inputs, &self.guide(&profile, &job.goal), &Flags::default())
        {
            (entry.reason, entry.source) = (Reason::Ignored, Source::Option);
            match reasons
                .iter_mut()
                .find(|known| known.path == entry.path && known.reason == Reason::Ignored)
            {
                Some(known) => known.new = entry.new,
                None => reasons.push(entry),
            }
        }
    }

    pub(super) fn guide_for<'a>(
        &'a self,
        profile: &'a Profile,
        job: &'a Job,
        old: &ResourceState,
    ) -> Guide<'a> {
        let mut guide = self.guide(profile, &job.goal);
        guide.ignore_changes = &job.options.ignore_changes;
        guide.unfinished = !old.init_errors.is_empty();
        guide.reconfigured = job.goal.provider.as_ref().is_some_and(|provider| {
            let was_updated = matches!(self.drift.changed.borrow().get(&provider.urn), Some(None));
            was_updated || old.provider.as_ref().is_some_and(|old| old.id != provider.id)
        });
        guide
    }

    async fn judge_object(
        &self,
        job: &Job,
        instance: Instance,
        old: &ResourceState,
        change: &mut Comparison,
    ) -> Fallible {
        let flags = flags_of(&change.diff, &old.inputs, &change.inputs);
        let mut profile = self.profile(instance, &job.goal).await?;
        if profile.shape.is_none() && self.needs_shape(old, &change.inputs, &profile, &flags) {
            profile = Box::pin(self.shaped(instance, &job.goal, &profile)).await;
        }
        let (values, guide) =
            (Values::new(old, &change.inputs, &profile), self.guide_for(&profile, job, old));
        let mut classified = classify(values.subject(), &guide, &flags);
        change.verdicts.first_answer = flags;
        if change.diff.changed == Some(true) || classified.overlooked().next().is_some() {
            Box::pin(self.confirm(
                job,
                instance,
                old,
                &mut classified,
                change,
                profile.exact_state,
            ))
            .await?;
        }
        let verdicts = &mut change.verdicts;
        verdicts.reasons = classified.entries();
        self.warn_of(job, &classified, &verdicts.reasons);
        verdicts.reasons.extend(write_only(&job.goal.inputs, &change.inputs, &profile));
        verdicts.protected = classified.protected().cloned().collect();
        verdicts.update = classified.update();
        verdicts.baseline.outputs.clone_from(&old.plumb.baseline.outputs);
        if !self.settings.preview && values.applied != values.program {
            let advance =
                classified.advance_in_place(|key| old.inputs.get(key) == values.program.get(key));
            let stored = values.stored(&advance, &old.outputs);
            verdicts.baseline.inputs = stored.inputs;
            if let Some(moved) = &mut verdicts.baseline.outputs {
                moved.retain(|key, _| !values.is_input(key));
                moved.extend(stored.outputs.into_iter().flatten());
            }
            verdicts.shortfalls = advance.shortfalls;
        }
        verdicts.profile = Some(Arc::clone(&profile));
        Ok(())
    }

    /// Most plans never ask for a schema: the inputs say which outputs to compare.
    fn needs_shape(
        &self,
        old: &ResourceState,
        inputs: &Arc<PropertyMap>,
        profile: &Profile,
        flags: &Flags,
    ) -> bool {
        let is_withheld = |key: &String| !key.starts_with("__") && !old.outputs.contains_key(key);
        if flags.is_empty() {
            return self.settings.refresh && inputs.keys().any(is_withheld);
        }
        let values = Values::new(old, inputs, profile);
        let is_unplaced =
            |path: &PropertyPath| path.root_key().is_none_or(|key| !values.is_input(key));
        values.has_unplaced_drift()
            || inputs.keys().any(is_withheld)
            || flags.iter().any(|(path, _)| is_unplaced(&path))
    }

    fn warn_of(&self, job: &Job, classified: &Classification, reasons: &[Entry]) {
        for path in classified.unkeyed_lists() {
            let warning = format!(
                "an element of `{path}` lacks its key or shares it, so the list is compared by index"
            );
            self.warn(job, Diagnostic::warning(warning).for_path(path.property_path()));
        }
        for path in classified.dishonoured(reasons) {
            self.warn(job, dishonoured(path));
        }
    }

    pub(super) fn warn(&self, job: &Job, warning: Diagnostic) {
        let span = job.source.locate(warning.path.as_ref());
        self.report(warning.on(&job.goal.urn).at(span));
    }
}

pub(super) fn dishonoured(path: &FieldPath) -> Diagnostic {
    Diagnostic::warning(format!("the drift rule for `{path}` could not be honoured: the provider refuses the remote value, or changes it all the same"))
        .for_path(path.property_path())
        .with_hint("set the value in the program, or remove the rule")
}

/// Inputs that the check took out, so that they reach no state.
fn write_only<'a>(
    given: &'a PropertyMap,
    checked: &'a PropertyMap,
    profile: &'a Profile,
) -> impl Iterator<Item = Entry> {
    let is_write_only = |key: &str| {
        profile.shape.as_ref().is_some_and(|shape| shape.field(key).0 == Role::WriteOnly)
    };
    let taken = given.iter().filter(move |(key, value)| {
        !checked.contains_key(*key) && !value.is_null() && is_write_only(key)
    });
    taken.map(|(key, _)| {
        let mut entry =
            Entry::new((&PropertyPath::key(key)).into(), Action::Skip, Reason::NotReturned);
        entry.source = Source::ProviderRule;
        entry
    })
}
