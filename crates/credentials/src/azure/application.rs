//! An application that proves itself with a secret, a certificate or a federated token.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use plumb_net::{Call, Method, Url};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;

use crate::environment::parse_url;
use crate::oauth::{Token, assertion, request_token};
use crate::{Environment, Error, Result, read_text};

struct Application<'a> {
    id: &'a str,
    endpoint: Url,
}

pub(super) async fn with_secret_or_certificate(
    environment: &Environment,
    scope: &str,
) -> Result<Option<Token>> {
    let Some(application) = Application::find(environment)? else { return Ok(None) };
    if let Some(secret) = environment.get("AZURE_CLIENT_SECRET") {
        return application.request(scope, &[("client_secret", secret)]).await.map(Some);
    }
    let Some(path) = environment.get("AZURE_CLIENT_CERTIFICATE_PATH") else { return Ok(None) };
    let with_chain = environment.is_on("AZURE_CLIENT_SEND_CERTIFICATE_CHAIN");
    let signed =
        read_text(path).and_then(|pem| application.sign(&pem, with_chain)).map_err(|error| {
            error
                .during(&format!("use {path}"))
                .with_hint("`openssl pkcs12 -nodes` turns a .pfx file into PEM")
        })?;
    application.assert(scope, &signed).await.map(Some)
}

pub(super) async fn with_federated_token(
    environment: &Environment,
    scope: &str,
) -> Result<Option<Token>> {
    match Application::find(environment)?.zip(environment.get("AZURE_FEDERATED_TOKEN_FILE")) {
        Some((application, path)) => {
            application.assert(scope, read_text(path)?.trim()).await.map(Some)
        }
        None => Ok(None),
    }
}

impl<'a> Application<'a> {
    fn find(environment: &'a Environment) -> Result<Option<Self>> {
        let Some((tenant, id)) =
            super::tenant(environment)?.zip(environment.get("AZURE_CLIENT_ID"))
        else {
            return Ok(None);
        };
        let authority =
            environment.get("AZURE_AUTHORITY_HOST").unwrap_or("https://login.microsoftonline.com");
        let address = format!("{}/{tenant}/oauth2/v2.0/token", authority.trim_end_matches('/'));
        Ok(Some(Application { id, endpoint: parse_url("AZURE_AUTHORITY_HOST", &address)? }))
    }

    fn sign(&self, pem: &str, with_chain: bool) -> Result<String> {
        let chain: Vec<_> =
            CertificateDer::pem_slice_iter(pem.as_bytes()).map_while(|der| der.ok()).collect();
        let own = chain.first().ok_or_else(|| Error::new("it holds no certificate in PEM form"))?;
        let thumbprint = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, own));
        let mut header = json!({"x5t": thumbprint});
        if with_chain {
            header["x5c"] = chain.iter().map(|der| BASE64_STANDARD.encode(der)).collect();
        }
        let now = jiff::Timestamp::now();
        let claims = json!({
            "aud": self.endpoint.as_str(),
            "iss": self.id,
            "sub": self.id,
            "jti": format!("{}-{}", std::process::id(), now.as_nanosecond()),
            "nbf": now.as_second(),
        });
        assertion(pem, header, claims)
    }

    async fn assert(&self, scope: &str, assertion: &str) -> Result<Token> {
        let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
        self.request(scope, &[("client_assertion_type", kind), ("client_assertion", assertion)])
            .await
    }

    async fn request(&self, scope: &str, proof: &[(&str, &str)]) -> Result<Token> {
        let fields =
            [("grant_type", "client_credentials"), ("client_id", self.id), ("scope", scope)];
        let call = Call::new(Method::POST, self.endpoint.clone()).form(&[&fields, proof].concat());
        request_token(call).await
    }
}
