//! Gives a stack a state that was made without the engine, as from Terraform's.

use std::sync::Arc;

use jiff::Timestamp;
use plumb_checkpoint::Document;
use plumb_engine::{Outcome, Run, Status};
use plumb_lang_yaml::ConfigSecret;
use plumb_model::{Event, ResourceChanges, Settings, Step, StepOp};
use plumb_ports::Program;
use plumb_project::{ConfigKey, sealed};
use plumb_state::{Crypter, Snapshot};

use super::screen::Screen;
use super::{Deployment, Mode, history};
use crate::commands::config::config_text;
use crate::error::{Error, Result};
use crate::prompt;

impl Deployment<'_> {
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.cancel.run_until_cancelled(work).await.unwrap_or_else(|| Err(self.request.cancelled()))
    }

    /// Previews another program on another state, and shows nothing.
    pub async fn try_out(
        &self,
        settings: Settings,
        snapshot: Snapshot,
        program: Arc<dyn Program>,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Status> {
        let (settings, cancel) = (Settings { preview: true, ..settings }, self.cancel.clone());
        let run = Run { settings, snapshot, program: Some(program), journal: None, cancel };
        match self.engine.run(run, on_event).await.status {
            Status::Cancelled => Err(self.request.cancelled()),
            status => Ok(status),
        }
    }

    /// Previews and asks as the mode says. Returns whether to go on.
    pub fn offer(&self, snapshot: &Snapshot) -> Result<bool> {
        let mode = self.request.mode;
        if mode != Mode::SkipPreview {
            self.show_imports(snapshot, true)?;
        }
        if mode == Mode::Ask
            && !prompt::confirm(self.context, "Do you want to perform this import?")?
        {
            return Err(Error::new("confirmation declined, so no import took place"));
        }
        Ok(mode != Mode::PreviewOnly)
    }

    /// The names that the stack's configuration has in the project's namespace.
    pub fn config_names(&self) -> Vec<String> {
        let prefix = format!("{}:", self.settings.project);
        self.settings
            .config
            .keys()
            .filter_map(|key| Some(key.strip_prefix(&prefix)?.to_owned()))
            .collect()
    }

    /// Encrypts them into the stack's file.
    pub async fn store_secrets(&mut self, secrets: &[ConfigSecret]) -> Result {
        let Some(file) = self.file.as_mut().filter(|_| !secrets.is_empty()) else { return Ok(()) };
        let key = self.stack.key(file).await?;
        for secret in secrets {
            let ciphertext =
                key.manager.encrypt(&config_text(&secret.value)).map_err(Error::new)?;
            file.set(&ConfigKey::parse(&secret.key, &self.settings.project)?, &sealed(ciphertext))?;
        }
        file.save()
    }

    /// Calls `on_saved` unless the state is certainly as it was.
    pub async fn save_adopted(
        &mut self,
        mut snapshot: Snapshot,
        on_saved: impl FnOnce(),
    ) -> Result {
        let (Some(file), Some(writer)) = (&mut self.file, &self.writer) else {
            return Err(Error::internal());
        };
        let sealer = self.stack.open_for_update(file, &mut snapshot).await?;
        if self.cancel.is_cancelled() {
            return Err(self.request.cancelled());
        }
        let saved = writer.save(&snapshot, Some(sealer)).await;
        // After a failure, only the answer may have been lost.
        let is_unchanged =
            |stored: Document| stored.snapshot.resources.len() == self.snapshot.resources.len();
        if saved.is_ok() || !self.stack.load().await.is_ok_and(is_unchanged) {
            on_saved();
            saved.map_err(|error| {
                Error::from(error).with_hint(
                    "the state may have been saved, so the program is kept; see with `plumb stack`",
                )
            })?;
        } else {
            saved?;
        }
        self.snapshot = snapshot;
        Ok(())
    }

    /// Shows the saved state's resources as imported, and enters that in the history.
    pub async fn record_adoption(&self, started: Timestamp) -> Result {
        let outcome = self.show_imports(&self.snapshot, false)?;
        let writer = self.writer.as_ref().ok_or_else(Error::internal)?;
        Ok(writer.record(&history::record(self, started, &outcome)).await?)
    }

    fn show_imports(&self, snapshot: &Snapshot, preview: bool) -> Result<Outcome> {
        let options = self.display_options(preview);
        let (stack, config) = (self.stack.label(), &self.settings.config);
        let mut screen =
            Screen::open(self.context, self.request, &stack, config, &self.news, options)?;
        let mut changes = ResourceChanges::default();
        for state in
            snapshot.resources.iter().filter(|it| !it.delete && !it.urn.is_default_provider())
        {
            let is_object = state.custom && !state.type_token.is_provider();
            let op = if is_object { StepOp::Import } else { StepOp::Create };
            *changes.0.entry(op).or_default() += 1;
            let step = Arc::new(Step::new(op, state.urn.clone(), None, Some(state.clone())));
            screen.show(&Event::StepStarted(step.clone()));
            screen.show(&Event::StepFinished(step));
        }
        let (snapshot, status) = (snapshot.clone(), Status::Succeeded);
        let outcome = Outcome { snapshot, changes, status, journal_written: !preview };
        screen.close(&outcome).1.map(|()| outcome)
    }
}
