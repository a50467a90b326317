use std::error::Error as _;

use plumb_diag::Diagnostic;

/// Why there are no credentials. It holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{diagnostic}")]
#[non_exhaustive]
pub struct Error {
    pub diagnostic: Diagnostic,
    /// Whether the same request might succeed a moment later.
    pub transient: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Error { diagnostic: self.diagnostic.with_hint(hint), ..self }
    }

    /// `attempt` finishes the sentence "cannot ...".
    pub(crate) fn during(mut self, attempt: &str) -> Self {
        self.diagnostic.message = format!("cannot {attempt}: {}", self.diagnostic.message);
        self
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Error { diagnostic, transient: false }
    }
}

impl From<plumb_net::Error> for Error {
    fn from(error: plumb_net::Error) -> Self {
        Error { transient: error.is_transient(), ..Error::new(error.to_string()) }
    }
}

impl From<reqsign::Error> for Error {
    fn from(error: reqsign::Error) -> Self {
        // Of its causes only ours are told, since others may quote a document that holds a secret.
        let causes = std::iter::successors(error.source(), |cause| (*cause).source());
        let ours = causes.filter_map(|cause| cause.downcast_ref::<reqsign::Error>());
        let message = ours.fold(error.to_string(), |message, cause| format!("{message}: {cause}"));
        Error { transient: error.is_retryable(), ..Error::new(message) }
    }
}

impl From<Error> for reqsign::Error {
    fn from(error: Error) -> Self {
        reqsign::Error::unexpected(&error.diagnostic.message).set_retryable(error.transient)
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        error.diagnostic
    }
}
