//! Single requests to a service, and how they fail.

use std::io;
use std::time::SystemTime;

use async_trait::async_trait;
use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use plumb_diag::Diagnostic;
use plumb_net::{Answer, Call, Url};
use plumb_store::{Listed, StoreError};

pub(crate) type Outcome<T> = Result<T, Failure>;

/// Keys are whole here, with the backend's prefix. Any request may be made twice.
#[async_trait]
pub(crate) trait Driver: Send + Sync {
    /// `None` only if the service itself says that there is no such object.
    async fn get(&self, key: &str) -> Outcome<Option<Object>>;

    /// What lies directly in `folder`, which ends in a slash.
    async fn list(&self, folder: &str, from: Option<&str>) -> Outcome<Page>;

    async fn put(&self, key: &str, content: Bytes, condition: &Condition) -> Outcome<Put>;

    async fn copy(&self, from: &str, to: &str) -> Outcome<()> {
        let object = self.get(from).await?.ok_or_else(Failure::no_source)?;
        self.put(to, object.content, &Condition::None).await.map(drop)
    }

    /// Deleting a missing object succeeds.
    async fn delete(&self, key: &str) -> Outcome<()>;

    async fn forget_credentials(&self) {}

    /// Has the server watch this process on behalf of a lock, until the result is dropped.
    async fn attend(&self, _key: &str) -> Outcome<Option<Box<dyn Send>>> {
        Ok(None)
    }

    /// Whether the lock is there, and nobody [attends](Self::attend) to it.
    async fn is_deserted(&self, _key: &str) -> Outcome<bool> {
        Ok(false)
    }
}

pub(crate) struct Object {
    pub content: Bytes,
    pub version: String,
}

#[derive(Default)]
pub(crate) struct Page {
    pub entries: Vec<Listed>,
    pub next: Option<String>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Condition {
    None,
    Absent,
    /// MinIO writes all the same if the object is missing, so nothing may rest on that case.
    Version(String),
}

pub(crate) enum Put {
    Written {
        version: String,
    },
    Conflict,
    /// The service has no conditional writes.
    Unsupported,
}

pub(crate) struct Failure {
    pub cause: Cause,
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    Passing,
    /// They are missing, refused or expired. Fresh ones may do.
    Credentials,
    Lasting,
}

impl Condition {
    /// That things stay as they were found.
    pub fn unchanged(object: Option<&Object>) -> Self {
        object.map_or(Condition::Absent, |object| Condition::at(object.version.clone()))
    }

    pub fn at(version: String) -> Self {
        if version.is_empty() { Condition::None } else { Condition::Version(version) }
    }

    pub fn impose_on(&self, call: Call) -> Call {
        match self {
            Condition::None => call,
            Condition::Absent => call.header("if-none-match", "*"),
            Condition::Version(tag) => call.header("if-match", tag),
        }
    }
}

impl Page {
    /// Adds an object, or with no time a folder, by its whole key.
    pub fn add(&mut self, folder: &str, key: &str, modified: Option<jiff::Timestamp>) {
        let name = key.strip_prefix(folder).unwrap_or_default().trim_end_matches('/');
        // Consoles make an empty object for a folder itself.
        if !name.is_empty() {
            let is_folder = modified.is_none();
            let modified =
                modified.and_then(|time| time.try_into().ok()).unwrap_or(SystemTime::UNIX_EPOCH);
            self.entries.push(Listed { name: name.to_owned(), is_folder, modified });
        }
    }
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Failure { cause, diagnostic: Diagnostic::error(message) }
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Failure { diagnostic: self.diagnostic.with_hint(hint), ..self }
    }

    pub fn no_source() -> Self {
        Failure::new(Cause::Lasting, "the object to copy is gone")
    }

    /// A success whose body is not what the service sends, as from a proxy's sign-in page.
    pub fn garbled() -> Self {
        Failure::new(Cause::Passing, "the server's answer cannot be understood")
    }

    pub fn answered(answer: &Answer, code: &str, message: &str) -> Self {
        let cause = match answer.status {
            401 => Cause::Credentials,
            _ if answer.is_transient() => Cause::Passing,
            _ => Cause::Lasting,
        };
        let parts = [code, message.lines().next().unwrap_or_default()];
        let start = format!("the server answered {}", answer.status);
        let told = parts.iter().filter(|part| !part.is_empty());
        Failure::new(cause, told.fold(start, |text, part| format!("{text}: {part}")))
    }
}

impl From<plumb_net::Error> for Failure {
    fn from(error: plumb_net::Error) -> Self {
        Failure::new(
            if error.is_transient() { Cause::Passing } else { Cause::Lasting },
            error.to_string(),
        )
    }
}

impl From<plumb_credentials::Error> for Failure {
    fn from(error: plumb_credentials::Error) -> Self {
        let cause = if error.transient { Cause::Passing } else { Cause::Credentials };
        Failure { cause, diagnostic: error.diagnostic }
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        io::Error::other(StoreError::from(failure.diagnostic))
    }
}

/// Spelled as signatures want it, which `Url` leaves to the caller.
pub(crate) fn escaped(text: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(crate) fn escaped_path(key: &str) -> String {
    key.split('/').map(escaped).collect::<Vec<_>>().join("/")
}

/// `base` with more path, which is escaped already, and more query, which is not.
pub(crate) fn below(base: &Url, path: &str, query: &[(&str, &str)]) -> Url {
    let mut url = base.clone();
    if !path.is_empty() {
        url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    }
    let pairs = query.iter().map(|(name, value)| format!("{name}={}", escaped(value)));
    let pairs: Vec<_> = pairs.chain(base.query().map(String::from)).collect();
    url.set_query(Some(pairs.join("&")).filter(|query| !query.is_empty()).as_deref());
    url
}
