//! Assuming a role through the Security Token Service.

use plumb_net::{Call, Method};
use reqsign::aws::Credential;
use serde::Deserialize;

use super::Aws;
use crate::{Error, Result, read_text};

pub(super) struct Role<'a> {
    pub arn: &'a str,
    pub session: Option<&'a str>,
    pub external_id: Option<&'a str>,
    pub seconds: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Response {
    #[serde(rename = "AssumeRoleResult", alias = "AssumeRoleWithWebIdentityResult")]
    result: Option<Granted>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Granted {
    credentials: Keys,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Keys {
    access_key_id: String,
    secret_access_key: String,
    session_token: String,
    expiration: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Refusal {
    code: String,
    message: String,
}

impl<'a> Role<'a> {
    pub fn new(arn: &'a str) -> Self {
        Role { arn, session: None, external_id: None, seconds: None }
    }
}

impl Aws {
    pub(super) async fn assume(&self, role: &Role<'_>, keys: &Credential) -> Result<Credential> {
        let call =
            self.sts_call("AssumeRole", role, role.external_id.map(|id| ("ExternalId", id)))?;
        granted(role, self.sign_with(keys, "sts", self.sts_region(), call).await?).await
    }

    pub(super) async fn assume_with_web_identity(
        &self,
        role: &Role<'_>,
        token_file: &str,
    ) -> Result<Credential> {
        let token = read_text(token_file)?;
        let proof = Some(("WebIdentityToken", token.trim()));
        let call = self.sts_call("AssumeRoleWithWebIdentity", role, proof)?;
        granted(role, call.trusting(self.authorities.as_ref())).await
    }

    fn sts_region(&self) -> &str {
        self.region().unwrap_or("us-east-1")
    }

    /// As for Pulumi, a URL's `endpoint` serves a profile's role, and not the URL's own.
    fn sts_call(&self, action: &str, role: &Role, proof: Option<(&str, &str)>) -> Result<Call> {
        let url = match self.configured_endpoint("sts")? {
            _ if self.options.endpoint.is_some() && self.options.role.is_none() => {
                self.endpoint("sts", self.sts_region())?
            }
            Some(url) => url,
            None => self.own_endpoint("sts", self.sts_region())?,
        };
        let mut fields = vec![
            ("Action", action),
            ("Version", "2011-06-15"),
            ("RoleArn", role.arn),
            ("RoleSessionName", role.session.unwrap_or("plumb")),
        ];
        fields.extend(
            proof.into_iter().chain(role.seconds.map(|seconds| ("DurationSeconds", seconds))),
        );
        Ok(Call::new(Method::POST, url).form(&fields))
    }
}

async fn granted(role: &Role<'_>, call: Call) -> Result<Credential> {
    let during = |error: Error| error.during(&format!("assume the role {}", role.arn));
    let answer = call.send().await.map_err(|error| during(error.into()))?;
    let Response { result, error } =
        quick_xml::de::from_reader(&answer.body[..]).unwrap_or_default();
    let Some(Granted { credentials: keys }) = result else {
        let Refusal { code, message } = error.unwrap_or_default();
        let transient =
            answer.is_transient() || matches!(&*code, "Throttling" | "IDPCommunicationError");
        let message = format!("STS answered {} {code} {message}", answer.status);
        return Err(during(Error { transient, ..Error::new(message.trim_end()) }));
    };
    Ok(Credential {
        access_key_id: keys.access_key_id,
        secret_access_key: keys.secret_access_key,
        session_token: Some(keys.session_token),
        expires_in: Some(keys.expiration.trim().parse()?),
    })
}
