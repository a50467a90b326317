//! Bearer tokens: a personal one as it is, or a service principal's, fetched and renewed.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plumb_net::{Call, Method, Url};
use plumb_provider_sdk::{Context, Error, Result};
use tokio::sync::Mutex;

use crate::api::{Patience, Repeat};

/// How long before its end a token is renewed, unless that is over half of its life.
const MARGIN: Duration = Duration::from_secs(60);

pub(crate) enum Credentials {
    Token(String),
    Client { id: String, secret: String },
}

pub(crate) struct Login {
    pub host: Url,
    credentials: Credentials,
    /// Locked during a renewal, so that calls in parallel share one.
    grant: Mutex<Option<Grant>>,
}

struct Grant {
    token: String,
    asked_at: Instant,
    good_for: Duration,
}

impl Login {
    pub fn new(host: Url, credentials: Credentials) -> Self {
        Login { host, credentials, grant: Mutex::default() }
    }

    pub fn can_renew(&self) -> bool {
        matches!(self.credentials, Credentials::Client { .. })
    }

    /// Never the `rejected` one, if another can be had.
    pub async fn token(
        &self,
        rejected: Option<&str>,
        patience: Patience,
        cx: &Context,
    ) -> Result<String> {
        let token = match &self.credentials {
            Credentials::Token(token) => token.clone(),
            Credentials::Client { id, secret } => {
                let mut slot = self.grant.lock().await;
                let is_good =
                    |it: &Grant| it.asked_at.elapsed() < it.good_for && rejected != Some(&it.token);
                let grant = match slot.take().filter(is_good) {
                    Some(grant) => grant,
                    // Whatever failed, the request that needs the token was not sent, and nothing is gone.
                    None => self.ask(id, secret, patience, cx).await.map_err(|error| {
                        Error::new(error)
                            .during("signing in with OAuth")
                            .with_hint("check the host, the client ID and the client secret")
                    })?,
                };
                slot.insert(grant).token.clone()
            }
        };
        cx.conceal(token.as_str());
        Ok(token)
    }

    async fn ask(&self, id: &str, secret: &str, patience: Patience, cx: &Context) -> Result<Grant> {
        let basic = BASE64_STANDARD.encode(format!("{id}:{secret}"));
        cx.conceal(secret);
        cx.conceal(basic.as_str());
        let call = Call::new(Method::POST, self.token_endpoint(patience, cx).await?)
            .header("authorization", format!("Basic {basic}"))
            .form(&[("grant_type", "client_credentials"), ("scope", "all-apis")]);
        let asked_at = Instant::now();
        let reply = patience.send(call, Repeat::Freely, cx).await?;
        let token =
            reply["access_token"].as_str().ok_or_else(|| Error::new("the answer has no token"))?;
        let life = reply["expires_in"].as_u64().map_or(Duration::MAX, Duration::from_secs);
        Ok(Grant { token: token.to_owned(), asked_at, good_for: life - MARGIN.min(life / 2) })
    }

    async fn token_endpoint(&self, patience: Patience, cx: &Context) -> Result<Url> {
        let mut url = self.host.clone();
        url.set_path("/oidc/.well-known/oauth-authorization-server");
        let server = patience.send(Call::new(Method::GET, url), Repeat::Freely, cx).await?;
        let endpoint = server["token_endpoint"].as_str().and_then(|text| Url::parse(text).ok());
        let is_as_safe = |url: &Url| ["https", self.host.scheme()].contains(&url.scheme());
        endpoint
            .filter(is_as_safe)
            .ok_or_else(|| Error::new("the workspace names no `token_endpoint` with TLS"))
    }
}
