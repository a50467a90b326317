use std::sync::Arc;

use plumb_checkpoint::{Secrets, encode_export, has_open_secrets, is_sealed, unseal_value};
use plumb_value::{Sealed, Value, signature};

use crate::{CountingCrypter, export, export_with, holding, json, read, sealer};

fn secret(text: &str) -> Value {
    Value::from(text).into_secret()
}

fn ciphertexts(export: &str) -> Vec<String> {
    let outputs = json(export)["deployment"]["resources"][0]["outputs"].take();
    outputs
        .as_object()
        .unwrap()
        .values()
        .map(|value| value["ciphertext"].as_str().unwrap().into())
        .collect()
}

#[test]
fn sealed_secrets_pass_through_without_a_key() {
    let open = holding(&[("a", secret("quince"))]);
    assert!(has_open_secrets(&open.snapshot) && !is_sealed(&open.snapshot));
    assert!(encode_export(&open, Secrets::KeepSealed).is_err());

    let stored = encode_export(&open, Secrets::Seal(&sealer())).unwrap();
    let sealed = read(&stored);
    assert!(
        !stored.contains("quince")
            && is_sealed(&sealed.snapshot)
            && !has_open_secrets(&sealed.snapshot)
    );
    assert_eq!(export(&sealed), stored);
    assert!(encode_export(&sealed, Secrets::Reveal).is_err());
}

#[test]
fn only_changed_secrets_get_new_ciphertexts_and_equal_ones_share_none() {
    let sealer = sealer();
    let open = holding(&[("a", secret("same")), ("b", secret("old")), ("c", secret("same"))]);
    let stored = encode_export(&open, Secrets::Seal(&sealer)).unwrap();
    let mut document = read(&stored);
    sealer.unseal(&mut document.snapshot).unwrap();
    Arc::make_mut(&mut Arc::make_mut(&mut document.snapshot.resources[0]).outputs)
        .insert("b".into(), secret("new"));

    let (before, after) = (
        ciphertexts(&stored),
        ciphertexts(&encode_export(&document, Secrets::Seal(&sealer)).unwrap()),
    );
    assert_ne!(before[0], before[2]);
    assert_eq!([0, 1, 2].map(|index| before[index] == after[index]), [true, false, true]);
}

#[test]
fn a_secret_that_pulumi_spelled_differently_keeps_its_ciphertext() {
    let ciphertext = format!("99:{}", hex::encode(r#""a\u003cb""#));
    let value =
        format!(r#"{{"{}":"{}","ciphertext":"{ciphertext}"}}"#, signature::KEY, signature::SECRET);
    let (mut document, sealer) =
        (read(&export_with(&format!(r#""outputs":{{"v":{value}}}"#))), sealer());
    sealer.unseal(&mut document.snapshot).unwrap();
    assert_eq!(document.snapshot.resources[0].outputs["v"], secret("a<b"));
    assert_eq!(
        ciphertexts(&encode_export(&document, Secrets::Seal(&sealer)).unwrap()),
        [ciphertext]
    );
}

#[test]
fn a_nested_secret_is_marked_but_not_encrypted_again() {
    let nested = Value::Array(vec![secret("pear")]).into_secret();
    let stored = encode_export(&holding(&[("v", nested)]), Secrets::Seal(&sealer())).unwrap();
    let text = String::from_utf8(hex::decode(&ciphertexts(&stored)[0][2..]).unwrap()).unwrap();
    assert_eq!(json(&text)[0]["ciphertext"], "\"pear\"");
}

#[test]
fn another_stacks_secret_is_stored_under_our_key_and_stays_refused() {
    let foreign = Value::Sealed(Box::new(Sealed {
        ciphertext: "theirs".into(),
        refusal: Some("no key".into()),
    }));
    let (document, sealer) = (holding(&[("v", foreign)]), sealer());
    let stored = encode_export(&document, Secrets::Seal(&sealer)).unwrap();
    assert!(!stored.contains("theirs"));
    let mut snapshot = read(&stored).snapshot;
    sealer.unseal(&mut snapshot).unwrap();
    assert_eq!(snapshot, document.snapshot);
}

#[test]
fn a_ciphertext_that_does_not_open_names_its_resource() {
    let mut value = Value::Sealed(Box::new(Sealed { ciphertext: "junk".into(), refusal: None }));
    let error = sealer().unseal(&mut holding(&[("v", value.clone())]).snapshot).unwrap_err();
    assert!(error.message.ends_with("a:b:C::one: wrong key"), "{error}");
    assert!(unseal_value(&mut value, &CountingCrypter::default()).is_err());
}

#[test]
fn a_byte_string_inside_a_ciphertext_keeps_its_feature() {
    let stored = encode_export(
        &holding(&[("v", Value::Bytes(vec![0xff]).into_secret())]),
        Secrets::Seal(&sealer()),
    )
    .unwrap();
    assert_eq!(json(&export(&read(&stored)))["features"][0], "byteString");
}
