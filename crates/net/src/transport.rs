//! What downloads and API calls share: the HTTP clients, and the bound on silence.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::{Client, ClientBuilder};
use url::{Host, Url};

use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) fn builder() -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("plumb/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
}

/// A client that trusts the system's certificates, and uses no proxy if it is `direct`. Each is
/// made on first use, because reading those takes time, and fails where there are none.
pub(crate) fn client(url: &Url, direct: bool) -> Result<&'static Client, Error> {
    static CLIENTS: [OnceLock<Client>; 3] = [const { OnceLock::new() }; 3];
    let (slot, adjust): (_, fn(ClientBuilder) -> ClientBuilder) = match (direct, url.scheme()) {
        (true, "http") => (&CLIENTS[0], |builder| builder.no_proxy().tls_certs_only([])),
        (true, _) => (&CLIENTS[1], ClientBuilder::no_proxy),
        (false, _) => (&CLIENTS[2], |builder| builder),
    };
    if let Some(client) = slot.get() {
        return Ok(client);
    }
    let client = adjust(builder()).build();
    let client = client.map_err(|error| Error::transport(url, "cannot set up TLS", error))?;
    Ok(slot.get_or_init(|| client))
}

/// No proxy is used for such an address: it would reach its own machine, and see any token.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        other => other == Some(Host::Domain("localhost")),
    }
}

/// Waits for the server, but no longer than `limit`.
pub(crate) async fn within<T>(
    limit: Duration,
    url: &Url,
    failure: &str,
    work: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Error> {
    match tokio::time::timeout(limit, work).await {
        Ok(result) => result.map_err(|error| Error::transport(url, failure, error)),
        Err(_) => Err(Error::silence(url, limit)),
    }
}
