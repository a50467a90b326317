//! Sends warnings and progress to Pulumi's engine.

use std::sync::{Arc, OnceLock};

use plumb_diag::Severity;
use plumb_ports::{Log, LogMessage};
use plumb_proto::pulumirpc::{LogRequest, LogSeverity};
use tokio::sync::{mpsc, oneshot};
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::{Channel, Endpoint};
use tonic_prost::ProstCodec;

pub(super) struct EngineLog {
    /// As `host:port`. A handshake's wins over the command line's.
    pub address: Arc<OnceLock<String>>,
    flushes: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

impl EngineLog {
    pub fn start(argument: Option<String>) -> (Log, EngineLog) {
        let (log, mut messages) = Log::channel();
        let (flushes, mut waiting) = mpsc::unbounded_channel::<oneshot::Sender<()>>();
        let address = Arc::new(OnceLock::<String>::new());
        let engine = Arc::clone(&address);
        tokio::spawn(async move {
            let mut channel = None;
            loop {
                tokio::select! {
                    biased;
                    Some(message) = messages.recv() => {
                        channel = channel.or_else(|| connect(engine.get().or(argument.as_ref())?));
                        send(channel.clone(), message).await;
                    }
                    Some(flushed) = waiting.recv() => flushed.send(()).unwrap_or_default(),
                    else => return,
                }
            }
        });
        (log, EngineLog { address, flushes })
    }

    /// The engine may end the process as soon as it has a reply, so what was logged goes first.
    pub async fn flush(&self) {
        let (flushed, done) = oneshot::channel();
        _ = self.flushes.send(flushed);
        _ = done.await;
    }
}

pub(super) fn connect(address: &str) -> Option<Channel> {
    Some(Endpoint::from_shared(format!("http://{address}")).ok()?.connect_lazy())
}

async fn send(channel: Option<Channel>, message: LogMessage) -> Option<()> {
    let (severity, message, urn, ephemeral) = match message {
        LogMessage::Diagnostic(problem) => {
            let is_warning = problem.severity == Severity::Warning;
            let severity = if is_warning { LogSeverity::Warning } else { LogSeverity::Info };
            (severity, problem.to_string(), problem.resource.clone(), false)
        }
        LogMessage::Status { urn, message } => (LogSeverity::Info, message, Some(urn), true),
        LogMessage::Secret(_) => return None,
    };
    let urn = urn.map(|urn| urn.to_string()).unwrap_or_default();
    let request = LogRequest { severity: severity.into(), message, urn, stream_id: 0, ephemeral };
    let (mut grpc, path) =
        (Grpc::new(channel?), PathAndQuery::from_static("/pulumirpc.Engine/Log"));
    grpc.ready().await.ok()?;
    let reply = grpc.unary(tonic::Request::new(request), path, ProstCodec::default()).await;
    reply.ok().map(tonic::Response::into_inner)
}
