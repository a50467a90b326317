//! Google's application default credentials, behind the two variables that Pulumi adds.

use std::path::{Path, PathBuf};

use plumb_net::{Call, Method, Url};
use reqsign::ProvideCredential;
use serde::Deserialize;
use serde_json::json;

use crate::cache::Cache;
use crate::environment::{parse_json, parse_url};
use crate::oauth::{Token, assertion, request_token};
use crate::{Environment, Error, METADATA_TIMEOUT, Result, read_text};

const TOKEN_ENDPOINT: &str = "https://oauth2.googleapis.com/token";

pub struct Google {
    environment: Environment,
    tokens: Cache<String>,
}

#[derive(Deserialize)]
struct CommonFields {
    r#type: String,
    token_uri: Option<String>,
}

#[derive(Deserialize)]
struct ServiceAccount {
    client_email: String,
    private_key: String,
    #[serde(default)]
    private_key_id: String,
}

#[derive(Deserialize)]
struct User {
    client_id: String,
    client_secret: String,
    refresh_token: String,
}

impl Google {
    pub fn new(environment: &Environment) -> Self {
        Google { environment: environment.clone(), tokens: Cache::default() }
    }

    /// A bearer token for a scope such as `https://www.googleapis.com/auth/cloudkms`.
    pub async fn token(&self, scope: &str) -> Result<String> {
        let token = self.tokens.get(scope, self.fetch(scope)).await;
        token.map_err(|error| error.during("sign in to Google Cloud"))
    }

    /// After a service has refused a token: the next one is fetched anew.
    pub async fn forget(&self) {
        self.tokens.clear().await;
    }

    async fn fetch(&self, scope: &str) -> Result<Token> {
        let environment = &self.environment;
        if let Some(json) = environment.get("GOOGLE_CREDENTIALS") {
            // Google's providers take a path there too.
            if json.trim_start().starts_with('{') || !Path::new(json).is_file() {
                return self.exchange("GOOGLE_CREDENTIALS", json, scope).await;
            }
        } else if let Some(token) = environment.get("GOOGLE_OAUTH_ACCESS_TOKEN") {
            return Ok(Token { value: token.to_owned(), expires: None });
        }
        let named = ["GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"];
        let named = named.into_iter().find_map(|name| environment.get(name)).map(PathBuf::from);
        match named.or_else(|| self.gcloud_file()) {
            Some(path) => {
                self.exchange(&path.display().to_string(), &read_text(&path)?, scope).await
            }
            None => self.ask_metadata_server(scope).await,
        }
    }

    fn gcloud_file(&self) -> Option<PathBuf> {
        let folder = self.environment.get("CLOUDSDK_CONFIG").map(PathBuf::from);
        let folder = folder.or_else(|| Some(self.environment.home()?.join(".config/gcloud")))?;
        Some(folder.join("application_default_credentials.json")).filter(|path| path.exists())
    }

    /// Turns the credentials document called `name` into a token.
    async fn exchange(&self, name: &str, json: &str, scope: &str) -> Result<Token> {
        let CommonFields { r#type, token_uri } = parse_json(name, json)?;
        let endpoint = token_uri.as_deref().unwrap_or(TOKEN_ENDPOINT);
        let call = Call::new(Method::POST, parse_url(&format!("`token_uri` in {name}"), endpoint)?);
        match r#type.as_str() {
            "service_account" => {
                let account: ServiceAccount = parse_json(name, json)?;
                let claims = json!({"iss": account.client_email, "scope": scope, "aud": endpoint});
                let signed =
                    assertion(&account.private_key, json!({"kid": account.private_key_id}), claims)
                        .map_err(|error| error.during(&format!("use {name}")))?;
                let grant = "urn:ietf:params:oauth:grant-type:jwt-bearer";
                request_token(call.form(&[("grant_type", grant), ("assertion", &signed)])).await
            }
            "authorized_user" => {
                let user: User = parse_json(name, json)?;
                let call = call.form(&[
                    ("grant_type", "refresh_token"),
                    ("client_id", &user.client_id),
                    ("client_secret", &user.client_secret),
                    ("refresh_token", &user.refresh_token),
                ]);
                let hint = "sign in again with `gcloud auth application-default login`";
                request_token(call).await.map_err(|error| error.with_hint(hint))
            }
            "external_account" | "impersonated_service_account" => {
                let source = reqsign::google::StaticCredentialProvider::new(json).with_scope(scope);
                let found = source.provide_credential(&self.environment.context()).await?;
                let token = found.and_then(|found| found.token);
                let token = token.ok_or_else(|| Error::new(format!("{name} gave no token")))?;
                let expires = token.expires_at.map(|time| time.as_system_time());
                Ok(Token { value: token.access_token, expires })
            }
            other => Err(Error::new(format!("{name} has the unsupported type `{other}`"))),
        }
    }

    async fn ask_metadata_server(&self, scope: &str) -> Result<Token> {
        let hint = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS, GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN";
        let host = match self.environment.get("GCE_METADATA_HOST") {
            Some(host) => host,
            None if self.environment.is_on("NO_GCE_CHECK") => {
                return Err(Error::new("there are no credentials").with_hint(hint));
            }
            None => "metadata.google.internal",
        };
        let address =
            format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
        let mut url: Url = parse_url("GCE_METADATA_HOST", &address)?;
        url.query_pairs_mut().append_pair("scopes", scope);
        let call = Call::new(Method::GET, url).header("metadata-flavor", "Google");
        request_token(call.direct().timeout(METADATA_TIMEOUT)).await.map_err(|error| {
            let cause = &error.diagnostic.message;
            Error::new(format!(
                "there are no credentials, and no service account of this machine ({cause})"
            ))
            .with_hint(hint)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_documents_are_read_or_refused_unquoted() {
        let sample =
            "{\"client_id\": \"a\",\n \"client_secret\": \"quince\", \"refresh_token\": \"é\"}";
        plumb_fuzz::text(2000, &[sample], |text| {
            let Err(error) = parse_json::<User>("f", text) else { return true };
            assert!(!error.diagnostic.render(false).contains("quince"));
            false
        });
    }
}
