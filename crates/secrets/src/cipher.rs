//! AES-256-GCM in the `v1:<nonce>:<ciphertext and tag>` form that every provider shares.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::prelude::{BASE64_STANDARD, Engine};

pub(crate) struct Cipher(LessSafeKey);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum CipherError {
    #[error("the ciphertext is not of the form `v1:<nonce>:<data>`")]
    Malformed,
    #[error("the ciphertext is damaged or was made with another stack's key")]
    Rejected,
    #[error("the decrypted value is not UTF-8 text")]
    NotText,
    #[error("the system's cryptography library failed")]
    Library,
}

/// A ciphertext taken apart.
pub(crate) struct Envelope {
    nonce: [u8; NONCE_LEN],
    data: Vec<u8>,
}

impl Envelope {
    pub fn parse(text: &str) -> Result<Self, CipherError> {
        let parts = || {
            let (nonce, data) = text.strip_prefix("v1:")?.split_once(':')?;
            let nonce = BASE64_STANDARD.decode(nonce).ok()?.try_into().ok()?;
            Some(Envelope { nonce, data: BASE64_STANDARD.decode(data).ok()? })
        };
        parts().ok_or(CipherError::Malformed)
    }
}

impl Cipher {
    pub fn new(key: &[u8; 32]) -> Result<Self, CipherError> {
        let key = UnboundKey::new(&AES_256_GCM, key).map_err(|_| CipherError::Library)?;
        Ok(Cipher(LessSafeKey::new(key)))
    }

    pub fn encrypt(&self, plaintext: &str) -> Result<String, CipherError> {
        self.encrypt_with(random()?, plaintext)
    }

    pub fn encrypt_with(
        &self,
        nonce: [u8; NONCE_LEN],
        plaintext: &str,
    ) -> Result<String, CipherError> {
        let mut data = plaintext.as_bytes().to_vec();
        self.0
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut data)
            .map_err(|_| CipherError::Library)?;
        Ok(format!("v1:{}:{}", BASE64_STANDARD.encode(nonce), BASE64_STANDARD.encode(data)))
    }

    pub fn decrypt(&self, ciphertext: &str) -> Result<String, CipherError> {
        let Envelope { nonce, mut data } = Envelope::parse(ciphertext)?;
        let opened = (self.0)
            .open_in_place(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut data)
            .map_err(|_| CipherError::Rejected)?;
        let length = opened.len();
        data.truncate(length);
        String::from_utf8(data).map_err(|_| CipherError::NotText)
    }
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N], CipherError> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|_| CipherError::Library)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting<const N: usize>() -> [u8; N] {
        std::array::from_fn(|index| index as u8)
    }

    #[test]
    fn a_known_key_and_nonce_give_the_known_ciphertext() {
        let cipher = Cipher::new(&counting()).unwrap();
        let expected = "v1:AAECAwQFBgcICQoL:PCC3Of/Uv/leDUorNT/XZP722B+wgyY=";
        assert_eq!(cipher.encrypt_with(counting(), r#"{"a":1}"#).unwrap(), expected);
        assert_eq!(cipher.decrypt(expected).unwrap(), r#"{"a":1}"#);
    }

    #[test]
    fn each_encryption_takes_a_fresh_nonce() {
        let cipher = Cipher::new(&counting()).unwrap();
        assert_ne!(cipher.encrypt("same").unwrap(), cipher.encrypt("same").unwrap());
    }

    #[test]
    fn damaged_ciphertexts_are_refused() {
        let cipher = Cipher::new(&counting()).unwrap();
        for text in ["", "v1:", "v2:AAECAwQFBgcICQoL:AAAA", "v1:AAEC:AAAA", "v1:AAECAwQFBgcICQoL:!"]
        {
            assert_eq!(cipher.decrypt(text), Err(CipherError::Malformed), "{text}");
        }
        for text in ["v1:AAECAwQFBgcICQoL:", "v1:AAECAwQFBgcICQoL:QCC3Of/Uv/leDUorNT/XZP722B+wgyY="]
        {
            assert_eq!(cipher.decrypt(text), Err(CipherError::Rejected), "{text}");
        }
    }

    #[test]
    fn fuzzed_ciphertexts_give_the_true_text_or_none() {
        let cipher = Cipher::new(&counting()).unwrap();
        plumb_fuzz::text(3000, &[&cipher.encrypt_with(counting(), "pear").unwrap()], |text| {
            assert!(cipher.decrypt(text).ok().is_none_or(|opened| opened == "pear"));
            Envelope::parse(text).is_ok()
        });
    }
}
