//! Faults in a stack's configuration: where they are, and what else is wrong beside them.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::Event;
use plumb_ports::{Program, RunContext};
use plumb_project::StackConfig;
use plumb_value::Segment;

use super::Deployment;

impl Deployment<'_> {
    /// Fails if the configuration is not what the project declares. The error then lists the
    /// program's faults too, so that one round of edits mends all.
    pub(super) async fn validate_config(&mut self) -> Result<(), Diagnostics> {
        let Some(stored) = self.stored_config.as_ref().filter(|_| self.request.validate_config)
        else {
            return Ok(());
        };
        let Err(mut problems) = stored.validate(&self.settings.config, &self.settings.stack) else {
            return Ok(());
        };
        let Some(program) = self.program.take() else { return Err(problems) };
        self.program = Some(Arc::new(CheckOnly(program)));
        // The program would name each bad key a second time.
        let declared = self.stack.session.project().map_or(&[][..], |file| &file.settings.config);
        let is_new = |problem: &Diagnostic| {
            declared.iter().all(|declaration| problem.span.as_ref() != Some(&declaration.span))
        };
        let mut collect = |event| match event {
            Event::Diagnostic(problem) if problem.is_error() && is_new(&problem) => {
                problems.push(problem);
            }
            _ => {}
        };
        self.drive(None, &mut collect).await;
        Err(problems)
    }
}

/// A default provider has no declaration: its settings are the stack's `<package>:*` keys.
pub(super) fn locate_provider_setting(problem: &mut Diagnostic, stored: &StackConfig) {
    let (None, Some(urn), Some(path)) = (&problem.span, &problem.resource, &problem.path) else {
        return;
    };
    let package = urn.type_token().strip_prefix("pulumi:providers:");
    let (Some(package), [Segment::Key(setting), inside @ ..]) = (package, &path.0[..]) else {
        return;
    };
    if urn.is_default_provider() {
        let key = format!("{package}:{setting}");
        problem.span = stored.locate(&key, inside);
        if problem.span.is_some() && problem.hint.is_none() {
            problem.hint = Some(format!("change or remove the configuration key `{key}`"));
        }
    }
}

/// A program that is checked, and never gets to run.
struct CheckOnly(Arc<dyn Program>);

#[async_trait]
impl Program for CheckOnly {
    async fn check(&self, context: &RunContext) -> Result<(), Diagnostics> {
        self.0.check(context).await.and(Err(Diagnostics::default()))
    }

    async fn run(&self, _context: &RunContext) -> Result<(), Diagnostics> {
        Err(Diagnostics::default())
    }
}
