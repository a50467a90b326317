//! A run in progress: frames for a terminal, and lines for everything else.

use std::time::Duration;

use console::{measure_text_width, truncate_str};
use plumb_model::{Event, Step, StepOp};

use crate::Action;
use crate::report::{Entry, Phase, Report};
use crate::style::{Tone, duration, printable, wording};

const CANCELLING: &str = "Cancelling: waiting for running steps. Interrupt again to stop at once.";

/// The gutter, and the gap after the name.
const MARGINS: usize = 6;
const MIN_NAME_WIDTH: usize = 12;

/// How many slow steps one reminder names.
const MAX_REMINDED: usize = 10;

/// A shorter wait is not worth a line, which would only flicker.
const NOTICEABLE: Duration = Duration::from_secs(1);

impl Report {
    /// The lines to paint now, none wider than `width` and at most `height` of them. Its cost
    /// depends on those, and not on the size of the stack.
    pub fn frame(&self, now: Duration, width: usize, height: usize) -> Vec<String> {
        let room = height.saturating_sub(1 + usize::from(self.cancelling));
        let running: Vec<&Entry> = self.running_entries().take(room).collect();
        let mut waits = self.waits(&running, now, width);
        waits.truncate(room - running.len());
        let skipped = (self.recent.len() + running.len() + waits.len()).saturating_sub(room);
        let recent = self.recent.iter().skip(skipped).map(|index| &self.entries[*index]);
        let mut lines: Vec<String> = (recent.map(|entry| self.entry_line(entry, width)))
            .chain(running.into_iter().map(|entry| self.running_line(entry, now, width)))
            .chain(waits)
            .chain([self.tally(now)])
            .chain(self.cancelling.then(|| self.options.paint(Tone::Changed, CANCELLING).into()))
            .map(|line| truncate_str(&line, width, "…").into_owned())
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
            Event::StepStarted(step) if !is_slow(step) => None,
            Event::StepStarted(step) | Event::StepFinished(step) | Event::StepFailed(step) => {
                let entry =
                    &self.entries[self.find(&step.urn, |entry| entry.step.op == step.op)?];
                // The marker may come before the work, and must not claim that it is done.
                if step.op == StepOp::Replace && entry.phase == Phase::Done {
                    return None;
                }
                self.is_news(entry).then(|| self.entry_line(entry, usize::MAX))
            }
            Event::Status { urn, message } => {
                Some(format!("    {}  {}", self.options.title(urn), last_line(message)?))
            }
            // The run may go on for long, or be killed, before its diagnostics are listed.
            Event::Diagnostic(error) if error.is_error() => {
                let title = self.options.title(error.resource.as_ref()?);
                Some(format!("    {title}  error: {}", printable(error.message.lines().next()?)))
            }
            Event::Outputs(_) | Event::Diagnostic(_) => None,
        }
    }

    /// Names what the run waits for whenever it has no step, such as `the program`.
    pub fn wait_for(&mut self, awaited: &str) {
        self.awaited = Some(printable(&self.options.mask(awaited)).into_owned());
    }

    /// For a log that has been silent for a while: what the run is waiting for.
    pub fn reminder(&self, now: Duration) -> Vec<String> {
        let slowest: Vec<&Entry> = self.running_entries().take(MAX_REMINDED).collect();
        (slowest.iter().map(|entry| self.running_line(entry, now, usize::MAX)))
            .chain(self.waits(&slowest, now, usize::MAX))
            .chain([self.tally(now)])
            .collect()
    }

    /// The changes that these steps hold up; or what the run waits for if it has no step.
    fn waits(&self, running: &[&Entry], now: Duration, width: usize) -> Vec<String> {
        let options = &self.options;
        let faint = |line: String| options.paint(Tone::Faint, &line).into_owned();
        let since = |start| Some(now.saturating_sub(start)).filter(|time| *time >= NOTICEABLE);
        if self.running_entries().next().is_none() {
            let whom = match (&self.awaited, options.action) {
                (Some(awaited), _) => awaited.as_str(),
                (None, Action::Update) => "the program or a provider",
                (None, _) => "a provider",
            };
            let line = |time| faint(format!("    waiting {} for {whom}", duration(time)));
            return since(self.last_end).map(line).into_iter().collect();
        }
        let Some(forecast) = self.forecast.as_ref().filter(|_| !self.cancelling) else {
            return Vec::new();
        };
        let line = |entry: &&Entry| {
            since(entry.started)?;
            let mut queue = forecast.held_up_by(&entry.step);
            let first = queue.find(|change| !self.has_begun(change))?;
            let waits = match queue.len() {
                0 => "waits".into(),
                more => format!("and {more} more wait"),
            };
            let room = (width.saturating_sub(MARGINS + waits.len() + 4) / 2).max(MIN_NAME_WIDTH);
            let name = |urn| truncate_str(&options.name(urn), room, "…").into_owned();
            Some(faint(format!("    {} {waits} for {}", name(&first.urn), name(&entry.step.urn))))
        };
        running.iter().filter_map(line).take(MAX_REMINDED).collect()
    }

    /// The longest running first.
    fn running_entries(&self) -> impl Iterator<Item = &Entry> {
        let entries = self.running.iter().map(|index| &self.entries[*index]);
        entries.filter(|entry| !entry.step.urn.is_default_provider())
    }

    /// In a narrow terminal the type gives way, and then the end of the name, so that what is
    /// happening stays in sight.
    fn fitted(&self, entry: &Entry, doing: &str, width: usize) -> String {
        let (options, urn) = (&self.options, &entry.step.urn);
        let room = width.saturating_sub(measure_text_width(doing) + MARGINS).max(MIN_NAME_WIDTH);
        let title = Some(options.title(urn))
            .filter(|title| measure_text_width(title) <= room)
            .unwrap_or_else(|| truncate_str(&options.name(urn), room, "…").into_owned());
        format!("{}{title}  {doing}", self.gutter(entry))
    }

    fn entry_line(&self, entry: &Entry, width: usize) -> String {
        self.fitted(entry, &self.verdict(entry), width)
    }

    fn running_line(&self, entry: &Entry, now: Duration, width: usize) -> String {
        let (options, words) = (&self.options, wording(entry.step.op));
        let planning = options.preview && !matches!(entry.step.op, StepOp::Refresh | StepOp::Read);
        let verb = if planning { "planning" } else { words.running };
        let time = duration(now.saturating_sub(entry.started));
        let doing = Some(format!("{verb} ({time})"))
            .filter(|doing| doing.len() + MARGINS + MIN_NAME_WIDTH <= width)
            .unwrap_or(time);
        let mut line = self.fitted(entry, &options.paint(words.tone, &doing), width);
        if let Some(status) = entry.status.as_deref().and_then(last_line) {
            line.extend(["  ", &options.paint(Tone::Faint, &status)]);
        }
        line
    }

    fn tally(&self, now: Duration) -> String {
        // An update may find steps that its preview could not see.
        let total = self.forecast.as_ref().map(|it| it.total).filter(|total| *total >= self.done);
        let of = total.map(|total| format!(" of {total}")).unwrap_or_default();
        let mut tally = format!("    {}{of} done, {} running", self.done, self.running.len());
        if self.failed > 0 {
            tally += &format!(", {} failed", self.failed);
        }
        self.options.paint(Tone::Faint, &format!("{tally} ({})", duration(now))).into_owned()
    }
}

/// Whether its start is worth a line before its end.
fn is_slow(step: &Step) -> bool {
    let is_custom = step.new.as_ref().or(step.old.as_ref()).is_some_and(|state| state.custom);
    is_custom
        && step.op.is_change()
        && !matches!(step.op, StepOp::Refresh | StepOp::RemovePendingReplace)
}

fn last_line(message: &str) -> Option<String> {
    message.lines().rfind(|line| !line.trim().is_empty()).map(|line| printable(line).into_owned())
}
