//! Calls of the REST API: what is tried again, and what an error means.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use plumb_net::{Answer, Call, Method};
use plumb_provider_sdk::{Context, Error, Result};
use serde_json::Value as Json;

use crate::Settings;
use crate::backoff::Backoff;
use crate::sign_in::Login;

/// A wrong address should not take minutes to report.
const CONNECTION_ATTEMPTS: u32 = 4;

pub struct Workspace {
    login: Result<Login>,
    patience: Patience,
}

#[derive(Clone, Copy)]
pub(crate) struct Patience {
    per_attempt: Duration,
    in_all: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repeat {
    Freely,
    /// Only if the service cannot have acted on it: a second create would make a twin.
    IfRefused,
}

/// An error, with what the service said of it.
pub(crate) struct Failure {
    status: u16,
    code: String,
    error: Error,
}

impl Failure {
    pub fn is_busy(&self) -> bool {
        self.code == "INVALID_STATE"
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure { status: 0, code: String::new(), error }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

pub(crate) struct Request<'a> {
    pub method: Method,
    /// Beneath `/api`.
    pub path: &'a str,
    /// One more segment of the path, whatever it holds.
    pub id: Option<&'a str>,
    pub query: &'a [(&'a str, &'a str)],
    pub body: Option<&'a Json>,
    pub repeat: Repeat,
}

impl<'a> Request<'a> {
    pub fn new(method: Method, path: &'a str) -> Self {
        Request { method, path, id: None, query: &[], body: None, repeat: Repeat::Freely }
    }

    fn call(&self, login: &Login) -> Result<Call> {
        let mut url = login.host.clone();
        url.set_path(&format!("/api/{}", self.path));
        if let (Some(id), Ok(mut segments)) = (self.id, url.path_segments_mut()) {
            if matches!(id, "" | "." | "..") {
                return Err(Error::new(format!("`{id}` is not an ID")));
            }
            segments.push(id);
        }
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(self.query);
        }
        let call = Call::new(self.method.clone(), url);
        Ok(match self.body {
            Some(body) => call.body("application/json", body.to_string()),
            None => call,
        })
    }
}

impl Workspace {
    pub(crate) fn new(settings: Settings) -> Result<Self> {
        let [per_attempt, in_all] = [settings.http_timeout_seconds, settings.retry_timeout_seconds]
            .map(|seconds| Duration::from_secs(seconds.into()));
        Ok(Workspace { login: settings.login()?, patience: Patience { per_attempt, in_all } })
    }

    pub(crate) async fn get(
        &self,
        path: &str,
        query: &[(&str, &str)],
        cx: &Context,
    ) -> Result<Json> {
        Ok(self.send(Request { query, ..Request::new(Method::GET, path) }, cx).await?)
    }

    /// For a write that may be made twice.
    pub(crate) async fn post(
        &self,
        path: &str,
        body: &Json,
        cx: &Context,
    ) -> Result<Json, Failure> {
        self.send(Request { body: Some(body), ..Request::new(Method::POST, path) }, cx).await
    }

    /// Gives the new object's ID, which the answer has at `key`.
    pub(crate) async fn create(
        &self,
        path: &str,
        body: &Json,
        key: &str,
        cx: &Context,
    ) -> Result<String> {
        let request = Request {
            body: Some(body),
            repeat: Repeat::IfRefused,
            ..Request::new(Method::POST, path)
        };
        let reply = self.send(request, cx).await?;
        id_at(&reply, key)
            .ok_or_else(|| Error::transient(format!("the answer to the create has no `{key}`")))
    }

    pub(crate) async fn send(&self, request: Request<'_>, cx: &Context) -> Result<Json, Failure> {
        let login = self.login.as_ref().map_err(Error::clone)?;
        let (call, mut rejected) = (request.call(login)?, None);
        loop {
            let token = login.token(rejected.as_deref(), self.patience, cx).await?;
            let signed = call.clone().header("authorization", format!("Bearer {token}"));
            match self.patience.send(signed, request.repeat, cx).await {
                Err(Failure { status: 401, .. }) if login.can_renew() && rejected.is_none() => {
                    rejected = Some(token);
                }
                outcome => {
                    let operation = format_args!("{} /api/{}", request.method, request.path);
                    return outcome
                        .map_err(|it| Failure { error: it.error.during(operation), ..it });
                }
            }
        }
    }
}

impl Patience {
    pub async fn send(self, call: Call, repeat: Repeat, cx: &Context) -> Result<Json, Failure> {
        let (started, mut backoff, mut connections) = (Instant::now(), Backoff::new(), 0);
        loop {
            let mut pause = backoff.pause();
            let (failure, may_repeat): (Failure, _) =
                match call.clone().timeout(self.per_attempt).send().await {
                    Ok(answer) if answer.is_success() => return Ok(object(&answer)?),
                    Ok(answer) => {
                        pause = pause.max(retry_after(&answer).unwrap_or_default());
                        let may_pass = answer.is_transient() && repeat == Repeat::Freely;
                        (refusal(&answer), is_turned_away(&answer) || may_pass)
                    }
                    Err(error) if error.is_unreachable() => {
                        connections += 1;
                        let error = Error::unreachable(error)
                            .with_hint("check `host` or DATABRICKS_HOST, and the network");
                        (error.into(), connections < CONNECTION_ATTEMPTS)
                    }
                    Err(error) if error.is_transient() => {
                        (Error::transient(error).into(), repeat == Repeat::Freely)
                    }
                    Err(error) => (Error::new(error).into(), false),
                };
            if !may_repeat || started.elapsed().saturating_add(pause) > self.in_all {
                return Err(failure);
            }
            cx.status(format_args!("trying again after: {}", failure.error));
            if cx.sleep(pause).await.is_err() {
                return Err(failure);
            }
        }
    }
}

/// Job IDs are numbers, and all others text.
pub(crate) fn id_at(object: &Json, key: &str) -> Option<String> {
    match &object[key] {
        Json::String(id) if !id.is_empty() => Some(id.clone()),
        Json::Number(id) => Some(id.to_string()),
        _ => None,
    }
}

/// An answer without its own ID is not the object, and must not pass for an empty one.
pub(crate) fn identified(object: Json, key: &str) -> Result<Json> {
    id_at(&object, key)
        .map(|_| object)
        .ok_or_else(|| Error::new(format!("the answer has no `{key}`")))
}

fn object(answer: &Answer) -> Result<Json> {
    let body = if answer.body.is_empty() { &b"{}"[..] } else { &answer.body };
    serde_json::from_slice(body).ok().filter(Json::is_object).ok_or_else(|| {
        Error::transient("the answer is not a JSON object; is `host` the address of a workspace?")
    })
}

/// The service did nothing, and asks for the request later.
fn is_turned_away(answer: &Answer) -> bool {
    matches!(answer.status, 429 | 503)
}

fn retry_after(answer: &Answer) -> Option<Duration> {
    let text = answer.header("retry-after")?.trim();
    text.parse().ok().map(Duration::from_secs).or_else(|| {
        let time = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
        time.duration_since(Timestamp::now()).try_into().ok()
    })
}

fn refusal(answer: &Answer) -> Failure {
    let (status, reply) =
        (answer.status, serde_json::from_slice::<Json>(&answer.body).unwrap_or_default());
    // The OAuth server has words of its own.
    let text =
        |keys: [&str; 2]| keys.iter().find_map(|key| reply[key].as_str()).unwrap_or_default();
    let (code, said) = (text(["error_code", "error"]), text(["message", "error_description"]));
    let mut message = format!("the workspace answered {status} {code}").trim_end().to_owned();
    if !said.is_empty() {
        message = format!("{message}: {said}");
    }
    let error =
        match status {
            _ if says_gone(status, &reply) => Error::not_found(message),
            _ if answer.is_transient() && !is_turned_away(answer) => Error::transient(message),
            401 => Error::new(message)
                .with_hint("the credentials are wrong or have expired: renew them"),
            403 => Error::new(message)
                .with_hint("check that the credentials are current, and may do this"),
            300..=399 | 404 => {
                Error::new(message).with_hint("check that `host` is the address of a workspace")
            }
            _ => Error::new(message),
        };
    Failure { status, code: code.to_owned(), error }
}

/// A 404 that is not about an object, as from a proxy or a wrong host, must not empty the state.
fn says_gone(status: u16, reply: &Json) -> bool {
    let said = reply["message"].as_str().unwrap_or_default();
    match (status, reply["error_code"].as_str()) {
        (_, None | Some("ENDPOINT_NOT_FOUND" | "FEATURE_DISABLED")) => false,
        (404, _) => true,
        (400, Some("INVALID_PARAMETER_VALUE")) => {
            let words: Vec<_> = said.trim_end_matches('.').split(' ').collect();
            matches!(words[..], ["Cluster" | "Job", _, "does", "not", "exist"])
        }
        _ => false,
    }
}
