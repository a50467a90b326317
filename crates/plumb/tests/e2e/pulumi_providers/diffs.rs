//! What a provider's `Diff` is asked, and what becomes of its answer.

use plumb_testkit::json;

use super::cloud::{Cloud, UP};

#[test]
fn diff_is_called_even_for_unchanged_inputs_unless_the_legacy_switch_is_set() {
    let cloud = Cloud::new();
    cloud.deploy_thing("size: 1", "");
    cloud.plumb(UP).env("PULUMI_ENABLE_LEGACY_DIFF", "1").run().succeeds();
    assert!(cloud.requests("Diff").is_empty());
    cloud.up();
    assert_eq!(cloud.requests("Diff").len(), 1);
    assert!(cloud.changes().is_empty());
}

#[test]
fn the_providers_detailed_diff_is_what_the_plan_shows() {
    let cloud = Cloud::new();
    cloud.deploy_thing("size: 1, value: old", "");
    cloud.one_thing("size: 2, zone: east", "");
    let (operations, step) = cloud.planned("a");
    assert!(operations.contains(&"replace".to_owned()), "{operations:?}");
    let kinds = ["size", "value", "zone"].map(|key| step["detailedDiff"][key]["kind"].clone());
    assert_eq!(kinds, ["update", "delete", "add-replace"], "{step:#}");
}

#[test]
fn a_detailed_diff_compares_old_outputs_or_if_it_says_so_old_inputs() {
    let cloud = Cloud::new();
    cloud.deploy_thing("value: written", "");
    let mut state = cloud.export().0;
    let resources = state["deployment"]["resources"].as_array_mut().unwrap();
    resources.last_mut().unwrap()["outputs"]["value"] = "reported".into();
    cloud.write("state.json", state.to_string());
    cloud.ok(&["stack", "import", "--file", "state.json"]);

    cloud.one_thing("value: wanted", "");
    cloud.ok(&["preview", "--diff"]).says(r#""reported" => "wanted""#);
    cloud.behave(json!({"inputDiff": true}));
    cloud.ok(&["preview", "--diff"]).says(r#""written" => "wanted""#);
}

#[test]
fn an_update_of_a_whole_object_or_list_is_shown_element_by_element() {
    let cloud = Cloud::new();
    cloud.deploy_thing("tags: {kept: same, team: red}, items: [one, two]", "");
    cloud.one_thing("tags: {kept: same, team: blue}, items: [one, three]", "");
    cloud.ok(&["preview", "--diff"]).says(r#""red" => "blue""#).says(r#""two" => "three""#);
}

#[test]
fn ignored_paths_get_their_old_values_before_check_and_reach_diff_and_update() {
    let cloud = Cloud::new();
    cloud.deploy_thing("size: 1, tags: {team: red}, items: [{port: 1, host: a}]", "");
    let options = "ignoreChanges: [tags.team, 'items[*].port']";
    cloud.one_thing("size: 2, tags: {team: blue}, items: [{port: 2, host: b}]", options);
    cloud.up();
    let checked = cloud.request("Check")["news"].take();
    assert_eq!(
        (&checked["tags"], &checked["items"]),
        (&json!({"team": "red"}), &json!([{"port": 1, "host": "b"}]))
    );
    for method in ["Diff", "Update"] {
        assert_eq!(cloud.request(method)["ignoreChanges"], json!(["tags.team", "items[*].port"]));
    }
}

#[test]
fn an_ignored_path_through_an_added_element_gets_a_notice_and_the_run_continues() {
    let cloud = Cloud::new();
    cloud.deploy_thing("name: a, items: []", "");
    cloud.one_thing("name: a, items: [{port: 1}]", "ignoreChanges: ['items[0].port']");
    cloud.up().says("cannot ignore changes in added or removed elements of the path");
    assert_eq!(cloud.object("a")["items"], json!([{"port": 1}]));
}

#[test]
fn delete_before_replace_follows_the_provider_unless_the_program_says_otherwise() {
    let (create_first, delete_first) = (["Create a", "Delete a"], ["Delete a", "Create a"]);
    let cloud = Cloud::new();
    cloud.deploy_thing("zone: start", "");
    let cases = [
        (true, "", delete_first),
        (true, "deleteBeforeReplace: false", create_first),
        (false, "", create_first),
        (false, "deleteBeforeReplace: true", delete_first),
    ];
    for (zone, (provider_asks, options, expected)) in cases.into_iter().enumerate() {
        cloud.behave(json!({"deleteBeforeReplace": provider_asks}));
        cloud.forget_calls();
        cloud.one_thing(&format!("zone: z{zone}"), options);
        cloud.up();
        assert_eq!(
            cloud.changes(),
            expected,
            "the provider asks: {provider_asks}; options: {options}"
        );
    }
}
