//! What a provider's code fails with, and what the SDK concludes from that.

use std::fmt;

use plumb_diag::Diagnostic;
use tonic::Code;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call to the service failed.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) class: Class,
    message: String,
    hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Failed,
    NotFound,
    Transient,
    Unreachable,
    /// From the default [`Resource::update`](crate::Resource::update).
    NoUpdate,
}

impl Error {
    pub fn new(message: impl fmt::Display) -> Self {
        Error { class: Class::Failed, message: message.to_string(), hint: None }
    }

    /// From a read, it means that the object is gone; from a delete, that there is nothing to do.
    pub fn not_found(message: impl fmt::Display) -> Self {
        Error::new(message).of_class(Class::NotFound)
    }

    /// The service did not answer. A read is tried again; a write never is, and a create stays
    /// pending, since the object may exist.
    pub fn transient(message: impl fmt::Display) -> Self {
        Error::new(message).of_class(Class::Transient)
    }

    /// The request never left, as when the connection is refused. A read is tried again.
    pub fn unreachable(message: impl fmt::Display) -> Self {
        Error::new(message).of_class(Class::Unreachable)
    }

    /// Names the call that failed.
    pub fn during(self, operation: impl fmt::Display) -> Self {
        Error { message: format!("{operation} failed: {}", self.message), ..self }
    }

    /// Adds the ID by which the service's operators can find the call.
    pub fn with_trace(self, trace: impl fmt::Display) -> Self {
        Error { message: format!("{} (trace ID {trace})", self.message), ..self }
    }

    /// Adds the likely fix.
    pub fn with_hint(self, hint: impl fmt::Display) -> Self {
        Error { hint: Some(hint.to_string()), ..self }
    }

    pub fn is_not_found(&self) -> bool {
        self.class == Class::NotFound
    }

    pub(crate) fn of_class(self, class: Class) -> Self {
        Error { class, ..self }
    }

    pub(crate) fn inside(self, key: &str) -> Self {
        Error { message: format!("{key}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Self {
        let mut causes =
            std::iter::successors(std::error::Error::source(&status), |it| it.source());
        let never_left = causes.any(|cause| cause.is::<tonic::ConnectError>());
        Error::new(format!("{} ({:?})", status.message(), status.code())).of_class(
            match status.code() {
                _ if never_left => Class::Unreachable,
                Code::NotFound => Class::NotFound,
                Code::Unavailable | Code::DeadlineExceeded => Class::Transient,
                _ => Class::Failed,
            },
        )
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Error::not_found(error),
            _ => Error::new(error),
        }
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let mut diagnostic = Diagnostic::error(error.message);
        diagnostic.hint = error.hint;
        diagnostic
    }
}

impl From<Error> for plumb_model::ProviderError {
    fn from(error: Error) -> Self {
        Diagnostic::from(error).into()
    }
}
