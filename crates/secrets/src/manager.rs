use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use plumb_diag::Diagnostic;
use plumb_state::{Crypter, SecretsProvider};

use crate::WrappedKey;
use crate::cipher::Cipher;
use crate::passphrase::PassphraseKey;
use crate::provider::{BASE64, PASSPHRASE, passphrase_provider, unsupported};

/// One stack's key. Deriving it is slow, so that happens once, and only when something needs it.
pub struct SecretsManager(Key);

enum Key {
    Passphrase(Box<PassphraseKey>),
    Wrapped(WrappedKey, Box<Cipher>),
    /// No encryption at all; Pulumi's test data uses it.
    Base64(SecretsProvider),
}

impl SecretsManager {
    /// Opens a stored provider. `passphrase` is called only if the provider takes one, and is not
    /// checked here: see [`Self::verify`].
    pub fn open(
        provider: &SecretsProvider,
        passphrase: impl FnOnce() -> Result<String, Diagnostic>,
    ) -> Result<Arc<Self>, Diagnostic> {
        let key = match provider.kind.as_str() {
            PASSPHRASE => {
                let salt = provider.state["salt"].as_str().unwrap_or_default();
                Key::Passphrase(PassphraseKey::open(salt, passphrase)?.into())
            }
            BASE64 => Key::Base64(provider.clone()),
            _ => return Err(unsupported(provider)),
        };
        Ok(Arc::new(SecretsManager(key)))
    }

    /// A new passphrase provider with a fresh salt.
    pub fn create(passphrase: String) -> Result<Arc<Self>, Diagnostic> {
        Ok(Arc::new(SecretsManager(Key::Passphrase(PassphraseKey::create(passphrase)?.into()))))
    }

    /// The manager of a stack whose key service has decrypted `wrapped` to `data_key`.
    pub fn with_data_key(wrapped: &WrappedKey, data_key: &[u8]) -> Result<Arc<Self>, Diagnostic> {
        let cipher = data_key.try_into().ok().and_then(|key| Cipher::new(key).ok());
        let cipher =
            cipher.ok_or_else(|| Diagnostic::error("the stack's key is not 32 bytes long"))?;
        Ok(Arc::new(SecretsManager(Key::Wrapped(wrapped.clone(), cipher.into()))))
    }

    /// The stack file's `secretsprovider` and `encryptedkey`, for a key service.
    pub fn wrapped_key(&self) -> Option<&WrappedKey> {
        if let Key::Wrapped(wrapped, _) = &self.0 { Some(wrapped) } else { None }
    }

    /// Starts on the key in another thread. Whoever needs it sooner waits for that thread.
    pub fn derive_in_background(self: &Arc<Self>) {
        let manager = Arc::clone(self);
        // Without a thread, the first user derives the key; either way that user gets the error.
        let _ =
            std::thread::Builder::new().name("derive-key".into()).spawn(move || manager.verify());
    }

    /// Checks the passphrase. Blocks until the key is derived.
    pub fn verify(&self) -> Result<(), Diagnostic> {
        match &self.0 {
            Key::Passphrase(key) => key.cipher().map(drop),
            Key::Wrapped(..) | Key::Base64(_) => Ok(()),
        }
    }

    /// What the state records. For a [new](Self::create) provider this waits for the key.
    pub fn provider(&self) -> SecretsProvider {
        match &self.0 {
            Key::Passphrase(key) => passphrase_provider(key.state()),
            Key::Wrapped(wrapped, _) => wrapped.provider(),
            Key::Base64(provider) => provider.clone(),
        }
    }

    /// The stack file's `encryptionsalt`. For a [new](Self::create) provider this waits for the key.
    pub fn salt(&self) -> Option<String> {
        match &self.0 {
            Key::Passphrase(key) => Some(key.state().to_owned()),
            Key::Wrapped(..) | Key::Base64(_) => None,
        }
    }
}

impl Crypter for SecretsManager {
    fn encrypt(&self, plaintext: &str) -> Result<String, String> {
        match &self.0 {
            Key::Passphrase(key) => {
                key.cipher().map_err(cause)?.encrypt(plaintext).map_err(|error| error.to_string())
            }
            Key::Wrapped(_, cipher) => cipher.encrypt(plaintext).map_err(|error| error.to_string()),
            Key::Base64(_) => Ok(BASE64_STANDARD.encode(plaintext)),
        }
    }

    fn decrypt(&self, ciphertext: &str) -> Result<String, String> {
        match &self.0 {
            Key::Passphrase(key) => {
                key.cipher().map_err(cause)?.decrypt(ciphertext).map_err(|error| error.to_string())
            }
            Key::Wrapped(_, cipher) => {
                cipher.decrypt(ciphertext).map_err(|error| error.to_string())
            }
            Key::Base64(_) => (BASE64_STANDARD.decode(ciphertext).ok())
                .and_then(|bytes| String::from_utf8(bytes).ok())
                .ok_or_else(|| "the ciphertext is not base64 of UTF-8 text".to_owned()),
        }
    }
}

fn cause(error: Diagnostic) -> String {
    error.message.clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(kind: &str) -> Result<Arc<SecretsManager>, Diagnostic> {
        let provider = SecretsProvider { kind: kind.into(), state: serde_json::Value::Null };
        SecretsManager::open(&provider, || panic!("`{kind}` takes no passphrase"))
    }

    #[test]
    fn a_new_provider_opens_again_with_its_passphrase_only() {
        let created = SecretsManager::create(String::new()).unwrap();
        created.derive_in_background();
        let ciphertext = created.encrypt("quince").unwrap();
        let reopen = |passphrase: &str| {
            SecretsManager::open(&created.provider(), || Ok(passphrase.into())).unwrap()
        };
        assert_eq!(reopen("").decrypt(&ciphertext).unwrap(), "quince");

        let wrong = reopen("other");
        assert_eq!(wrong.verify().unwrap_err().message, "incorrect passphrase");
        assert_eq!(wrong.encrypt("quince").unwrap_err(), "incorrect passphrase");
    }

    #[test]
    fn base64_needs_no_passphrase() {
        let manager = stored("b64").unwrap();
        assert_eq!(manager.encrypt("pear").unwrap(), "cGVhcg==");
        assert_eq!(manager.decrypt("cGVhcg==").unwrap(), "pear");
    }

    #[test]
    fn pulumi_cloud_secrets_are_refused_with_the_way_over() {
        let error = stored("service").err().unwrap().to_string();
        assert!(error.contains("Pulumi Cloud") && error.contains("--show-secrets"), "{error}");
    }
}
