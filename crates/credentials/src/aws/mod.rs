//! AWS: the region, the endpoints and the signature of requests.

mod files;
mod options;
mod sources;
mod sts;

use aws_lc_rs::digest::{SHA256, digest};
use plumb_net::{Authorities, Call, Url};
use reqsign::SignRequest;
use reqsign::aws::{Credential, Profile, RequestSigner, SharedConfig};

pub use self::options::{AwsOptions, parse_flag};
use crate::cache::{Cache, Expiring};
use crate::environment::{parse_url, read_authorities};
use crate::{Environment, Error, Result};

pub struct Aws {
    environment: Environment,
    options: AwsOptions,
    profile: Profile,
    region: Option<String>,
    authorities: Option<Authorities>,
    keys: Cache<Credential>,
}

impl Aws {
    /// Reads the profile. Credentials are fetched by the first signature.
    pub async fn new(environment: &Environment, options: AwsOptions) -> Result<Self> {
        let named = options.profile.as_deref().or(named_profile(environment));
        let profile = load_profile(environment, named.unwrap_or("default")).await?;
        let region = options.region.as_deref().or(profile.region()).map(String::from);
        region.as_deref().map(check_region).transpose()?;
        let bundle = environment.get("AWS_CA_BUNDLE").or(profile.get("ca_bundle"));
        let authorities = bundle.map(read_authorities).transpose()?;
        let (environment, keys) = (environment.clone(), Cache::default());
        Ok(Aws { environment, options, profile, region, authorities, keys })
    }

    /// From the options, `AWS_REGION`, `AWS_DEFAULT_REGION` or the profile.
    pub fn region(&self) -> Option<&str> {
        self.region.as_deref()
    }

    /// Where a service such as `kms` is: where the user says, or else at AWS in this region.
    pub fn endpoint(&self, service: &str, region: &str) -> Result<Url> {
        self.custom_endpoint(service)?.map_or_else(|| self.own_endpoint(service, region), Ok)
    }

    /// From the options, `AWS_ENDPOINT_URL_<SERVICE>`, `AWS_ENDPOINT_URL` or the profile.
    pub fn custom_endpoint(&self, service: &str) -> Result<Option<Url>> {
        match &self.options.endpoint {
            Some(address) => parse_url("the option `endpoint`", address).map(Some),
            None => self.configured_endpoint(service),
        }
    }

    /// Signs a call that is otherwise complete, with Signature Version 4.
    pub async fn sign(&self, service: &str, region: &str, call: Call) -> Result<Call> {
        if self.options.anonymous {
            return Ok(call.trusting(self.authorities.as_ref()));
        }
        let fetch = async {
            let value = self.fetch().await.map_err(|error| error.during("sign in to AWS"))?;
            Ok(Expiring { expires: value.expires_in.map(|time| time.as_system_time()), value })
        };
        self.sign_with(&self.keys.get("", fetch).await?, service, region, call).await
    }

    /// After a service has refused the credentials: the next signature looks them up anew.
    pub async fn forget(&self) {
        self.keys.clear().await;
    }

    async fn sign_with(
        &self,
        keys: &Credential,
        service: &str,
        region: &str,
        call: Call,
    ) -> Result<Call> {
        let hash = hex::encode(digest(&SHA256, call.content()));
        let call = call.header("x-amz-content-sha256", hash).trusting(self.authorities.as_ref());
        let request = http::Request::builder().method(call.method()).uri(call.url().as_str());
        let (mut head, ()) = request.body(()).map_err(reqsign::Error::from)?.into_parts();
        head.headers = call.headers().clone();
        let (signer, context) = (RequestSigner::new(service, region), reqsign::Context::new());
        signer.sign_request(&context, &mut head, Some(keys), None).await?;
        // The client sends the host by itself, as HTTP/2 wants it.
        let added = head.headers.iter().filter(|(name, _)| *name != "host");
        Ok(added.fold(call, |call, (name, value)| call.header(name.as_str(), value)))
    }

    fn configured_endpoint(&self, service: &str) -> Result<Option<Url>> {
        if self.is_on("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls") {
            return Ok(None);
        }
        let variable = format!("AWS_ENDPOINT_URL_{}", service.to_uppercase());
        if let Some(address) = self.environment.get(&variable) {
            return parse_url(&variable, address).map(Some);
        }
        let what = "AWS_ENDPOINT_URL, or the profile's `endpoint_url`,";
        self.profile.endpoint_url().map(|address| parse_url(what, address)).transpose()
    }

    fn own_endpoint(&self, service: &str, region: &str) -> Result<Url> {
        check_region(region)?;
        let fips = self.options.fips || self.is_on("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint");
        let fips = if fips { "-fips" } else { "" };
        let (domain, dual_domain) = match region.starts_with("cn-") {
            true => ("amazonaws.com.cn", "api.amazonwebservices.com.cn"),
            false if region.starts_with("eusc-") => ("amazonaws.eu", "api.amazonwebservices.eu"),
            false => ("amazonaws.com", "api.aws"),
        };
        let host = match self.is_dualstack() {
            true if service == "s3" => format!("s3{fips}.dualstack.{region}.{domain}"),
            true => format!("{service}{fips}.{region}.{dual_domain}"),
            false => format!("{service}{fips}.{region}.{domain}"),
        };
        parse_url("the region's endpoint", &format!("https://{host}"))
    }

    /// Whether endpoints with IPv6 are asked for.
    pub fn is_dualstack(&self) -> bool {
        self.options.dualstack || self.is_on("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")
    }

    fn is_on(&self, variable: &str, setting: &str) -> bool {
        let value = self.environment.get(variable).or(self.profile.get(setting));
        value.is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

/// It becomes part of a host's name, where a `/` or a `#` would send a signed request elsewhere.
fn check_region(region: &str) -> Result<()> {
    if region.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Ok(());
    }
    Err(Error::new(format!("`{region}` is not the name of an AWS region")))
}

fn named_profile(environment: &Environment) -> Option<&str> {
    environment.get("AWS_PROFILE").or(environment.get("AWS_DEFAULT_PROFILE"))
}

async fn load_profile(environment: &Environment, name: &str) -> Result<Profile> {
    let loaded = SharedConfig::new().with_profile(name).load(&files::context(environment)).await;
    loaded.map_err(|error| {
        let config = environment.get("AWS_CONFIG_FILE").unwrap_or("~/.aws/config");
        let keys = environment.get("AWS_SHARED_CREDENTIALS_FILE").unwrap_or("~/.aws/credentials");
        Error::from(error).with_hint(format!("check {config} and {keys}"))
    })
}
