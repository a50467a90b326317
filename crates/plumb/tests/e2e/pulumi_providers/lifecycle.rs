//! The ordinary life of resources and of their providers.

use plumb_testkit::json;

use super::cloud::{Cloud, DESTROY, REFRESH, UP, thing};

#[test]
fn a_go_provider_creates_updates_replaces_and_deletes() {
    let cloud = Cloud::new();
    let program =
        |properties| thing("a", properties, "") + &thing("b", "name: b, value: '${a.address}'", "");
    cloud.resources(&program("size: 1"));
    cloud.ok(&["up", "--yes"]);
    assert_eq!(cloud.changes(), ["Create a", "Create b"]);
    let first_id = cloud.objects().remove(0);
    assert!(first_id.starts_with("a-"), "{first_id}");
    assert_eq!(cloud.object("b")["value"], format!("north/{first_id}"));
    cloud.assert_clean();

    cloud.resources(&program("size: 2"));
    cloud.up();
    assert_eq!(cloud.object(&first_id)["size"], 2);

    cloud.forget_calls();
    cloud.resources(&program("size: 2, zone: east"));
    cloud.up();
    assert_eq!(cloud.changes(), ["Create a", "Update b", "Delete a"]);
    assert!(!cloud.objects().contains(&first_id), "a replacement gets a fresh name");
    cloud.assert_clean();

    cloud.ok(DESTROY);
    assert!(cloud.objects().is_empty());
    cloud.assert_no_processes();
}

#[test]
fn a_python_provider_creates_refreshes_updates_and_deletes() {
    let cloud = Cloud::new().with_python("pycloud");
    cloud.resources("  note:\n    type: pycloud:Note\n    properties: {title: todo, text: milk}\noutputs:\n  length: ${note.length}\n");
    cloud.ok(&["up", "--yes"]);
    assert_eq!(cloud.outputs()["length"], 4);
    cloud.assert_clean();

    cloud.put_object("todo", json!({"text": "scribbles"}));
    cloud.ok(&["up", "--yes", "--refresh"]).says("1 updated");
    assert_eq!(cloud.object("todo")["text"], "milk");

    cloud.ok(DESTROY).never_says("Traceback");
    assert!(cloud.objects().is_empty());
    cloud.assert_no_processes();
}

#[test]
fn a_preview_sends_unknowns_and_changes_nothing() {
    let cloud = Cloud::new();
    cloud.resources(&(thing("a", "", "") + &thing("b", "value: '${a.address}'", "")));
    cloud.ok(&["preview"]);
    let create = cloud.request("Create");
    assert_eq!(create["preview"], true);
    assert_eq!(create["properties"]["value"], "04da6b54-80e4-46f7-96ec-b56ff0331ba9");
    assert!(cloud.objects().is_empty());
}

#[test]
fn refresh_stores_the_new_id_that_read_returns() {
    let cloud = Cloud::new();
    cloud.deploy_thing("name: old", "");
    cloud.put_object("new", cloud.object("old"));
    cloud.remove_object("old");
    cloud.behave(json!({"renamed": {"old": "new"}}));
    cloud.ok(REFRESH);
    assert_eq!(cloud.export().resource("a")["id"], "new");
    cloud.ok(DESTROY);
    assert!(cloud.objects().is_empty());
}

#[test]
fn refresh_forgets_what_is_gone_but_not_what_it_failed_to_read() {
    let cloud = Cloud::new();
    cloud.deploy_thing("name: a", "");
    cloud.remove_object("a");
    cloud.fault("Read", "fail");
    cloud.run(REFRESH).fails().says("the cloud refused Read");
    assert_eq!(cloud.export().names(), ["a"]);
    cloud.heal();
    cloud.ok(REFRESH);
    assert!(cloud.export().names().is_empty());
}

#[test]
fn custom_timeouts_are_stored_as_seconds_and_reach_the_matching_call() {
    let cloud = Cloud::new();
    let options = "customTimeouts: {create: 5m, update: 1h30m, delete: 1.5s}";
    for size in ["size: 1", "size: 2"] {
        cloud.one_thing(size, options);
        cloud.up();
    }
    let stored = cloud.export().resource("a")["customTimeouts"].clone();
    assert_eq!(
        ["create", "update", "delete"].map(|key| stored[key].as_f64()),
        [Some(300.0), Some(5400.0), Some(1.5)]
    );
    cloud.ok(DESTROY);
    let sent =
        ["Create", "Update", "Delete"].map(|method| cloud.request(method)["timeout"].as_f64());
    assert_eq!(sent, [Some(300.0), Some(5400.0), Some(1.5)]);
}

#[test]
fn a_malformed_custom_timeout_fails_the_registration() {
    let cloud = Cloud::new();
    cloud.one_thing("", "customTimeouts: {create: soon}");
    cloud.run(UP).fails().says("`soon` is not a duration");
    assert!(cloud.changes().is_empty());
}

#[test]
fn configuration_reaches_the_provider_in_both_forms() {
    let cloud = Cloud::new();
    cloud.ok(&["config", "set", "gocloud:region", "south"]);
    cloud.ok(&["config", "set", "--path", "gocloud:labels.team", "core"]);
    cloud.ok(&["config", "set", "--secret", "gocloud:token", "hunter2-token"]);
    cloud.one_thing("name: a", "");
    cloud.up().never_says("hunter2-token");

    let variables = json!({
        "gocloud:config:region": "south",
        "gocloud:config:labels": r#"{"team":"core"}"#,
        "gocloud:config:token": "hunter2-token",
    });
    let configure = cloud.request("Configure");
    assert_eq!(configure["variables"], variables);
    assert_eq!(configure["args"]["token"]["value"], "hunter2-token");
    assert_eq!(cloud.request("CheckConfig")["news"]["token"], "hunter2-token");
    assert_eq!(cloud.export().resource("a")["outputs"]["address"], "south/a");
    cloud.assert_never_stored("hunter2-token");
}

fn with_provider(settings: &str) -> String {
    format!("  custom:\n    type: pulumi:providers:gocloud\n    properties: {{{settings}}}\n")
        + &thing("a", "", "provider: '${custom}'")
}

#[test]
fn diff_config_decides_whether_new_settings_replace_resources() {
    let cloud = Cloud::new();
    for settings in ["region: east, retries: 1", "region: east, retries: 2"] {
        cloud.resources(&with_provider(settings));
        cloud.up();
    }
    assert_eq!(cloud.changes(), ["Create a"]);
    cloud.resources(&with_provider("region: west, retries: 2"));
    cloud.up();
    assert_eq!(cloud.changes(), ["Create a", "Create a", "Delete a"]);
    cloud.assert_clean();
}

#[test]
fn a_stored_provider_without_outputs_is_compared_by_its_inputs() {
    let cloud = Cloud::new();
    cloud.resources(&with_provider("region: east"));
    cloud.up();
    let mut state = cloud.export().0;
    for resource in state["deployment"]["resources"].as_array_mut().unwrap() {
        if resource["type"] == "pulumi:providers:gocloud" {
            resource.as_object_mut().unwrap().remove("outputs").unwrap();
        }
    }
    cloud.write("state.json", state.to_string());
    cloud.ok(&["stack", "import", "--file", "state.json"]);

    cloud.forget_calls();
    cloud.resources(&with_provider("region: east, retries: 2"));
    cloud.up();
    assert_eq!(cloud.request("DiffConfig")["olds"]["region"], "east");
    assert!(cloud.changes().is_empty());
}

#[test]
fn failures_of_check_and_check_config_point_at_the_property() {
    let cloud = Cloud::new();
    cloud.one_thing("size: -1", "");
    cloud
        .run(UP)
        .fails()
        .says("property `size` has a problem: it is negative")
        .says("Pulumi.yaml:6:");
    cloud.resources(&with_provider("region: atlantis"));
    cloud
        .run(UP)
        .fails()
        .says("property `region` has a problem: it has sunk")
        .says("Pulumi.yaml:6:");
    assert!(cloud.changes().is_empty());
}

#[test]
fn missing_configuration_keys_come_with_the_command_that_sets_them() {
    let cloud = Cloud::new();
    cloud.fault("Configure", "missing keys");
    cloud.one_thing("", "");
    cloud
        .run(UP)
        .fails()
        .says("missing required configuration key \"gocloud:token\": who you are")
        .says("config set gocloud:token");
}

#[test]
fn a_function_returns_its_result_or_its_failures() {
    let cloud = Cloud::new();
    let program = |text| {
        format!(
            "outputs:\n  heard:\n    fn::invoke: {{function: gocloud:echo, arguments: {{text: {text}}}}}\n"
        )
    };
    cloud.program(&program("hello"));
    cloud.up();
    assert_eq!(cloud.outputs()["heard"], json!({"echo": "hello", "region": "north"}));
    cloud.program(&program("silence"));
    cloud.run(UP).fails().says("it cannot be echoed");
}

#[test]
fn a_providers_logs_are_shown_masked_and_its_output_only_when_debugging() {
    let cloud = Cloud::new();
    cloud.ok(&["config", "set", "--secret", "password", "hunter2-log"]);
    cloud.fault("Create", "chatter");
    let config = "config:\n  password: {type: string, secret: true}\n";
    cloud.resources(&(thing("a", "value: '${password}'", "") + config));
    cloud
        .up()
        .says("careful with [secret]")
        .never_says("hunter2-log")
        .never_says("printed on stdout");
    cloud.resources(&(thing("b", "", "") + config));
    cloud.ok(&[UP, &["--debug"]].concat()).says("printed on stdout");
}
