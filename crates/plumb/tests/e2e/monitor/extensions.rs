//! Extension packages, and the one feature of the libraries that is not advertised.

use plumb_testkit::{json, tools};

use super::{in_node, in_python, up};
use crate::pulumi_providers::cloud::{Cloud, DESTROY, REFRESH, UP};

/// SHA-256 of the name, the version and the value, with a zero byte between them.
const REFERENCE: &str = "02de039cb985293a146e6a6ca63bd0c6e1de41dd4cbac2e88e6615cbb23ef65b";

/// The provider's calls about the extension and its resource, in their order.
fn take_calls(cloud: &Cloud) -> Vec<String> {
    let calls = cloud.calls();
    cloud.forget_calls();
    let wanted = ["Parameterize", "Invoke", "Create", "Read", "Delete"];
    let methods = calls.iter().filter_map(|call| call["method"].as_str());
    methods.filter(|method| wanted.contains(method)).map(str::to_owned).collect()
}

#[test]
fn a_provider_takes_on_an_extension_from_the_program_and_later_from_the_state() {
    let cloud = in_python(Cloud::new());
    up(&cloud, "extension", &[]).succeeds();
    assert_eq!(take_calls(&cloud), ["Parameterize", "Invoke", "Create"]);
    let state = cloud.export();
    let definition = json!({"name": "extra", "version": "2.0.0", "value": "ZXh0cmE="});
    assert_eq!(state.0["deployment"]["extensions"], json!({REFERENCE: definition}));
    assert_eq!(state.0["features"], json!(["extensionParameterization"]));
    assert_eq!(state.resource("a")["extensionRef"], REFERENCE);
    let provider = state.resource("default");
    assert_eq!(provider["type"], "pulumi:providers:gocloud");
    assert!(provider.get("extensions").is_none(), "{provider}");

    let cloud = in_node(cloud);
    up(&cloud, "extension", &["--expect-no-changes"]).succeeds();
    assert_eq!(cloud.export().resource("a")["extensionRef"], REFERENCE);
    cloud.forget_calls();
    cloud.ok(REFRESH);
    assert_eq!(take_calls(&cloud), ["Parameterize", "Read"]);
    cloud.ok(DESTROY);
    assert_eq!(take_calls(&cloud), ["Parameterize", "Delete"]);
    assert!(cloud.export().0["deployment"].get("extensions").is_none());
}

#[test]
fn an_extensions_definition_survives_a_kill_and_pulumi_can_use_it() {
    let cloud = in_python(Cloud::new());
    cloud.fault("Create b", "hang");
    let mut run = cloud.plumb(UP).env("SCENARIO", "extension").env("THEN", "b").spawn();
    run.wait_until("the second create", || cloud.changes().len() == 2);
    run.kill();
    cloud.heal();
    assert_eq!(cloud.export().0["deployment"]["extensions"][REFERENCE]["name"], "extra");
    cloud.ok(&[REFRESH, &["--clear-pending-creates"]].concat());

    cloud.program("");
    cloud.forget_calls();
    let destroy = [DESTROY, &["--stack", "dev"]].concat();
    match tools::pulumi_peer() {
        Some(peer) => cloud.pulumi(&peer, &destroy).run().succeeds(),
        None => cloud.ok(&destroy),
    };
    assert_eq!(take_calls(&cloud), ["Parameterize", "Delete"]);
}

#[test]
fn a_state_migration_stops_the_program_before_its_resource() {
    let cloud = in_python(Cloud::new());
    up(&cloud, "migration", &[]).fails().says("does not support state migrations");
    assert!(cloud.objects().is_empty());
}
