//! What the monitor advertises.

use plumb_testkit::languages::Sdk;
use plumb_testkit::{json, tools};

use super::{in_node, in_python, source, up};
use crate::pulumi_providers::cloud::Cloud;

#[test]
fn transforms_components_methods_invokes_and_reads_work_together() {
    let cloud = in_node(Cloud::new());
    cloud.put_object("found", json!({"name": "found"}));
    cloud.plumb(&["up", "--yes"]).env("SCENARIO", "features").run().succeeds();

    let seen = |id| cloud.object(id)["tags"]["seen"].clone();
    assert_eq!(seen("source"), "/stack");
    assert_eq!(seen("child"), "/own/group/stack");
    assert_eq!(seen("site-page"), "/site/stack", "a remote component hands its transforms down");
    assert_eq!(cloud.object("guest")["value"], "welcome to north/site-page, north/child");

    let state = cloud.export();
    let depends = |name, on| {
        let listed = &state.resource(name)["propertyDependencies"]["value"];
        assert!(
            listed.as_array().unwrap().contains(&state.resource(on)["urn"]),
            "{name}: {listed}"
        );
    };
    depends("child", "source");
    depends("site-page", "source");
    depends("visitor", "site-page");
    depends("guest", "child");
    assert_eq!(state.resource("child")["retainOnDelete"], true, "inherited through transforms");
    cloud.assert_never_stored("key of north/source");

    let outputs = cloud.outputs();
    assert_eq!((&outputs["echo"], &outputs["found"]), (&json!("hello!"), &json!("north/found")));
    assert!(outputs["caught"].as_str().unwrap().contains("no function"), "{outputs}");
}

#[test]
fn a_transform_in_node_leaves_the_order_of_a_replacement_to_the_provider() {
    let cloud = Cloud::new();
    cloud.resources("  a: {type: 'gocloud:Thing', properties: {name: a}}\n");
    cloud.up();
    let cloud = in_node(cloud);
    cloud.behave(json!({"deleteBeforeReplace": true}));
    cloud.forget_calls();
    up(&cloud, "moved", &[]).succeeds();
    assert_eq!(cloud.changes(), ["Delete a", "Create a"]);
}

#[test]
fn a_library_that_asks_for_each_feature_keeps_secrets_and_sends_large_values() {
    let mut cloud = in_python(Cloud::new());
    cloud.link_python_sdk("venv", Sdk::Old);
    up(&cloud, "large and secret", &[]).succeeds();
    assert_eq!(cloud.object("a")["value"], "hush-hush");
    assert_eq!(cloud.object("large")["value"].as_str().map(str::len), Some(10 << 20));
    assert!(!cloud.export().0.to_string().contains("hush-hush"));
}

#[test]
fn a_providers_error_points_at_the_line_that_declares_the_resource() {
    let cloud = in_python(Cloud::new());
    cloud.fault("Create b", "fail");
    let program = source("__main__.py");
    let start = program.lines().position(|line| line.starts_with("def misplaced")).unwrap();
    up(&cloud, "misplaced", &[])
        .fails()
        .stdout_has(&format!("__main__.py:{}:", start + 3))
        .stdout_has("the cloud refused Create")
        .never_says("Traceback");
}

#[test]
fn a_terraform_id_with_a_secret_in_it_reaches_dependents_whole_and_stays_secret() {
    let mut cloud = in_python(Cloud::new());
    cloud.set_env("RANDOM_AT", tools::terraform_version("random"));
    up(&cloud, "terraform", &[]).succeeds().says("[secret]").never_says("hush-hush");
    let pet = cloud.outputs()["pet"].as_str().unwrap().to_owned();
    assert!(pet.starts_with("hush-hush-"), "{pet}");
    assert_eq!(cloud.object("a")["value"], format!("pets/{pet}"));
    cloud.assert_never_stored(&pet);
}
