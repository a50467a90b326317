//! Checking the OpenPGP signature of a provider's checksums.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::{ExpirationDuration, KeyDetails, Tag, Timestamp};

/// A good signature.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Signed {
    /// Of the primary key.
    pub key_id: String,
    /// The key or the signature is past its end.
    pub expired: bool,
}

/// Finds the key among the armored `keys` that signed `document`, preferring one that is in date.
pub(crate) fn verify(
    document: &[u8],
    signature: &[u8],
    keys: &[&str],
    now: Timestamp,
) -> Result<Signed, String> {
    let signatures = (DetachedSignature::from_reader_many(signature))
        .and_then(|(signatures, _)| signatures.collect::<Result<Vec<_>, _>>())
        .map_err(|_| "the signature of its checksums is not an OpenPGP signature")?;
    let mut found = Vec::new();
    for armored in keys {
        let ring = (SignedPublicKey::from_string_many(armored))
            .and_then(|(ring, _)| ring.collect::<Result<Vec<_>, _>>())
            .map_err(|_| "the registry lists a signing key that is not an OpenPGP public key")?;
        for key in ring.iter().filter(|key| !is_revoked(key)) {
            found.extend(
                signatures.iter().filter_map(|it| check(key, &it.signature, document, now)),
            );
        }
    }
    found.into_iter().min_by_key(|signed| signed.expired).ok_or_else(|| {
        "its checksums have no good signature by an unrevoked key that the registry lists".into()
    })
}

fn check(
    key: &SignedPublicKey,
    signature: &Signature,
    document: &[u8],
    now: Timestamp,
) -> Option<Signed> {
    let has_ended = |start: Timestamp, lifetime: Option<ExpirationDuration>| {
        let seconds = lifetime.and_then(ExpirationDuration::as_secs);
        seconds.is_some_and(|seconds| start.as_secs().saturating_add(seconds) < now.as_secs())
    };
    let mut expired = has_ended(key.created_at(), lifetime(key))
        || has_ended(signature.created()?, signature.signature_expiration_time());
    if signature.verify(&key.primary_key, document).is_err() {
        let signed = |subkey: &&SignedPublicSubKey| signature.verify(&subkey.key, document).is_ok();
        let subkey = key.public_subkeys.iter().find(signed)?;
        expired |= has_ended(subkey.created_at(), binding(key, subkey)?.key_expiration_time());
    }
    Some(Signed { key_id: hex::encode_upper(key.legacy_key_id()), expired })
}

fn is_revoked(key: &SignedPublicKey) -> bool {
    key.details.revocation_signatures.iter().any(|it| it.verify_key(&key.primary_key).is_ok())
}

/// The newest of the key's signatures on itself says how long it lasts.
fn lifetime(key: &SignedPublicKey) -> Option<ExpirationDuration> {
    let primary = &key.primary_key;
    let on_users = key.details.users.iter().flat_map(|user| {
        let is_own =
            |it: &&Signature| it.verify_certification(primary, Tag::UserId, &user.id).is_ok();
        user.signatures.iter().filter(is_own)
    });
    let direct = key.details.direct_signatures.iter().filter(|it| it.verify_key(primary).is_ok());
    newest(on_users.chain(direct))?.key_expiration_time()
}

/// The signature by which the primary key lets a subkey sign for it, unless that was revoked.
fn binding<'a>(key: &SignedPublicKey, subkey: &'a SignedPublicSubKey) -> Option<&'a Signature> {
    subkey.verify_bindings(&key.primary_key).ok()?;
    let is_revocation = |it: &Signature| it.typ() == Some(SignatureType::SubkeyRevocation);
    newest(subkey.signatures.iter()).filter(|binding| {
        binding.key_flags().sign() && !subkey.signatures.iter().any(is_revocation)
    })
}

fn newest<'a>(signatures: impl Iterator<Item = &'a Signature>) -> Option<&'a Signature> {
    signatures.max_by_key(|signature| signature.created().map(Timestamp::as_secs))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// GnuPG made these: an RSA key that lasts through 2020, its signing subkey that lasts half as
    /// long, and the same key once revoked.
    const KEY: &str = include_str!("../fixtures/key.asc");
    const REVOKED: &str = include_str!("../fixtures/revoked.asc");
    const BY_PRIMARY: &[u8] = include_bytes!("../fixtures/by-primary.asc");
    const BY_SUBKEY: &[u8] = include_bytes!("../fixtures/by-subkey.asc");
    const DOCUMENT: &[u8] = b"checksums\n";

    fn in_month(month: u32) -> Timestamp {
        Timestamp::from_secs(1_577_836_800 + month * 30 * 86_400)
    }

    #[test]
    fn a_key_or_its_subkey_is_good_until_it_expires() {
        for (signature, expired_by) in
            [(BY_PRIMARY, [false, false, true]), (BY_SUBKEY, [false, true, true])]
        {
            let expired =
                |month| verify(DOCUMENT, signature, &[KEY], in_month(month)).unwrap().expired;
            assert_eq!([1, 9, 20].map(expired), expired_by);
        }
    }

    #[test]
    fn an_expired_key_excuses_nothing_else() {
        for signature in [BY_PRIMARY, BY_SUBKEY] {
            assert!(verify(b"other\n", signature, &[KEY], in_month(20)).is_err());
            assert!(verify(DOCUMENT, signature, &[REVOKED], in_month(20)).is_err());
            assert!(verify(DOCUMENT, signature, &["key"], in_month(20)).is_err());
        }
        assert!(verify(DOCUMENT, b"", &[KEY], in_month(20)).is_err());
    }
}
