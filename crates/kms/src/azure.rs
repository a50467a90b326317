//! Azure Key Vault.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use plumb_credentials::{Azure, Environment};
use plumb_diag::Diagnostic;
use plumb_net::{Call, Method};
use serde_json::json;

use crate::Operation;
use crate::address::{Address, below};
use crate::exchange::{bytes_at, exchange, text_at};

const API_VERSION: &str = "7.4";
const USUAL_ALGORITHM: &str = "RSA-OAEP-256";

/// Pulumi stores the service's own text, which is base64url. Old stacks hold the bytes instead.
pub(crate) async fn perform(
    operation: Operation,
    address: &Address,
    input: &[u8],
    environment: &Environment,
) -> Result<Vec<u8>, Diagnostic> {
    let malformed = || {
        Diagnostic::error("the URL does not name a key")
            .with_hint("write azurekeyvault://VAULT.vault.azure.net/keys/KEY")
    };
    let (host, key) = address.key.split_once("/keys/").ok_or_else(malformed)?;
    let is_host = host.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
    // The token is good only for the cloud that the vault's own name is in.
    let (_, cloud) = host.split_once(".vault.").filter(|_| is_host).ok_or_else(malformed)?;
    let value = match std::str::from_utf8(input) {
        Ok(text)
            if operation == Operation::Decrypt && BASE64_URL_SAFE_NO_PAD.decode(text).is_ok() =>
        {
            text.to_owned()
        }
        _ => BASE64_URL_SAFE_NO_PAD.encode(input),
    };
    let body = json!({"alg": address.only_option("algorithm")?.unwrap_or(USUAL_ALGORITHM), "value": value});
    let mut url = below(&format!("https://{host}"), &format!("keys/{key}/{}", operation.verb()))?;
    url.query_pairs_mut().append_pair("api-version", API_VERSION);
    let token = Azure::new(environment).token(&format!("https://vault.{cloud}/.default")).await?;
    let call = Call::new(Method::POST, url)
        .header("authorization", format!("Bearer {token}"))
        .body("application/json", body.to_string());
    let reply = exchange(&call).await?;
    match operation {
        Operation::Encrypt => Ok(text_at(&reply, "/value")?.into()),
        Operation::Decrypt => bytes_at(&reply, "/value", &BASE64_URL_SAFE_NO_PAD),
    }
}
