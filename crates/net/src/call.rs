//! One request to an API and its whole answer, whatever the status. No redirect is followed.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Method};
use url::Url;

use crate::Error;
use crate::error::is_passing;
use crate::transport::{self, builder, is_loopback, within};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// Bytes a second. An upload's progress cannot be seen, so it is allowed the time for this pace.
const SLOWEST_UPLOAD: u64 = 50_000;
/// As large as a state may be.
const LARGEST_ANSWER: u64 = 2 << 30;

#[derive(Clone)]
#[must_use]
pub struct Call {
    method: Method,
    url: Url,
    headers: HeaderMap,
    /// A header that HTTP cannot carry, to be reported by `send`.
    bad_header: Option<String>,
    body: Bytes,
    timeout: Duration,
    direct: bool,
    authorities: Option<Authorities>,
}

#[derive(Clone)]
#[non_exhaustive]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// Certificate authorities to trust in place of the system's.
#[derive(Clone)]
pub struct Authorities {
    proxied: reqwest::Client,
    direct: reqwest::Client,
}

impl Authorities {
    /// `None` if the text holds no certificate, or a broken one.
    pub fn from_pem(pem: &str) -> Option<Self> {
        let certificates = Certificate::from_pem_bundle(pem.as_bytes()).ok()?;
        certificates.first()?;
        let builder = || builder().tls_certs_only(certificates.clone());
        Some(Authorities {
            proxied: builder().build().ok()?,
            direct: builder().no_proxy().build().ok()?,
        })
    }
}

impl Call {
    pub fn new(method: Method, url: Url) -> Self {
        Call {
            method,
            url,
            headers: HeaderMap::new(),
            bad_header: None,
            body: Bytes::new(),
            timeout: DEFAULT_TIMEOUT,
            direct: false,
            authorities: None,
        }
    }

    /// Replaces any header of that name. Its value never shows in a message or a log.
    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        match (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_ref())) {
            (Ok(name), Ok(mut value)) => {
                value.set_sensitive(true);
                self.headers.insert(name, value);
            }
            _ => self.bad_header = Some(name.to_owned()),
        }
        self
    }

    pub fn body(mut self, media_type: &str, body: impl Into<Bytes>) -> Self {
        self.body = body.into();
        self.header("content-type", media_type)
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        self.body("application/x-www-form-urlencoded", form.extend_pairs(fields).finish())
    }

    /// How long the server may stay silent.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Uses no proxy, as a call to a loopback address never does.
    pub fn direct(mut self) -> Self {
        self.direct = true;
        self
    }

    pub fn trusting(mut self, authorities: Option<&Authorities>) -> Self {
        self.authorities = authorities.cloned();
        self
    }

    pub fn method(&self) -> &Method {
        &self.method
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    pub fn content(&self) -> &[u8] {
        &self.body
    }

    /// Makes one attempt. Only a failure to get a whole answer is an error.
    pub async fn send(self) -> Result<Answer, Error> {
        let url = &self.url;
        if let Some(name) = &self.bad_header {
            let reason = format!("the header `{name}` holds a character that HTTP forbids");
            return Err(Error::refused(url, reason));
        }
        tracing::debug!(method = %self.method, url = crate::printable(url), bytes = self.body.len());
        let client = self.client()?;
        let upload = Duration::from_secs(self.body.len() as u64 / SLOWEST_UPLOAD);
        let needs_length =
            self.body.is_empty() && matches!(self.method, Method::PUT | Method::POST);
        let mut request = client.request(self.method, url.clone()).headers(self.headers);
        if needs_length {
            request = request.header("content-length", 0);
        }
        let sent = request.body(self.body).send();
        let mut response = within(self.timeout + upload, url, "cannot reach it", sent).await?;
        let mut body = Vec::new();
        let cut_off = "the answer was cut off";
        let announced = response.content_length().unwrap_or(0);
        while let Some(chunk) = within(self.timeout, url, cut_off, response.chunk()).await? {
            if announced.max((body.len() + chunk.len()) as u64) > LARGEST_ANSWER {
                let size = LARGEST_ANSWER >> 30;
                let reason = format!("it is larger than {size} GiB, the limit for an answer");
                return Err(Error::refused(url, reason));
            }
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Answer { status, headers, body: body.into() })
    }

    fn client(&self) -> Result<reqwest::Client, Error> {
        let direct = self.direct || is_loopback(&self.url);
        match &self.authorities {
            Some(own) => Ok(if direct { &own.direct } else { &own.proxied }.clone()),
            None => transport::client(&self.url, direct).cloned(),
        }
    }
}

impl Answer {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the same request might succeed a moment later.
    pub fn is_transient(&self) -> bool {
        is_passing(self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
