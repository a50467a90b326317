//! One JSON request to a key service.

use base64::Engine;
use base64::engine::GeneralPurpose;
use plumb_diag::Diagnostic;
use plumb_net::{Call, Method, Url};
use serde_json::Value as Json;

/// Where the four services put the words of an error.
const EXPLANATIONS: [&str; 5] = ["/__type", "/message", "/Message", "/error/message", "/errors/0"];

struct Failure {
    problem: Diagnostic,
    transient: bool,
}

pub(crate) fn with_token(url: Url, token: &str, body: &Json) -> Call {
    Call::new(Method::POST, url)
        .header("authorization", format!("Bearer {token}"))
        .body("application/json", body.to_string())
}

/// Sends the call, and again after passing failures. Neither operation changes anything.
pub(crate) async fn exchange(call: &Call) -> Result<Json, Diagnostic> {
    let attempt = || async {
        let answer = call.clone().send().await.map_err(|error| Failure {
            transient: error.is_transient(),
            problem: Diagnostic::error(error.to_string()),
        })?;
        let body: Json = serde_json::from_slice(&answer.body).unwrap_or_default();
        if answer.is_success() {
            return Ok(body);
        }
        let words = EXPLANATIONS.iter().filter_map(|place| body.pointer(place)?.as_str());
        let words = words.collect::<Vec<_>>().join(": ");
        Err(Failure {
            // AWS says so with a status of 400.
            transient: answer.is_transient() || words.contains("ThrottlingException"),
            problem: Diagnostic::error(
                format!("the service answered {} {words}", answer.status).trim_end(),
            ),
        })
    };
    let outcome = plumb_net::retry(attempt, |failure: &Failure, _| failure.transient).await;
    outcome.map_err(|failure| failure.problem)
}

pub(crate) fn text_at<'a>(reply: &'a Json, place: &str) -> Result<&'a str, Diagnostic> {
    let text = reply.pointer(place).and_then(Json::as_str);
    text.ok_or_else(|| Diagnostic::error(format!("the service's answer has no `{}`", &place[1..])))
}

pub(crate) fn bytes_at(
    reply: &Json,
    place: &str,
    alphabet: &GeneralPurpose,
) -> Result<Vec<u8>, Diagnostic> {
    alphabet.decode(text_at(reply, place)?).map_err(|_| {
        Diagnostic::error(format!("the `{}` of the service's answer is not base64", &place[1..]))
    })
}
