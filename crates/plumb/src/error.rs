//! How a command fails: what to tell the user, and the exit code.

use plumb_diag::{Diagnostic, Diagnostics};

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Pulumi's exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Anything unclassified, a failed deployment and a command line that does not parse.
    Failure = 1,
    /// A command that cannot go on as invoked, such as one that needs `--yes`.
    Invocation = 2,
    Authentication = 3,
    StackNotFound = 6,
    UnexpectedChanges = 7,
    Cancelled = 8,
    Internal = 255,
}

#[derive(Debug)]
pub struct Error {
    pub diagnostics: Diagnostics,
    pub exit: Exit,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    /// A failure that the user has been told about already.
    pub fn reported() -> Self {
        Diagnostics::default().into()
    }

    pub fn internal() -> Self {
        Error::new("plumb met a bug of its own and stopped")
            .with_hint("please report it with the message above")
            .with_exit(Exit::Internal)
    }

    pub fn with_exit(mut self, exit: Exit) -> Self {
        self.exit = exit;
        self
    }

    /// Sets the hint of the last diagnostic.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        if let Some(last) = self.diagnostics.last_mut() {
            last.hint = Some(hint.into());
        }
        self
    }
}

impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        Error { diagnostics, exit: Exit::Failure }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Diagnostics::from(diagnostic).into()
    }
}

/// Use `fs_err`, whose errors name the path.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Error::new(error.to_string())
    }
}
