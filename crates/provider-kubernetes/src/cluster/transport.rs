//! An HTTP client that trusts a kubeconfig's cluster and signs in as its user.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, ClientBuilder, Identity, Proxy};
use serde_json::Value as Json;
use url::{Host, Url};

use super::credentials::{Credentials, pem, text, unusable};
use super::{ApiError, Cause, Target, segment};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

pub(super) struct Transport {
    pub http: reqwest::Client,
    /// What the paths of the API follow.
    pub base: String,
    pub expires: Option<Timestamp>,
    pub is_renewable: bool,
}

/// The cluster's address, which may be written without a scheme.
pub(super) fn server_of(target: &Target) -> Result<Url, ApiError> {
    let server = text(&target.cluster, "server").unwrap_or_default();
    let url =
        if server.contains("://") { server.parse() } else { format!("https://{server}").parse() };
    url.ok().filter(|url: &Url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        ApiError::new(Cause::Unreachable, "the kubeconfig's `server` is not an HTTP address")
    })
}

impl Transport {
    pub async fn open(target: &Target) -> Result<Self, ApiError> {
        let mut url = server_of(target)?;
        // As with `kubectl`, credentials never travel in the clear.
        let is_plain = url.scheme() == "http";
        let credentials =
            if is_plain { Credentials::default() } else { Credentials::of(target).await? };
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("plumb-provider-kubernetes/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_LIMIT)
            .default_headers(headers(&credentials, &target.user)?);
        builder =
            if is_plain { builder.tls_certs_only([]) } else { trusting(builder, &target.cluster)? };
        if let Some(identity) = &credentials.identity {
            let invalid = |_| unusable("the client certificate or its key is not valid PEM");
            builder = builder.identity(Identity::from_pem(identity).map_err(invalid)?);
        }
        let http = routed(builder, &target.cluster, &mut url).await?.build();
        let http =
            http.map_err(|error| unusable(format!("cannot set up TLS: {}", root_cause(error))))?;
        let Credentials { expires, is_renewable, .. } = credentials;
        Ok(Transport {
            http,
            base: url.as_str().trim_end_matches('/').into(),
            expires,
            is_renewable,
        })
    }
}

fn trusting(builder: ClientBuilder, cluster: &Json) -> Result<ClientBuilder, ApiError> {
    match (pem(cluster, "certificate-authority")?, cluster["insecure-skip-tls-verify"] == true) {
        (Some(_), true) => Err(unusable(
            "the kubeconfig's cluster has both a certificate authority and `insecure-skip-tls-verify`",
        )),
        (Some(authority), false) => match Certificate::from_pem_bundle(&authority) {
            Ok(certificates) if !certificates.is_empty() => {
                Ok(builder.tls_certs_only(certificates))
            }
            _ => Err(unusable("the kubeconfig's certificate authority holds no valid certificate")),
        },
        (None, is_insecure) => Ok(builder.tls_danger_accept_invalid_certs(is_insecure)),
    }
}

/// Sets the proxy, and the name that the server is greeted by.
async fn routed(
    builder: ClientBuilder,
    cluster: &Json,
    url: &mut Url,
) -> Result<ClientBuilder, ApiError> {
    let unreachable = |message: String| ApiError::new(Cause::Unreachable, message);
    match (text(cluster, "proxy-url"), text(cluster, "tls-server-name")) {
        (Some(_), Some(_)) => Err(unusable("`proxy-url` with `tls-server-name` is not supported")),
        (Some(proxy), None) => match Proxy::all(proxy) {
            Ok(all) if proxy.starts_with("http") => Ok(builder.proxy(all)),
            _ => Err(unusable("the kubeconfig's `proxy-url` must be an HTTP or HTTPS address")),
        },
        (None, Some(name)) if Some(name) != url.host_str() => {
            let host = url.host_str().unwrap_or_default();
            let place = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
            let found = tokio::net::lookup_host(&place).await;
            let unknown =
                |error| unreachable(format!("the cluster at {place} is unreachable: {error}"));
            let addresses: Vec<_> = found.map_err(unknown)?.collect();
            // An address in its place would be connected to, not looked up.
            if url.set_host(Some(name)).is_err() || url.domain().is_none() {
                return Err(unusable("the kubeconfig's `tls-server-name` must be a DNS name"));
            }
            Ok(builder.no_proxy().resolve_to_addrs(name, &addresses))
        }
        _ => Ok(match url.host() {
            Some(Host::Ipv4(address)) if address.is_loopback() => builder.no_proxy(),
            Some(Host::Ipv6(address)) if address.is_loopback() => builder.no_proxy(),
            Some(Host::Domain("localhost")) => builder.no_proxy(),
            _ => builder,
        }),
    }
}

fn headers(credentials: &Credentials, user: &Json) -> Result<HeaderMap, ApiError> {
    let texts = |list: &Json| -> Vec<String> {
        list.as_array().into_iter().flatten().filter_map(Json::as_str).map(String::from).collect()
    };
    let one = |key| Vec::from_iter(text(user, key).map(String::from));
    let mut all = vec![
        (AUTHORIZATION.to_string(), Vec::from_iter(credentials.authorization.clone())),
        ("impersonate-user".into(), one("as")),
        ("impersonate-uid".into(), one("as-uid")),
        ("impersonate-group".into(), texts(&user["as-groups"])),
    ];
    for (key, values) in user["as-user-extra"].as_object().into_iter().flatten() {
        all.push((format!("impersonate-extra-{}", segment(key)), texts(values)));
    }
    let mut headers = HeaderMap::new();
    for (name, value) in
        all.iter().flat_map(|(name, values)| values.iter().map(move |it| (name, it)))
    {
        let (Ok(header), Ok(mut value)) =
            (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes()))
        else {
            return Err(unusable(format!(
                "the kubeconfig's user gives `{name}` a character that HTTP forbids"
            )));
        };
        value.set_sensitive(true);
        headers.append(header, value);
    }
    Ok(headers)
}

/// The outer layers only name libraries.
pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let first: &dyn std::error::Error = &error;
    std::iter::successors(Some(first), |cause| cause.source()).last().unwrap_or(first).to_string()
}
