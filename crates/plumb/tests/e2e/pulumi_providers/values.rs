//! Values on their way between the program, the provider and the state.

use plumb_testkit::{Json, json};

use super::cloud::{Cloud, REFRESH, SIGNATURE, UP};

#[test]
fn a_ten_mebibyte_input_passes_in_both_directions() {
    let cloud = Cloud::new();
    let large = "0123456789abcdef".repeat((10 << 20) / 16);
    cloud.write("large.txt", &large);
    cloud.one_thing("name: a, value: {'fn::readFile': large.txt}", "");
    cloud.up();
    assert!(cloud.object("a")["value"] == large);
    assert!(cloud.export().resource("a")["outputs"]["value"] == large);
}

#[test]
fn empty_lists_and_objects_stay_empty() {
    let cloud = Cloud::new();
    cloud.one_thing("name: a, items: [], tags: {}, value: {list: [], text: '', zero: 0}", "");
    cloud.up();
    let expected = json!([[], {}, {"list": [], "text": "", "zero": 0}]);
    let empties = |bag: &Json| json!([bag["items"], bag["tags"], bag["value"]]);
    assert_eq!(empties(&cloud.object("a")), expected);
    cloud.ok(REFRESH);
    let state = cloud.export();
    assert_eq!(empties(&state.resource("a")["inputs"]), expected);
    assert_eq!(empties(&state.resource("a")["outputs"]), expected);
    cloud.assert_clean();
}

#[test]
fn a_value_nested_deeper_than_protobuf_libraries_allow_round_trips() {
    let cloud = Cloud::new();
    let deep = (0..100).fold(json!("bottom"), |inner, _| json!({"down": inner}));
    cloud.one_thing(&format!("name: a, value: {deep}"), "");
    cloud.up();
    assert_eq!(cloud.export().resource("a")["outputs"]["value"], deep);
    cloud.assert_clean();
}

#[test]
fn a_number_that_the_protocol_would_round_is_refused() {
    let cloud = Cloud::new();
    cloud.one_thing("name: a, size: 9007199254740993", "");
    cloud.run(UP).fails().says("`size` has more digits").says("Pulumi.yaml:6:");
    assert!(cloud.objects().is_empty());
    cloud.one_thing("name: a, size: 9007199254740992", "");
    cloud.up();
    assert_eq!(cloud.object("a")["size"], 9_007_199_254_740_992_u64);
}

const ASSETS: &str = "name: a, file: {'fn::stringAsset': hello}, \
    bundle: {'fn::assetArchive': {inner: {'fn::assetArchive': {a.txt: {'fn::fileAsset': a.txt}}}}}";

#[test]
fn nested_assets_round_trip_and_are_compared_by_hash() {
    let cloud = Cloud::new();
    cloud.write("a.txt", "first");
    cloud.one_thing(ASSETS, "");
    cloud.up();
    let file = json!({
        SIGNATURE: "c44067f5952c0a294b673a41bacd8c17",
        "hash": "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824",
        "text": "hello",
    });
    assert_eq!(cloud.object("a")["file"], file);
    let outputs = cloud.export().resource("a")["outputs"].clone();
    assert_eq!(outputs["file"], file);
    assert_eq!(outputs["bundle"]["assets"]["inner"]["assets"]["a.txt"]["path"], "a.txt");

    cloud.assert_clean();
    assert_eq!(cloud.request("Diff")["news"]["file"]["text"], Json::Null);
    cloud.write("a.txt", "second");
    assert_eq!(cloud.planned("a").0, ["update"]);
}

#[test]
fn an_asset_that_read_echoes_as_a_bare_hash_keeps_its_content() {
    let cloud = Cloud::new();
    cloud.deploy_thing("name: a, file: {'fn::stringAsset': hello}", "");
    let mut object = cloud.object("a");
    object["file"].as_object_mut().unwrap().remove("text").unwrap();
    cloud.put_object("a", object);
    cloud.ok(REFRESH);
    assert_eq!(cloud.export().resource("a")["outputs"]["file"]["text"], "hello");
}

#[test]
fn a_provider_that_refuses_assets_has_its_error_shown_on_the_resource() {
    let cloud = Cloud::new();
    cloud.lack(&["assets"]);
    cloud.one_thing("file: {'fn::stringAsset': hello}", "");
    let report = cloud.run(&["preview", "--json"]).fails().json();
    let is_refusal =
        |found: &&Json| found["message"].as_str().unwrap().contains("unexpected Asset");
    let refusal = report["diagnostics"].as_array().unwrap().iter().find(is_refusal);
    assert_eq!(refusal.unwrap()["urn"], "urn:pulumi:dev::demo::gocloud:index:Thing::a");
}
