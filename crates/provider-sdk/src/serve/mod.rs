//! The provider's process.

mod construct;
mod engine_log;
pub(crate) mod grpc;
mod pulumi;
mod tls;

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, UnixListener};
use tokio::signal::unix::{SignalKind, signal};

pub(crate) use self::construct::Monitor;
use self::pulumi::PulumiServer;
use crate::Provider;
use crate::terraform::TerraformServer;

const TERRAFORM_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// Time for an answer that is ready to reach the socket.
const LAST_REPLY: Duration = Duration::from_millis(5);

const HELP: &str = "This is a provider plugin, which plumb, Pulumi, OpenTofu or Terraform starts.

  --schema   print its schema in Pulumi's format
  --docs     print its reference in Markdown
  --version  print its version";

/// The whole of a provider's `main`. It speaks Terraform's protocol 6 if a Terraform host started
/// the process, and Pulumi's otherwise. Calls share one thread, so they should not block for long.
pub fn serve<P: Provider>() -> ExitCode {
    let arguments: Vec<String> =
        std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()).collect();
    let outcome = match arguments.first().map(String::as_str) {
        Some("--schema") => say(&crate::schema::<P>()),
        Some("--docs") => say(crate::docs::<P>().trim_end()),
        Some("--version") => say(P::package().version.unwrap_or_default()),
        Some("--help" | "-h") => say(HELP),
        _ => run::<P>(arguments.last()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}

fn say(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

fn run<P: Provider>(engine: Option<&String>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        // Ctrl-C reaches the host too, which cancels and then waits for what is in flight.
        let _interrupts = signal(SignalKind::interrupt())?;
        let mut terminated = signal(SignalKind::terminate())?;
        let serving = async {
            match std::env::var("TF_PLUGIN_MAGIC_COOKIE").as_deref() {
                Ok(TERRAFORM_COOKIE) => serve_terraform::<P>().await,
                _ => serve_pulumi::<P>(engine).await,
            }
        };
        tokio::select! {
            outcome = serving => outcome,
            _ = terminated.recv() => Ok(()),
            () = orphaned() => Ok(()),
        }
    });
    runtime.shutdown_background();
    outcome
}

/// Ends when the host has died without stopping this process.
async fn orphaned() {
    let parent = std::os::unix::process::parent_id();
    while std::os::unix::process::parent_id() == parent {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

async fn serve_pulumi<P: Provider>(engine: Option<&String>) -> io::Result<()> {
    let server = Arc::new(PulumiServer::<P>::new(engine.cloned()));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let mut interrupts = signal(SignalKind::interrupt())?;
    say(&listener.local_addr()?.port().to_string())?;
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                let (stream, _) = accepted?;
                _ = stream.set_nodelay(true);
                tokio::spawn(grpc::converse(stream, Arc::clone(&server)));
            }
            // An engine ends a plugin with `Cancel` and then this signal.
            _ = interrupts.recv() => if server.is_done() {
                tokio::time::sleep(LAST_REPLY).await;
                return Ok(());
            }
        }
    }
}

async fn serve_terraform<P: Provider>() -> io::Result<()> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    if variable("PLUGIN_PROTOCOL_VERSIONS").is_some_and(|all| !all.split(',').any(|it| it == "6")) {
        return Err(io::Error::other("this provider needs a host that speaks protocol 6"));
    }
    let tls = variable("PLUGIN_CLIENT_CERT").map(|host| tls::Mutual::with(&host)).transpose()?;
    let parent = variable("PLUGIN_UNIX_SOCKET_DIR").map_or_else(std::env::temp_dir, Into::into);
    let private = std::fs::Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("p").permissions(private).tempdir_in(parent)?;
    let socket = folder.path().join("s");
    let listener = UnixListener::bind(&socket)?;
    let certificate = tls.as_ref().map_or("", |tls| &tls.certificate);
    say(&format!("1|6|unix|{}|grpc|{certificate}", socket.display()))?;

    let server = Arc::new(TerraformServer::<P>::new());
    while let Some(accepted) = server.ended.run_until_cancelled(listener.accept()).await {
        let (stream, server) = (accepted?.0, Arc::clone(&server));
        let acceptor = tls.as_ref().map(|tls| tls.acceptor.clone());
        tokio::spawn(async move {
            let Some(acceptor) = acceptor else { return grpc::converse(stream, server).await };
            if let Ok(stream) = acceptor.accept(stream).await {
                grpc::converse(stream, server).await;
            }
        });
    }
    Ok(())
}
