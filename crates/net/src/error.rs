//! Why a request failed.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use url::Url;

/// A failed request. Its text holds no credentials and no query, which may be a signature.
#[derive(Debug, thiserror::Error)]
#[error("{address}: {cause}")]
pub struct Error {
    address: String,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("the server answered {0}")]
    Status(StatusCode, Box<HeaderMap>),
    #[error("{0}")]
    Transport(String),
    #[error("{0}")]
    NoConnection(String),
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub(crate) fn answer(url: &Url, status: StatusCode, headers: HeaderMap) -> Self {
        Error { address: printable(url), cause: Cause::Status(status, Box::new(headers)) }
    }

    pub(crate) fn transport(url: &Url, doing: &str, error: reqwest::Error) -> Self {
        if error.is_builder() {
            return Error::refused(url, root_cause(error));
        }
        let kind = if error.is_connect() { Cause::NoConnection } else { Cause::Transport };
        Error { address: printable(url), cause: kind(format!("{doing}: {}", root_cause(error))) }
    }

    pub(crate) fn silence(url: &Url, waited: std::time::Duration) -> Self {
        let cause = Cause::Transport(format!("no answer within {waited:?}"));
        Error { address: printable(url), cause }
    }

    pub(crate) fn refused(url: &Url, reason: impl Into<String>) -> Self {
        Error { address: printable(url), cause: Cause::Refused(reason.into()) }
    }

    /// The HTTP status, if the server answered.
    pub fn status(&self) -> Option<u16> {
        match &self.cause {
            Cause::Status(status, _) => Some(status.as_u16()),
            _ => None,
        }
    }

    /// A header of the server's answer.
    pub fn header(&self, name: &str) -> Option<&str> {
        match &self.cause {
            Cause::Status(_, headers) => headers.get(name)?.to_str().ok(),
            _ => None,
        }
    }

    /// Whether the same request might succeed a moment later.
    pub fn is_transient(&self) -> bool {
        matches!(self.cause, Cause::Transport(_) | Cause::NoConnection(_))
            || self.status().is_some_and(is_passing)
    }

    /// Whether no connection was made, so that the server cannot have acted on the request.
    pub fn is_unreachable(&self) -> bool {
        matches!(self.cause, Cause::NoConnection(_))
    }
}

/// 501 says that the server cannot do it at all.
pub(crate) fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..)
}

/// A URL without its user, password and query.
pub fn printable(url: &Url) -> String {
    let host = &url[url::Position::BeforeHost..url::Position::AfterPath];
    format!("{}://{host}", url.scheme())
}

/// The outer layers only name libraries.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
