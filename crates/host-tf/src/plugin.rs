//! A provider's process and the connection to it.

use std::error::Error;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use plumb_diag::Diagnostic;
use plumb_ports::Log;
use plumb_process::{Launch, Process};
use plumb_proto::plugin::{Empty, StdioData};
use prost::Message;
use tokio::net::{TcpStream, UnixStream};
use tokio::time::timeout;
use tonic::Status;

use crate::reattach::Running;
use crate::rpc::Connection;

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const START_LIMIT: Duration = Duration::from_secs(60);
/// How long a process gets to end by itself.
const EXIT_GRACE: Duration = Duration::from_secs(2);
/// Leaves room for the socket's own name within the system's limit of about 100 bytes.
const LONGEST_TEMP_DIR: usize = 60;
const TAIL_LINES: usize = 25;
const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";
const STDIO: &str = "/plugin.GRPCStdio/StreamStdio";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    V5,
    V6,
}

#[derive(Clone, Debug)]
pub(crate) enum Socket {
    Unix(PathBuf),
    /// `HOST:PORT`.
    Tcp(String),
}

/// One call's paths in protocols 5 and 6.
#[derive(Clone, Copy)]
pub(crate) struct Method(&'static str, &'static str);

macro_rules! methods {
    ($($name:ident = $five:literal $six:literal;)*) => {$(
        pub(crate) const $name: Method =
            Method(concat!("/tfplugin5.Provider/", $five), concat!("/tfplugin6.Provider/", $six));
    )*};
}

impl Method {
    methods! {
        SCHEMA = "GetSchema" "GetProviderSchema";
        VALIDATE_PROVIDER = "PrepareProviderConfig" "ValidateProviderConfig";
        CONFIGURE = "Configure" "ConfigureProvider";
        STOP = "Stop" "StopProvider";
        VALIDATE_RESOURCE = "ValidateResourceTypeConfig" "ValidateResourceConfig";
        UPGRADE = "UpgradeResourceState" "UpgradeResourceState";
        READ = "ReadResource" "ReadResource";
        PLAN = "PlanResourceChange" "PlanResourceChange";
        APPLY = "ApplyResourceChange" "ApplyResourceChange";
        IMPORT = "ImportResourceState" "ImportResourceState";
        VALIDATE_DATA = "ValidateDataSourceConfig" "ValidateDataResourceConfig";
        READ_DATA = "ReadDataSource" "ReadDataSource";
        IDENTITY_SCHEMAS = "GetResourceIdentitySchemas" "GetResourceIdentitySchemas";
        UPGRADE_IDENTITY = "UpgradeResourceIdentity" "UpgradeResourceIdentity";
        MOVE = "MoveResourceState" "MoveResourceState";
        CALL_FUNCTION = "CallFunction" "CallFunction";
        VALIDATE_EPHEMERAL = "ValidateEphemeralResourceConfig" "ValidateEphemeralResourceConfig";
        OPEN_EPHEMERAL = "OpenEphemeralResource" "OpenEphemeralResource";
        RENEW_EPHEMERAL = "RenewEphemeralResource" "RenewEphemeralResource";
        CLOSE_EPHEMERAL = "CloseEphemeralResource" "CloseEphemeralResource";
    }
}

pub(crate) struct Plugin {
    /// How messages name it.
    pub label: String,
    pub protocol: Protocol,
    /// `None` for one that somebody else started, and will end.
    process: Option<Process>,
    connection: Connection,
}

impl Plugin {
    /// What the process prints goes to `logs`, if given.
    pub(crate) async fn start(
        mut command: Command,
        label: String,
        logs: Option<Log>,
    ) -> Result<Self, Diagnostic> {
        let failed = |cause: &str| format!("the Terraform provider {label} did not start: {cause}");
        let sockets =
            socket_folder().map_err(|error| Diagnostic::error(failed(&error.to_string())))?;
        command
            .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
            .env("PLUGIN_UNIX_SOCKET_DIR", &sockets)
            // A provider on our SDK then marks the secrets that a vendor's schema leaves unmarked.
            .env("PLUMB_MARK_SECRETS", "true")
            .env_remove("PLUGIN_CLIENT_CERT");
        let mut launch = Launch::new(command).remove_on_exit(sockets);
        if let Some(log) = logs.clone() {
            let label = label.clone();
            launch = launch
                .on_line(move |_, line| log.report(Diagnostic::info(format!("{label}: {line}"))));
        }
        let process = launch.spawn().await.map_err(|error| {
            Diagnostic::error(failed(&error.to_string()))
                .with_hint("check that the file is executable and was built for this platform")
        })?;
        let connecting = async {
            let line = process.handshake(START_LIMIT).await.map_err(|error| error.to_string())?;
            let (protocol, socket) = parse_handshake(&line)?;
            Ok::<_, String>((protocol, connect(Socket::Unix(socket)).await?))
        };
        let (protocol, connection) = match connecting.await {
            Ok(connected) => connected,
            Err(cause) => {
                process.kill().await;
                return Err(Diagnostic::error(with_tail(failed(&cause), &process)));
            }
        };
        tokio::spawn(drain_output(connection.clone(), label.clone(), logs));
        Ok(Plugin { label, protocol, process: Some(process), connection })
    }

    pub(crate) async fn attach(running: &Running, label: String) -> Result<Self, Diagnostic> {
        let connection = connect(running.socket.clone()).await.map_err(|cause| {
            Diagnostic::error(format!("the Terraform provider {label} is not running: {cause}"))
                .with_hint("TF_REATTACH_PROVIDERS names it; start it, or unset that")
        })?;
        Ok(Plugin { label, protocol: running.protocol, process: None, connection })
    }

    /// Has no deadline: a provider enforces its own timeouts, and a dropped call loses its state.
    pub(crate) async fn call<Q, A>(&self, method: Method, request: Q) -> Result<A, Diagnostic>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        match self.connection.call(self.path(method), &request).await {
            Ok(reply) => Ok(reply),
            Err(status) => Err(self.failure(method, status).await),
        }
    }

    /// `None` from a provider that is too old for this call.
    pub(crate) async fn call_if_known<Q, A>(
        &self,
        method: Method,
        request: Q,
    ) -> Result<Option<A>, Diagnostic>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        match self.connection.call(self.path(method), &request).await {
            Ok(reply) => Ok(Some(reply)),
            Err(status) if status.code() == tonic::Code::Unimplemented => Ok(None),
            Err(status) => Err(self.failure(method, status).await),
        }
    }

    fn path(&self, method: Method) -> &'static str {
        if self.protocol == Protocol::V5 { method.0 } else { method.1 }
    }

    async fn failure(&self, method: Method, status: Status) -> Diagnostic {
        let call = self.path(method).rsplit('/').next().unwrap_or_default();
        // A status that the provider did not send means that it is probably dying.
        if let Some(process) = &self.process
            && (status.source().is_some() || status.code() == tonic::Code::Unavailable)
        {
            _ = timeout(EXIT_GRACE, process.wait()).await;
        }
        match self.process.as_ref().and_then(Process::exit) {
            Some(exit) => self.fault(&format!("crashed during {call}: it {exit}")),
            None => {
                self.fault(&format!("failed {call}: {} ({:?})", status.message(), status.code()))
            }
        }
    }

    /// An error that is the provider's, not the user's. `what` completes a sentence about it.
    pub(crate) fn fault(&self, what: &str) -> Diagnostic {
        let message = format!("the Terraform provider {} {what}", self.label);
        Diagnostic::error(self.process.iter().fold(message, with_tail))
            .with_hint("this is most likely a fault in the provider; TF_LOG=debug shows its logs")
    }

    pub(crate) async fn shutdown(&self) {
        let Some(process) = &self.process else { return };
        // The process ends without answering.
        _ = timeout(EXIT_GRACE, self.connection.call::<Empty>(SHUTDOWN, &Empty {})).await;
        process.stop(EXIT_GRACE).await;
    }
}

/// The socket has no other guard than this folder's mode.
fn socket_folder() -> std::io::Result<PathBuf> {
    let usual = Some(std::env::temp_dir()).filter(|dir| dir.as_os_str().len() <= LONGEST_TEMP_DIR);
    let mut builder = tempfile::Builder::new();
    builder.prefix("plumb-").permissions(Permissions::from_mode(0o700));
    Ok(builder.tempdir_in(usual.unwrap_or_else(|| "/tmp".into()))?.keep())
}

fn parse_handshake(line: &str) -> Result<(Protocol, PathBuf), String> {
    match line.trim().split('|').collect::<Vec<_>>()[..] {
        ["1", "5", "unix", socket, "grpc", ..] => Ok((Protocol::V5, socket.into())),
        ["1", "6", "unix", socket, "grpc", ..] => Ok((Protocol::V6, socket.into())),
        ["1", "5" | "6", network, _, transport, ..] => Err(format!(
            "it offers {transport} over {network}, and plumb needs grpc over a Unix socket"
        )),
        ["1", version, _, _, ..] => {
            Err(format!("it speaks protocol {version}, and plumb speaks 5 and 6"))
        }
        _ => Err(format!("its first line is not a plugin's handshake: {line}")),
    }
}

async fn connect(socket: Socket) -> Result<Connection, String> {
    let connecting = async {
        Ok::<_, Box<dyn Error + Send + Sync>>(match &socket {
            Socket::Unix(path) => Connection::over(UnixStream::connect(path).await?).await?,
            Socket::Tcp(address) => {
                let stream = TcpStream::connect(address).await?;
                stream.set_nodelay(true)?;
                Connection::over(stream).await?
            }
        })
    };
    connecting.await.map_err(|error| match &socket {
        Socket::Unix(path) => format!("cannot connect to {}: {error}", path.display()),
        Socket::Tcp(address) => format!("cannot connect to {address}: {error}"),
    })
}

/// After its handshake a provider prints into this stream, and blocks if nobody reads it.
async fn drain_output(connection: Connection, label: String, logs: Option<Log>) {
    let Ok(mut stream) = connection.stream(STDIO, &Empty {}).await else { return };
    // Only whole lines are shown, since half a secret would escape masking.
    let mut pending = Vec::new();
    while let Ok(Some(chunk)) = stream.next::<StdioData>().await {
        let Some(log) = &logs else { continue };
        let newline = chunk.data.iter().rposition(|byte| *byte == b'\n');
        let end = newline.map(|at| pending.len() + at);
        pending.extend(chunk.data);
        if let Some(end) = end {
            log.report(Diagnostic::info(format!(
                "{label}: {}",
                String::from_utf8_lossy(&pending[..end])
            )));
            pending.drain(..=end);
        }
    }
}

/// Adds the end of the process's stderr, or the start of a Go panic, which says more.
fn with_tail(message: String, process: &Process) -> String {
    let tail = process.stderr_tail();
    let is_chatter = |line: &&str| {
        ["trace", "debug"]
            .iter()
            .any(|level| line.starts_with(&format!("{{\"@level\":\"{level}\"")))
    };
    let lines: Vec<&str> =
        tail.lines().filter(|line| !line.is_empty() && !is_chatter(line)).collect();
    let panic = lines
        .iter()
        .position(|line| line.starts_with("panic: ") || line.starts_with("fatal error: "));
    let shown =
        lines.iter().skip(panic.unwrap_or(lines.len().saturating_sub(TAIL_LINES))).take(TAIL_LINES);
    let heading = (!lines.is_empty()).then_some("\nits stderr ends with:");
    shown.fold(message + heading.unwrap_or_default(), |message, line| message + "\n  " + line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_handshakes_give_only_a_unix_socket_that_they_name() {
        plumb_fuzz::text(
            3000,
            &["1|5|unix|/tmp/plumb-a/plugin1|grpc|", "1|6|unix|é|grpc"],
            |line| {
                let Ok((protocol, socket)) = parse_handshake(line) else { return false };
                let number = if protocol == Protocol::V5 { 5 } else { 6 };
                assert!(
                    line.trim().starts_with(&format!("1|{number}|unix|{}|grpc", socket.display()))
                );
                true
            },
        );
    }
}
