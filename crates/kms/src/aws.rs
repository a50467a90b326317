//! AWS Key Management Service.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plumb_credentials::{Aws, AwsOptions, Environment};
use plumb_diag::Diagnostic;
use plumb_net::{Call, Method};
use serde_json::{Map, json};

use crate::Operation;
use crate::address::{Address, unknown_option};
use crate::exchange::{bytes_at, exchange};

pub(crate) async fn perform(
    operation: Operation,
    address: &Address,
    input: &[u8],
    environment: &Environment,
) -> Result<Vec<u8>, Diagnostic> {
    let (mut options, mut context) = (AwsOptions::default(), Map::new());
    for (name, value) in &address.options {
        match name.strip_prefix("context_") {
            Some(key) => drop(context.insert(key.to_owned(), value.as_str().into())),
            None if options.set(name, value)? => {}
            None => return Err(unknown_option(name, AwsOptions::NAMES)),
        }
    }
    let aws = Aws::new(environment, options).await?;
    let of_arn = address.key.strip_prefix("arn:").and_then(|arn| arn.split(':').nth(2));
    let region = aws.region().or(of_arn.filter(|region| !region.is_empty())).ok_or_else(|| {
        Diagnostic::error("no AWS region is set")
            .with_hint("add `?region=` to the URL, or set AWS_REGION")
    })?;
    let input = BASE64_STANDARD.encode(input);
    let (target, mut body, result) = match operation {
        Operation::Encrypt => {
            ("Encrypt", json!({"KeyId": address.key, "Plaintext": input}), "/CiphertextBlob")
        }
        // The blob names its own key, so an alias that has moved on does no harm.
        Operation::Decrypt => ("Decrypt", json!({"CiphertextBlob": input}), "/Plaintext"),
    };
    if !context.is_empty() {
        body["EncryptionContext"] = context.into();
    }
    let call = Call::new(Method::POST, aws.endpoint("kms", region)?)
        .header("x-amz-target", format!("TrentService.{target}"))
        .body("application/x-amz-json-1.1", body.to_string());
    bytes_at(&exchange(&aws.sign("kms", region, call).await?).await?, result, &BASE64_STANDARD)
}
