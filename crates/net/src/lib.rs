//! HTTP with TLS, retries and proxies.
//!
//! Proxies come from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, and certificates from the system
//! or `SSL_CERT_FILE`, as for any other program on the machine. Loopback needs no proxy.

mod call;
mod client;
mod error;
mod retry;
mod transport;

pub use call::{Answer, Authorities, Call};
pub use client::{Request, Response};
pub use error::{Error, printable};
pub use reqwest::Method;
pub use retry::{Retry, retry};
pub use url::Url;

/// Downloads a body of at most `limit` bytes into memory, and tries again after passing failures.
pub async fn get(url: &Url, limit: usize) -> Result<Vec<u8>, Error> {
    let request = Request::get(url.clone());
    let attempt = || async { request.send().await?.bytes(limit).await };
    retry(attempt, |error: &Error, _| error.is_transient()).await
}
