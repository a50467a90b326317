//! Components that a provider builds, by calling back into the engine.

use plumb_testkit::{Json, json};

use super::cloud::{Cloud, DESTROY, SECRET, SIGNATURE, UP, thing};

fn site(content: &str, options: &str) -> String {
    format!(
        "  home:\n    type: gocloud:Site\n    properties: {{content: {content}}}\n    options: {{{options}}}\n"
    )
}

/// Writes a program with one Python component; see `RECIPES` in its source.
fn write_part(cloud: &Cloud, recipe: &str, value: &str) {
    let part = format!(
        "  part:\n    type: pyparts:Part\n    properties: {{recipe: {recipe}, value: {value}}}\n"
    );
    cloud.resources(&format!("{part}outputs:\n  result: ${{part.result}}\n"));
}

fn cloud_with_part(recipe: &str, value: &str) -> Cloud {
    let cloud = Cloud::new().with_python("pyparts");
    write_part(&cloud, recipe, value);
    cloud
}

#[test]
fn a_go_component_registers_children_that_depend_on_its_inputs() {
    let cloud = Cloud::new();
    cloud.resources(
        &(thing("a", "name: a", "")
            + &site("'${a.address}'", "")
            + "outputs:\n  address: ${home.address}\n"),
    );
    cloud.ok(&["up", "--yes"]);
    assert_eq!(cloud.outputs()["address"], "north/home-page");
    assert_eq!(cloud.object("home-page")["value"], "north/a");
    let state = cloud.export();
    let page = state.resource("home-page");
    assert_eq!(page["parent"], state.resource("home")["urn"]);
    assert_eq!(page["propertyDependencies"]["value"], json!([state.resource("a")["urn"]]));
    cloud.assert_clean();

    cloud.forget_calls();
    cloud.ok(DESTROY);
    assert_eq!(cloud.changes(), ["Delete home-page", "Delete a"]);
}

#[test]
fn what_uses_a_components_output_is_deleted_before_the_child_behind_it() {
    let cloud = Cloud::new();
    cloud.resources(&(site("hello", "") + &thing("a", "value: '${home.address}'", "")));
    cloud.up();
    cloud.fault("Delete a", "fail");
    cloud.run(DESTROY).fails();
    assert!(!cloud.changes().contains(&"Delete home-page".to_owned()));
}

#[test]
fn a_component_passes_on_its_secrets_providers_and_protection() {
    let cloud = Cloud::new();
    cloud.ok(&["config", "set", "--secret", "password", "hunter2-site"]);
    let provider =
        "  custom:\n    type: pulumi:providers:gocloud\n    properties: {region: east}\n";
    let site = site("'${password}'", "protect: true, providers: ['${custom}']");
    cloud.resources(&format!(
        "{provider}{site}config:\n  password: {{type: string, secret: true}}\n"
    ));
    cloud.up().never_says("hunter2-site");
    let construct = cloud.request("Construct");
    assert_eq!(construct["config"]["demo:password"], "hunter2-site");
    assert_eq!(construct["configSecretKeys"], json!(["demo:password"]));
    let state = cloud.export();
    assert_eq!(state.resource("home-page")["outputs"]["address"], "east/home-page");
    assert_eq!(state.resource("home-page")["protect"], true);
    cloud.assert_never_stored("hunter2-site");
}

#[test]
fn a_component_that_fails_keeps_its_children() {
    let cloud = Cloud::new();
    cloud.resources(&site("hello", ""));
    cloud.up();
    cloud.resources(&site("changed", ""));
    for (call, message) in
        [("Construct", "the cloud refused Construct"), ("Update", "the cloud refused Update")]
    {
        cloud.fault(call, "fail");
        cloud.run(UP).fails().says(message);
        assert_eq!(cloud.objects(), ["home-page"]);
        cloud.export().assert_valid();
    }
}

#[test]
fn a_provider_that_does_not_accept_secrets_cannot_build_components() {
    let cloud = Cloud::new();
    cloud.lack(&["secrets"]);
    cloud.resources(&site("hello", ""));
    cloud.run(UP).fails().says("cannot build components");
}

#[test]
fn a_components_registration_carries_every_option() {
    let cloud = cloud_with_part("options", "hello");
    cloud.up();
    let state = cloud.export();
    let (fancy, base) = (state.resource("fancy"), &state.resource("base")["urn"]);
    let expected = json!({
        "additionalSecretOutputs": ["address"],
        "deletedWith": base,
        "dependencies": [base],
        "hideDiff": ["items"],
        "ignoreChanges": ["tags"],
        "protect": true,
        "replaceOnChanges": ["size"],
        "replaceWith": [base],
        "replacementTrigger": "first",
        "retainOnDelete": true,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&fancy[key], value, "{key} in {fancy:#}");
    }
    assert_eq!(fancy["outputs"]["address"][SIGNATURE], SECRET);
    assert_eq!(cloud.request("Create")["timeout"], 90);
}

#[test]
fn an_alias_inside_a_component_takes_over_the_old_resource() {
    let cloud = cloud_with_part("plain", "hello");
    cloud.up();
    write_part(&cloud, "options", "hello");
    cloud.ok(&["preview"]);
    let diff = cloud.request("Diff");
    assert_eq!((&diff["name"], &diff["id"]), (&json!("fancy"), &json!("plain")));
}

#[test]
fn a_component_calls_a_method_of_another_providers_component() {
    let cloud = cloud_with_part("method", "Ada");
    cloud.ok(&["up", "--yes"]);
    assert_eq!(cloud.outputs()["result"], "welcome to north/site-page, Ada");
    cloud.assert_clean();
}

#[test]
fn a_component_reads_invokes_registers_packages_and_asks_for_features() {
    let cloud = Cloud::new().with_python("pyparts");
    cloud.put_object("found", json!({"name": "found"}));
    cloud.ok(&["config", "set", "word", "hello"]);
    let cases = [
        ("read", json!("north/found")),
        ("function", json!({"echo": "hello", "region": "north"})),
        ("features", json!(["secrets", "aliasSpecs", "transforms"])),
        ("package", json!("misty")),
    ];
    for (recipe, expected) in cases {
        write_part(&cloud, recipe, "found");
        cloud.up();
        assert_eq!(cloud.outputs()["result"], expected, "{recipe}");
    }
    assert_eq!(cloud.request("Parameterize")["value"]["name"], "mist");
    assert_eq!(cloud.objects(), ["found", "misty"]);
}

#[test]
fn an_archive_that_resolves_late_round_trips() {
    let cloud = cloud_with_part("late archive", "unused");
    cloud.ok(&["up", "--yes"]);
    let text =
        |bag: &Json| bag["value"]["assets"]["inner"]["assets"]["address.txt"]["text"].clone();
    assert_eq!(text(&cloud.object("packed")), "north/source");
    assert_eq!(text(&cloud.export().resource("packed")["outputs"]), "north/source");
    cloud.assert_clean();
}

#[test]
fn a_refused_registration_fails_the_run_even_if_the_provider_hides_it() {
    let cloud = cloud_with_part("plain", "hello");
    cloud.up();
    write_part(&cloud, "hidden failure", "hello");
    cloud
        .run(UP)
        .fails()
        .says("could not register resource `plain`")
        .says("`soon` is not a duration");
    assert_eq!(cloud.objects(), ["plain"]);
}

#[test]
fn a_components_complaint_about_an_input_points_at_it() {
    let cloud = cloud_with_part("rejection", "square");
    cloud
        .run(UP)
        .fails()
        .says("property `value` has a problem: it does not fit")
        .says("Pulumi.yaml:6:");
}
