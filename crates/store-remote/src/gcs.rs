//! Google Cloud Storage, through its JSON API.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use plumb_credentials::{Environment, Google};
use plumb_diag::Diagnostic;
use plumb_net::{Answer, Call, Method, Url};
use serde_json::Value;

use crate::address::Address;
use crate::driver::{Condition, Driver, Failure, Object, Outcome, Page, Put, below, escaped};

const SCOPE: &str = "https://www.googleapis.com/auth/devstorage.read_write";

pub(crate) struct Gcs {
    /// `None` for anonymous access.
    google: Option<Google>,
    origin: Url,
    bucket: String,
    timeout: Duration,
}

impl Gcs {
    pub fn new(
        mut address: Address,
        environment: &Environment,
        timeout: Duration,
    ) -> Result<Self, Diagnostic> {
        let bucket = address.bucket()?;
        // Otherwise these two are for signed URLs, which no backend makes.
        let (access_id, _) = (address.take("access_id"), address.take("private_key_path"));
        let is_anonymous =
            address.take_flag("anonymous")? == Some(true) || access_id.as_deref() == Some("-");
        let domain = address.take("universe_domain").unwrap_or_else(|| "googleapis.com".into());
        address.finish()?;

        let emulator = environment.get("STORAGE_EMULATOR_HOST");
        let origin = match emulator.or(environment.get("CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE")) {
            Some(address) if address.contains("://") => address.to_owned(),
            Some(host) => format!("{}://{host}", if emulator.is_some() { "http" } else { "https" }),
            None => format!("https://storage.{domain}"),
        };
        let origin = Url::parse(&origin).and_then(|url| url.join("/")).map_err(|error| {
            Diagnostic::error(format!("the address of Cloud Storage is malformed: {error}"))
                .with_hint("check `universe_domain`, STORAGE_EMULATOR_HOST and CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE")
        })?;
        let google = (!is_anonymous && emulator.is_none()).then(|| Google::new(environment));
        Ok(Gcs { google, origin, bucket, timeout })
    }

    fn objects(&self) -> String {
        format!("storage/v1/b/{}/o", self.bucket)
    }

    fn object(&self, key: &str) -> String {
        format!("{}/{}", self.objects(), escaped(key))
    }

    fn call(&self, method: Method, path: &str, query: &[(&str, &str)]) -> Call {
        Call::new(method, below(&self.origin, path, query)).timeout(self.timeout)
    }

    async fn send(&self, mut call: Call) -> Outcome<Answer> {
        if let Some(google) = &self.google {
            call = call.header("authorization", format!("Bearer {}", google.token(SCOPE).await?));
        }
        Ok(call.send().await?)
    }
}

#[async_trait]
impl Driver for Gcs {
    async fn get(&self, key: &str) -> Outcome<Option<Object>> {
        let answer =
            self.send(self.call(Method::GET, &self.object(key), &[("alt", "media")])).await?;
        let version = answer.header("x-goog-generation").unwrap_or_default().to_owned();
        match answer.status {
            200 => Ok(Some(Object { content: answer.body, version })),
            // A missing bucket gets the same status. The listing that opens a backend notices it.
            404 => Ok(None),
            _ => Err(failure(&answer)),
        }
    }

    async fn list(&self, folder: &str, from: Option<&str>) -> Outcome<Page> {
        let mut query = vec![("delimiter", "/"), ("prefix", folder)];
        query.extend(from.map(|token| ("pageToken", token)));
        let listing = document(&self.send(self.call(Method::GET, &self.objects(), &query)).await?)?;
        if listing["kind"] != "storage#objects" {
            return Err(Failure::garbled());
        }
        let mut page =
            Page { next: listing["nextPageToken"].as_str().map(String::from), ..Page::default() };
        for item in listing["items"].as_array().into_iter().flatten() {
            let modified = item["updated"].as_str().and_then(|time| time.parse().ok());
            let (name, modified) =
                item["name"].as_str().zip(modified).ok_or_else(Failure::garbled)?;
            page.add(folder, name, Some(modified));
        }
        for prefix in listing["prefixes"].as_array().into_iter().flatten() {
            page.add(folder, prefix.as_str().ok_or_else(Failure::garbled)?, None);
        }
        Ok(page)
    }

    async fn put(&self, key: &str, content: Bytes, condition: &Condition) -> Outcome<Put> {
        let mut query = vec![("uploadType", "media"), ("name", key)];
        match condition {
            Condition::None => {}
            Condition::Absent => query.push(("ifGenerationMatch", "0")),
            Condition::Version(generation) => query.push(("ifGenerationMatch", generation)),
        }
        let call = self.call(Method::POST, &format!("upload/{}", self.objects()), &query);
        let answer = self.send(call.body("application/octet-stream", content)).await?;
        if answer.status == 412 && *condition != Condition::None {
            return Ok(Put::Conflict);
        }
        let version =
            document(&answer)?["generation"].as_str().ok_or_else(Failure::garbled)?.to_owned();
        Ok(Put::Written { version })
    }

    async fn copy(&self, from: &str, to: &str) -> Outcome<()> {
        let path = format!("{}/copyTo/b/{}/o/{}", self.object(from), self.bucket, escaped(to));
        document(&self.send(self.call(Method::POST, &path, &[])).await?).map(drop)
    }

    async fn delete(&self, key: &str) -> Outcome<()> {
        let answer = self.send(self.call(Method::DELETE, &self.object(key), &[])).await?;
        if answer.is_success() || answer.status == 404 { Ok(()) } else { Err(failure(&answer)) }
    }

    async fn forget_credentials(&self) {
        if let Some(google) = &self.google {
            google.forget().await;
        }
    }
}

fn document(answer: &Answer) -> Outcome<Value> {
    if !answer.is_success() {
        return Err(failure(answer));
    }
    serde_json::from_slice(&answer.body).map_err(|_| Failure::garbled())
}

/// Downloads are refused in plain text, and all else in JSON.
fn failure(answer: &Answer) -> Failure {
    let (text, json) =
        (String::from_utf8_lossy(&answer.body), serde_json::from_slice::<Value>(&answer.body));
    match &json {
        Ok(json) => {
            let (reason, message) =
                (&json["error"]["errors"][0]["reason"], &json["error"]["message"]);
            Failure::answered(
                answer,
                reason.as_str().unwrap_or_default(),
                message.as_str().unwrap_or_default(),
            )
        }
        Err(_) => Failure::answered(answer, "", if text.starts_with('<') { "" } else { &text }),
    }
}
