//! A personal token, and OAuth for one service principal.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plumb_fake_http::Request;
use serde_json::json;

use crate::http::{Outcome, Refusal, form};
use crate::workspace::no_route;
use crate::{CLIENT_ID, CLIENT_SECRET, TOKEN};

#[derive(Default)]
pub(crate) struct Logins {
    /// When each token ends.
    tokens: BTreeMap<String, Instant>,
    /// An hour, unless this says.
    life: Option<Duration>,
}

impl Logins {
    pub fn expire(&mut self, life: Duration) {
        self.tokens.values_mut().for_each(|end| *end = Instant::now());
        self.life = Some(life);
    }

    pub fn check(&self, authorization: &str) -> Outcome<()> {
        let token = authorization.strip_prefix("Bearer ").unwrap_or_default();
        let cause = match self.tokens.get(token) {
            Some(end) if Instant::now() < *end => return Ok(()),
            None if token == TOKEN => return Ok(()),
            Some(_) => "Token is expired",
            None => "Invalid access token",
        };
        Err(Refusal::new(401, "UNAUTHENTICATED", cause))
    }

    /// The routes that need no token.
    pub fn serve(&mut self, host: &str, request: &Request) -> Outcome {
        match (request.method.as_str(), request.path.as_str()) {
            ("GET", "/.well-known/databricks-config") => {
                Ok(json!({"oidc_endpoint": format!("{host}/oidc"), "workspace_id": "1234567890"}))
            }
            ("GET", "/oidc/.well-known/oauth-authorization-server") => Ok(json!({
                "authorization_endpoint": format!("{host}/oidc/v1/authorize"),
                "token_endpoint": format!("{host}/oidc/v1/token"),
            })),
            ("POST", "/oidc/v1/token") => self.issue(request),
            _ => Err(no_route(request)),
        }
    }

    fn issue(&mut self, request: &Request) -> Outcome {
        let refusal = |status, code, cause| {
            Refusal::with_body(status, json!({"error": code, "error_description": cause}))
        };
        let basic = BASE64_STANDARD.encode(format!("{CLIENT_ID}:{CLIENT_SECRET}"));
        if request.header("authorization").strip_prefix("Basic ") != Some(&basic) {
            return Err(refusal(401, "invalid_client", "Client authentication failed"));
        }
        if form(&request.body) != json!({"grant_type": "client_credentials", "scope": "all-apis"}) {
            return Err(refusal(400, "invalid_request", "Unsupported grant or scope"));
        }
        let token = format!("fake-oauth-token-{}", self.tokens.len() + 1);
        let life = self.life.unwrap_or(Duration::from_secs(3600));
        self.tokens.insert(token.clone(), Instant::now() + life);
        Ok(json!({"access_token": token, "token_type": "Bearer", "expires_in": life.as_secs()}))
    }
}
