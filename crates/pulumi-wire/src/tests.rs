use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Number, OutputValue, PropertyMap,
    ResourceReference, Urn, Value, json, signature,
};
use prost::Message;
use prost_types::value::Kind;
use serde_json::json;

use super::*;

const ALL: Accepts = Accepts { secrets: true, resources: true, outputs: true, byte_strings: true };

fn bag(value: Value) -> PropertyMap {
    [("it".to_owned(), value)].into()
}

fn travel(encoding: Encoding, value: Value) -> Result<Value, String> {
    let bytes = encoding.properties(&bag(value)).map_err(|error| error.to_string())?;
    let mut arrived = decode_properties(bytes.as_deref()).map_err(|error| error.to_string())?;
    Ok(arrived.remove("it").unwrap())
}

/// Reads what a peer would send as this JSON.
fn receive(json: serde_json::Value) -> Result<Value, String> {
    travel(Encoding::new(ALL), json::from_plain(&json))
}

fn urn() -> Urn {
    Urn::new("dev", "app", None, "cloud:index:Thing", "a")
}

fn reference(id: Option<Value>) -> Value {
    ResourceReference { urn: urn(), id, package_version: Some("1.2.3".into()) }.into()
}

fn output(value: Value) -> Value {
    Value::Output(Box::new(OutputValue { value, dependencies: vec![urn()] }))
}

fn nested(levels: usize) -> Value {
    (0..levels).fold(Value::Null, |inner, _| bag(inner).into())
}

fn samples() -> Vec<Value> {
    let file = Asset { hash: None, source: AssetSource::Path("a.txt".into()) };
    let empty = Archive { hash: None, source: ArchiveSource::Entries(Default::default()) };
    let entries =
        [("a".into(), ArchiveEntry::Asset(file)), ("b".into(), ArchiveEntry::Archive(empty))];
    vec![
        json::from_plain(&json!([null, false, 0, -0.5, 1e300, "", [], {}, [[]], {"": ""}])),
        "x".repeat(20_000).into(),
        Value::Bytes(vec![0xff, 0]),
        Value::Unknown,
        Value::Array(vec![]).into_secret(),
        Asset { hash: None, source: AssetSource::Text(String::new()) }.into(),
        Archive { hash: None, source: ArchiveSource::Entries(entries.into()) }.into(),
        reference(None),
        reference(Some(Value::Unknown)),
        reference(Some("id".into())),
        output(Value::Unknown.into_secret()),
        output(Value::Null),
    ]
}

#[test]
fn every_kind_of_value_survives_the_wire() {
    for value in samples() {
        assert_eq!(travel(Encoding::new(ALL), value.clone()), Ok(value));
    }
}

#[test]
fn the_bytes_are_those_of_a_protobuf_struct() {
    let properties = bag(Value::Array(samples()));
    let ours = Encoding::new(ALL).properties(&properties).unwrap().unwrap();
    let theirs = prost_types::Struct::decode(ours).unwrap();
    let Some(Kind::ListValue(list)) = &theirs.fields["it"].kind else { panic!("{theirs:?}") };
    assert_eq!(list.values[3].kind, Some(Kind::StringValue(signature::UNKNOWN.into())));
    assert_eq!(decode_properties(Some(&theirs.encode_to_vec())), Ok(properties));
}

#[test]
fn a_peer_gets_the_bare_form_of_what_it_does_not_accept() {
    let bare = |value| travel(Encoding::new(Accepts::default()), value);
    assert_eq!(bare(output(Value::from("hush").into_secret())), Ok("hush".into()));
    assert_eq!(bare(reference(Some("id".into()))), Ok("id".into()));
    assert_eq!(bare(reference(Some(Value::Unknown))), Ok(Value::Unknown));
    assert_eq!(bare(reference(None)), Ok(urn().as_str().into()));
    assert!(bare(Value::Bytes(vec![0xff])).unwrap_err().contains("not UTF-8"));
}

#[test]
fn unknowns_are_left_out_or_refused_on_request() {
    let list = Value::Array(vec![1.into(), Value::Unknown.into_secret()]);
    let with = |unknowns| travel(Encoding::new(ALL).unknowns(unknowns), list.clone());
    assert_eq!(with(Unknowns::Omit), Ok(Value::Array(vec![1.into()])));
    assert!(with(Unknowns::Refuse).unwrap_err().starts_with("`it[1]` is still unknown"));
}

#[test]
fn a_number_that_no_double_holds_is_refused_without_being_quoted() {
    for text in ["9007199254740993", "0.12345678901234567890123", "1e400"] {
        let number = Value::Number(text.parse::<Number>().unwrap());
        let hidden = Value::Object([("pin".to_owned(), number)].into()).into_secret();
        let error = travel(Encoding::new(ALL), hidden).unwrap_err();
        assert!(error.starts_with("`it` has more digits"), "{error}");
    }
    let largest = Value::from(1_i64 << 53);
    assert_eq!(travel(Encoding::new(ALL), largest.clone()), Ok(largest));
}

#[test]
fn a_wrongly_typed_special_value_is_an_error() {
    let key = signature::KEY;
    let cases = [
        (
            json!({key: signature::ASSET, "text": 5}),
            "is an asset whose `text` must be a string, but is a number",
        ),
        (json!({key: signature::ASSET, "hash": []}), "`hash` must be a string"),
        (json!({key: signature::ARCHIVE, "path": true}), "`path` must be a string"),
        (json!({key: signature::ARCHIVE, "assets": "x"}), "`assets` must be an object"),
        (
            json!({key: signature::ARCHIVE, "assets": {"a": {}}}),
            "`a` must be an asset or an archive",
        ),
        (json!({key: signature::SECRET}), "is a secret with no `value`"),
        (json!({key: signature::RESOURCE_REFERENCE, "urn": "x"}), "`urn` must be a URN"),
        (json!({key: signature::OUTPUT_VALUE, "secret": "yes"}), "`secret` must be a boolean"),
        (json!({key: signature::BYTE_STRING, "value": "?"}), "`value` must be base64"),
        (json!({key: "new"}), "has a signature that plumb does not know"),
    ];
    for (json, expected) in cases {
        let error = receive(json).unwrap_err();
        assert!(error.starts_with("`it` ") && error.contains(expected), "{error}");
    }
}

#[test]
fn nesting_goes_deep_but_not_without_end() {
    assert_eq!(travel(Encoding::new(ALL), nested(MAX_DEPTH)), Ok(nested(MAX_DEPTH)));
    assert!(travel(Encoding::new(ALL), nested(MAX_DEPTH + 1)).unwrap_err().contains("levels deep"));

    let deepest = Encoding::new(ALL).properties(&bag(nested(MAX_DEPTH))).unwrap().unwrap();
    let mut deeper = Vec::new();
    prost::encoding::bytes::encode(field::STRUCT, &deepest, &mut deeper);
    assert!(decode_value(Some(&deeper)).unwrap_err().to_string().contains("levels deep"));
}

#[test]
fn cut_off_bytes_are_an_error_and_damaged_ones_never_a_panic() {
    let mut values = samples();
    values.remove(1);
    let whole = Encoding::new(ALL).properties(&bag(values.into())).unwrap().unwrap();
    for position in 1..whole.len() {
        assert!(decode_properties(Some(&whole[..position])).is_err());
        let mut damaged = whole.to_vec();
        damaged[position] ^= 0x85;
        assert_ne!(decode_properties(Some(&damaged)), decode_properties(Some(&whole)));
    }
}
