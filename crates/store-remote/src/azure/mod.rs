//! Azure Blob Storage.

mod account;

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::fmt::rfc2822::DateTimeParser;
use plumb_credentials::Environment;
use plumb_diag::Diagnostic;
use plumb_net::{Answer, Call, Method, Url};
use serde::Deserialize;

use self::account::Account;
use crate::address::Address;
use crate::driver::{
    Cause, Condition, Driver, Failure, Object, Outcome, Page, Put, below, escaped_path,
};
use crate::xml::{Refusal, entity_tag, parse, refusal};

const API_VERSION: &str = "2023-11-03";

/// It copies by reading and writing, since the service's own copy may end after its answer.
pub(crate) struct Container {
    account: Account,
    url: Url,
    timeout: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    blobs: Entries,
    next_marker: Option<String>,
}

#[derive(Deserialize)]
struct Entries {
    #[serde(rename = "$value", default)]
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all_fields = "PascalCase")]
enum Entry {
    Blob { name: String, properties: Properties },
    BlobPrefix { name: String },
}

#[derive(Deserialize)]
struct Properties {
    #[serde(rename = "Last-Modified")]
    modified: String,
}

impl Container {
    pub fn new(
        mut address: Address,
        environment: &Environment,
        timeout: Duration,
    ) -> Result<Self, Diagnostic> {
        let (name, account) = (address.bucket()?, Account::find(&mut address, environment)?);
        address.finish()?;
        Ok(Container { url: below(&account.url, &name, &[]), account, timeout })
    }

    fn call(&self, method: Method, key: &str, query: &[(&str, &str)]) -> Call {
        let now = jiff::Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
        let call =
            Call::new(method, below(&self.url, &escaped_path(key), query)).timeout(self.timeout);
        call.header("x-ms-version", API_VERSION).header("x-ms-date", now)
    }

    async fn send(&self, call: Call) -> Outcome<Answer> {
        Ok(self.account.authorize(call).await?.send().await?)
    }
}

#[async_trait]
impl Driver for Container {
    async fn get(&self, key: &str) -> Outcome<Option<Object>> {
        let answer = self.send(self.call(Method::GET, key, &[])).await?;
        match answer.status {
            200 => Ok(Some(Object { version: entity_tag(&answer), content: answer.body })),
            _ if refusal(&answer).code == "BlobNotFound" => Ok(None),
            _ => Err(failure(&answer)),
        }
    }

    async fn list(&self, folder: &str, from: Option<&str>) -> Outcome<Page> {
        let mut query = vec![
            ("restype", "container"),
            ("comp", "list"),
            ("delimiter", "/"),
            ("prefix", folder),
        ];
        query.extend(from.map(|marker| ("marker", marker)));
        let answer = self.send(self.call(Method::GET, "", &query)).await?;
        if !answer.is_success() {
            return Err(failure(&answer));
        }
        let listing: Listing = parse(&answer)?;
        let mut page = Page { next: listing.next_marker, ..Page::default() };
        for entry in listing.blobs.entries {
            match entry {
                Entry::BlobPrefix { name } => page.add(folder, &name, None),
                Entry::Blob { name, properties } => {
                    let modified = DateTimeParser::new().parse_timestamp(properties.modified);
                    page.add(folder, &name, Some(modified.map_err(|_| Failure::garbled())?));
                }
            }
        }
        Ok(page)
    }

    async fn put(&self, key: &str, content: Bytes, condition: &Condition) -> Outcome<Put> {
        let call = self.call(Method::PUT, key, &[]).header("x-ms-blob-type", "BlockBlob");
        let call = condition.impose_on(call);
        let answer = self.send(call.body("application/octet-stream", content)).await?;
        match &*refusal(&answer).code {
            _ if answer.status == 201 => Ok(Put::Written { version: entity_tag(&answer) }),
            "ConditionNotMet" | "BlobAlreadyExists" | "BlobNotFound" => Ok(Put::Conflict),
            _ => Err(failure(&answer)),
        }
    }

    async fn delete(&self, key: &str) -> Outcome<()> {
        let answer = self.send(self.call(Method::DELETE, key, &[])).await?;
        if answer.is_success() || refusal(&answer).code == "BlobNotFound" {
            Ok(())
        } else {
            Err(failure(&answer))
        }
    }

    async fn forget_credentials(&self) {
        self.account.forget().await;
    }
}

fn failure(answer: &Answer) -> Failure {
    let Refusal { code, message } = refusal(answer);
    let failure = Failure::answered(answer, &code, &message);
    match &*code {
        "AuthenticationFailed" => Failure { cause: Cause::Credentials, ..failure },
        "ContainerNotFound" => failure.with_hint("create the container, or check its name"),
        "AuthorizationPermissionMismatch" => {
            failure.with_hint("the identity needs the role Storage Blob Data Contributor")
        }
        _ => failure,
    }
}
