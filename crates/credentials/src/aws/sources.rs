//! Where keys come from, in the order of the AWS SDKs. A source that is set up and fails ends the
//! search: the next would be another identity.

use reqsign::ProvideCredential;
use reqsign::aws::{
    Credential, ECSCredentialProvider, IMDSv2CredentialProvider, ProcessCredentialProvider,
    Profile, SSOCredentialProvider,
};

use super::sts::Role;
use super::{Aws, load_profile, named_profile};
use crate::{Error, Result};

const SIGN_IN: &str =
    "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile in AWS_PROFILE";

impl Aws {
    pub(super) async fn fetch(&self) -> Result<Credential> {
        let keys = self.ambient_keys().await?;
        match &self.options.role {
            Some(arn) => self.assume(&Role::new(arn), &keys).await,
            None => Ok(keys),
        }
    }

    async fn ambient_keys(&self) -> Result<Credential> {
        let (environment, name) = (&self.environment, self.profile.name());
        if self.options.profile.is_none() {
            if let Some(keys) = self.environment_keys() {
                return Ok(keys);
            }
            if let Some(token_file) = environment.get("AWS_WEB_IDENTITY_TOKEN_FILE") {
                let missing =
                    || Error::new("AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not");
                let mut role = Role::new(environment.get("AWS_ROLE_ARN").ok_or_else(missing)?);
                role.session = environment.get("AWS_ROLE_SESSION_NAME");
                return self.assume_with_web_identity(&role, token_file).await;
            }
        }
        if let Some(keys) = self.profile_keys(name, &mut Vec::new()).await? {
            return Ok(keys);
        }
        // A profile that gives only a region is meant for the machine's role; a mistyped one is not.
        let is_named = self.options.profile.is_some() || named_profile(environment).is_some();
        if is_named && name != "default" && !has_settings(&self.profile) {
            return Err(Error::new(format!("there is no profile `{name}`, or it is empty"))
                .with_hint("`aws configure list-profiles` lists them"));
        }
        match self.container_keys().await? {
            Some(keys) => Ok(keys),
            None => self.instance_keys().await,
        }
    }

    fn environment_keys(&self) -> Option<Credential> {
        let get = |name| self.environment.get(name);
        let id = get("AWS_ACCESS_KEY_ID").or(get("AWS_ACCESS_KEY"));
        fixed_keys(
            id,
            get("AWS_SECRET_ACCESS_KEY").or(get("AWS_SECRET_KEY")),
            get("AWS_SESSION_TOKEN"),
        )
    }

    /// The files are read again each time, since a tool may have renewed the keys in them.
    async fn profile_keys(
        &self,
        name: &str,
        chain: &mut Vec<String>,
    ) -> Result<Option<Credential>> {
        let profile = load_profile(&self.environment, name).await?;
        let get = |key| profile.get(key).filter(|value| !value.is_empty());
        let own = fixed_keys(
            get("aws_access_key_id"),
            get("aws_secret_access_key"),
            get("aws_session_token"),
        );
        // A source profile's keys win over its role, which lets a profile be its own source.
        if own.is_some() && (!chain.is_empty() || get("role_arn").is_none()) {
            return Ok(own);
        }
        if chain.iter().any(|earlier| earlier == name) {
            return Err(Error::new(format!(
                "`source_profile` leads in a circle: {}, {name}",
                chain.join(", ")
            )));
        }
        chain.push(name.to_owned());
        if let Some(arn) = get("role_arn") {
            return Box::pin(self.profile_role(&profile, arn, chain)).await.map(Some);
        }
        let context = super::files::context(&self.environment);
        if get("sso_account_id").or(get("sso_role_name")).is_some() {
            let mut sso = SSOCredentialProvider::new().with_profile(name);
            if let Some(url) = self.configured_endpoint("sso")? {
                sso = sso.with_endpoint(format!(
                    "{}/federation/credentials",
                    url.as_str().trim_end_matches('/')
                ));
            }
            let hint = format!("sign in with `aws sso login --profile {name}`");
            return sso
                .provide_credential(&context)
                .await
                .map_err(|error| Error::from(error).with_hint(hint));
        }
        let Some(command) = get("credential_process") else { return Ok(None) };
        Ok(ProcessCredentialProvider::new()
            .with_command(command)
            .provide_credential(&context)
            .await?)
    }

    async fn profile_role(
        &self,
        profile: &Profile,
        arn: &str,
        chain: &mut Vec<String>,
    ) -> Result<Credential> {
        let name = profile.name();
        if profile.get("mfa_serial").is_some() {
            return Err(Error::new(format!("the profile `{name}` needs an MFA code")).with_hint(format!(
                "`aws configure export-credentials --profile {name} --format env` asks for it and prints keys"
            )));
        }
        let role = Role {
            arn,
            session: profile.get("role_session_name"),
            external_id: profile.get("external_id"),
            seconds: profile.get("duration_seconds"),
        };
        if let Some(token_file) = profile.get("web_identity_token_file") {
            return self.assume_with_web_identity(&role, token_file).await;
        }
        let keys = match (profile.get("source_profile"), profile.get("credential_source")) {
            (Some(source), None) => self.profile_keys(source, chain).await?,
            (None, Some("Environment")) => self.environment_keys(),
            (None, Some("EcsContainer")) => self.container_keys().await?,
            (None, Some("Ec2InstanceMetadata")) => Some(self.instance_keys().await?),
            _ => {
                return Err(Error::new(format!("the profile `{name}` has a `role_arn` and no single source for it"))
                    .with_hint("give it a `source_profile`, a `web_identity_token_file`, or a `credential_source` of Environment, EcsContainer or Ec2InstanceMetadata"));
            }
        };
        let missing =
            || Error::new(format!("the source of the profile `{name}` has no credentials"));
        self.assume(&role, &keys.ok_or_else(missing)?).await
    }

    async fn container_keys(&self) -> Result<Option<Credential>> {
        let variables =
            ["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"];
        if variables.iter().all(|name| self.environment.get(name).is_none()) {
            return Ok(None);
        }
        Ok(ECSCredentialProvider::new()
            .provide_credential(&self.environment.metadata_context())
            .await?)
    }

    async fn instance_keys(&self) -> Result<Credential> {
        let mut service = IMDSv2CredentialProvider::new();
        let address = self.environment.get("AWS_EC2_METADATA_SERVICE_ENDPOINT");
        if let Some(address) = address.or(self.profile.get("ec2_metadata_service_endpoint")) {
            service = service.with_endpoint(address.trim_end_matches('/'));
        }
        let message = match service.provide_credential(&self.environment.metadata_context()).await {
            Ok(Some(keys)) => return Ok(keys),
            Ok(None) => "there are no credentials".to_owned(),
            Err(error) => {
                let cause = Error::from(error).diagnostic;
                format!("there are no credentials, and no role of this machine ({})", cause.message)
            }
        };
        Err(Error::new(message).with_hint(SIGN_IN))
    }
}

fn fixed_keys(id: Option<&str>, secret: Option<&str>, token: Option<&str>) -> Option<Credential> {
    Some(Credential {
        access_key_id: id?.to_owned(),
        secret_access_key: secret?.to_owned(),
        session_token: token.map(String::from),
        expires_in: None,
    })
}

fn has_settings(profile: &Profile) -> bool {
    let settings = [
        "region",
        "output",
        "endpoint_url",
        "ca_bundle",
        "ec2_metadata_service_endpoint",
        "credential_source",
    ];
    settings.iter().any(|key| profile.get(key).is_some())
}
