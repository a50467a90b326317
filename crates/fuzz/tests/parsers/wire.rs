//! What providers and programs send.

use plumb_cty::{Type, json, msgpack};
use plumb_pulumi_wire::{Encoding, decode_properties};
use plumb_value::Value;

const TYPE: &str = r#"["object",{"a":["list","number"],"b":["map","bool"],"c":"dynamic","d":["set","string"],"e":["tuple",["string",["object",{"f":"number"}]]]}]"#;
const VALUE: &str = r#"{"a":[1,-300,0.5,1e40,123456789012345678901234567890.5],"b":{"x":true,"y":null},"c":{"value":["é"],"type":["list","string"]},"d":["p","q"],"e":["s",{"f":70000}]}"#;

fn object() -> Type {
    Type::parse(TYPE.as_bytes()).unwrap()
}

#[test]
fn fuzzed_msgpack_values_round_trip() {
    let ty = object();
    let known = msgpack::encode(&ty, &json::decode(&ty, VALUE.as_bytes()).unwrap());
    // A plain unknown, one with refinements, and nulls.
    let unknown =
        b"\x85\xa1a\xd4\0\0\xa1b\xc7\x03\x0c\x81\x01\xc2\xa1c\xc0\xa1d\x91\xd4\0\0\xa1e\xc0";
    plumb_fuzz::bytes(10_000, &[&known[..], unknown], |bytes| {
        let Ok(value) = msgpack::decode(&ty, bytes) else { return false };
        assert_eq!(msgpack::decode(&ty, &msgpack::encode(&ty, &value)).unwrap(), value);
        true
    });
}

#[test]
fn fuzzed_terraform_json_round_trips() {
    let ty = object();
    plumb_fuzz::bytes(2000, &[VALUE], |bytes| {
        let Ok(value) = json::decode(&ty, bytes) else { return false };
        assert_eq!(json::decode(&ty, json::encode(&ty, &value).as_bytes()).unwrap(), value);
        true
    });
    plumb_fuzz::bytes(2000, &[TYPE], |bytes| {
        Type::parse(bytes).map(|ty| json::decode(&ty, VALUE.as_bytes())).is_ok()
    });
}

#[test]
fn fuzzed_protobuf_values_round_trip() {
    let export = include_str!("samples/export.json").replace("ciphertext", "plaintext");
    let state = plumb_checkpoint::decode("state", export.into()).unwrap().snapshot;
    let mut properties = plumb_value::PropertyMap::clone(&state.resources[2].inputs);
    properties.insert("later".into(), Value::Unknown);
    let encode = |properties: &_| Encoding::lossless().properties(properties);
    plumb_fuzz::bytes(5000, &[encode(&properties).unwrap().unwrap()], |bytes| {
        let Ok(properties) = decode_properties(Some(bytes)) else { return false };
        if let Ok(written) = encode(&properties) {
            assert_eq!(decode_properties(written.as_deref()).unwrap(), properties);
        }
        true
    });
}
