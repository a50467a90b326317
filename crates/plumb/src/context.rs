//! What a command knows of its surroundings, and its two output streams.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use plumb_diag::Diagnostic;
use plumb_value::Redactor;
use serde::Serialize;

use crate::arguments::{Color, Globals};
use crate::error::{Error, Result};

/// Cheap to clone. Data goes to standard output and everything else to standard error.
#[derive(Clone)]
pub struct Context {
    pub globals: Globals,
    secrets: Arc<Mutex<Redactor>>,
    output_error: Arc<OnceLock<io::Error>>,
}

impl Context {
    pub fn new(globals: &Globals) -> Self {
        Context { globals: globals.clone(), secrets: Arc::default(), output_error: Arc::default() }
    }

    /// The working folder, after `--cwd`. Like Pulumi, it keeps the links that the shell came by,
    /// since the path of the project is the key to its selected stack.
    pub fn cwd(&self) -> Result<PathBuf> {
        let real = std::env::current_dir()
            .map_err(|error| Error::new(format!("cannot read the working folder: {error}")))?;
        let by_shell = env("PWD").map(PathBuf::from).filter(|path| {
            path.is_absolute() && path.canonicalize().is_ok_and(|target| target == real)
        });
        Ok(by_shell.map_or(real, |path| path.components().collect()))
    }

    /// A path as the user would write it in the working folder.
    pub fn relative(&self, path: &Path) -> String {
        let below = self.cwd().ok().and_then(|cwd| path.strip_prefix(cwd).ok());
        below.unwrap_or(path).display().to_string()
    }

    /// `PULUMI_HOME`, or `.pulumi` in the user's home. It may not exist yet.
    pub fn home(&self) -> Result<PathBuf> {
        match std::env::var_os("PULUMI_HOME").filter(|path| !path.is_empty()) {
            Some(path) => Ok(std::path::absolute(path)?),
            None => Ok(self.user_home()?.join(".pulumi")),
        }
    }

    pub fn user_home(&self) -> Result<PathBuf> {
        std::env::home_dir().ok_or_else(|| {
            Error::new("cannot find your home folder").with_hint("set HOME or PULUMI_HOME")
        })
    }

    /// Whether a person is there to answer questions and watch live progress.
    pub fn interactive(&self) -> bool {
        !self.globals.non_interactive
            && io::stdin().is_terminal()
            && capable(&io::stdout())
            && !in_continuous_integration()
    }

    /// Whether standard output takes colour.
    pub fn color(&self) -> bool {
        self.colors(&io::stdout())
    }

    fn colors(&self, stream: &impl IsTerminal) -> bool {
        match self.globals.color {
            Color::Always | Color::Raw => true,
            Color::Never => false,
            Color::Auto => std::env::var_os("NO_COLOR").is_none() && capable(stream),
        }
    }

    /// Teach this every secret as soon as it is read: logs and diagnostics mask what it knows.
    pub fn secrets(&self) -> MutexGuard<'_, Redactor> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes data. A reader that went away is no error; any other failure fails the command
    /// once it has finished, so that a deployment is never cut short by its own output.
    pub fn out(&self, data: impl AsRef<[u8]>) {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(data.as_ref()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                self.output_error.get_or_init(|| error);
            }
            _ => {}
        }
    }

    pub fn outln(&self, line: impl Display) {
        self.out(format!("{line}\n"));
    }

    /// Writes data as JSON, indented as Pulumi's is.
    pub fn out_json(&self, value: &impl Serialize) -> Result {
        let text = serde_json::to_string_pretty(value)
            .map_err(|error| Error::new(format!("cannot write JSON: {error}")))?;
        self.out(text + "\n");
        Ok(())
    }

    pub fn check_output(&self) -> Result {
        match self.output_error.get() {
            Some(error) => Err(Error::new(format!("cannot write to standard output: {error}"))),
            None => Ok(()),
        }
    }

    /// Writes a line for the user to standard error.
    pub fn note(&self, line: impl Display) {
        // There is nowhere left to report a failure.
        let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
    }

    pub fn report(&self, diagnostic: &Diagnostic) {
        let mut masked = diagnostic.clone();
        {
            let secrets = self.secrets();
            masked.message = secrets.redact(&diagnostic.message);
            masked.hint = diagnostic.hint.as_deref().map(|hint| secrets.redact(hint));
        }
        self.note(masked.render(self.colors(&io::stderr())));
    }

    pub fn report_all(&self, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|diagnostic| self.report(diagnostic));
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.report(&Diagnostic::warning(message));
    }
}

/// An environment variable that is set and not empty.
pub fn env(name: &str) -> Option<String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

/// The environment variables whose names and values are text.
pub fn text_variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

/// Whether an environment variable is `1` or `true`.
pub fn env_flag(name: &str) -> bool {
    env(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

fn capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && !env("TERM").is_some_and(|term| term.eq_ignore_ascii_case("dumb"))
}

/// Build servers often attach a terminal that nobody watches.
fn in_continuous_integration() -> bool {
    const MARKERS: [&str; 12] = [
        "APPVEYOR",
        "BITBUCKET_COMMIT",
        "BUILDKITE",
        "CIRCLECI",
        "CODEBUILD_BUILD_ARN",
        "GITHUB_ACTIONS",
        "GITLAB_CI",
        "JENKINS_URL",
        "PULUMI_CI_SYSTEM",
        "TEAMCITY_VERSION",
        "TF_BUILD",
        "TRAVIS",
    ];
    env("PULUMI_DISABLE_CI_DETECTION").is_none() && MARKERS.iter().any(|name| env(name).is_some())
}
