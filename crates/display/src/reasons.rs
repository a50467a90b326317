//! Puts a step's reasons into words, and its changed fields beside them.

use std::collections::BTreeSet;

use plumb_drift::{Action, Entry, Reason, Source};
use plumb_model::{Step, StepOp};
use plumb_value::{PropertyPath, Value};

use crate::Options;
use crate::difference::{self, Difference, Effect, is_internal};
use crate::properties::compact;
use crate::sides::Sides;
use crate::style::{Tone, printable};

/// Whose doing it is, in a few words.
pub(crate) fn phrase(entry: &Entry, options: &Options) -> (Tone, String) {
    let cause = entry.cause.as_ref().map(|urn| options.name(urn));
    let text = match (entry.reason, entry.action, cause) {
        (Reason::RemoteAlreadySet, ..) if entry.remediated => {
            "a policy's remediation, which the remote already has"
        }
        _ if entry.remediated => return (Tone::Read, "a policy's remediation".into()),
        (Reason::RemoteChanged, ..) if is_read(entry) => {
            return (Tone::Remote, "what it reads has changed".into());
        }
        (Reason::ConfigChanged, ..) if is_read(entry) => "new in the program",
        (Reason::DependencyReplaced, _, Some(cause)) => {
            return (Tone::Read, format!("follows the replacement of {cause}"));
        }
        (Reason::ConfigChanged | Reason::Unknown, _, Some(cause)) => {
            return (Tone::Read, format!("follows from {cause}"));
        }
        (Reason::RemoteChanged, ..) => return (Tone::Remote, "remote edit".into()),
        (Reason::RemoteDeleted, ..) => return (Tone::Remote, "deleted remotely".into()),
        (Reason::RemoteAddition, ..) => return (Tone::Remote, "added remotely".into()),
        (Reason::ConfigChanged, Action::Create, _) => "new in the program",
        (Reason::ConfigChanged, Action::Delete, _) => "no longer in the program",
        (Reason::ConfigChanged, ..) => "your edit",
        (Reason::Unknown, ..) => "not known yet",
        (Reason::DependencyReplaced, ..) => "follows a replacement",
        (Reason::Forced, ..) => "asked for",
        (Reason::ProviderRequested, ..) => "the provider asks for it",
        (Reason::RemoteAlreadySet, ..) => "your edit, which the remote already has",
        (Reason::BackendDefault, ..) => "the server's default",
        (Reason::Normalized, ..) => "the same, spelled differently",
        (Reason::NotReturned, ..) => "the server does not return it",
        (Reason::Ignored, ..) => "told to ignore",
    };
    (Tone::Plain, text.into())
}

/// Only a resource that is read, and not managed, has a skip as a whole. Nothing of it is left undone.
pub(crate) fn is_read(entry: &Entry) -> bool {
    entry.is_skip() && entry.path.is_empty()
}

/// `# your edit (config_changed)`, for the end of a line.
pub(crate) fn comment(entry: &Entry, options: &Options) -> String {
    let (tone, mut text) = phrase(entry, options);
    let mut terms = entry.reason.as_str().to_owned();
    if entry.is_skip() && !is_read(entry) {
        text += if entry.held { ", kept in the update" } else { ", skipped" };
        if entry.source != Source::Observed {
            terms.extend([", ", entry.source.as_str()]);
        }
    }
    if let Some(note) = &entry.note {
        text.extend([
            if note.starts_with("or ") { ", " } else { ": " },
            &printable(&options.redact(note)),
        ]);
    }
    let faint = |text| options.paint(Tone::Faint, text).into_owned();
    format!("{} {} {}", faint("#"), options.paint(tone, &text), faint(&format!("({terms})")))
}

/// The entry for the resource itself. A destroy needs no reason for each of its deletes.
pub(crate) fn of_resource<'a>(step: &'a Step, options: &Options) -> Option<&'a Entry> {
    let is_told = options.action != crate::Action::Destroy
        && !step.urn.is_root_stack()
        && (step.is_logical() || options.drift)
        // The fields that force a replacement tell it themselves.
        && (step.cause.is_some() || !step.reasons.iter().any(forces_replacement));
    step.reasons.iter().find(|entry| is_told && entry.path.is_empty())
}

/// The entries of fields, safe to show.
pub(crate) fn of_fields(step: &Step, sides: &Sides) -> Vec<Entry> {
    let is_shown = |entry: &&Entry| entry.path.root_key().is_some_and(|key| !is_internal(key));
    let mut entries: Vec<_> =
        step.reasons.iter().filter(is_shown).map(|entry| sides.blind(entry)).collect();
    entries.sort_by(|a, b| (&a.path, b.action).cmp(&(&b.path, a.action)));
    entries.dedup_by(|a, b| a.path == b.path && a.is_skip() == b.is_skip());
    entries
}

/// What an update or a replacement changes. Whatever the provider flags and no entry speaks of is
/// listed as the provider has it.
pub(crate) fn changes<'a>(
    step: &Step,
    entries: &'a [Entry],
    sides: &'a Sides,
    options: &Options,
) -> Vec<Difference<'a>> {
    let has_values = |entry: &&Entry| entry.reason != Reason::ProviderRequested;
    let explained: BTreeSet<&str> =
        entries.iter().filter(has_values).filter_map(|entry| entry.path.root_key()).collect();
    let mut found = difference::planned(&step.diff, sides);
    found
        .retain(|difference| difference.path.root_key().is_none_or(|key| !explained.contains(key)));
    let details = step.diff.detailed.iter().flatten();
    let by_inputs: BTreeSet<_> = details
        .filter(|(_, property)| property.input_diff)
        .map(|(path, _)| path.root_key())
        .collect();
    for entry in entries.iter().filter(|entry| !entry.is_skip()) {
        let root = entry.path.root_key();
        let mut flagged = found.iter_mut().filter(|other| other.path.root_key() == root).peekable();
        if root.is_some_and(|key| !explained.contains(key)) && flagged.peek().is_some() {
            flagged.for_each(|other| other.comment = Some(comment(entry, options).into()));
        } else {
            difference::compare_flagged(
                change(entry, by_inputs.contains(&root), options),
                &mut found,
            );
        }
    }
    found.sort_by(|a, b| a.path.root_key().cmp(&b.path.root_key()));
    found
}

/// Where the last apply and the remote differ, the line starts from the one that the provider
/// compared with, and its comment gives the other.
fn change<'a>(entry: &'a Entry, by_inputs: bool, options: &Options) -> Difference<'a> {
    let (old, new, remote) = (entry.old.as_ref(), entry.new.as_ref(), entry.remote.as_ref());
    let is_remote = matches!(entry.reason, Reason::RemoteChanged | Reason::RemoteAddition)
        || difference::are_equivalent(old, new);
    let is_leaf = |value: &Value| !matches!(value, Value::Array(_) | Value::Object(_));
    let mut comment = comment(entry, options);
    let before = match old.zip(remote) {
        _ if is_remote => remote,
        Some((old, remote)) if is_leaf(remote) && !old.equivalent(remote) => {
            let (before, words, other) = match by_inputs {
                true => (old, "the remote has", remote),
                false => (remote, "the remote differs from the last apply's", old),
            };
            comment +=
                &options.paint(Tone::Remote, &format!("; {words} {}", compact(other, options)));
            Some(before)
        }
        _ => old.or(remote),
    };
    let effect = if entry.action == Action::Replace { Effect::Replaces } else { Effect::Changes };
    Difference { path: entry.path.clone(), old: before, new, effect, comment: Some(comment.into()) }
}

/// From what was last applied to what the object has now.
pub(crate) fn remote<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    options: &Options,
) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    for entry in entries {
        let (old, new) = (entry.old.as_ref(), entry.remote.as_ref());
        let whole = Difference::new(entry.path.clone(), old, new, Effect::Changes);
        let comment = Some(comment(entry, options).into());
        difference::compare_flagged(Difference { comment, ..whole }, &mut found);
    }
    found
}

/// An entry on one line: its path, and the values that it has.
pub(crate) fn summary(entry: &Entry, hidden: &[PropertyPath], options: &Options) -> String {
    let path = entry.path.property_path();
    let label = printable(&options.redact(&entry.path.to_string())).into_owned();
    if hidden.iter().any(|hidden| hidden.contains(&path) || path.contains(hidden)) {
        return format!("{label}: [hidden]");
    }
    let text = |value: &Option<Value>| {
        value.as_ref().map_or("nothing".into(), |value| compact(value, options))
    };
    let (old, new, remote) = (text(&entry.old), text(&entry.new), text(&entry.remote));
    match difference::are_equivalent(entry.old.as_ref(), entry.new.as_ref()) {
        true if entry.new.is_none() && entry.remote.is_none() => label,
        true if entry.new.is_none() => format!("{label}: the remote has {remote}"),
        true => format!("{label}: {new}, and the remote has {remote}"),
        false => format!("{label}: {old} => {new}"),
    }
}

fn forces_replacement(entry: &Entry) -> bool {
    entry.action == Action::Replace && !entry.path.is_empty()
}

/// Whether the step tells of all that the refresh before it found.
pub(crate) fn covers(step: &Step, refresh: &Step, options: &Options) -> bool {
    let is_remote =
        |entry: &&Entry| if entry.is_skip() { options.explain } else { entry.is_drift() };
    let told: BTreeSet<_> =
        step.reasons.iter().filter(is_remote).map(|entry| &entry.path).collect();
    !refresh.reasons.is_empty() && refresh.reasons.iter().all(|entry| told.contains(&entry.path))
}

/// Whether a replacement rests on nothing but values that are not known yet.
pub(crate) fn hinges_on_unknowns(step: &Step) -> bool {
    let mut forcing = step.reasons.iter().filter(|entry| forces_replacement(entry)).peekable();
    step.op == StepOp::Replace
        && step.cause.is_none()
        && forcing.peek().is_some()
        && forcing.all(|entry| entry.new.as_ref().is_some_and(Value::contains_unknowns))
}
