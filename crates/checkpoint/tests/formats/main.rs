//! The stored forms, through the crate's public functions.
#![allow(clippy::unwrap_used)]

mod baselines;
mod documents;
mod journal;
mod secrets;
mod values;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use plumb_checkpoint::{Document, Sealer, Secrets, decode, encode_export};
use plumb_state::{Crypter, ResourceState, Snapshot};
use plumb_value::{Urn, Value};

const ROOT: &str = "urn:pulumi:dev::demo::pulumi:pulumi:Stack::demo-dev";

/// Hex, behind a counter that stands in for the nonce.
#[derive(Default)]
struct CountingCrypter(AtomicUsize);

impl Crypter for CountingCrypter {
    fn encrypt(&self, plaintext: &str) -> Result<String, String> {
        Ok(format!("{}:{}", self.0.fetch_add(1, Ordering::SeqCst), hex::encode(plaintext)))
    }

    fn decrypt(&self, ciphertext: &str) -> Result<String, String> {
        let bytes = ciphertext.split_once(':').and_then(|(_, data)| hex::decode(data).ok());
        bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or("wrong key".into())
    }
}

fn sealer() -> Sealer {
    Sealer::new(Arc::new(CountingCrypter::default()))
}

fn resource(name: &str, outputs: &[(&str, Value)]) -> Arc<ResourceState> {
    let mut state =
        ResourceState::new(Urn::new("dev", "demo", None, "a:b:C", name), "a:b:C".into(), true);
    state.outputs =
        Arc::new(outputs.iter().map(|(key, value)| ((*key).to_owned(), value.clone())).collect());
    Arc::new(state)
}

fn holding(outputs: &[(&str, Value)]) -> Document {
    let snapshot = Snapshot { resources: vec![resource("one", outputs)], ..Snapshot::default() };
    Document { snapshot, ..Document::default() }
}

fn read(text: &str) -> Document {
    decode("state.json", text.into()).unwrap()
}

fn refusal(text: &str) -> String {
    decode("state.json", text.into()).unwrap_err().render(false)
}

fn export(document: &Document) -> String {
    encode_export(document, Secrets::KeepSealed).unwrap()
}

fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

/// An export whose one resource has these further fields.
fn export_with(fields: &str) -> String {
    format!(
        r#"{{"version":3,"deployment":{{"resources":[{{"urn":"{ROOT}","type":"t",{fields}}}]}}}}"#
    )
}
