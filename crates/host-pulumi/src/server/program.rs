//! The monitor and the engine as one run of a program sees them.

use std::path::Path;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::Settings;
use plumb_ports::RunContext;
use plumb_proto::pulumirpc as rpc;

use super::session::{Caller, Session};
use super::{Server, attendance};
use crate::config::{ORGANIZATION, StackInfo};

/// Serves one run of a program, and judges whether that registered all of its resources.
pub struct ProgramServer {
    server: Server,
    session: Arc<Session>,
}

impl ProgramServer {
    pub fn start(context: &RunContext) -> Result<Self, Diagnostic> {
        let server = Server::start(context.log.clone())?;
        let session = server.services.sessions.join(context, Caller::Program);
        Ok(ProgramServer { server, session })
    }

    /// Lets diagnostics point into the files under `project_root`.
    pub fn with_sources(self, project_root: &Path, program_directory: &Path) -> Self {
        self.session.run.sources.locate(project_root, program_directory);
        self
    }

    /// `127.0.0.1:<port>`, for the monitor and the engine alike.
    pub fn address(&self) -> &str {
        self.server.address()
    }

    /// Whether the user has been shown an error of the program's.
    pub fn logged_error(&self) -> bool {
        self.session.logged_error.is_raised() || self.session.has_turned_away()
    }

    /// The result of [`Program::run`](plumb_ports::Program::run), given how the program ended.
    /// A clean exit alone does not prove that it registered everything.
    pub async fn finish(self, outcome: Result<(), Diagnostics>) -> Result<(), Diagnostics> {
        let session = &self.session;
        let fault = match outcome {
            Ok(()) if session.is_complete() => return Ok(()),
            Err(told) if !told.is_empty() => return Err(told),
            _ if self.logged_error() => return Err(Diagnostics::default()),
            Err(_) => Diagnostic::error("the program failed and gave no reason"),
            Ok(()) if !session.attendance.all_answered() => attendance::unanswered("the program"),
            Ok(()) => Diagnostic::error(
                "the program exited before its end, so some of its resources may be missing",
            )
            .with_hint("let it return instead of ending the process"),
        };
        Err(fault.into())
    }
}

/// The part of a language runtime's `Run` that is the same for every program.
pub fn run_request(settings: &Settings, monitor_address: &str) -> rpc::RunRequest {
    let stack = StackInfo::of(settings);
    rpc::RunRequest {
        project: settings.project.clone(),
        stack: settings.stack.clone(),
        organization: ORGANIZATION.to_owned(),
        config: stack.config,
        config_secret_keys: stack.secret_keys,
        parallel: stack.parallel,
        dry_run: settings.preview,
        monitor_address: monitor_address.to_owned(),
        ..rpc::RunRequest::default()
    }
}
