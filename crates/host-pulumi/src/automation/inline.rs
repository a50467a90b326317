//! A program that is a function in the caller's own process.

use std::error::Error;
use std::net::TcpStream;
use std::path::PathBuf;

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_ports::{Program, RunContext};
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::language_runtime_client::LanguageRuntimeClient;
use tokio::sync::watch;
use tonic::transport::Channel;

use crate::channel::connect;
use crate::server::{ProgramServer, run_request};
use crate::wire::MAX_MESSAGE_BYTES;

/// Runs the program of `--client`. Nothing is started: the caller serves `LanguageRuntime`.
pub struct InlineProgram {
    address: String,
    channel: Channel,
    directory: PathBuf,
    cancelled: watch::Sender<bool>,
}

impl InlineProgram {
    /// `directory` is where the program's sources are. Fails at once if nothing listens.
    pub fn new(address: &str, directory: PathBuf) -> Result<Self, Diagnostic> {
        let unusable = |cause: String| {
            Diagnostic::error(format!("cannot reach the inline program of --client: {cause}"))
        };
        let channel = connect(address).map_err(unusable)?;
        TcpStream::connect(address).map_err(|error| unusable(format!("{address}: {error}")))?;
        let cancelled = watch::Sender::new(false);
        Ok(InlineProgram { address: address.to_owned(), channel, directory, cancelled })
    }

    async fn call(&self, request: rpc::RunRequest) -> Result<(), Diagnostics> {
        let mut client = LanguageRuntimeClient::new(self.channel.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        // The libraries look for these words to class a failure as the program's.
        let unhandled = |text| Diagnostic::error(format!("an unhandled error occurred: {text}"));
        match client.run(request).await.map(tonic::Response::into_inner) {
            Ok(reply) if !reply.error.is_empty() => Err(unhandled(reply.error.trim_end()).into()),
            Ok(reply) if reply.bail => Err(Diagnostics::default()),
            Ok(_) => Ok(()),
            Err(status) if status.source().is_none() => Err(unhandled(status.message()).into()),
            Err(_) => Err(Diagnostic::error(format!(
                "the process of the inline program at {} has ended",
                self.address
            ))
            .into()),
        }
    }
}

#[async_trait]
impl Program for InlineProgram {
    async fn run(&self, context: &RunContext) -> Result<(), Diagnostics> {
        let server = ProgramServer::start(context)?.with_sources(&self.directory, &self.directory);
        let request = rpc::RunRequest {
            args: vec![server.address().to_owned()],
            pwd: self.directory.to_string_lossy().into_owned(),
            ..run_request(&context.settings, server.address())
        };
        // The caller has no way to stop the function, so it is left behind.
        let mut cancelled = self.cancelled.subscribe();
        let outcome = tokio::select! {
            outcome = self.call(request) => outcome,
            _ = cancelled.wait_for(|cancelled| *cancelled) => return Err(Diagnostics::default()),
        };
        server.finish(outcome).await
    }

    fn cancel(&self) {
        self.cancelled.send_replace(true);
    }

    fn skips_code_on_unknowns(&self) -> bool {
        true
    }
}
