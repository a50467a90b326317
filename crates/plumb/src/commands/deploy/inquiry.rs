//! Plans that are made to answer a question, and are not shown as they go.

use std::time::Duration;

use plumb_display::{Detail, Options, Report};
use plumb_engine::{Outcome, Status};

use super::Deployment;
use crate::error::{Error, Exit, Result};

impl Deployment<'_> {
    /// A preview that shows nothing, unless it fails.
    pub async fn plan_quietly(&self) -> Result<(Report, Outcome)> {
        let options =
            Options { detail: Detail::Changes, show_sames: false, ..self.display_options(true) };
        let mut report = Report::new(options);
        let outcome = self
            .drive_with_foresight(None, &mut |event| report.record(&event, Duration::ZERO))
            .await;
        let record = |finding: &_, _| report.record_finding(finding, false);
        self.request.policies.relay(self.enforcer.as_deref(), &self.engine, record);
        match outcome.status {
            Status::Succeeded => Ok((report, outcome)),
            Status::Cancelled => Err(self.request.cancelled()),
            Status::Failed => {
                self.context.report_all(report.problems());
                Err(Error::new("preview failed"))
            }
        }
    }

    /// Follows an update, under its lock: reads the real resources and plans again.
    pub(super) async fn verify(&mut self) -> Result {
        (self.settings.refresh, self.settings.plan) = (true, None);
        self.settings.selection.replace.clear();
        let (mut report, outcome) = self.plan_quietly().await.map_err(|error| {
            error.with_hint("the update was applied and saved; it is its verification that failed")
        })?;
        let is_empty = !outcome.changes.has_changes();
        let verdict = if is_empty { "empty" } else { "not empty" };
        let on_stdout = !self.request.writes_json();
        report.options_mut().color &= on_stdout;
        let text = format!("Verification: the next plan is {verdict}.\n{}", report.verification());
        if on_stdout {
            self.context.outln(text)
        } else {
            self.context.note(text)
        }
        if is_empty {
            return Ok(());
        }
        Err(Error::new("the update was applied, but the stack has not converged")
            .with_exit(Exit::UnexpectedChanges))
    }
}
