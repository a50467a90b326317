//! Each source of credentials, against moto or a mock on loopback. No test has a default address
//! in reach: the variables switch each off, or point it at the mock.
#![allow(clippy::unwrap_used)]

mod aws;
mod azure;
mod google;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use plumb_credentials::Environment;
use plumb_testkit::services::{Message, Proxy, form};
use plumb_testkit::{Json, Sandbox, json};

/// A home folder, variables, and a server that stands in for every endpoint.
struct Machine {
    files: Sandbox,
    server: Proxy,
    received: Arc<Mutex<Vec<Message>>>,
}

impl Machine {
    /// `answer` gets each request, and the number of those before it.
    fn new(answer: impl Fn(&Message, usize) -> Message + Send + Sync + 'static) -> Self {
        let received = Arc::<Mutex<Vec<Message>>>::default();
        let noted = Arc::clone(&received);
        let server = Proxy::mock(move |request| {
            let mut noted = noted.lock().unwrap();
            noted.push(request.clone());
            answer(request, noted.len() - 1)
        });
        Machine { files: Sandbox::new("unused"), server, received }
    }

    /// Its tokens are `t0`, `t1` and so on.
    fn granting(lifetime: u64) -> Self {
        Machine::new(move |_, count| {
            ok(json!({"access_token": format!("t{count}"), "expires_in": lifetime}))
        })
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.server.port())
    }

    /// Returns its path.
    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        self.files.write(name, content);
        self.files.path(name).display().to_string()
    }

    fn environment(&self, variables: &[(&str, &str)]) -> Environment {
        let (url, host) = (self.url(), format!("127.0.0.1:{}", self.server.port()));
        let [home, bin] =
            [self.files.project(), self.files.bin()].map(|path| path.display().to_string());
        let addresses = [
            "AWS_ENDPOINT_URL",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT",
            "AZURE_AUTHORITY_HOST",
            "AZURE_POD_IDENTITY_AUTHORITY_HOST",
        ];
        let own = [("HOME", &*home), ("PATH", &bin), ("GCE_METADATA_HOST", &host)];
        addresses.map(|name| (name, &*url)).iter().chain(&own).chain(variables).copied().collect()
    }

    fn last(&self) -> Message {
        self.received.lock().unwrap().last().unwrap().clone()
    }

    fn last_form(&self) -> BTreeMap<String, String> {
        form(std::str::from_utf8(&self.last().body).unwrap())
    }

    fn requests(&self) -> usize {
        self.received.lock().unwrap().len()
    }
}

fn ok(json: Json) -> Message {
    Message::reply(200, json.to_string())
}

fn pem(label: &str, der: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64_STANDARD.encode(der))
}

/// A new key, and its PEM form.
fn rsa_key() -> (KeyPair, String) {
    let key = KeyPair::generate(KeySize::Rsa2048).unwrap();
    let text = pem("PRIVATE KEY", key.as_der().unwrap().as_ref());
    (key, text)
}

/// The header and claims of a JSON Web Token, which `key` must have signed.
fn verified(token: &str, key: &KeyPair) -> [Json; 2] {
    let ((signed, signature), decode) =
        (token.rsplit_once('.').unwrap(), |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap());
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key().as_ref());
    public.verify(signed.as_bytes(), &decode(signature)).unwrap();
    <[_; 2]>::from(signed.split_once('.').unwrap())
        .map(|part| serde_json::from_slice(&decode(part)).unwrap())
}
