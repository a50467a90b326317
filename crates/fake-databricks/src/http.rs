//! The service's answers and refusals, as HTTP carries them.

use plumb_fake_http::Reply;
use serde_json::{Value as Json, json};

pub(crate) type Outcome<T = Json> = Result<T, Refusal>;

pub(crate) struct Refusal {
    pub status: u16,
    pub body: String,
    pub retry_after: Option<u64>,
}

impl Refusal {
    pub fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Refusal::with_body(status, json!({"error_code": code, "message": message.into()}))
    }

    pub fn with_body(status: u16, body: impl ToString) -> Self {
        Refusal { status, body: body.to_string(), retry_after: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Refusal::new(400, "INVALID_PARAMETER_VALUE", message)
    }

    pub fn missing(message: impl Into<String>) -> Self {
        Refusal::new(404, "RESOURCE_DOES_NOT_EXIST", message)
    }
}

/// A query or a form, as an object of strings.
pub(crate) fn form(text: &[u8]) -> Json {
    url::form_urlencoded::parse(text)
        .map(|(key, value)| (key.into_owned(), value.into_owned()))
        .collect()
}

pub(crate) fn reply(outcome: Outcome) -> Reply {
    let Refusal { status, body, retry_after } =
        outcome.map_or_else(|it| it, |it| Refusal::with_body(200, it));
    let kind = if body.starts_with('{') { "application/json" } else { "text/html" };
    let mut headers = vec![("content-type", kind.to_owned())];
    headers.extend(retry_after.map(|seconds| ("retry-after", seconds.to_string())));
    Reply::Answer { status, headers, body }
}
