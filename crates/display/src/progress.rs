//! A run in progress: frames for a terminal, and lines for everything else.

use std::time::Duration;

use plumb_model::{Event, StepOp};

use crate::report::{Entry, Phase, Report};
use crate::style::{Tone, duration, printable, wording};

const CANCELLING: &str = "Cancelling: waiting for running steps. Interrupt again to stop at once.";

/// How many slow steps one reminder names.
const MAX_REMINDED: usize = 10;

impl Report {
    /// The lines to paint now, none wider than `width` and at most `height` of them. Its cost
    /// depends on those, and not on the size of the stack.
    pub fn frame(&self, now: Duration, width: usize, height: usize) -> Vec<String> {
        let room = height.saturating_sub(1 + usize::from(self.cancelling));
        let running: Vec<&Entry> = self.running_entries().take(room).collect();
        let skipped = (self.recent.len() + running.len()).saturating_sub(room);
        let recent = self.recent.iter().skip(skipped).map(|index| &self.entries[*index]);
        let mut lines: Vec<String> = (recent.map(|entry| self.entry_line(entry)))
            .chain(running.into_iter().map(|entry| self.running_line(entry, now, width)))
            .chain([self.tally(now)])
            .chain(self.cancelling.then(|| self.options.paint(Tone::Changed, CANCELLING).into()))
            .map(|line| console::truncate_str(&line, width, "…").into_owned())
            .collect();
        lines.truncate(height);
        lines
    }

    /// What a log shows for an event that has just been recorded. A preview's steps are left to
    /// its tree.
    pub fn line(&self, event: &Event) -> Option<String> {
        match event {
            Event::Cancelling => Some(CANCELLING.into()),
            _ if self.options.preview => None,
            Event::StepStarted(step) if !is_slow(step.op) => None,
            Event::StepStarted(step) | Event::StepFinished(step) | Event::StepFailed(step) => {
                let entry =
                    &self.entries[self.find(&step.urn, |entry| entry.step.op == step.op)?];
                // The marker may come before the work, and must not claim that it is done.
                if step.op == StepOp::Replace && entry.phase == Phase::Done {
                    return None;
                }
                self.is_news(entry).then(|| self.entry_line(entry))
            }
            Event::Status { urn, message } => {
                Some(format!("    {}  {}", self.options.title(urn), last_line(message)?))
            }
            Event::Outputs(_) | Event::Diagnostic(_) => None,
        }
    }

    /// For a log that has been silent for a while: what the run is waiting for.
    pub fn reminder(&self, now: Duration) -> Vec<String> {
        let slowest = self.running_entries().take(MAX_REMINDED);
        slowest
            .map(|entry| self.running_line(entry, now, usize::MAX))
            .chain([self.tally(now)])
            .collect()
    }

    /// The longest running first.
    fn running_entries(&self) -> impl Iterator<Item = &Entry> {
        let entries = self.running.iter().map(|index| &self.entries[*index]);
        entries.filter(|entry| !entry.step.urn.is_default_provider())
    }

    fn entry_line(&self, entry: &Entry) -> String {
        let title = self.options.title(&entry.step.urn);
        format!("{}{title}  {}", self.gutter(entry), self.verdict(entry))
    }

    /// In a narrow terminal the type gives way, and then the name, so that the time stays in sight.
    fn running_line(&self, entry: &Entry, now: Duration, width: usize) -> String {
        let (options, urn, words) = (&self.options, &entry.step.urn, wording(entry.step.op));
        let planning = options.preview && !matches!(entry.step.op, StepOp::Refresh | StepOp::Read);
        let doing = if planning { "planning" } else { words.running };
        let doing = format!("{doing} ({})", duration(now.saturating_sub(entry.started)));
        let room = width.saturating_sub(doing.len() + 6).max(8);
        let title = Some(options.title(urn))
            .filter(|title| console::measure_text_width(title) <= room)
            .unwrap_or_else(|| console::truncate_str(&options.name(urn), room, "…").into_owned());
        let mut line =
            format!("{}{title}  {}", self.gutter(entry), options.paint(words.tone, &doing));
        if let Some(status) = entry.status.as_deref().and_then(last_line) {
            line.extend(["  ", &options.paint(Tone::Faint, &status)]);
        }
        line
    }

    fn tally(&self, now: Duration) -> String {
        let mut tally = format!("    {} done, {} running", self.done, self.running.len());
        if self.failed > 0 {
            tally += &format!(", {} failed", self.failed);
        }
        self.options.paint(Tone::Faint, &format!("{tally} ({})", duration(now))).into_owned()
    }
}

/// Whether its start is worth a line before its end.
fn is_slow(op: StepOp) -> bool {
    op.is_change() && !matches!(op, StepOp::Refresh | StepOp::RemovePendingReplace)
}

fn last_line(message: &str) -> Option<String> {
    message.lines().rfind(|line| !line.trim().is_empty()).map(|line| printable(line).into_owned())
}
