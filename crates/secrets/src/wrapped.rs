//! A data key as it is stored when a key service has encrypted it.

use base64::prelude::{BASE64_STANDARD, Engine};
use plumb_diag::Diagnostic;
use plumb_state::SecretsProvider;
use serde_json::json;
use zeroize::Zeroizing;

use crate::provider::KEY_SERVICE;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrappedKey {
    url: String,
    bytes: Vec<u8>,
}

impl WrappedKey {
    pub fn new(url: impl Into<String>, bytes: Vec<u8>) -> Self {
        WrappedKey { url: url.into(), bytes }
    }

    /// `None` if the provider is of another kind.
    pub fn of(provider: &SecretsProvider) -> Result<Option<Self>, Diagnostic> {
        let Some(url) = key_service_url(provider) else { return Ok(None) };
        let text = provider.state["encryptedkey"].as_str().filter(|text| !text.is_empty());
        let bytes = text.and_then(|text| BASE64_STANDARD.decode(text).ok()).ok_or_else(|| {
            Diagnostic::error("the stack's `encryptedkey` is missing or is not base64")
                .with_hint("restore that line of the stack file; the state has a copy")
        })?;
        Ok(Some(WrappedKey::new(url, bytes)))
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// As the stack file's `encryptedkey`.
    pub fn text(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }

    pub(crate) fn provider(&self) -> SecretsProvider {
        let state = json!({ "url": self.url, "encryptedkey": self.text() });
        SecretsProvider { kind: KEY_SERVICE.into(), state }
    }
}

/// The key that wraps the provider's, if it is a key service.
pub fn key_service_url(provider: &SecretsProvider) -> Option<&str> {
    (provider.kind == KEY_SERVICE).then(|| provider.state["url"].as_str().unwrap_or_default())
}

pub fn generate_data_key() -> Result<Zeroizing<[u8; 32]>, Diagnostic> {
    let mut key = Zeroizing::new([0; 32]);
    getrandom::fill(&mut *key).map_err(|_| Diagnostic::error("the system gave no random bytes"))?;
    Ok(key)
}
