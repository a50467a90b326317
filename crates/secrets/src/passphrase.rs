use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use plumb_diag::Diagnostic;
use zeroize::Zeroizing;

use crate::cipher::{Cipher, CipherError, Envelope, random};
use crate::stretch::pbkdf2;

const ROUNDS: u32 = 1_000_000;
/// Its encryption follows the salt, and tells a right passphrase from a wrong one.
const CHECK_TEXT: &str = "pulumi";

/// A key that is derived from a passphrase when it is first needed.
pub(crate) struct PassphraseKey {
    passphrase: Zeroizing<String>,
    salt: Vec<u8>,
    /// The stored `v1:<salt>:<check>`. A new key has none until it is derived.
    state: OnceLock<String>,
    cipher: OnceLock<Result<Cipher, Diagnostic>>,
}

impl PassphraseKey {
    pub fn open(
        state: &str,
        passphrase: impl FnOnce() -> Result<String, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let (salt, _) = split_state(state).ok_or_else(|| {
            Diagnostic::error("the stack's encryption salt is damaged: expected `v1:<salt>:v1:<nonce>:<data>`")
                .with_hint("restore `encryptionsalt` in the stack file from version control; the state holds a copy under `secrets_providers`")
        })?;
        Ok(PassphraseKey {
            passphrase: passphrase()?.into(),
            salt,
            state: state.to_owned().into(),
            cipher: OnceLock::new(),
        })
    }

    pub fn create(passphrase: String) -> Result<Self, Diagnostic> {
        Ok(PassphraseKey {
            passphrase: passphrase.into(),
            salt: random::<8>().map_err(failure)?.into(),
            state: OnceLock::new(),
            cipher: OnceLock::new(),
        })
    }

    /// Empty only if a new key could not be derived, which [`Self::cipher`] reports.
    pub fn state(&self) -> &str {
        let derived = || self.cipher().ok().and_then(|_| self.state.get());
        self.state.get().or_else(derived).map_or("", String::as_str)
    }

    /// Never a cipher from a wrong passphrase, so nothing is ever encrypted under one.
    pub fn cipher(&self) -> Result<&Cipher, Diagnostic> {
        self.cipher.get_or_init(|| self.derive_and_check()).as_ref().map_err(Clone::clone)
    }

    fn derive_and_check(&self) -> Result<Cipher, Diagnostic> {
        let cipher = Cipher::new(&derive(&self.passphrase, &self.salt)).map_err(failure)?;
        match self.state.get().and_then(|state| split_state(state)) {
            Some((_, check)) if cipher.decrypt(check).as_deref() == Ok(CHECK_TEXT) => {}
            Some(_) => {
                return Err(Diagnostic::error("incorrect passphrase").with_hint(
                    "set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE to the passphrase that the stack was created with",
                ));
            }
            None => {
                let check = cipher.encrypt(CHECK_TEXT).map_err(failure)?;
                let salt = BASE64_STANDARD.encode(&self.salt);
                self.state.get_or_init(|| format!("v1:{salt}:{check}"));
            }
        }
        Ok(cipher)
    }
}

/// 256 random bits as text.
pub fn generate_passphrase() -> Result<String, Diagnostic> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random::<32>().map_err(failure)?))
}

fn split_state(state: &str) -> Option<(Vec<u8>, &str)> {
    let (salt, check) = state.strip_prefix("v1:")?.split_once(':')?;
    Envelope::parse(check).ok()?;
    Some((BASE64_STANDARD.decode(salt).ok()?, check))
}

fn derive(passphrase: &str, salt: &[u8]) -> Zeroizing<[u8; 32]> {
    pbkdf2(passphrase.as_bytes(), salt, ROUNDS)
}

fn failure(error: CipherError) -> Diagnostic {
    Diagnostic::error(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SALT: &str = "v1:fozI5u6B030=:v1:F+6ZduKKd8G0/V7L:PGMFeIzwobWRKmEAzUdaQHqC5mMRIQ==";

    fn open(state: &str, passphrase: &str) -> Result<PassphraseKey, Diagnostic> {
        PassphraseKey::open(state, || Ok(passphrase.to_owned()))
    }

    #[test]
    fn the_derived_key_is_pulumis() {
        let key = derive("password", &split_state(SALT).unwrap().0);
        let hex: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, "7e700703e28b164e816cb939612c938b8dcf8f8a5237d02824cea3fb656b3a8b");
    }

    #[test]
    fn a_state_secret_encrypts_to_the_known_ciphertext() {
        let nonce = std::array::from_fn(|index| index as u8);
        let key = open(SALT, "password").unwrap();
        assert_eq!(
            key.cipher().unwrap().encrypt_with(nonce, "\"hunter2\"").unwrap(),
            "v1:AAECAwQFBgcICQoL:NavUG4PWZsteWVu+MNEiNY26YntmCNmX1g=="
        );
    }

    #[test]
    fn a_config_secret_of_pulumis_decrypts() {
        let salt = "v1:ThS5UPxP9qc=:v1:UZYAXF+ylaJ0rGhv:9OTvBnOEDFgxs7btjzSu+LZ470vLpg==";
        let key = open(salt, "TestConfigRoundtripComments").unwrap();
        let secure = "v1:T1ftqhY0hqr+EJK6:+jvd5PMecFx80tcavzuZY4tLatgIfoe/xR72GA==";
        assert_eq!(key.cipher().unwrap().decrypt(secure).unwrap(), "secret-value");
    }

    #[test]
    fn no_key_is_derived_until_it_is_needed() {
        let key = open(SALT, "password").unwrap();
        assert_eq!(key.state(), SALT);
        assert!(key.cipher.get().is_none());
    }

    #[test]
    fn a_damaged_salt_is_not_called_a_wrong_passphrase() {
        for state in ["", "v1:fozI5u6B030=", "v1:fozI5u6B030=:v1:F+6Z", &SALT[1..]] {
            let error = open(state, "password").err().unwrap();
            assert!(error.message.contains("salt is damaged"), "{state}");
        }
    }
}
