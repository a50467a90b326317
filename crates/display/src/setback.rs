//! The last words of a run that failed or was cancelled.

use std::collections::BTreeMap;

use plumb_diag::{Diagnostic, Span};
use plumb_model::StepOp;
use plumb_value::Urn;

use crate::report::{Phase, Report};
use crate::style::{counted, listed, printable, wording};
use crate::{Action, Verdict};

impl Report {
    /// What failed, what was done and what was not, and what to run next. It names the errors'
    /// places, and leaves their text to the summary above it. `headline` is its first line.
    pub fn setback(&self, headline: &str, verdict: Verdict, left_pending: usize) -> Diagnostic {
        let unknown = (left_pending > 0 && !self.options.preview).then(|| {
            format!("the outcome of {}; the next run looks into it", counted(left_pending, "step"))
        });
        let parts = [
            ("failed:", self.failures()),
            ("done:", self.achievements()),
            ("not done:", self.leftovers()),
            ("not known:", unknown),
        ];
        let mut message = headline.to_owned();
        for (label, text) in parts {
            message.extend(text.map(|text| format!("\n{label} {}", self.options.mask(&text))));
        }
        Diagnostic::error(message).with_hint(self.next_move(verdict))
    }

    /// Each resource with a failed step or an error, in the order of those.
    fn failures(&self) -> Option<String> {
        let errors = || self.diagnostics.iter().filter(|problem| problem.is_error());
        let mut places = BTreeMap::<&Urn, Option<&Span>>::new();
        for (urn, error) in errors().filter_map(|error| Some((error.resource.as_ref()?, error))) {
            let place = places.entry(urn).or_default();
            *place = place.or(error.span.as_ref());
        }
        let mut failures = Vec::new();
        for entry in self.entries.iter().filter(|entry| entry.phase == Phase::Failed) {
            let step = &entry.step;
            let place = places.remove(&step.urn).flatten().or(step.declared_at.as_ref());
            failures.push(self.named(step.op, &step.urn) + &at(place));
        }
        let others = places.into_iter().map(|(urn, place)| match urn.is_root_stack() {
            true => format!("the program{}", at(place)),
            false => format!("`{}`{}", self.options.name(urn), at(place)),
        });
        failures.extend(others);
        let general: Vec<_> = errors().filter(|error| error.resource.is_none()).collect();
        if let Some(first) = general.first() {
            let place = at(first.span.as_ref());
            let which = if general.len() > 1 && !place.is_empty() { ", the first" } else { "" };
            let noun = if failures.is_empty() { "error" } else { "other error" };
            failures.push(format!("see {}{which}{place}", counted(general.len(), noun)));
        }
        listed(failures.into_iter())
    }

    fn achievements(&self) -> Option<String> {
        let made = self.entries.iter().filter(|entry| {
            let op = entry.step.refreshed_as.unwrap_or(entry.step.op);
            entry.phase == Phase::Done
                && op.is_change()
                && op != StepOp::Replace
                && !entry.step.urn.is_default_provider()
        });
        match made.count() {
            _ if self.options.preview => None,
            0 => Some("nothing".into()),
            made => Some(format!("{}, saved in the state", counted(made, "step"))),
        }
    }

    fn leftovers(&self) -> Option<String> {
        if self.options.preview {
            return None;
        }
        if self.forecast.is_none() {
            return Some(
                "whatever the run had not reached; there was no preview to list it".into(),
            );
        }
        listed(self.unstarted().map(|change| self.named(change.op, &change.urn)))
    }

    fn named(&self, op: StepOp, urn: &Urn) -> String {
        let verb = match op {
            StepOp::CreateReplacement => "create the new",
            StepOp::DeleteReplaced => "delete the old",
            _ => wording(op).planned,
        };
        format!("{verb} `{}`", self.options.name(urn))
    }

    /// It spells out no command line: one without the user's `--target` would do more than theirs.
    fn next_move(&self, verdict: Verdict) -> String {
        let first = if verdict == Verdict::Failed { "fix the errors above, then " } else { "" };
        let command = match self.options.action {
            _ if self.options.preview => {
                return format!("no resource was changed; {first}run the same command again");
            }
            Action::Update => "up",
            other => other.noun(),
        };
        format!("{first}run the same `plumb {command}` again; it goes on from here")
    }
}

fn at(place: Option<&Span>) -> String {
    let text = |span: &Span| format!(" at {}:{}", printable(span.file().name()), span.line());
    place.map(text).unwrap_or_default()
}
