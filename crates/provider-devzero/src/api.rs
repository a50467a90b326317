//! Unary calls in Connect's JSON encoding, in which only the names of fields count.

use std::time::Duration;

use plumb_net::{Call, Method, Url};
use plumb_provider_sdk::{Error, Result};
use serde_json::Value as Json;

const CALL_TIMEOUT: Duration = Duration::from_secs(30);

pub struct DevZero {
    url: Url,
    token: String,
    pub(crate) team_id: String,
}

impl DevZero {
    pub(crate) fn new(url: &str, token: String, team_id: String) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::new("`url` is not an http:// or https:// address"))?;
        Ok(DevZero { url, token, team_id })
    }

    /// Calls the service of policies, targets and rules on behalf of the team.
    pub(crate) async fn call(&self, method: &str, request: Json) -> Result<Json> {
        self.call_service("K8sRecommendationService", method, self.of_team(request)).await
    }

    pub(crate) fn of_team(&self, mut message: Json) -> Json {
        message["teamId"] = self.team_id.as_str().into();
        message
    }

    /// Sends the request once.
    pub(crate) async fn call_service(
        &self,
        service: &str,
        method: &str,
        request: Json,
    ) -> Result<Json> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/api.v1.{service}/{method}", url.path().trim_end_matches('/')));
        let call = Call::new(Method::POST, url)
            .header("authorization", format!("Bearer {}", self.token))
            .header("connect-protocol-version", "1")
            .timeout(CALL_TIMEOUT)
            .body("application/json", request.to_string());
        let outcome = match call.send().await {
            Ok(answer) => interpret(answer.status, &answer.body),
            Err(error) if error.is_unreachable() => Err(Error::unreachable(error.to_string())),
            Err(error) if error.is_transient() => Err(Error::transient(error.to_string())),
            Err(error) => Err(Error::new(error.to_string())),
        };
        outcome.map_err(|error| error.during(method))
    }
}

/// Only the service's own `not_found` means that an object is gone. A bare 404 is a wrong address.
fn interpret(status: u16, body: &[u8]) -> Result<Json> {
    let reply = serde_json::from_slice(body).ok().filter(Json::is_object);
    if status == 200 {
        return reply.ok_or_else(|| Error::new("the answer is not a JSON object; is `url` right?"));
    }
    let reply = reply.unwrap_or_default();
    let Some(code) = reply["code"].as_str() else {
        let message = format!("the server answered {status}");
        let is_passing = matches!(status, 429 | 502..=504);
        return Err(if is_passing { Error::transient(message) } else { Error::new(message) });
    };
    let message = format!("{code}: {}", reply["message"].as_str().unwrap_or_default());
    Err(match code {
        "not_found" => Error::not_found(message),
        "unavailable" | "deadline_exceeded" => Error::transient(message),
        "unauthenticated" => Error::new(message).with_hint("check `token` or DEVZERO_TOKEN"),
        "permission_denied" => Error::new(message).with_hint("check the team's ID"),
        _ => Error::new(message),
    })
}

/// The object, unless it is missing or was deleted softly.
pub(crate) fn present(object: &Json) -> Option<&Json> {
    Some(object).filter(|object| object.is_object() && object["deletedAt"].is_null())
}

/// The element of a list whose `key` is `id`, if it is present.
pub(crate) fn among<'a>(list: &'a Json, key: &str, id: &str) -> Option<&'a Json> {
    list.as_array()?.iter().filter_map(present).find(|object| object[key] == id)
}

pub(crate) fn id_of(object: &Json, key: &str) -> Result<String> {
    let id = object[key].as_str().filter(|id| !id.is_empty());
    id.map(str::to_owned).ok_or_else(|| Error::new(format!("the answer has no `{key}`")))
}
