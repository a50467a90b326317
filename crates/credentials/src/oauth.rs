//! What Google and Azure have in common: token endpoints, and assertions signed with RSA.

use std::time::{Duration, SystemTime};

use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use plumb_net::{Answer, Call};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;

use crate::cache::Expiring;
use crate::{Error, Result};

pub(crate) type Token = Expiring<String>;

pub(crate) async fn request_token(call: Call) -> Result<Token> {
    let address = plumb_net::printable(call.url());
    token_from(&address, &call.send().await?)
}

pub(crate) fn token_from(address: &str, answer: &Answer) -> Result<Token> {
    let json: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let Some(token) = json["access_token"].as_str().filter(|_| answer.is_success()) else {
        let reasons = ["error", "error_description"].into_iter();
        let reasons = reasons.filter_map(|field| json[field].as_str()?.lines().next());
        let start = format!("{address} answered {} with no token", answer.status);
        let message = reasons.fold(start, |message, reason| format!("{message}: {reason}"));
        return Err(Error { transient: answer.is_transient(), ..Error::new(message) });
    };
    let expires = after(SystemTime::now(), &json["expires_in"])
        .or_else(|| after(SystemTime::UNIX_EPOCH, &json["expires_on"]));
    Ok(Token { value: token.to_owned(), expires })
}

/// Azure writes some of its numbers as strings.
pub(crate) fn after(start: SystemTime, seconds: &Value) -> Option<SystemTime> {
    let seconds = seconds.as_u64().or_else(|| seconds.as_str()?.parse().ok())?;
    start.checked_add(Duration::from_secs(seconds))
}

/// A JSON Web Token, signed by RS256 with the key in `pem`, that is good for ten minutes.
pub(crate) fn assertion(pem: &str, mut header: Value, mut claims: Value) -> Result<String> {
    let key = match PrivateKeyDer::from_pem_slice(pem.as_bytes()) {
        Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
        Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
        _ => None,
    };
    let key = key.ok_or_else(|| Error::new("it holds no unencrypted RSA key in PEM form"))?;
    let now = jiff::Timestamp::now().as_second();
    (header["alg"], header["typ"]) = ("RS256".into(), "JWT".into());
    (claims["iat"], claims["exp"]) = (now.into(), (now + 600).into());
    let signed =
        [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let (random, mut signature) =
        (aws_lc_rs::rand::SystemRandom::new(), vec![0; key.public_modulus_len()]);
    key.sign(&RSA_PKCS1_SHA256, &random, signed.as_bytes(), &mut signature)
        .map_err(|_| Error::new("its key cannot sign"))?;
    Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
