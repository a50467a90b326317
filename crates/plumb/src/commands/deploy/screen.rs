//! Where the events of one run go: the terminal or a log, JSON, and the event log.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use plumb_display::{
    Conclusion, Detail, EncodedEvent, EventEncoder, Forecast, Options, Report, Verdict,
};
use plumb_engine::{Outcome, Status};
use plumb_model::{Config, Event};
use tokio::time::{MissedTickBehavior, interval_at};

use super::Request;
use super::event_log::EventLog;
use super::plugin_news::PluginNews;
use crate::context::{Context, env_flag};
use crate::error::Result;
use crate::files::{self, Readers};

/// Output is written on this beat, never per event.
const BEAT: Duration = Duration::from_millis(100);

/// How long a log may stay silent before it says what the run is waiting for.
const SILENCE: Duration = Duration::from_secs(15);

const LOG_WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Frames that are redrawn in place, then the tree.
    Live,
    Lines,
    Events,
    Digest,
    Brief,
    Markdown,
}

pub struct Screen<'a> {
    context: &'a Context,
    request: &'a Request,
    stack: String,
    config: &'a Config,
    news: &'a PluginNews,
    form: Form,
    with_tree: bool,
    report: Report,
    /// Only if something reads what it writes.
    encoder: Option<EventEncoder>,
    log: Option<EventLog>,
    started: Instant,
    last_written: Instant,
    unwritten: String,
    /// How many lines of the terminal the last frame took.
    painted: usize,
}

impl<'a> Screen<'a> {
    pub fn open(
        context: &'a Context,
        request: &'a Request,
        stack: &str,
        config: &'a Config,
        news: &'a PluginNews,
        options: Options,
    ) -> Result<Self> {
        let flags = &request.flags;
        let form = match flags.json {
            true if options.preview && !env_flag("PULUMI_ENABLE_STREAMING_JSON_PREVIEW") => {
                Form::Digest
            }
            true => Form::Events,
            false if request.writes_json() => Form::Brief,
            false if options.markdown => Form::Markdown,
            false if context.interactive() && !flags.suppress_progress => Form::Live,
            false => Form::Lines,
        };
        let log = flags.event_log.as_deref().map(EventLog::create).transpose()?;
        let mut screen = Screen {
            context,
            request,
            stack: stack.to_owned(),
            config,
            news,
            form,
            with_tree: form == Form::Live || options.detail != Detail::Steps,
            encoder: (form == Form::Events || log.is_some())
                .then(|| EventEncoder::new(options.clone())),
            report: Report::new(options),
            log,
            started: Instant::now(),
            last_written: Instant::now(),
            unwritten: String::new(),
            painted: 0,
        };
        if matches!(form, Form::Live | Form::Lines) {
            context.out(screen.report.heading(stack, request.show_config.then_some(config)));
        }
        screen.emit(|encoder, time| [encoder.prelude(config, time)]);
        Ok(screen)
    }

    /// Drives `work`, which may use the screen, and keeps the output up to date meanwhile.
    pub async fn during<T>(screen: &RefCell<Self>, work: impl Future<Output = T>) -> T {
        let mut beat = interval_at(tokio::time::Instant::now() + BEAT, BEAT);
        beat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        tokio::pin!(work);
        loop {
            tokio::select! {
                result = &mut work => return result,
                _ = beat.tick() => screen.borrow_mut().beat(),
            }
        }
    }

    pub fn expect(&mut self, forecast: Forecast) {
        self.report.expect(forecast);
    }

    pub fn show(&mut self, event: &Event) {
        let judged = self.report.options().drift.then(|| plumb_display::judged_by_drift(event));
        let event = judged.as_ref().unwrap_or(event);
        self.report.record(event, self.started.elapsed());
        self.emit(|encoder, time| encoder.encode(event, time));
        if self.form == Form::Lines
            && let Some(line) = self.report.line(event)
        {
            self.unwritten.extend([&line, "\n"]);
        }
    }

    pub fn show_finding(&mut self, finding: &plumb_display::policy::Finding, in_detail: bool) {
        self.report.record_finding(finding, in_detail);
        self.emit(|encoder, time| [encoder.finding(finding, time)]);
    }

    /// Writes the end of the run. The error is that of the event log or of the page.
    pub fn close(mut self, outcome: &Outcome) -> (Report, Result) {
        self.take_notices();
        let conclusion = Conclusion {
            verdict: match outcome.status {
                Status::Succeeded => Verdict::Succeeded,
                Status::Failed => Verdict::Failed,
                Status::Cancelled => Verdict::Cancelled,
            },
            changes: match self.report.options().drift {
                true => self.report.drift_counts(),
                false => outcome.changes.clone(),
            },
            duration: self.started.elapsed(),
            left_pending: !outcome.snapshot.pending_operations.is_empty(),
        };
        self.emit(|encoder, time| encoder.conclude(&conclusion, time));
        self.erase();
        if self.form == Form::Live {
            self.report.options_mut().width = Some(terminal_size().0);
        }
        // Ahead of an update's events, the digest keeps to one line as they do.
        let is_alone = self.request.mode == super::Mode::PreviewOnly;
        let mut summary = match self.form {
            Form::Live | Form::Lines => self.report.summary(&conclusion, self.with_tree),
            Form::Digest => self.report.digest(self.config, &conclusion, is_alone) + "\n",
            Form::Brief => self.report.brief_json(&conclusion) + "\n",
            Form::Markdown => self.report.markdown(&self.stack, &conclusion),
            Form::Events => String::new(),
        };
        // A large stack's summary is too long to copy.
        summary.insert_str(0, &self.unwritten);
        self.unwritten = summary;
        self.write();
        if self.form == Form::Brief {
            // The summary has no place for them.
            self.context.report_all(self.report.problems());
        }
        // Also after a failure, or an earlier run's page would pass for this one's.
        let drawn = self.request.page.as_ref().map_or(Ok(()), |path| {
            let page = self.report.html(&self.stack, &conclusion);
            files::write_output(path, page.as_bytes(), Readers::Anyone)?;
            self.context.note(format!("The page is in {}.", path.display()));
            Ok(())
        });
        let logged = self.log.map_or(Ok(()), EventLog::close).map_err(Into::into);
        (self.report, logged.and(drawn))
    }

    fn emit<I: IntoIterator<Item = EncodedEvent>>(
        &mut self,
        encode: impl FnOnce(&mut EventEncoder, i64) -> I,
    ) {
        let Some(encoder) = &mut self.encoder else { return };
        for event in encode(encoder, jiff::Timestamp::now().as_second()) {
            if let Some(log) = &mut self.log {
                log.write(&event.line);
            }
            if self.form == Form::Events && !event.is_internal {
                self.unwritten.extend([&event.line, "\n"]);
            }
        }
    }

    fn take_notices(&mut self) {
        for notice in self.news.take_notices() {
            self.show(&Event::Diagnostic(notice));
        }
    }

    fn beat(&mut self) {
        self.take_notices();
        self.report.wait_for(&self.awaited());
        let now = self.started.elapsed();
        let is_silent = self.unwritten.is_empty() && self.last_written.elapsed() >= SILENCE;
        let lines = match self.form {
            Form::Live => {
                self.erase();
                let (width, height) = terminal_size();
                let mut frame = self.news.downloads(width);
                frame.truncate(height / 2);
                frame.extend(self.report.frame(now, width, height - frame.len()));
                self.painted = frame.len();
                frame
            }
            Form::Lines if is_silent && !self.request.flags.suppress_progress => {
                [self.news.downloads(LOG_WIDTH), self.report.reminder(now)].concat()
            }
            _ => Vec::new(),
        };
        self.unwritten.extend(lines.iter().flat_map(|line| [line, "\n"]));
        self.write();
        self.log.iter_mut().for_each(EventLog::flush);
    }

    /// What the run waits for, should it have no step.
    fn awaited(&self) -> String {
        let otherwise = match self.request.runs_program() {
            true if self.request.policies.names_packs() || self.report.has_policy_packs() => {
                "the program or a policy pack"
            }
            true => "the program",
            false => "the backend",
        };
        self.news.calls.oldest().unwrap_or_else(|| otherwise.into())
    }

    /// Moves up over the last frame, and clears from there down.
    fn erase(&mut self) {
        if let lines @ 1.. = std::mem::take(&mut self.painted) {
            self.unwritten += &format!("\r\x1b[{lines}A\x1b[J");
        }
    }

    fn write(&mut self) {
        if !self.unwritten.is_empty() {
            self.context.out(&self.unwritten);
            self.unwritten.clear();
            self.last_written = Instant::now();
        }
    }
}

/// The columns and lines to draw in. The cursor rests on a line of its own. Some terminals wrap a
/// full line, and some copy the screen to their history when it is cleared from its top line.
fn terminal_size() -> (usize, usize) {
    let (height, width) = console::Term::stdout().size();
    (usize::from(width).saturating_sub(1), usize::from(height).saturating_sub(2))
}
