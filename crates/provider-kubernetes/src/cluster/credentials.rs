//! What a kubeconfig's user shows to the server.

use std::process::Command;
use std::time::Duration;

use base64::prelude::*;
use jiff::{SignedDuration, Timestamp};
use plumb_limits::Limit;
use plumb_process::Launch;
use serde_json::{Value as Json, json};

use super::{ApiError, Cause, Target};

/// A plugin may wait for a sign-in in a browser.
const PLUGIN_LIMIT: Duration = Duration::from_secs(300);
/// Projected tokens are rotated on disk.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub(super) struct Credentials {
    pub authorization: Option<String>,
    /// A certificate and its key, in PEM.
    pub identity: Option<Vec<u8>>,
    pub expires: Option<Timestamp>,
    /// Whether asking again may give others.
    pub is_renewable: bool,
}

pub(super) fn text<'a>(section: &'a Json, key: &str) -> Option<&'a str> {
    section[key].as_str().filter(|text| !text.is_empty())
}

pub(super) fn unusable(message: impl Into<String>) -> ApiError {
    ApiError::new(Cause::Credentials, message)
}

/// The field `<key>-data`, or else the file that `<key>` names.
pub(super) fn pem(section: &Json, key: &str) -> Result<Option<Vec<u8>>, ApiError> {
    let Some(data) = text(section, &format!("{key}-data")) else {
        return text(section, key).map(|path| read(path, key).map(String::into_bytes)).transpose();
    };
    let decoded = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
    decoded.map(Some).map_err(|_| unusable(format!("the kubeconfig's `{key}-data` is not base64")))
}

fn read(path: &str, key: &str) -> Result<String, ApiError> {
    let unreadable = |why: String| unusable(format!("cannot read the kubeconfig's `{key}`: {why}"));
    let bytes = Limit::SETTINGS.read(path).map_err(|error| unreadable(error.to_string()))?;
    Ok(plumb_diag::decode(path, bytes).map_err(|it| unreadable(it.message.clone()))?.text)
}

fn joined(certificate: Option<Vec<u8>>, key: Option<Vec<u8>>) -> Result<Option<Vec<u8>>, ApiError> {
    match (certificate, key) {
        (Some(certificate), Some(key)) => Ok(Some([certificate, key].join(&b'\n'))),
        (None, None) => Ok(None),
        _ => Err(unusable("a client certificate and its key must be given together")),
    }
}

impl Credentials {
    pub async fn of(target: &Target) -> Result<Self, ApiError> {
        let user = &target.user;
        let identity = joined(pem(user, "client-certificate")?, pem(user, "client-key")?)?;
        let mut credentials = Credentials { identity, ..Credentials::default() };
        let bearer = |token: &str| Some(format!("Bearer {}", token.trim()));
        if let Some(path) = text(user, "tokenFile") {
            credentials.authorization = bearer(&read(path, "tokenFile")?);
            credentials.expires = Timestamp::now().checked_add(TOKEN_FILE_LIFE).ok();
            credentials.is_renewable = true;
        } else if let Some(token) = text(user, "token") {
            credentials.authorization = bearer(token);
        } else if let Some(name) = text(user, "username") {
            let pair = format!("{name}:{}", text(user, "password").unwrap_or_default());
            credentials.authorization = Some(format!("Basic {}", BASE64_STANDARD.encode(pair)));
        } else if let Some(name) = text(&user["auth-provider"], "name") {
            let Some(token) = text(&user["auth-provider"]["config"], "id-token") else {
                return Err(unusable(format!(
                    "the kubeconfig's auth-provider `{name}` has no `id-token`"
                ))
                .with_hint("sign in through an `exec` plugin instead"));
            };
            credentials.authorization = bearer(token);
        } else if user["exec"].is_object() && credentials.identity.is_none() {
            return Credentials::from_plugin(&user["exec"], &target.cluster).await;
        }
        Ok(credentials)
    }

    async fn from_plugin(exec: &Json, cluster: &Json) -> Result<Self, ApiError> {
        let name = text(exec, "command")
            .ok_or_else(|| unusable("the kubeconfig's `exec` has no `command`"))?;
        let failed = |why: &str| unusable(format!("the credential plugin `{name}` {why}"));
        if exec["interactiveMode"] == "Always" {
            return Err(failed("needs a terminal, which a provider does not have"));
        }
        let mut command = Command::new(name);
        let list = |key| exec[key].as_array().into_iter().flatten();
        command.args(list("args").filter_map(Json::as_str));
        command.envs(list("env").filter_map(|it| Some((text(it, "name")?, it["value"].as_str()?))));
        command.env("KUBERNETES_EXEC_INFO", plugin_input(exec, cluster)?.to_string());
        let output = match tokio::time::timeout(PLUGIN_LIMIT, Launch::new(command).output()).await {
            Ok(Ok(output)) => output,
            Ok(Err(error)) => {
                let hint = text(exec, "installHint").unwrap_or("install it, or put it on PATH");
                return Err(
                    failed(&format!("cannot be run: {}", error.source)).with_hint(hint.trim())
                );
            }
            Err(_) => return Err(failed("did not finish in five minutes")),
        };
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(failed(&format!("failed ({}): {}", output.status, said.trim())));
        }
        let answer = plumb_diag::decode(name, output.stdout).ok();
        let answer: Json =
            answer.and_then(|it| serde_json::from_str(&it.text).ok()).unwrap_or_default();
        let field = |key| text(&answer["status"], key);
        let credentials = Credentials {
            authorization: field("token").map(|token| format!("Bearer {token}")),
            identity: joined(
                field("clientCertificateData").map(Vec::from),
                field("clientKeyData").map(Vec::from),
            )?,
            expires: field("expirationTimestamp").and_then(|time| time.parse().ok()),
            is_renewable: true,
        };
        if credentials.authorization.is_none() && credentials.identity.is_none() {
            return Err(failed("printed no ExecCredential with a token or a certificate"));
        }
        Ok(credentials)
    }
}

fn plugin_input(exec: &Json, cluster: &Json) -> Result<Json, ApiError> {
    let mut spec = json!({"interactive": false});
    if exec["provideClusterInfo"] == true {
        let shared = ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"];
        spec["cluster"] =
            shared.iter().filter_map(|key| Some((*key, cluster.get(key)?.clone()))).collect();
        if let Some(authority) = pem(cluster, "certificate-authority")? {
            spec["cluster"]["certificate-authority-data"] =
                BASE64_STANDARD.encode(authority).into();
        }
        let mut extensions = cluster["extensions"].as_array().into_iter().flatten();
        if let Some(own) = extensions.find(|it| it["name"] == "client.authentication.k8s.io/exec") {
            spec["cluster"]["config"] = own["extension"].clone();
        }
    }
    Ok(json!({"kind": "ExecCredential", "apiVersion": exec["apiVersion"], "spec": spec}))
}
