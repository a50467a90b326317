//! Azure Key Vault.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use plumb_credentials::{Azure, Environment};
use plumb_diag::Diagnostic;
use plumb_net::Url;
use serde_json::json;

use crate::Operation;
use crate::address::{Address, below};
use crate::exchange::{bytes_at, exchange, text_at, with_token};

const API_VERSION: &str = "7.4";
const USUAL_ALGORITHM: &str = "RSA-OAEP-256";

/// Pulumi stores the service's own text, which is base64url. Old stacks hold the bytes instead.
pub(crate) async fn perform(
    operation: Operation,
    address: &Address,
    input: &[u8],
    environment: &Environment,
) -> Result<Vec<u8>, Diagnostic> {
    let (url, scope) = locate(operation, address)?;
    let value = match std::str::from_utf8(input) {
        Ok(text)
            if operation == Operation::Decrypt && BASE64_URL_SAFE_NO_PAD.decode(text).is_ok() =>
        {
            text.to_owned()
        }
        _ => BASE64_URL_SAFE_NO_PAD.encode(input),
    };
    let body = json!({"alg": address.only_option("algorithm")?.unwrap_or(USUAL_ALGORITHM), "value": value});
    let token = Azure::new(environment).token(&scope).await?;
    let reply = exchange(&with_token(url, &token, &body)).await?;
    match operation {
        Operation::Encrypt => Ok(text_at(&reply, "/value")?.into()),
        Operation::Decrypt => bytes_at(&reply, "/value", &BASE64_URL_SAFE_NO_PAD),
    }
}

/// Where the request goes, and the scope of its token.
fn locate(operation: Operation, address: &Address) -> Result<(Url, String), Diagnostic> {
    let malformed = || {
        Diagnostic::error("the URL does not name a key")
            .with_hint("write azurekeyvault://VAULT.vault.azure.net/keys/KEY")
    };
    let (host, key) = address.key.split_once("/keys/").ok_or_else(malformed)?;
    let is_host = host.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
    // The token is good only for the cloud that the vault's own name is in.
    let (_, cloud) = host.split_once(".vault.").filter(|_| is_host).ok_or_else(malformed)?;
    let mut url = below(&format!("https://{host}"), &format!("keys/{key}/{}", operation.verb()))?;
    url.query_pairs_mut().append_pair("api-version", API_VERSION);
    Ok((url, format!("https://vault.{cloud}/.default")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_vault_urls_get_a_token_only_for_their_own_cloud() {
        plumb_fuzz::text(
            5000,
            &["azurekeyvault://a.vault.azure.net/keys/b/1?algorithm=c"],
            |text| {
                let located = Address::parse(text).and_then(|it| locate(Operation::Encrypt, &it));
                let Ok((url, scope)) = located else { return false };
                let cloud = scope["https://".len()..scope.len() - "/.default".len()].to_lowercase();
                assert!(url.host_str().unwrap().ends_with(&format!(".{cloud}")), "{url} {scope}");
                assert!(
                    url.path().starts_with("/keys/") && url.path().ends_with("/encrypt"),
                    "{url}"
                );
                true
            },
        );
    }
}
