//! A project's program, as the engine runs it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_host_pulumi::{ProgramServer, StackInfo};
use plumb_ports::{Log, Program, RunContext};
use plumb_process::{Exit, Launch, Stream};
use tokio_util::sync::CancellationToken;

use crate::Workspace;
use crate::bootstrap::Run;
use crate::go::Traces;
use crate::printed::Printed;
use crate::workspace::Language;

/// How long an interrupted program has before it is killed.
pub(crate) const GRACE: Duration = Duration::from_secs(5);

/// The exit code of an SDK that has already told what went wrong.
const REPORTED: i32 = 32;

/// A program in any language but YAML.
pub struct LanguageProgram {
    workspace: Workspace,
    cancel: CancellationToken,
    debug: bool,
}

struct Output {
    stdout: Printed,
    stderr: Printed,
    traces: Traces,
    out_of_memory: bool,
}

impl LanguageProgram {
    pub fn new(workspace: Workspace) -> Self {
        LanguageProgram { workspace, cancel: CancellationToken::new(), debug: false }
    }

    /// Has the program send its debug messages, of which the SDKs write several per resource.
    #[must_use]
    pub fn with_debug(mut self, debug: bool) -> Self {
        self.debug = debug;
        self
    }

    async fn run_against(
        &self,
        server: &ProgramServer,
        context: &RunContext,
    ) -> Result<(), Diagnostics> {
        let Workspace { site, language, .. } = &self.workspace;
        let (settings, address) = (&*context.settings, server.address());
        let run = Run { settings, stack: &StackInfo::of(settings), address, debug: self.debug };
        let launch = match language {
            Language::Node(node) => node.program(site, &run)?,
            Language::Python(python) => python.program(site, &run).await?,
            Language::Go(go) => go.program(site, &run).await?,
            Language::Other(plugin) => {
                let host = plugin.start(site, address, &context.log).await?;
                let outcome = host.run(&run, &self.cancel).await;
                host.stop().await;
                return outcome;
            }
        };
        self.supervise(launch, server, &context.log).await
    }

    async fn supervise(
        &self,
        launch: Launch,
        server: &ProgramServer,
        log: &Log,
    ) -> Result<(), Diagnostics> {
        let output = Arc::new(Mutex::new(Output::new(log)));
        let own_output = output.clone();
        let launch = launch.without_handshake().on_line(move |stream, line| {
            own_output.lock().unwrap_or_else(PoisonError::into_inner).push(stream, line);
        });
        let process = launch.spawn().await.map_err(|error| Diagnostic::error(error.to_string()))?;
        let Some(exit) = self.cancel.run_until_cancelled(process.wait()).await else {
            process.interrupt();
            process.stop(GRACE).await;
            // Even an exit with 0 now says nothing about the resources that it did not get to.
            return Err(Diagnostics::default());
        };
        let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
        output.flush();
        match exit.code() {
            Some(0) => Ok(()),
            Some(1 | REPORTED) if server.logged_error() => Err(Diagnostics::default()),
            _ => Err(failure(exit, output.out_of_memory).into()),
        }
    }
}

#[async_trait]
impl Program for LanguageProgram {
    async fn check(&self, context: &RunContext) -> Result<(), Diagnostics> {
        let site = &self.workspace.site;
        Ok(match &self.workspace.language {
            Language::Node(node) => node.command(site).map(drop),
            Language::Python(python) => python.prepare(site).await,
            Language::Go(go) => go.prepare(site, &StackInfo::of(&context.settings)).await,
            Language::Other(_) => Ok(()),
        }?)
    }

    async fn run(&self, context: &RunContext) -> Result<(), Diagnostics> {
        let site = &self.workspace.site;
        let server = ProgramServer::start(context)?.with_sources(&site.root, &site.directory);
        let outcome = self.run_against(&server, context).await;
        server.finish(outcome).await
    }

    fn cancel(&self) {
        self.cancel.cancel();
    }

    fn skips_code_on_unknowns(&self) -> bool {
        true
    }
}

impl Output {
    fn new(log: &Log) -> Self {
        let (stdout, stderr) = (Printed::new(log), Printed::new(log));
        Output { stdout, stderr, traces: Traces::default(), out_of_memory: false }
    }

    fn push(&mut self, stream: Stream, line: &str) {
        match stream {
            Stream::Stdout => self.stdout.push(line),
            Stream::Stderr => {
                self.out_of_memory |= line.contains("JavaScript heap out of memory");
                self.traces.push(line, |line| self.stderr.push(line));
            }
        }
    }

    fn flush(&mut self) {
        self.traces.flush(|line| self.stderr.push(line));
        self.stdout.flush();
        self.stderr.flush();
    }
}

fn failure(exit: Exit, out_of_memory: bool) -> Diagnostic {
    // The Automation API knows a failed program by the first words.
    let failure = Diagnostic::error(format!("an unhandled error occurred: the program {exit}"));
    match exit.signal() {
        _ if out_of_memory => failure.with_hint(
            "Node ran out of memory: set the runtime option `nodeargs: --max-old-space-size=8192`",
        ),
        Some(9) => failure.with_hint("the system may have run out of memory"),
        _ => failure,
    }
}
