//! Key services that wrap a stack's data key.
//!
//! The service sees only that key, once in each command. Secrets are encrypted with it locally.

mod address;
mod aws;
mod azure;
mod exchange;
mod google;
mod vault;

use std::sync::Arc;

use plumb_credentials::Environment;
use plumb_diag::Diagnostic;
use plumb_secrets::{SecretsManager, WrappedKey};
use zeroize::Zeroizing;

use crate::address::Address;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Encrypt,
    Decrypt,
}

impl Operation {
    fn verb(self) -> &'static str {
        if self == Operation::Encrypt { "encrypt" } else { "decrypt" }
    }
}

/// Makes a data key under the key that `url` names.
pub async fn create(
    url: &str,
    environment: &Environment,
) -> Result<Arc<SecretsManager>, Diagnostic> {
    let data_key = plumb_secrets::generate_data_key()?;
    let bytes = perform(Operation::Encrypt, url, &*data_key, environment).await?;
    // Whoever may encrypt but not decrypt must find out before any secret depends on it.
    open(&WrappedKey::new(url, bytes.to_vec()), environment).await
}

pub async fn open(
    key: &WrappedKey,
    environment: &Environment,
) -> Result<Arc<SecretsManager>, Diagnostic> {
    let data_key = perform(Operation::Decrypt, key.url(), key.bytes(), environment).await?;
    SecretsManager::with_data_key(key, &data_key)
}

async fn perform(
    operation: Operation,
    url: &str,
    input: &[u8],
    environment: &Environment,
) -> Result<Zeroizing<Vec<u8>>, Diagnostic> {
    let outcome = async {
        let address = Address::parse(url)?;
        match address.scheme.as_str() {
            "awskms" => aws::perform(operation, &address, input, environment).await,
            "azurekeyvault" => azure::perform(operation, &address, input, environment).await,
            "gcpkms" => google::perform(operation, &address, input, environment).await,
            "hashivault" => vault::perform(operation, &address, input, environment).await,
            _ => Err(Diagnostic::error("it is no key service")),
        }
    };
    outcome.await.map(Zeroizing::new).map_err(|mut problem| {
        let key = url.split('?').next().unwrap_or_default();
        problem.message =
            format!("cannot {} the stack's key with {key}: {}", operation.verb(), problem.message);
        problem
    })
}
