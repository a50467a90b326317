//! Microsoft Entra ID, with the sources of `DefaultAzureCredential` in their order.

mod application;
mod managed;
mod tools;

use crate::cache::Cache;
use crate::oauth::Token;
use crate::{Environment, Error, Result};

pub struct Azure {
    environment: Environment,
    tokens: Cache<String>,
}

#[derive(Clone, Copy)]
enum Source {
    Environment,
    Workload,
    Managed,
    Cli,
    DeveloperCli,
}

const SOURCES: [(Source, &str, &str); 5] = [
    (Source::Environment, "EnvironmentCredential", "prod"),
    (Source::Workload, "WorkloadIdentityCredential", "prod"),
    (Source::Managed, "ManagedIdentityCredential", "prod"),
    (Source::Cli, "AzureCLICredential", "dev"),
    (Source::DeveloperCli, "AzureDeveloperCLICredential", "dev"),
];

impl Azure {
    pub fn new(environment: &Environment) -> Self {
        Azure { environment: environment.clone(), tokens: Cache::default() }
    }

    /// A bearer token for a scope such as `https://vault.azure.net/.default`.
    pub async fn token(&self, scope: &str) -> Result<String> {
        let token = self.tokens.get(scope, self.fetch(scope)).await;
        token.map_err(|error| error.during("sign in to Azure"))
    }

    /// After a service has refused a token: the next one is fetched anew.
    pub async fn forget(&self) {
        self.tokens.clear().await;
    }

    /// A source that is set up and fails ends the search: the next would be another identity.
    async fn fetch(&self, scope: &str) -> Result<Token> {
        let environment = &self.environment;
        for source in self.sources()? {
            let token = match source {
                Source::Environment => {
                    application::with_secret_or_certificate(environment, scope).await
                }
                Source::Workload => application::with_federated_token(environment, scope).await,
                Source::Managed => managed::token(environment, scope).await,
                Source::Cli => tools::az(environment, scope).await,
                Source::DeveloperCli => tools::azd(environment, scope).await,
            };
            if let Some(token) = token? {
                return Ok(token);
            }
        }
        Err(Error::new("there are no credentials").with_hint(
            "run `az login`, or set AZURE_TENANT_ID and AZURE_CLIENT_ID with AZURE_CLIENT_SECRET, AZURE_CLIENT_CERTIFICATE_PATH or AZURE_FEDERATED_TOKEN_FILE",
        ))
    }

    fn sources(&self) -> Result<Vec<Source>> {
        let wanted = self.environment.get("AZURE_TOKEN_CREDENTIALS").map(str::trim);
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name));
        let sources =
            SOURCES.into_iter().filter(|(_, name, group)| is_wanted(name) || is_wanted(group));
        let sources: Vec<_> = sources.map(|(source, ..)| source).collect();
        if sources.is_empty() {
            let names = SOURCES.map(|(_, name, _)| name).join(", ");
            return Err(Error::new("AZURE_TOKEN_CREDENTIALS names no supported source")
                .with_hint(format!("use prod, dev, {names}")));
        }
        Ok(sources)
    }
}

/// What older endpoints take in place of a scope.
fn resource(scope: &str) -> &str {
    scope.strip_suffix("/.default").unwrap_or(scope)
}

/// It goes into a path or onto a command line.
fn tenant(environment: &Environment) -> Result<Option<&str>> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-".contains(c);
    match environment.get("AZURE_TENANT_ID") {
        Some(tenant) if !tenant.chars().all(is_plain) || tenant.starts_with(['-', '.']) => {
            Err(Error::new("AZURE_TENANT_ID is neither an ID nor a domain name"))
        }
        tenant => Ok(tenant),
    }
}
