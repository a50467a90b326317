//! The chain of causes behind one resource's step.

use std::collections::{BTreeSet, VecDeque};

use plumb_diag::Span;
use plumb_drift::{Action, Entry, Reason};
use plumb_model::{Step, StepOp};
use plumb_value::Urn;
use serde_json::json;

use crate::difference::{self, Difference};
use crate::report::{Entry as Recorded, Report};
use crate::sides::Sides;
use crate::style::{Tone, printable};
use crate::{reasons, step};

/// Where a value of the program comes from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Origin {
    pub line: Option<Span>,
    /// The config keys behind it that have changed, and where each is set.
    pub config: Vec<(String, Option<Span>)>,
}

/// Finds the origin of one of a step's entries. The entry's secrets are the caller's to keep.
pub type Tracer<'a> = &'a dyn Fn(&Step, &Entry) -> Origin;

/// One resource of the chain.
struct Link<'a> {
    recorded: &'a Recorded,
    entries: Vec<(Entry, Origin)>,
}

impl Report {
    /// The resource's step and its reasons, then the same for each resource that those name.
    pub fn why(&self, urn: &Urn, trace: Tracer) -> String {
        let options = &self.options;
        let mut text = String::new();
        for (position, Link { recorded, entries }) in
            self.chain(urn, trace, true).iter().enumerate()
        {
            let (step, lead) = (&recorded.step, if position == 0 { "" } else { "\nbecause of " });
            text += &format!("{lead}{}  {}\n", options.title(&step.urn), self.verdict(recorded));
            let hidden = step::hidden_paths(step);
            for (entry, origin) in entries {
                let subject = match entry.path.is_empty() {
                    true => "the resource".to_owned(),
                    false => reasons::summary(entry, &hidden, options),
                };
                text += &format!("  {subject}  {}\n", reasons::comment(entry, options));
                for line in origin_lines(origin) {
                    text += &format!("    {}\n", options.paint(Tone::Faint, &printable(&line)));
                }
            }
            text.extend(self.news_of_read(step).iter().map(|line| format!("  {line}\n")));
            if entries.is_empty() && step.op == StepOp::Same && !step.is_unseen() {
                text += "  nothing differs\n";
            }
        }
        text.extend(self.unread_notice().map(|notice| format!("\n{notice}\n")));
        text
    }

    /// The values that a resource which is only read has gained, lost or changed.
    fn news_of_read(&self, step: &Step) -> Vec<String> {
        if step.op != StepOp::Read || step.diff.changed != Some(true) {
            return Vec::new();
        }
        let (sides, hidden) =
            (Sides::of(step, self.options.show_secrets), step::hidden_paths(step));
        let line = |change: &Difference| {
            let mut entry = Entry::new(change.path.clone(), Action::Skip, Reason::RemoteChanged);
            (entry.old, entry.new) = (change.old.cloned(), change.new.cloned());
            reasons::summary(&entry, &hidden, &self.options)
        };
        difference::between(&sides.old_outputs, &sides.new_outputs).iter().map(line).collect()
    }

    pub fn why_json(&self, urn: &Urn, trace: Tracer) -> serde_json::Value {
        let entry = |(entry, origin): &(Entry, Origin)| {
            let mut fields = json!(crate::json::Reason(entry, &self.options));
            fields["line"] = json!(origin.line.as_ref().map(Span::to_string));
            fields["config"] = origin.config.iter().map(|(key, _)| json!(key)).collect();
            fields
        };
        let link = |link: &Link| {
            let (step, reasons) = (&link.recorded.step, link.entries.iter().map(entry));
            json!({"op": step.op.as_str(), "urn": step.urn.as_str(), "reasons": Vec::from_iter(reasons)})
        };
        let steps: Vec<_> = self.chain(urn, trace, false).iter().map(link).collect();
        json!({"steps": steps, "remoteRead": self.has_read_remote()})
    }

    fn chain(&self, start: &Urn, trace: Tracer, as_text: bool) -> Vec<Link<'_>> {
        let (mut waiting, mut seen) =
            (VecDeque::from([start.clone()]), BTreeSet::from([start.clone()]));
        let mut chain = Vec::new();
        while let Some(urn) = waiting.pop_front() {
            let found = self
                .find(&urn, |entry| entry.step.is_logical())
                .or_else(|| self.find(&urn, |_| true));
            let Some(recorded) = found.map(|index| &self.entries[index]) else { continue };
            let step = &*recorded.step;
            let sides = Sides::of(step, as_text && self.options.show_secrets);
            let has_fields =
                step.reasons.iter().any(|entry| !entry.path.is_empty() && !entry.is_skip());
            let is_told = |entry: &&Entry| match entry.path.root_key() {
                _ if entry.is_skip() => chain.is_empty() || reasons::is_read(entry),
                Some(key) => !difference::is_internal(key),
                // The fields say it better.
                None => !(has_fields && step.cause.is_none()),
            };
            let told = |entry: &Entry| {
                let is_declared = (!entry.is_skip() || reasons::is_read(entry))
                    && entry.reason != Reason::ProviderRequested;
                (
                    sides.blind(entry),
                    if is_declared { trace(step, entry) } else { Origin::default() },
                )
            };
            let entries: Vec<_> = step.reasons.iter().filter(is_told).map(told).collect();
            let causes = entries.iter().filter_map(|(entry, _)| entry.cause.clone());
            waiting.extend(causes.filter(|cause| seen.insert(cause.clone())));
            chain.push(Link { recorded, entries });
        }
        chain
    }
}

fn origin_lines(origin: &Origin) -> impl Iterator<Item = String> {
    let keys = origin.config.iter().map(|(key, span)| match span {
        Some(span) => format!("from the config key {key}, at {span}"),
        None => format!("from the config key {key}"),
    });
    origin.line.iter().map(|line| format!("declared at {line}")).chain(keys)
}
