use plumb_checkpoint::{Secrets, encode_export, encode_value};
use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, ResourceReference, Value, signature,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{ROOT, export, export_with, holding, read, refusal, sealer};

fn values() -> impl Strategy<Value = Value> {
    let asset = (any::<Option<u8>>(), ".{0,4}").prop_map(|(hash, text)| Asset {
        hash: hash.map(|hash| hash.to_string()),
        source: AssetSource::Text(text),
    });
    let archive = asset.clone().prop_map(|asset| Archive {
        hash: None,
        source: ArchiveSource::Entries([("a/b".into(), ArchiveEntry::Asset(asset))].into()),
    });
    let reference = prop_oneof![Just(None), Just(Some(Value::Unknown)), Just(Some("i".into()))]
        .prop_map(|id| ResourceReference { urn: ROOT.parse().unwrap(), id, package_version: None });
    let leaf = prop_oneof![
        Just(Value::Null),
        Just(Value::Unknown),
        Just(Value::Bytes(vec![0xff, 0])),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        prop::num::f64::ANY.prop_map(Value::from),
        any::<Vec<char>>().prop_map(|text| String::from_iter(text).into()),
        asset.prop_map(Value::from),
        archive.prop_map(Value::from),
        reference.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(".{0,3}", inner.clone(), 0..4).prop_map(Value::from),
            inner.prop_map(Value::into_secret),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_value_reads_back_as_it_was(value in values()) {
        let (document, sealer) = (holding(&[("v", value)]), sealer());
        for secrets in [Secrets::Seal(&sealer), Secrets::Reveal] {
            let mut snapshot = read(&encode_export(&document, secrets).unwrap()).snapshot;
            sealer.unseal(&mut snapshot).unwrap();
            prop_assert_eq!(&snapshot.resources, &document.snapshot.resources);
        }
    }
}

#[test]
fn numbers_keep_every_digit() {
    for digits in
        ["9007199254740993", "-123456789012345678901234567890", "0.12345678901234567890123"]
    {
        let written =
            export(&read(&export_with(&format!(r#""inputs":{{"n":{digits}}},"other":{digits}"#))));
        assert_eq!(written.matches(digits).count(), 2, "{written}");
    }
}

#[test]
fn infinities_are_stored_by_their_bits() {
    let expected = format!(
        r#"{{"{}":"{}","value":"7ff0000000000000"}}"#,
        signature::KEY,
        signature::FLOAT_BITS
    );
    assert_eq!(encode_value(&f64::INFINITY.into()).unwrap(), expected);
}

#[test]
fn malformed_special_values_are_errors() {
    for (signature, fields, cause) in [
        ("0123", r#""a":1"#, "unknown signature"),
        (signature::ASSET, r#""text":5"#, "`text` must be a string"),
        (signature::ARCHIVE, r#""assets":{"f":1}"#, "neither an asset nor an archive"),
        (signature::SECRET, r#""ciphertext":"a","plaintext":"1""#, "exactly one"),
        (signature::SECRET, r#""plaintext":"quince""#, "not the JSON text"),
        (signature::RESOURCE_REFERENCE, r#""id":"i""#, "valid `urn`"),
    ] {
        let value = format!(r#"{{"{}":"{signature}",{fields}}}"#, signature::KEY);
        let error = refusal(&export_with(&format!(r#""inputs":{{"v":{value}}}"#)));
        assert!(error.contains(cause) && !error.contains("quince"), "{error}");
    }
}

#[test]
fn nothing_is_written_that_could_not_be_read() {
    let nested = |depth| (0..depth).fold(Value::Null, |inner, _| Value::Array(vec![inner]));
    let deepest = holding(&[("v", nested(256))]);
    assert_eq!(read(&export(&deepest)).snapshot, deepest.snapshot);

    let forged = Value::Object([(signature::KEY.into(), "x".into())].into());
    for (value, cause) in [(nested(257), "nested"), (forged, "reserved key")] {
        let error = encode_export(&holding(&[("v", value)]), Secrets::KeepSealed).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
    assert!(
        refusal(&export_with(&format!(r#""inputs":{{"v":{}"#, "[".repeat(100_000))))
            .contains("too deeply")
    );
}
