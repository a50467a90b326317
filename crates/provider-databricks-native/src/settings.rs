//! Which workspace to call, and as whom.

use std::path::PathBuf;

use plumb_limits::Limit;
use plumb_net::Url;
use plumb_provider_sdk::{Choice, Data, Error, Result};

use crate::profiles::{self, Profile};
use crate::sign_in::{Credentials, Login};

/// A setting beats its environment variable, and a profile fills in what is left.
#[derive(Data)]
pub struct Settings {
    /// The workspace's address. Without a scheme, it is `https://`.
    #[field(env = "DATABRICKS_HOST")]
    host: Option<String>,
    /// A personal access token.
    #[field(secret, env = "DATABRICKS_TOKEN")]
    token: Option<String>,
    /// The ID of a service principal that signs in with OAuth.
    #[field(env = "DATABRICKS_CLIENT_ID")]
    client_id: Option<String>,
    /// That service principal's OAuth secret.
    #[field(secret, env = "DATABRICKS_CLIENT_SECRET")]
    client_secret: Option<String>,
    /// A section of the file of profiles.
    #[field(env = "DATABRICKS_CONFIG_PROFILE")]
    profile: Option<String>,
    /// The file of profiles, if not `~/.databrickscfg`.
    #[field(env = "DATABRICKS_CONFIG_FILE")]
    config_file: Option<String>,
    /// Which credentials to use, where both kinds are set.
    #[field(env = "DATABRICKS_AUTH_TYPE")]
    auth_type: Option<AuthType>,
    /// How long the service may take to answer one request.
    #[field(default = 60, min = 1)]
    pub(crate) http_timeout_seconds: u32,
    /// For how long a request is tried again while the service is busy or failing.
    #[field(exact, default = 300)]
    pub(crate) retry_timeout_seconds: u32,
}

#[derive(Clone, Copy, Choice)]
enum AuthType {
    Pat,
    #[choice(name = "oauth-m2m")]
    OauthM2m,
}

impl Settings {
    /// The outer error is a mistake. The inner one says what is missing, which a preview does not need.
    pub(crate) fn login(mut self) -> Result<Result<Login>> {
        let given = [&self.host, &self.token, &self.client_id, &self.client_secret];
        if self.profile.is_some() || given.iter().all(|setting| setting.is_none()) {
            let profile = self.read_profile()?;
            self.fill_from(profile)?;
        }
        let (host, credentials) =
            (self.host.as_deref().map(address).transpose()?, self.credentials()?);
        let missing =
            |what, hint| Err(Error::new(format!("the provider has no {what}")).with_hint(hint));
        Ok(match (host, credentials) {
            (Some(host), Some(credentials)) => Ok(Login::new(host, credentials)),
            (None, _) => missing("workspace to call", "set `host`, DATABRICKS_HOST or a profile"),
            (_, None) => missing(
                "credentials",
                "set DATABRICKS_TOKEN, or DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET, or a profile",
            ),
        })
    }

    fn read_profile(&self) -> Result<Profile> {
        let name = self.config_file.as_deref().unwrap_or("~/.databrickscfg");
        let in_home =
            name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = in_home.unwrap_or_else(|| PathBuf::from(name));
        let is_asked_for = self.profile.is_some() || self.config_file.is_some();
        match Limit::SETTINGS.read(&path) {
            Ok(bytes) => {
                profiles::select(&path.display().to_string(), bytes, self.profile.as_deref())
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound && !is_asked_for => {
                Ok(Profile::default())
            }
            Err(error) => Err(Error::new(format!("cannot read the profiles: {error}"))),
        }
    }

    fn fill_from(&mut self, profile: Profile) -> Result<()> {
        for (key, setting) in [
            ("host", &mut self.host),
            ("token", &mut self.token),
            ("client_id", &mut self.client_id),
            ("client_secret", &mut self.client_secret),
        ] {
            *setting = setting.take().or_else(|| Some(profile.get(key)?.text.clone()));
        }
        if let (None, Some(entry)) = (self.auth_type, profile.get("auth_type")) {
            let unsupported = || {
                Error::new(format!(
                    "{}: the `auth_type` `{}` is not supported",
                    entry.place, entry.text
                ))
                .with_hint("sign in with a token (`pat`) or as a service principal (`oauth-m2m`)")
            };
            self.auth_type = Some(AuthType::from_wire(&entry.text).ok_or_else(unsupported)?);
        }
        Ok(())
    }

    fn credentials(self) -> Result<Option<Credentials>> {
        let Settings { token, client_id, client_secret, auth_type, .. } = self;
        let has_client = client_id.is_some() || client_secret.is_some();
        let method = match (auth_type, token.is_some(), has_client) {
            (Some(method), ..) => method,
            (None, true, false) => AuthType::Pat,
            (None, false, true) => AuthType::OauthM2m,
            (None, false, false) => return Ok(None),
            (None, true, true) => {
                return Err(Error::new("both a token and an OAuth client are set").with_hint(
                    "remove one, or set `authType` or DATABRICKS_AUTH_TYPE to `pat` or `oauth-m2m`",
                ));
            }
        };
        match (method, token, client_id.zip(client_secret)) {
            (AuthType::Pat, Some(token), _) => {
                Ok(Some(Credentials::Token(token.trim().to_owned())))
            }
            (AuthType::OauthM2m, _, Some((id, secret))) => {
                Ok(Some(Credentials::Client { id, secret }))
            }
            (AuthType::Pat, ..) => Err(Error::new("signing in with `pat` needs a token")),
            (AuthType::OauthM2m, ..) => Err(Error::new(
                "signing in with `oauth-m2m` needs both a client ID and a client secret",
            )),
        }
    }
}

/// People paste a browser's address, so a path and a query are dropped.
fn address(host: &str) -> Result<Url> {
    let host = host.trim();
    let url =
        Url::parse(&if host.contains("://") { host.to_owned() } else { format!("https://{host}") });
    let url = url
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@'));
    url.and_then(|url| url.join("/").ok()).ok_or_else(|| {
        Error::new("`host` is not the address of a workspace")
            .with_hint("write it like https://example.cloud.databricks.com")
    })
}
