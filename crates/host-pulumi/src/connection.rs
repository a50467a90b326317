//! A provider's process and the line to it: starting, calling, and noticing that it is gone.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use plumb_diag::{Diagnostic, Severity};
use plumb_model::{Aftermath, ProviderError, ProviderResult};
use plumb_ports::Log;
use plumb_process::{HandshakeError, Launch, Process};
use plumb_proto::pulumirpc::resource_provider_client::ResourceProviderClient;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tonic::transport::Channel;
use tonic::{Code, Response, Status};

use crate::channel::{connect_to_port, parse_port};
use crate::status;
use crate::wire::MAX_MESSAGE_BYTES;

pub(crate) type Client = ResourceProviderClient<Channel>;

/// How long a provider has for what should be immediate: to exit, or to take a notice.
const MOMENT: Duration = Duration::from_secs(2);

const STDERR_LINES: usize = 40;

/// How long to wait for a provider before it counts as hung.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patience {
    pub start: Duration,
    /// For changes still in flight after a cancellation. Giving up may lose an object's ID.
    pub cancel: Duration,
}

pub(crate) const START_TIMEOUT_VARIABLE: &str = "PLUMB_PROVIDER_START_TIMEOUT";
pub(crate) const CANCEL_TIMEOUT_VARIABLE: &str = "PLUMB_PROVIDER_CANCEL_TIMEOUT";

/// What is at stake if a call is never answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    None,
    /// It registers resources, whose changes the engine follows by itself.
    Program,
    Mutation,
}

/// One use of an RPC.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call(pub &'static str, pub Effect);

pub(crate) struct Connection {
    name: String,
    client: Client,
    /// `None` for a provider that the user runs in a debugger.
    process: Option<Process>,
    patience: Patience,
    cancelled: watch::Sender<bool>,
    /// Silences the noise that some runtimes make when they are interrupted.
    closing: Arc<AtomicBool>,
}

impl Connection {
    /// Starts a provider, whose output is logged at `severity`.
    pub(crate) async fn spawn(
        name: &str,
        launch: Launch,
        patience: Patience,
        log: &Log,
        severity: Severity,
    ) -> Result<Self, Diagnostic> {
        let closing = Arc::new(AtomicBool::new(false));
        let (log, silenced, prefix) = (log.clone(), closing.clone(), name.to_owned());
        let launch = launch.on_line(move |_, line| {
            if !line.trim().is_empty() && !silenced.load(Ordering::Relaxed) {
                log.report(Diagnostic::new(severity, format!("{prefix}: {line}")));
            }
        });
        let failed =
            |cause: &dyn std::fmt::Display| format!("the provider `{name}` did not start: {cause}");
        let process = launch.spawn().await.map_err(|error| Diagnostic::error(failed(&error)))?;

        let announced = process.handshake(patience.start).await;
        let failure = match announced.as_deref().map(|line| (parse_port(line), line)) {
            Ok((Some(port), _)) => {
                return Ok(Connection {
                    process: Some(process),
                    closing,
                    ..Connection::attach(name, port, patience)?
                });
            }
            Ok((None, line)) => Diagnostic::error(failed(&format_args!(
                "its first line of output must be a port, but is `{line}`"
            ))),
            Err(error @ HandshakeError::Exited(_)) => Diagnostic::error(failed(error)),
            Err(error) => slow_start(failed(error)),
        };
        process.kill().await;
        Err(with_stderr(failure, &process))
    }

    pub(crate) fn attach(name: &str, port: u16, patience: Patience) -> Result<Self, Diagnostic> {
        let channel = connect_to_port(port).map_err(|cause| {
            Diagnostic::error(format!("cannot reach the provider `{name}`: {cause}"))
        })?;
        Ok(Connection {
            name: name.to_owned(),
            client: Client::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES),
            process: None,
            patience,
            cancelled: watch::Sender::new(false),
            closing: Arc::default(),
        })
    }

    pub(crate) fn client(&self) -> Client {
        self.client.clone()
    }

    /// Makes a call that is part of starting. `None` if the provider lacks it.
    pub(crate) async fn greet<T, F>(
        &self,
        method: &'static str,
        send: impl Fn(Client) -> F,
    ) -> Result<Option<T>, Diagnostic>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        // Some providers print their port just before they listen on it.
        let persistent = async {
            for _ in 0..100 {
                match send(self.client()).await {
                    Err(status) if status.code() == Code::Unavailable => sleep(MOMENT / 100).await,
                    answer => return answer,
                }
            }
            send(self.client()).await
        };
        let call = Call(method, Effect::None);
        match timeout(self.patience.start, self.answer(call, persistent)).await {
            Ok(Ok(Ok(reply))) => Ok(Some(reply)),
            Ok(Ok(Err(status))) if status.code() == Code::Unimplemented => Ok(None),
            Ok(Ok(Err(status))) => Err(one_diagnostic(self.refusal(call, &status).await)),
            Ok(Err(error)) => Err(one_diagnostic(error)),
            Err(_) => {
                let (name, limit) = (&self.name, self.patience.start);
                Err(self.with_stderr(slow_start(format!(
                    "the provider `{name}` did not answer {method} within {limit:?}"
                ))))
            }
        }
    }

    /// Makes a call whose errors need no special reading.
    pub(crate) async fn reply<T>(
        &self,
        call: Call,
        sending: impl Future<Output = Result<Response<T>, Status>>,
    ) -> ProviderResult<T> {
        match self.answer(call, sending).await? {
            Ok(reply) => Ok(reply),
            Err(status) => Err(self.refusal(call, &status).await),
        }
    }

    /// The outer error is for a provider that died or hung; the inner goes to [`Self::refusal`].
    pub(crate) async fn answer<T>(
        &self,
        call: Call,
        sending: impl Future<Output = Result<Response<T>, Status>>,
    ) -> ProviderResult<Result<T, Status>> {
        let Call(method, effect) = call;
        if let Some(exit) = self.process.as_ref().and_then(Process::exit) {
            return Err(
                self.fault(Call(method, Effect::None), format_args!("{exit} before {method}"))
            );
        }
        let grace = match effect {
            Effect::None => self.patience.cancel.min(MOMENT),
            Effect::Program | Effect::Mutation => self.patience.cancel,
        };
        tokio::select! {
            biased;
            // tonic panics on error details that are not base64.
            answer = AssertUnwindSafe(sending).catch_unwind() => match answer {
                Ok(answer) => Ok(answer.map(Response::into_inner)),
                Err(_) => Err(self.violation(call, "its error could not be read")),
            },
            exit = self.gone() => Err(self.fault(call, format_args!("{exit} during {method}"))),
            () = self.cancelled_for(grace) => {
                Err(self.fault(call, format_args!("did not finish {method} within {grace:?} of being cancelled")))
            }
        }
    }

    pub(crate) async fn refusal(&self, call: Call, status: &Status) -> ProviderError {
        let method = call.0;
        if status::is_lost_answer(status) {
            let exit = match &self.process {
                Some(process) if std::error::Error::source(status).is_some() => {
                    timeout(MOMENT, process.wait()).await.ok()
                }
                _ => None,
            };
            return match exit {
                Some(exit) => self.fault(call, format_args!("{exit} during {method}")),
                None => self.fault(
                    call,
                    format_args!("gave no usable answer to {method}: {}", status.message()),
                ),
            };
        }
        let mut diagnostics = status::diagnostics(status);
        if let (Code::Unimplemented, Some(first)) = (status.code(), diagnostics.first_mut()) {
            first.message = format!(
                "the provider `{}` does not implement {method}: {}",
                self.name, first.message
            );
        }
        diagnostics.into()
    }

    /// The error for a reply that the protocol does not allow.
    pub(crate) fn violation(&self, call: Call, cause: impl std::fmt::Display) -> ProviderError {
        self.fault(call, format_args!("broke the protocol in its reply to {}: {cause}", call.0))
    }

    fn fault(&self, Call(_, effect): Call, what: std::fmt::Arguments) -> ProviderError {
        let diagnostic = Diagnostic::error(format!("the provider `{}` {what}", self.name));
        ProviderError {
            diagnostics: self.with_stderr(diagnostic).into(),
            aftermath: if effect == Effect::Mutation {
                Aftermath::Unknown
            } else {
                Aftermath::Unchanged
            },
        }
    }

    fn with_stderr(&self, diagnostic: Diagnostic) -> Diagnostic {
        match &self.process {
            Some(process) => with_stderr(diagnostic, process),
            None => diagnostic,
        }
    }

    /// Resolves a little after the exit, since a reply may still be in the socket.
    async fn gone(&self) -> plumb_process::Exit {
        let Some(process) = &self.process else { return std::future::pending().await };
        let exit = process.wait().await;
        sleep(MOMENT / 4).await;
        exit
    }

    async fn cancelled_for(&self, grace: Duration) {
        // The sender lives as long as `self`.
        let _ = self.cancelled.subscribe().wait_for(|cancelled| *cancelled).await;
        sleep(grace).await;
    }

    /// The request is advice, so a provider may lack it or ignore it.
    pub(crate) async fn cancel(&self) {
        if !self.cancelled.send_replace(true) {
            let _ = timeout(MOMENT, self.client().cancel(())).await;
        }
    }

    pub(crate) async fn close(&self) {
        let Some(process) = &self.process else { return };
        // Providers take `Cancel` as the cue to clean up.
        self.cancel().await;
        self.closing.store(true, Ordering::Relaxed);
        process.interrupt();
        process.stop(MOMENT).await;
    }
}

/// For the places where only one diagnostic fits.
pub(crate) fn one_diagnostic(error: ProviderError) -> Diagnostic {
    let merged = error.diagnostics.into_iter().reduce(|mut first, next| {
        first.message = format!("{}\n{}", first.message, next.message);
        first
    });
    merged.unwrap_or_else(|| Diagnostic::error("the provider failed"))
}

fn slow_start(message: String) -> Diagnostic {
    Diagnostic::error(message)
        .with_hint(format!("if it is only slow, set {START_TIMEOUT_VARIABLE}=5m"))
}

fn with_stderr(mut diagnostic: Diagnostic, process: &Process) -> Diagnostic {
    let tail = process.stderr_tail();
    let lines: Vec<&str> = tail.trim().lines().collect();
    // A Go panic gives its cause first, and then a long trace.
    let panic = lines
        .iter()
        .rposition(|line| line.starts_with("panic: ") || line.starts_with("fatal error: "));
    let start = panic.unwrap_or(lines.len().saturating_sub(STDERR_LINES));
    if !lines.is_empty() {
        diagnostic.message.push_str("\nits last error output:");
        diagnostic
            .message
            .extend(lines[start..].iter().take(STDERR_LINES).flat_map(|line| ["\n  ", line]));
    }
    diagnostic
}
