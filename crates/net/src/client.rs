//! Requests and responses.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue, LOCATION};
use url::Url;

use crate::Error;
use crate::transport::{client, is_loopback, within};

/// For silence, not for the whole download.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const MOST_REDIRECTS: usize = 10;

/// A GET request.
#[derive(Clone)]
pub struct Request {
    url: Url,
    accept: &'static str,
    authorization: Option<String>,
}

impl Request {
    pub fn get(url: Url) -> Self {
        Request { url, accept: "*/*", authorization: None }
    }

    #[must_use]
    pub fn accept(mut self, media_type: &'static str) -> Self {
        self.accept = media_type;
        self
    }

    /// The `Authorization` header. No redirect takes it to another scheme, host or port.
    #[must_use]
    pub fn authorization(mut self, value: Option<String>) -> Self {
        self.authorization = value;
        self
    }

    /// Makes one attempt and follows redirects. Any final status but success is an error.
    pub async fn send(&self) -> Result<Response, Error> {
        let mut url = self.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let inner = self.send_to(&url).await?;
            let (status, headers) = (inner.status(), inner.headers());
            if status.is_success() {
                return Ok(Response { url, inner });
            }
            let location = headers.get(LOCATION).and_then(|value| value.to_str().ok());
            match location.filter(|_| status.is_redirection()) {
                Some(location) => url = redirect(&url, location)?,
                None => return Err(Error::answer(&url, status, headers.clone())),
            }
        }
        Err(Error::refused(&self.url, "there are too many redirects"))
    }

    async fn send_to(&self, url: &Url) -> Result<reqwest::Response, Error> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::refused(url, "only http and https addresses can be downloaded"));
        }
        tracing::debug!(url = crate::printable(url), "GET");
        let mut request =
            client(url, is_loopback(url))?.get(url.clone()).header(ACCEPT, self.accept);
        if let Some(value) = &self.authorization
            && url.origin() == self.url.origin()
        {
            let mut value = HeaderValue::from_str(value).map_err(|_| {
                Error::refused(url, "the token holds a character that HTTP forbids")
            })?;
            value.set_sensitive(true);
            request = request.header(AUTHORIZATION, value);
        }
        within(READ_TIMEOUT, url, "cannot reach it", request.send()).await
    }
}

fn redirect(from: &Url, location: &str) -> Result<Url, Error> {
    match from.join(location) {
        Ok(to) if from.scheme() == "https" && to.scheme() != "https" => {
            Err(Error::refused(from, "it redirects to an address without TLS"))
        }
        Ok(to) => Ok(to),
        Err(error) => Err(Error::refused(from, format!("it redirects to a bad address: {error}"))),
    }
}

/// A successful answer whose body is still to come.
pub struct Response {
    url: Url,
    inner: reqwest::Response,
}

impl Response {
    /// Where the answer came from, after redirects.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// How much of the body is left, if the server said.
    pub fn length(&self) -> Option<u64> {
        self.inner.content_length()
    }

    /// The next piece of the body. A body that ends before its announced length is an error.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        within(READ_TIMEOUT, &self.url, "the download was cut off", self.inner.chunk()).await
    }

    /// The whole body, which must not exceed `limit` bytes.
    pub async fn bytes(mut self, limit: usize) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if chunk.len() > limit - body.len() {
                return Err(Error::refused(&self.url, format!("it is over {limit} bytes long")));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}
