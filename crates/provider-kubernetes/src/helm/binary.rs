//! Runs `helm`. Whatever the user wrote is a flag's `=value` or follows `--`, so it stays text.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;

use futures_util::FutureExt;
use plumb_diag::Diagnostic;
use plumb_process::{Launch, SpawnError, Stream};
use plumb_provider_sdk::Context;
use tokio::sync::{OnceCell, mpsc};

use super::hidden::HiddenFile;
use super::progress::{LogLine, Progress};

const OLDEST_MAJOR: u32 = 4;
const INSTALL_HINT: &str = "install Helm 4 and put `helm` on PATH";

/// Each would send `helm` to another cluster, or as another user, than the provider's.
const REDIRECTIONS: [&str; 8] = [
    "HELM_KUBEAPISERVER",
    "HELM_KUBEASGROUPS",
    "HELM_KUBEASUSER",
    "HELM_KUBECAFILE",
    "HELM_KUBECONTEXT",
    "HELM_KUBEINSECURE_SKIP_TLS_VERIFY",
    "HELM_KUBETLS_SERVER_NAME",
    "HELM_KUBETOKEN",
];

/// The engine's, which neither `helm` nor a plugin or post-renderer needs.
const ENGINE_SECRETS: [&str; 2] = ["PULUMI_CONFIG", "PULUMI_CONFIG_PASSPHRASE"];

/// One run of `helm`.
#[must_use]
pub(super) struct Call {
    command: Command,
    operands: Vec<OsString>,
    input: Option<Vec<u8>>,
    hidden: Vec<HiddenFile>,
    scratch: Vec<OsString>,
}

impl Call {
    pub fn new(words: &[&str]) -> Self {
        let mut command = Command::new("helm");
        command.args(words).env_remove("HELM_DEBUG").env("NO_COLOR", "1");
        REDIRECTIONS.iter().chain(&ENGINE_SECRETS).for_each(|name| _ = command.env_remove(name));
        Call { command, operands: Vec::new(), input: None, hidden: Vec::new(), scratch: Vec::new() }
    }

    pub fn switch(mut self, flag: &str, is_on: bool) -> Self {
        self.command.args(is_on.then_some(flag));
        self
    }

    /// Left out if it is empty.
    pub fn option(self, flag: &str, value: &str) -> Self {
        self.switch(&format!("{flag}={value}"), !value.is_empty())
    }

    pub fn operand(mut self, operand: impl AsRef<OsStr>) -> Self {
        self.operands.push(operand.as_ref().to_owned());
        self
    }

    pub fn variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets the variable to the path of a file with this content.
    pub fn hidden_file(mut self, name: &str, content: &str) -> Result<Self, Diagnostic> {
        let file = HiddenFile::new(content).map_err(no_scratch)?;
        self.command.env(name, file.path());
        self.hidden.push(file);
        Ok(self)
    }

    pub fn values(mut self, values: Vec<u8>) -> Self {
        self.input = Some(values);
        self.option("--values", "-")
    }

    /// The folder goes when `helm` ends, even if the provider is killed.
    pub fn consuming(mut self, folder: &Path) -> Self {
        self.scratch.push(folder.into());
        self
    }

    fn launch(mut self) -> (Launch, Vec<HiddenFile>) {
        self.command.arg("--").args(self.operands);
        let launch =
            self.scratch.into_iter().fold(Launch::new(self.command), Launch::remove_on_exit);
        (self.input.into_iter().fold(launch, Launch::input), self.hidden)
    }

    /// For a call that leaves the cluster as it is. Gives its standard output.
    pub async fn output(self, cx: &Context) -> Result<String, Diagnostic> {
        tokio::select! {
            output = self.output_regardless() => output,
            () = cx.cancelled() => Err(Diagnostic::error("the run was cancelled")),
        }
    }

    /// Even in a run that was cancelled, whose state must still say what became of a write.
    pub async fn output_regardless(self) -> Result<String, Diagnostic> {
        let (launch, _hidden) = self.launch();
        let output = launch.output().await.map_err(did_not_start)?;
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        if output.status.success() {
            return Ok(stdout);
        }
        let cause = cause_in(&String::from_utf8_lossy(&output.stderr));
        let cause = cause.unwrap_or_else(|| format!("helm ended with {}", output.status));
        // `helm lint` and `helm repo update` print the causes, and fail with a summary.
        let findings =
            stdout.lines().filter(|line| line.starts_with("[ERROR]") || line.starts_with('\t'));
        Err(Diagnostic::error(findings.fold(cause, |all, finding| format!("{all}\n{finding}"))))
    }

    /// For a call that changes the cluster. Says what it waits for, and passes a cancellation on,
    /// so that `helm` can record it. `on_stdout` gets each line of its standard output.
    pub async fn follow(
        self,
        cx: &Context,
        mut on_stdout: impl FnMut(String),
    ) -> Result<(), Diagnostic> {
        if cx.cancelled().now_or_never().is_some() {
            return Err(Diagnostic::error("the run was cancelled"));
        }
        // Only its debug log names the object that it waits for.
        let (launch, _hidden) = self.switch("--debug", true).launch();
        let (sender, mut lines) = mpsc::unbounded_channel();
        let launch = launch.on_line(move |stream, line| _ = sender.send((stream, line.to_owned())));
        let helm = launch.without_handshake().spawn().await.map_err(did_not_start)?;
        let (mut progress, mut is_cancelled) = (Progress::default(), false);
        let mut take = |(stream, line): (Stream, String)| match stream {
            Stream::Stdout => on_stdout(line),
            Stream::Stderr => LogLine::parse(&line).iter().for_each(|line| progress.show(line, cx)),
        };
        let exit = loop {
            tokio::select! {
                Some(line) = lines.recv() => take(line),
                () = cx.cancelled(), if !is_cancelled => {
                    is_cancelled = true;
                    helm.interrupt();
                }
                exit = helm.wait() => break exit,
            }
        };
        std::iter::from_fn(|| lines.try_recv().ok()).for_each(take);
        if exit.success() {
            return Ok(());
        }
        let cause = match is_cancelled {
            true => "the run was cancelled".to_owned(),
            false => cause_in(&helm.stderr_tail()).unwrap_or_else(|| format!("helm {exit}")),
        };
        Err(Diagnostic::error(progress.explain(cause)))
    }
}

/// Helm's error, without its log.
fn cause_in(stderr: &str) -> Option<String> {
    let lines: Vec<&str> = stderr.lines().filter(|line| !line.starts_with("level=")).collect();
    let start = lines.iter().position(|line| line.starts_with("Error: ")).unwrap_or(0);
    let mut cause = lines[start..].join("\n");
    for prefix in ["Error: ", "INSTALLATION FAILED: ", "UPGRADE FAILED: "] {
        cause = cause.strip_prefix(prefix).unwrap_or(&cause).trim().to_owned();
    }
    Some(cause).filter(|cause| !cause.is_empty())
}

fn did_not_start(error: SpawnError) -> Diagnostic {
    match error.source.kind() {
        io::ErrorKind::NotFound => {
            Diagnostic::error("a Helm release needs the `helm` program, which is not on PATH")
        }
        _ => Diagnostic::error(error.to_string()),
    }
    .with_hint(INSTALL_HINT)
}

pub(super) fn no_scratch(error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot make a temporary file for helm: {error}"))
}

/// Fails unless a recent enough `helm` is there. It asks once.
pub(super) async fn require_helm(cx: &Context) -> Result<(), Diagnostic> {
    static FOUND: OnceCell<()> = OnceCell::const_new();
    let ask = || async {
        let version = Call::new(&["version", "--template={{.Version}}"]).output(cx).await?;
        let major = version.trim().trim_start_matches('v').split('.').next();
        if major.and_then(|major| major.parse::<u32>().ok()) >= Some(OLDEST_MAJOR) {
            return Ok(());
        }
        let problem =
            format!("`helm` is {}, but a release needs Helm {OLDEST_MAJOR}", version.trim());
        Err(Diagnostic::error(problem).with_hint(INSTALL_HINT))
    };
    FOUND.get_or_try_init(ask).await.map(drop)
}
