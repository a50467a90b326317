//! The user who is signed in to `az` or `azd`.

use std::process::Stdio;
use std::time::SystemTime;

use serde_json::Value;

use super::{resource, tenant};
use crate::oauth::{Token, after};
use crate::{Environment, Error, Result};

pub(super) async fn az(environment: &Environment, scope: &str) -> Result<Option<Token>> {
    let mut arguments =
        vec!["account", "get-access-token", "-o", "json", "--resource", resource(scope)];
    arguments.extend(tenant(environment)?.into_iter().flat_map(|tenant| ["--tenant", tenant]));
    ask(environment, "az", &arguments, "accessToken").await
}

pub(super) async fn azd(environment: &Environment, scope: &str) -> Result<Option<Token>> {
    let mut arguments = vec!["auth", "token", "-o", "json", "--no-prompt", "--scope", scope];
    arguments.extend(tenant(environment)?.into_iter().flat_map(|tenant| ["--tenant-id", tenant]));
    ask(environment, "azd", &arguments, "token").await
}

async fn ask(
    environment: &Environment,
    tool: &str,
    arguments: &[&str],
    field: &str,
) -> Result<Option<Token>> {
    let Some(output) = environment.run(tool, arguments, Stdio::piped()).await? else {
        return Ok(None);
    };
    let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let Some(token) = json[field].as_str() else {
        let complaint = String::from_utf8_lossy(&output.stderr);
        // Nobody is signed in to it, so the next source may be meant.
        if complaint.contains("Please run 'az login' to setup account") {
            return Ok(None);
        }
        return Err(Error::new(format!("`{tool}` gave no token: {}", complaint.trim())));
    };
    let spelled = json["expiresOn"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
    let seconds =
        spelled.map_or_else(|| json["expires_on"].clone(), |time| time.as_second().into());
    let expires = after(SystemTime::UNIX_EPOCH, &seconds);
    Ok(Some(Token { value: token.to_owned(), expires }))
}
