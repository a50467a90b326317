//! Requests to the API server.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WARNING};
use serde_json::Value as Json;
use tokio::time::Instant;

use super::discovery::Catalogue;
use super::transport::{Transport, root_cause, server_of};
use super::{ApiError, Cause, Target};
use crate::settings::KubeClientSettings;

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// Text as one segment of a path, or one value of a query.
pub(crate) fn segment(text: &str) -> impl Display {
    utf8_percent_encode(text, RESERVED)
}

pub(crate) struct Client {
    target: Target,
    /// The server, as messages name it.
    address: String,
    transport: tokio::sync::Mutex<Arc<Transport>>,
    pub(super) catalogue: Catalogue,
    limits: KubeClientSettings,
    /// When all the requests so far will have been paid for, at `qps`.
    paid_until: Mutex<Instant>,
}

pub(crate) struct Answer {
    pub body: Json,
    pub warnings: Vec<String>,
}

impl Client {
    pub async fn connect(target: Target, limits: KubeClientSettings) -> Result<Self, ApiError> {
        let client = Client {
            address: plumb_net::printable(&server_of(&target)?).trim_end_matches('/').into(),
            transport: Arc::new(Transport::open(&target).await?).into(),
            paid_until: Instant::now().into(),
            catalogue: Catalogue::default(),
            limits,
            target,
        };
        match client.get("/api").await {
            Ok(versions) if versions["kind"] == "APIVersions" => Ok(client),
            // A 404 from anything else would make every object look deleted.
            Ok(_) | Err(ApiError { cause: Cause::Answer(404), .. }) => Err(ApiError::new(
                Cause::Answer(502),
                format!("what answers at {} is not a Kubernetes API server", client.address),
            )),
            Err(error) if error.cause == Cause::Unanswered => {
                Err(ApiError { cause: Cause::Unreachable, ..error })
            }
            Err(error) => Err(error),
        }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// `path` starts at the root, and includes the query.
    pub async fn get(&self, path: &str) -> Result<Json, ApiError> {
        Ok(self.send(Method::GET, path, None).await?.body)
    }

    /// `None` if there is nothing at `path`.
    pub async fn find(&self, path: &str) -> Result<Option<Json>, ApiError> {
        match self.get(path).await {
            Err(error) if error.is_not_found() => Ok(None),
            found => found.map(Some),
        }
    }

    /// What is already gone counts as deleted.
    pub async fn delete(&self, path: &str) -> Result<(), ApiError> {
        match self.send(Method::DELETE, path, None).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// `body` has its media type first. A write is sent again only if the server turned it away.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<(&str, &str)>,
    ) -> Result<Answer, ApiError> {
        let (mut refused, mut attempt) = (None, 0);
        loop {
            let transport = self.transport(refused.as_ref()).await?;
            self.keep_pace().await;
            let (error, asked_pause) = match self.attempt(&transport, &method, path, body).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            attempt += 1;
            let is_passing = match error.cause {
                Cause::Credentials if transport.is_renewable && refused.is_none() => {
                    refused = Some(transport);
                    continue;
                }
                Cause::Answer(429) => attempt < ATTEMPTS * 3,
                Cause::Unanswered => method == Method::GET && attempt < 2,
                Cause::Answer(500 | 502..) => method == Method::GET && attempt < ATTEMPTS,
                _ => false,
            };
            if !is_passing {
                return Err(error);
            }
            tokio::time::sleep(asked_pause.unwrap_or(FIRST_PAUSE * 2u32.pow(attempt.min(5)))).await;
        }
    }

    /// Signs in again if the credentials have expired, or are the ones that were `refused`.
    async fn transport(
        &self,
        refused: Option<&Arc<Transport>>,
    ) -> Result<Arc<Transport>, ApiError> {
        let mut current = self.transport.lock().await;
        if refused.is_some_and(|refused| Arc::ptr_eq(refused, &current))
            || current.expires.is_some_and(|time| time <= Timestamp::now())
        {
            *current = Arc::new(Transport::open(&self.target).await?);
        }
        Ok(Arc::clone(&current))
    }

    async fn keep_pace(&self) {
        let cost = self.limits.qps.and_then(|qps| Duration::try_from_secs_f64(1.0 / qps).ok());
        let Some(cost) = cost.map(|cost| cost.min(Duration::from_secs(3600))) else { return };
        let owed = {
            let mut paid_until = self.paid_until.lock().unwrap_or_else(PoisonError::into_inner);
            *paid_until = Instant::now().max(*paid_until) + cost;
            paid_until.duration_since(Instant::now())
        };
        tokio::time::sleep(owed.saturating_sub(cost * self.limits.burst.unwrap_or(120))).await;
    }

    /// A failure comes with the pause that the server asks for.
    async fn attempt(
        &self,
        transport: &Transport,
        method: &Method,
        path: &str,
        body: Option<(&str, &str)>,
    ) -> Result<Answer, (ApiError, Option<Duration>)> {
        let mut request =
            transport.http.request(method.clone(), format!("{}{path}", transport.base));
        if let Some(seconds) = self.limits.timeout.or(Some(32)).filter(|seconds| *seconds > 0) {
            request = request.timeout(Duration::from_secs(seconds.into()));
        }
        if let Some((media_type, text)) = body {
            request = request.header(CONTENT_TYPE, media_type).body(text.to_owned());
        }
        let lost = |error| (self.lost(error), None);
        let response = request.header(ACCEPT, "application/json").send().await.map_err(lost)?;
        let texts =
            |name| response.headers().get_all(name).iter().filter_map(|it| it.to_str().ok());
        let warnings = texts(WARNING).map(warning_text).collect();
        let pause = texts(RETRY_AFTER).find_map(|it| it.parse::<u64>().ok());
        let (code, bytes) = (response.status(), response.bytes().await.map_err(lost)?);
        match serde_json::from_slice(&bytes) {
            Ok(body) if code.is_success() => Ok(Answer { body, warnings }),
            status => {
                let error = self.refusal(code, status.unwrap_or_default(), &bytes);
                Err((error, pause.map(|seconds| Duration::from_secs(seconds.min(30)))))
            }
        }
    }

    fn lost(&self, error: reqwest::Error) -> ApiError {
        let (address, never_left) = (&self.address, error.is_connect() || error.is_builder());
        match root_cause(error) {
            cause if never_left => {
                ApiError::new(Cause::Unreachable, format!("the cluster at {address} is unreachable: {cause}"))
                    .with_hint("check that the cluster runs, and the kubeconfig's `server` and certificate authority")
            }
            cause => ApiError::new(Cause::Unanswered, format!("the cluster at {address} did not answer: {cause}")),
        }
    }

    fn refusal(&self, code: reqwest::StatusCode, status: Json, bytes: &[u8]) -> ApiError {
        if code == 401 {
            let message = format!(
                "the cluster at {} refused the credentials (401 Unauthorized)",
                self.address
            );
            return ApiError::new(Cause::Credentials, message).with_hint(
                "the token or certificate may have expired: sign in again, or renew the kubeconfig",
            );
        }
        let message = status["message"].as_str().map(String::from).unwrap_or_else(|| {
            let start: String = String::from_utf8_lossy(bytes).trim().chars().take(200).collect();
            format!("the cluster at {} answered {code}: {start}", self.address)
        });
        ApiError {
            status: Box::new(status),
            ..ApiError::new(Cause::Answer(code.as_u16()), message)
        }
    }
}

/// The text of a header such as `299 - "unknown field"`.
fn warning_text(header: &str) -> String {
    let quoted = header.find('"').map_or(header, |start| &header[start..]);
    serde_json::from_str(quoted).unwrap_or_else(|_| quoted.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_warning_headers_are_unquoted_or_kept() {
        assert_eq!(warning_text(r#"299 - "unknown field \"é\"""#), r#"unknown field "é""#);
        plumb_fuzz::text(2000, &[r#"299 - "unknown field \"é\"""#], |header| {
            !header.ends_with(&warning_text(header))
        });
    }
}
