//! A failed request, and how far it got.

use std::fmt;

use plumb_diag::Diagnostic;
use plumb_model::ProviderError;
use serde_json::Value as Json;

/// Why a request to the API server failed.
#[derive(Clone, Debug)]
pub(crate) struct ApiError {
    pub cause: Cause,
    pub message: String,
    pub hint: Option<String>,
    /// The `Status` object of the answer, or null.
    pub status: Box<Json>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// There is no usable kubeconfig, or no connection. The request never left.
    Unreachable,
    /// There are no credentials to be had, or the server refused them.
    Credentials,
    /// The request left and no answer came, so it may have taken effect.
    Unanswered,
    Answer(u16),
}

impl ApiError {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        ApiError { cause, message: message.into(), hint: None, status: Box::default() }
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        ApiError { hint: Some(hint.into()), ..self }
    }

    /// Refused credentials do not count: the cluster and its objects are still there.
    pub fn is_unreachable(&self) -> bool {
        self.cause == Cause::Unreachable
    }

    /// Whether it may well be over in a moment.
    pub fn is_passing(&self) -> bool {
        matches!(self.cause, Cause::Unreachable | Cause::Unanswered | Cause::Answer(429 | 500..))
    }

    pub fn is_not_found(&self) -> bool {
        self.cause == Cause::Answer(404)
    }

    /// Says what could not be done, such as "create ConfigMap default/settings".
    pub fn doing(self, action: impl fmt::Display) -> Self {
        ApiError { message: format!("cannot {action}: {}", self.message), ..self }
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<ApiError> for Diagnostic {
    fn from(error: ApiError) -> Self {
        let mut diagnostic = Diagnostic::error(error.message);
        diagnostic.hint = error.hint;
        diagnostic
    }
}

impl From<ApiError> for ProviderError {
    fn from(error: ApiError) -> Self {
        Diagnostic::from(error).into()
    }
}
