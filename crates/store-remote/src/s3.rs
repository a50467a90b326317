//! Amazon S3, and the stores that speak its API.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use plumb_credentials::{Aws, AwsOptions, Environment};
use plumb_diag::Diagnostic;
use plumb_net::{Answer, Call, Method, Url};
use serde::Deserialize;

use crate::address::Address;
use crate::driver::{
    Cause, Condition, Driver, Failure, Object, Outcome, Page, Put, below, escaped_path,
};
use crate::xml::{Refusal, entity_tag, parse, refusal};

const ENCRYPTIONS: [&str; 4] = ["AES256", "aws:kms", "aws:kms:dsse", "aws:fsx"];

pub(crate) struct S3 {
    aws: Aws,
    bucket: String,
    region: String,
    /// Of the bucket.
    url: Url,
    /// Headers for every object that is written.
    encryption: Vec<(&'static str, String)>,
    timeout: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    is_truncated: bool,
    next_continuation_token: Option<String>,
    #[serde(default)]
    contents: Vec<Entry>,
    #[serde(default)]
    common_prefixes: Vec<Folder>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    key: String,
    last_modified: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Folder {
    prefix: String,
}

impl S3 {
    pub async fn new(
        mut address: Address,
        environment: &Environment,
        timeout: Duration,
    ) -> Result<Self, Diagnostic> {
        let (bucket, mut options) = (address.bucket()?, AwsOptions::default());
        for name in AwsOptions::NAMES {
            address.take(name).map(|value| options.set(name, &value)).transpose()?;
        }
        let mut either = |new, old| {
            Ok::<_, Diagnostic>(address.take_flag(old)?.or(address.take_flag(new)?) == Some(true))
        };
        let plain_http = either("disable_https", "disableSSL")?;
        let path_style =
            either("use_path_style", "s3ForcePathStyle")? || options.hostname_immutable;
        let accelerate = address.take_flag("accelerate")? == Some(true);
        let encryption = encryption(&mut address)?;
        address.finish()?;
        let scheme = if plain_http { "http" } else { "https" };
        if let Some(endpoint) =
            options.endpoint.as_mut().filter(|endpoint| !endpoint.contains("://"))
        {
            *endpoint = format!("{scheme}://{endpoint}");
        }

        let aws = Aws::new(environment, options).await?;
        let is_custom = aws.custom_endpoint("s3")?.is_some();
        let region =
            aws.region().or(is_custom.then_some("us-east-1")).map(String::from).ok_or_else(
                || {
                    Diagnostic::error("the bucket's region is not known")
                        .with_hint("add `?region=` to the backend URL, or set AWS_REGION")
                },
            )?;
        let mut url = aws.endpoint("s3", &region)?;
        if accelerate {
            if is_custom || path_style {
                return Err(Diagnostic::error(
                    "`accelerate` goes with neither an endpoint nor path style",
                ));
            }
            let dual = if aws.is_dualstack() { ".dualstack" } else { "" };
            let _always_valid = url.set_host(Some(&format!("s3-accelerate{dual}.amazonaws.com")));
        }
        if plain_http {
            let _always_valid = url.set_scheme("http");
        }
        let url = bucket_url(url, &bucket, path_style);
        Ok(S3 { aws, bucket, region, url, encryption, timeout })
    }

    fn call(&self, method: Method, key: &str, query: &[(&str, &str)]) -> Call {
        Call::new(method, below(&self.url, &escaped_path(key), query)).timeout(self.timeout)
    }

    fn writing(&self, key: &str) -> Call {
        let call = self.call(Method::PUT, key, &[]);
        self.encryption.iter().fold(call, |call, (name, value)| call.header(name, value))
    }

    async fn send(&self, call: Call) -> Outcome<Answer> {
        Ok(self.aws.sign("s3", &self.region, call).await?.send().await?)
    }

    fn failure(&self, answer: &Answer) -> Failure {
        let Refusal { code, message } = refusal(answer);
        let mut failure = Failure::answered(answer, &code, &message);
        match &*code {
            "ExpiredToken"
            | "TokenRefreshRequired"
            | "InvalidToken"
            | "InvalidAccessKeyId"
            | "InvalidTokenId" => {
                failure.cause = Cause::Credentials;
            }
            "RequestTimeout"
            | "ConditionalRequestConflict"
            | "OperationAborted"
            | "SlowDown"
            | "InternalError"
            | "IncompleteBody"
            | "XAmzContentSHA256Mismatch" => failure.cause = Cause::Passing,
            "NoSuchBucket" => {
                return failure
                    .with_hint(format!("create the bucket `{}`, or check its name", self.bucket));
            }
            _ => {}
        }
        match answer.header("x-amz-bucket-region").filter(|region| *region != self.region) {
            Some(region) => failure.with_hint(format!(
                "the bucket is in another region: put `region={region}` in the backend URL"
            )),
            None => failure,
        }
    }
}

#[async_trait]
impl Driver for S3 {
    async fn get(&self, key: &str) -> Outcome<Option<Object>> {
        let answer = self.send(self.call(Method::GET, key, &[])).await?;
        match answer.status {
            200 => Ok(Some(Object { version: entity_tag(&answer), content: answer.body })),
            404 if is_missing_key(&answer) => Ok(None),
            _ => Err(self.failure(&answer)),
        }
    }

    async fn list(&self, folder: &str, from: Option<&str>) -> Outcome<Page> {
        let mut query = vec![("delimiter", "/"), ("list-type", "2"), ("prefix", folder)];
        query.extend(from.map(|token| ("continuation-token", token)));
        let answer = self.send(self.call(Method::GET, "", &query)).await?;
        if !answer.is_success() {
            return Err(self.failure(&answer));
        }
        let listing: Listing = parse(&answer)?;
        let mut page = Page::default();
        if listing.is_truncated {
            page.next = Some(
                listing
                    .next_continuation_token
                    .filter(|token| !token.is_empty())
                    .ok_or_else(Failure::garbled)?,
            );
        }
        for Entry { key, last_modified } in listing.contents {
            page.add(folder, &key, Some(last_modified.parse().map_err(|_| Failure::garbled())?));
        }
        listing.common_prefixes.iter().for_each(|entry| page.add(folder, &entry.prefix, None));
        Ok(page)
    }

    async fn put(&self, key: &str, content: Bytes, condition: &Condition) -> Outcome<Put> {
        let call = self.writing(key).body("application/octet-stream", content);
        let answer = self.send(condition.impose_on(call)).await?;
        match answer.status {
            200 | 201 | 204 => Ok(Put::Written { version: entity_tag(&answer) }),
            412 => Ok(Put::Conflict),
            404 if is_missing_key(&answer) => Ok(Put::Conflict),
            501 if *condition != Condition::None => Ok(Put::Unsupported),
            _ => Err(self.failure(&answer)),
        }
    }

    async fn copy(&self, from: &str, to: &str) -> Outcome<()> {
        let source = format!("{}/{}", self.bucket, escaped_path(from));
        let answer = self.send(self.writing(to).header("x-amz-copy-source", source)).await?;
        // A copy that fails once it has begun is answered with 200 all the same.
        if answer.is_success() && refusal(&answer).code.is_empty() {
            Ok(())
        } else {
            Err(self.failure(&answer))
        }
    }

    async fn delete(&self, key: &str) -> Outcome<()> {
        let answer = self.send(self.call(Method::DELETE, key, &[])).await?;
        if answer.is_success() || is_missing_key(&answer) {
            Ok(())
        } else {
            Err(self.failure(&answer))
        }
    }

    async fn forget_credentials(&self) {
        self.aws.forget().await;
    }
}

fn encryption(address: &mut Address) -> Result<Vec<(&'static str, String)>, Diagnostic> {
    let mut headers = Vec::new();
    if let Some(wanted) = address.take("ssetype") {
        let kind = ENCRYPTIONS.into_iter().find(|kind| kind.eq_ignore_ascii_case(&wanted));
        let unknown = || {
            Diagnostic::error(format!(
                "the option `ssetype` must be one of {}",
                ENCRYPTIONS.join(", ")
            ))
        };
        headers.push(("x-amz-server-side-encryption", kind.ok_or_else(unknown)?.to_owned()));
    }
    headers.extend(
        address.take("kmskeyid").map(|key| ("x-amz-server-side-encryption-aws-kms-key-id", key)),
    );
    Ok(headers)
}

/// The name goes before the host where a name server and a certificate can cover that.
fn bucket_url(mut endpoint: Url, bucket: &str, path_style: bool) -> Url {
    let is_label = bucket.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    let host = endpoint
        .domain()
        .filter(|_| is_label && !path_style)
        .map(|host| format!("{bucket}.{host}"));
    match host {
        Some(host) if endpoint.set_host(Some(&host)).is_ok() => endpoint,
        _ => below(&endpoint, bucket, &[]),
    }
}

/// A missing bucket, or a proxy's own 404, must not pass for a missing state or lock.
fn is_missing_key(answer: &Answer) -> bool {
    refusal(answer).code == "NoSuchKey"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn options_decide_where_the_bucket_is() {
        let environment = Environment::from_iter([("AWS_REGION", "eu-west-1")]);
        for (given, expected) in [
            ("s3://b", "https://b.s3.eu-west-1.amazonaws.com/"),
            ("s3://a.b?region=cn-north-1", "https://s3.cn-north-1.amazonaws.com.cn/a.b"),
            (
                "s3://b?fips=true&dualstack=1&awssdk=v2",
                "https://b.s3-fips.dualstack.eu-west-1.amazonaws.com/",
            ),
            ("s3://b?accelerate=true", "https://b.s3-accelerate.amazonaws.com/"),
            (
                "s3://b?endpoint=store:9000&disableSSL=true&s3ForcePathStyle=true",
                "http://store:9000/b",
            ),
            ("s3://b?endpoint=store.example", "https://b.store.example/"),
            (
                "s3://b?endpoint=https://store.example/s3&hostname_immutable=true",
                "https://store.example/s3/b",
            ),
            ("s3://b?endpoint=http://127.0.0.1:9000", "http://127.0.0.1:9000/b"),
        ] {
            let s3 = S3::new(Address::parse(given).unwrap(), &environment, Duration::ZERO)
                .await
                .unwrap();
            assert_eq!(s3.url.as_str(), expected);
        }
    }
}
