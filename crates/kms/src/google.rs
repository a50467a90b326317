//! Google Cloud Key Management Service.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use plumb_credentials::{Environment, Google};
use plumb_diag::Diagnostic;
use serde_json::json;

use crate::Operation;
use crate::address::{Address, below};
use crate::exchange::{bytes_at, exchange, with_token};

const SERVICE: &str = "https://cloudkms.googleapis.com/v1";
const SCOPE: &str = "https://www.googleapis.com/auth/cloudkms";
const BOUND_DATA: &str = "additional_authenticated_data";

pub(crate) async fn perform(
    operation: Operation,
    address: &Address,
    input: &[u8],
    environment: &Environment,
) -> Result<Vec<u8>, Diagnostic> {
    let parts: Vec<&str> = address.key.split('/').collect();
    if !matches!(parts[..], ["projects", _, "locations", _, "keyRings", _, "cryptoKeys", _]) {
        return Err(Diagnostic::error("the URL does not name a key")
            .with_hint("write gcpkms://projects/P/locations/L/keyRings/R/cryptoKeys/K"));
    }
    let (given, result) = match operation {
        Operation::Encrypt => ("plaintext", "/ciphertext"),
        Operation::Decrypt => ("ciphertext", "/plaintext"),
    };
    let mut body = json!({given: BASE64_STANDARD.encode(input)});
    if let Some(text) = address.only_option(BOUND_DATA)? {
        let data = BASE64_URL_SAFE.decode(text);
        let data =
            data.map_err(|_| Diagnostic::error(format!("`{BOUND_DATA}` is not base64url")))?;
        body["additionalAuthenticatedData"] = BASE64_STANDARD.encode(data).into();
    }
    let url = below(SERVICE, &format!("{}:{}", address.key, operation.verb()))?;
    let token = Google::new(environment).token(SCOPE).await?;
    bytes_at(&exchange(&with_token(url, &token, &body)).await?, result, &BASE64_STANDARD)
}
