//! Preview, confirm, update, save.

use std::cell::RefCell;
use std::sync::Arc;

use jiff::Timestamp;
use plumb_checkpoint::Sealer;
use plumb_diag::Diagnostics;
use plumb_display::{Action, Detail, Forecast, Options, Report, Verdict};
use plumb_engine::{Outcome, Run, Status};
use plumb_model::{Event, ResourceChanges, Settings};
use plumb_ports::Journal;
use plumb_value::{Redactor, Urn, Value};

use super::screen::Screen;
use super::{Deployment, Mode, Packages, Request, config_faults, history, pending};
use crate::error::{Error, Exit, Result};
use crate::{allocator, prompt};

const SPENT_PLAN: &str =
    "the state has moved on from the plan: save a new one with `plumb preview --save-plan`";

/// One run of the engine, once it has been shown.
struct Finished {
    outcome: Outcome,
    report: Report,
    /// Whether the event log and the page are whole.
    logged: Result,
    /// The creates of unknown outcome that it inherited, and could not settle.
    unsettled: Vec<Urn>,
}

impl Deployment<'_> {
    /// Does what the mode says, and returns the report of a preview or an import.
    pub async fn carry_out(&mut self) -> Result<Report> {
        let mode = self.request.mode;
        let mut forecast = None;
        if mode != Mode::SkipPreview {
            let mut report = self.preview().await?;
            self.keep_plan(&report).await?;
            match mode {
                Mode::PreviewOnly => return Ok(report),
                Mode::Ask => self.confirm(&mut report)?,
                _ => {}
            }
            forecast = Some(report.forecast());
        }
        let report = self.update(forecast).await?;
        if self.request.review.verify {
            self.verify().await?;
        }
        Ok(report)
    }

    async fn preview(&mut self) -> Result<Report> {
        let updates = self.request.mode != Mode::PreviewOnly;
        // The key is derived during the preview, unless getting it may take a question.
        if updates && self.context.interactive() {
            self.open_key().await?;
        }
        let finished = loop {
            let key = async { if updates { self.open_key().await } else { Ok(()) } };
            let (key, finished) = tokio::join!(key, self.run(None, None));
            key?;
            let finished = finished?;
            if !(updates && self.ask_about_pending_creates(&finished)?) {
                break finished;
            }
        };
        // Pulumi's `refresh` saves what it found even so.
        let saves_anyway = updates && self.request.display.action == Action::Refresh;
        self.conclude(finished, self.request.expect_no_changes && !saves_anyway)
    }

    async fn open_key(&self) -> Result {
        match (&self.file, &self.snapshot.secrets_provider) {
            (Some(file), _) => self.stack.existing_key(file).await.map(drop),
            (None, Some(provider)) => self.stack.session.keys.open(provider).await.map(drop),
            (None, None) => Ok(()),
        }
    }

    fn confirm(&self, report: &mut Report) -> Result {
        let noun = self.request.display.action.noun();
        let question = format!("Do you want to perform this {noun}?");
        loop {
            match prompt::select(self.context, &question, &["yes", "no", "details"], 1)? {
                0 => return Ok(()),
                1 => {
                    return Err(Error::new(format!(
                        "confirmation declined, so no {noun} took place"
                    )));
                }
                _ => {
                    let options = report.options_mut();
                    (options.detail, options.full_output) = (Detail::Full, true);
                    self.context.outln(report.plan());
                }
            }
        }
    }

    async fn update(&mut self, mut forecast: Option<Forecast>) -> Result<Report> {
        loop {
            let finished = self.run_and_save(forecast.take()).await?;
            let is_unasked = self.request.mode == Mode::SkipPreview;
            if !(is_unasked && self.ask_about_pending_creates(&finished)?) {
                return self.conclude(finished, self.request.expect_no_changes);
            }
        }
    }

    /// The state and the history are saved whether the run succeeds, fails or is cancelled.
    async fn run_and_save(&mut self, forecast: Option<Forecast>) -> Result<Finished> {
        let sealer = self.sealer().await?;
        if self.cancel.is_cancelled() {
            return Err(self.request.cancelled());
        }
        let writer = self.writer.as_ref().ok_or_else(Error::internal)?;
        let journal = writer.journal(&self.snapshot, sealer.clone());
        let started = Timestamp::now();
        let mut finished = self.run(Some(journal), forecast).await?;
        // The old entries make room for the new state's text. Only a setback and an import go back
        // to the steps, which hold them too.
        self.snapshot = finished.outcome.snapshot.clone();
        let is_import = self.request.display.action == Action::Import;
        if finished.outcome.status == Status::Succeeded && !is_import {
            finished.report = Report::new(finished.report.options().clone());
        }
        if finished.outcome.journal_written {
            allocator::give_back();
            writer.save(&self.snapshot, sealer).await?;
        }
        writer.record(&history::record(self, started, &finished.outcome)).await?;
        pending::forget_settled(&mut self.settings.pending_creates, &self.snapshot);
        Ok(finished)
    }

    /// Checks the passphrase, and puts the state under the stack's key.
    async fn sealer(&mut self) -> Result<Option<Arc<Sealer>>> {
        match &mut self.file {
            Some(file) => self.stack.open_for_update(file, &mut self.snapshot).await.map(Some),
            None => self.open_key().await.map(|()| self.stack.sealer_of(&self.snapshot)),
        }
    }

    /// Runs the engine with a screen: an update if there is a journal, else a preview.
    async fn run(
        &self,
        journal: Option<Arc<dyn Journal>>,
        forecast: Option<Forecast>,
    ) -> Result<Finished> {
        let options = self.display_options(journal.is_none());
        let (stack, config) = (self.stack.label(), &self.settings.config);
        let screen = Screen::open(self.context, self.request, &stack, config, &self.news, options)?;
        let screen = RefCell::new(screen);
        forecast.into_iter().for_each(|forecast| screen.borrow_mut().expect(forecast));
        let relay_findings = || {
            self.request.policies.relay(
                self.enforcer.as_deref(),
                &self.engine,
                |finding, detail| {
                    screen.borrow_mut().show_finding(finding, detail);
                },
            );
        };
        let mut show = |mut event: Event| {
            relay_findings();
            if let (Event::Diagnostic(problem), Some(stored)) = (&mut event, &self.stored_config) {
                config_faults::locate_provider_setting(problem, stored);
            }
            screen.borrow_mut().show(&event);
        };
        let outcome = Screen::during(&screen, self.drive_with_foresight(journal, &mut show)).await;
        relay_findings();
        let (report, logged) = screen.into_inner().close(&outcome);
        let unsettled = pending::unsettled(&self.snapshot, &outcome.snapshot, report.problems());
        Ok(Finished { outcome, report, logged, unsettled })
    }

    pub(super) async fn drive(
        &self,
        journal: Option<Arc<dyn Journal>>,
        show: &mut dyn FnMut(Event),
    ) -> Outcome {
        let stopped = |status| Outcome {
            snapshot: self.snapshot.clone(),
            changes: ResourceChanges::default(),
            status,
            journal_written: false,
        };
        let packages = match self.cancel.run_until_cancelled(self.packages()).await {
            Some(Ok(packages)) => packages.clone(),
            Some(Err(problems)) => {
                problems.into_iter().map(Event::Diagnostic).for_each(show);
                return stopped(Status::Failed);
            }
            None => return stopped(Status::Cancelled),
        };
        let (preview, started_at) = (journal.is_none(), Timestamp::now().to_string().into());
        let settings = Settings { preview, started_at, packages, ..self.settings.clone() };
        let (snapshot, program) = (self.snapshot.clone(), self.program.clone());
        self.engine
            .run(Run { settings, snapshot, program, journal, cancel: self.cancel.clone() }, show)
            .await
    }

    /// The project's `packages`. A run that takes its providers from the state alone needs none.
    pub async fn packages(&self) -> std::result::Result<&Packages, Diagnostics> {
        let is_needed = self.program.is_some() || self.request.display.action == Action::Import;
        let project = self.stack.session.project().ok().filter(|_| is_needed);
        let declared = project.map_or(&[][..], |project| &project.settings.packages);
        self.packages.get_or_try_init(|| self.engine.resolve_packages(declared)).await
    }

    pub(super) fn display_options(&self, preview: bool) -> Options {
        let mut options = Options { preview, ..self.request.display.clone() };
        options.classified = !self.settings.drift.disabled;
        if !preview && self.request.mode != Mode::SkipPreview && options.detail == Detail::Changes {
            options.detail = Detail::Steps;
        }
        if self.settings.config.values().any(Value::contains_secrets) {
            let mut secrets = Redactor::default();
            self.settings.config.values().for_each(|value| secrets.learn(value));
            options.known_secrets = Some(Arc::new(secrets));
        }
        options
    }

    /// Returns whether there are answers, with which it is worth running again.
    fn ask_about_pending_creates(&mut self, finished: &Finished) -> Result<bool> {
        if !self.request.ask_about_pending_creates
            || !self.context.interactive()
            || self.cancel.is_cancelled()
        {
            return Ok(false);
        }
        pending::ask(self.context, &finished.unsettled, &mut self.settings.pending_creates)
    }

    fn conclude(&self, finished: Finished, expect_no_changes: bool) -> Result<Report> {
        let Finished { outcome, report, logged, .. } = finished;
        let what =
            if report.options().preview { "preview" } else { self.request.display.action.noun() };
        let setback = |headline: String, verdict| {
            self.context.report_all(logged.as_ref().err().map_or(&[], |error| &error.diagnostics));
            let pending = outcome.snapshot.pending_operations.len();
            let error = Error::from(report.setback(&headline, verdict, pending));
            match self.request.review.has_saved_plan() && outcome.journal_written {
                true => error.with_hint(SPENT_PLAN),
                false => error,
            }
        };
        match outcome.status {
            Status::Cancelled => {
                let headline = format!("{} cancelled", self.request.display.action.noun());
                Err(setback(headline, Verdict::Cancelled).with_exit(Exit::Cancelled))
            }
            Status::Failed => Err(setback(format!("{what} failed"), Verdict::Failed)),
            Status::Succeeded if expect_no_changes && outcome.changes.has_changes() => {
                let were = if what == "preview" { "were proposed" } else { "occurred" };
                let message = format!("no changes were expected but changes {were}");
                Err(Error::new(message).with_exit(Exit::UnexpectedChanges))
            }
            Status::Succeeded => logged.map(|()| report),
        }
    }
}

impl Request {
    pub(super) fn cancelled(&self) -> Error {
        Error::new(format!("{} cancelled", self.display.action.noun())).with_exit(Exit::Cancelled)
    }
}
