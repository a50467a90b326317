//! Says what one step does, and why.

use std::collections::BTreeSet;

use plumb_model::{Cause, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, PropertyPath, Value};

use crate::difference::{self, is_internal};
use crate::properties::PropertyWriter;
use crate::report::{Entry, Phase, Report};
use crate::sides::Sides;
use crate::style::{Tone, duration, printable, wording};
use crate::{Action, Detail, Options, reasons};

/// More fields than this would bury the rest of the line, and the diff marks them all.
const MAX_NAMED_FIELDS: usize = 4;

impl Report {
    /// The step's mark, padded to the width of the gutter.
    pub(crate) fn gutter(&self, entry: &Entry) -> String {
        if entry.step.is_unseen() || may_change(&entry.step) {
            return format!(" {} ", self.options.paint(Tone::Changed, "? "));
        }
        let words = wording(entry.step.refreshed_as.unwrap_or(entry.step.op));
        let tone = if entry.phase == Phase::Failed { Tone::Failed } else { words.tone };
        format!(" {} ", self.options.paint(tone, &format!("{:2}", words.mark)))
    }

    /// What the step does, did or failed to do.
    pub(crate) fn verdict(&self, entry: &Entry) -> String {
        let (step, options) = (&entry.step, &self.options);
        let words = wording(step.op);
        let verdict = match (entry.phase, step.refreshed_as) {
            (Phase::Failed, _) => {
                return options.paint(Tone::Failed, &format!("{} failed", words.planned)).into();
            }
            _ if step.is_unseen() => {
                let verdict = options.paint(Tone::Changed, "not known");
                return format!("{verdict}: the update may keep, change or delete it");
            }
            _ if may_change(step) => {
                let verdict = options.paint(Tone::Changed, "may change");
                return format!(
                    "{verdict}: its provider sees no change yet, but an input is not known"
                );
            }
            (Phase::Running, _) if !options.preview => words.running,
            (_, Some(StepOp::Same)) => "unchanged",
            (_, Some(StepOp::Delete)) => "deleted remotely",
            (_, Some(_)) => "changed remotely",
            _ if options.preview => words.planned,
            _ => words.done,
        };
        let mut text = options.paint(wording(step.refreshed_as.unwrap_or(step.op)).tone, verdict);
        if !options.preview && entry.took.as_millis() >= 100 {
            let took = format!(" ({})", duration(entry.took));
            text.to_mut().push_str(&options.paint(Tone::Faint, &took));
        }
        let mut remarks = remarks(step, options);
        remarks.extend(self.doubt(step).map(String::from));
        match remarks.join("; ") {
            remarks if remarks.is_empty() => text.into(),
            remarks => format!("{text}: {remarks}"),
        }
    }

    /// What a previewed step rests on that only the update will know.
    fn doubt(&self, step: &Step) -> Option<&'static str> {
        if !self.options.preview || !matches!(step.op, StepOp::Update | StepOp::Replace) {
            return None;
        }
        let has_unknowns = |entry: &Entry| {
            entry.step.new.iter().flat_map(|new| new.inputs.values()).any(Value::contains_unknowns)
        };
        let provider = step.new.as_ref()?.provider.as_ref();
        if provider.is_some_and(|provider| self.find(&provider.urn, has_unknowns).is_some()) {
            return Some("a guess, as its provider's configuration is not known yet");
        }
        reasons::hinges_on_unknowns(step).then_some("only if the unknown turns out to differ")
    }
}

/// Whether a provider has called it unchanged without knowing all of its inputs.
pub(crate) fn may_change(step: &Step) -> bool {
    let has_unknowns =
        |new: &ResourceState| new.custom && new.inputs.values().any(Value::contains_unknowns);
    step.op == StepOp::Same && step.new.as_deref().is_some_and(has_unknowns)
}

fn remarks(step: &Step, options: &Options) -> Vec<String> {
    let mut remarks = Vec::new();
    let retained = step.old.as_ref().is_some_and(|old| old.retain_on_delete);
    match step.op {
        StepOp::Replace => {
            remarks.extend(forcing_fields(step, options));
            remarks.extend(step.cause.as_ref().map(|cause| describe(cause, options)));
            let already_deleted = step.old.as_ref().is_some_and(|old| old.pending_replacement);
            remarks.push(String::from(match step.diff.delete_before_replace {
                _ if retained => "keeps the old object",
                true => "deletes first",
                false if already_deleted => "the old object is already deleted",
                false => "creates first",
            }));
        }
        StepOp::Create | StepOp::Update => {
            remarks.extend(step.cause.as_ref().map(|cause| describe(cause, options)));
        }
        StepOp::Delete | StepOp::DeleteReplaced if retained => {
            remarks.push("only from the state; the object stays".into());
        }
        _ => {}
    }
    let undoes = |entry: &plumb_drift::Entry| entry.is_drift() && !entry.is_skip();
    if matches!(step.op, StepOp::Update | StepOp::Replace) && step.reasons.iter().any(undoes) {
        remarks.push("changed remotely".into());
    }
    if let (Some(old), Some(new), true) = (&step.old, &step.new, step.is_logical()) {
        if old.urn != new.urn {
            let was =
                if old.urn.name() == new.urn.name() { old.urn.as_str() } else { old.urn.name() };
            remarks.push(format!("was {}", printable(was)));
        }
        if old.protect != new.protect {
            remarks.push(if new.protect { "now protected" } else { "no longer protected" }.into());
        }
    }
    remarks
}

fn forcing_fields(step: &Step, options: &Options) -> Option<String> {
    let details = difference::visible_details(&step.diff, &Sides::of(step, options.show_secrets));
    let mut paths: BTreeSet<PropertyPath> = details
        .into_iter()
        .filter(|(_, property)| property.replace)
        .map(|(path, _)| path)
        .collect();
    if paths.is_empty() {
        paths = step.diff.replace_keys.iter().map(PropertyPath::key).collect();
    }
    paths.retain(|path| path.root_key().is_some_and(|key| !is_internal(key)));
    let mut names: Vec<String> = (paths.iter().take(MAX_NAMED_FIELDS))
        .map(|path| printable(&options.redact(&path.to_string())).into_owned())
        .collect();
    if paths.len() > names.len() {
        names.push(format!("{} more", paths.len() - names.len()));
    }
    (!names.is_empty()).then(|| format!("forced by {}", names.join(", ")))
}

fn describe(cause: &Cause, options: &Options) -> String {
    match cause {
        Cause::Requested => "asked for with --replace".into(),
        Cause::Tainted => "it is tainted".into(),
        Cause::TriggerChanged => "its replacement trigger changed".into(),
        Cause::DependencyReplaced(urn) if urn.is_provider() => {
            format!("its provider {} is replaced", options.name(urn))
        }
        Cause::DependencyReplaced(urn) => format!("{} is replaced", options.name(urn)),
        Cause::Unfinished => "an earlier operation did not finish".into(),
    }
}

/// The lines beneath a step: its differences, and in the full form its identity and all its inputs.
pub(crate) fn details(step: &Step, options: &Options) -> Vec<String> {
    use StepOp::*;
    let full = options.detail == Detail::Full;
    if options.detail == Detail::Steps || step.op == CreateReplacement {
        return Vec::new();
    }
    if !full && !options.explain && matches!(step.op, Create | Delete | Same) && !may_change(step) {
        return Vec::new();
    }
    let (sides, nothing) = (Sides::of(step, options.show_secrets), PropertyMap::new());
    let entries = reasons::of_fields(step, &sides);
    let differences = match step.op {
        Refresh if options.drift => {
            reasons::remote(entries.iter().filter(|entry| entry.is_drift()), options)
        }
        Refresh if options.action == Action::Update && !entries.is_empty() => {
            reasons::remote(entries.iter(), options)
        }
        Same if !full && may_change(step) => {
            let mut unknown = difference::between(&sides.old_inputs, &sides.new_inputs);
            unknown.retain(|difference| difference.new.is_some_and(Value::contains_unknowns));
            unknown
        }
        Refresh if step.refreshed_as == Some(Update) && !step.urn.is_root_stack() => {
            match difference::between(&sides.old_outputs, &sides.new_outputs) {
                none if none.is_empty() => {
                    difference::between(&sides.old_inputs, &sides.new_inputs)
                }
                outputs => outputs,
            }
        }
        Update | Replace if full => difference::with_context(
            reasons::changes(step, &entries, &sides, options),
            &sides.new_inputs,
        ),
        Update | Replace => reasons::changes(step, &entries, &sides, options),
        _ if !full => Vec::new(),
        Create | Import | ImportReplacement => difference::between(&nothing, &sides.new_inputs),
        Delete => difference::between(&sides.old_inputs, &nothing),
        Same | Read => difference::with_context(Vec::new(), &sides.new_inputs),
        _ => Vec::new(),
    };
    let hidden = hidden_paths(step);
    let mut lines = if full { identity(step, &sides, options) } else { Vec::new() };
    lines.extend(PropertyWriter::new(options, !options.full_output).write(&differences, &hidden));
    for entry in entries.iter().filter(|entry| shows_skip(step, entry, options)) {
        let summary = format!("= {}", reasons::summary(entry, &hidden, options));
        lines.push(format!(
            "{}  {}",
            options.paint(Tone::Faint, &summary),
            reasons::comment(entry, options)
        ));
    }
    lines
}

/// The refresh before a plan leaves its skips to the step that follows.
pub(crate) fn shows_skip(step: &Step, entry: &plumb_drift::Entry, options: &Options) -> bool {
    let is_its_turn = if options.drift { !entry.is_drift() } else { step.is_logical() };
    options.explain && entry.is_skip() && is_its_turn
}

pub(crate) fn hidden_paths(step: &Step) -> Vec<PropertyPath> {
    let state = step.new.as_ref().or(step.old.as_ref());
    state.iter().flat_map(|state| &state.hide_diff).flat_map(|path| path.parse()).collect()
}

fn identity(step: &Step, sides: &Sides, options: &Options) -> Vec<String> {
    let id = [&step.old, &step.new].into_iter().flatten().find_map(|state| sides.id(state));
    let id = id.filter(|_| step.old.is_some() || !options.preview || step.op != StepOp::Create);
    let provider = step.old.as_ref().zip(step.new.as_ref()).and_then(|(old, new)| {
        let (old, new) = (&old.provider.as_ref()?.urn, &new.provider.as_ref()?.urn);
        (old != new).then(|| format!("[provider={} => {}]", old.name(), new.name()))
    });
    let id = id.map(|id| format!("[id={}]", options.redact(id)));
    (id.into_iter().chain([format!("[urn={}]", step.urn)]).chain(provider))
        .map(|line| format!("  {}", options.paint(Tone::Faint, &printable(&line))))
        .collect()
}
