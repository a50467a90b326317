//! The transit engine of HashiCorp Vault and OpenBao.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plumb_credentials::Environment;
use plumb_diag::Diagnostic;
use plumb_net::{Call, Method};
use serde_json::json;

use crate::Operation;
use crate::address::{Address, below};
use crate::exchange::{bytes_at, exchange, text_at};

pub(crate) async fn perform(
    operation: Operation,
    address: &Address,
    input: &[u8],
    environment: &Environment,
) -> Result<Vec<u8>, Diagnostic> {
    let variable = |names: [&str; 2]| names.into_iter().find_map(|name| environment.get(name));
    let engine =
        address.only_option("engine")?.filter(|name| !name.is_empty()).unwrap_or("transit");
    let server = variable(["VAULT_SERVER_URL", "VAULT_ADDR"])
        .ok_or_else(|| Diagnostic::error("neither VAULT_SERVER_URL nor VAULT_ADDR is set"))?;
    let body = match operation {
        Operation::Encrypt => json!({"plaintext": BASE64_STANDARD.encode(input)}),
        Operation::Decrypt => json!({"ciphertext": String::from_utf8_lossy(input)}),
    };
    let url = below(server, &format!("v1/{engine}/{}/{}", operation.verb(), address.key))?;
    let mut call = Call::new(Method::PUT, url)
        .trusting(environment.authorities("VAULT_CACERT")?.as_ref())
        .body("application/json", body.to_string());
    // An agent in front of the server may add the token.
    for (header, value) in [
        ("x-vault-token", variable(["VAULT_SERVER_TOKEN", "VAULT_TOKEN"])),
        ("x-vault-namespace", environment.get("VAULT_NAMESPACE")),
    ] {
        call = value.into_iter().fold(call, |call, value| call.header(header, value));
    }
    let reply = exchange(&call).await?;
    match operation {
        Operation::Encrypt => Ok(text_at(&reply, "/data/ciphertext")?.into()),
        Operation::Decrypt => bytes_at(&reply, "/data/plaintext", &BASE64_STANDARD),
    }
}
