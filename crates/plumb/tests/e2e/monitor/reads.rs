//! Reads that a program causes: checks for existence, and the refresh of `--run-program`.

use plumb_testkit::json;

use super::{in_node, in_python, up};
use crate::pulumi_providers::cloud::{Cloud, UP};

#[test]
fn a_program_asks_whether_objects_exist_and_nothing_is_stored() {
    let cloud = in_python(Cloud::new());
    cloud.put_object("found", json!({"name": "found"}));
    let preview = cloud.plumb(&["preview"]).env("SCENARIO", "existence").run();
    preview.succeeds().says("found True").says("absent False").never_says("new False");
    up(&cloud, "existence", &[]).succeeds().says("new True").says("elsewhere True");
    assert!(!cloud.export().0.to_string().contains("found"));

    let cloud = in_node(cloud);
    up(&cloud, "existence", &[]).succeeds();
    let expected = json!({"found": true, "absent": false, "file": true, "noFile": false});
    assert_eq!(cloud.outputs(), expected);

    cloud.fault("Read", "fail");
    up(&cloud, "existence", &[]).fails().says("the cloud refused Read");
}

#[test]
fn an_update_refreshes_through_the_providers_that_its_program_configures() {
    let cloud = in_python(Cloud::new());
    let run = |command: &[&str], token: &str, things: &str| {
        let line = [command, &["--refresh", "--run-program"]].concat();
        let run = cloud.plumb(&line).env("SCENARIO", "signed in");
        run.env("TOKEN", token).env("THINGS", things).run().succeeds()
    };
    run(UP, "expired", "edited lost dropped dropped-and-lost");
    cloud.put_object("edited", json!({"name": "edited", "value": "by hand"}));
    cloud.remove_object("lost");
    cloud.remove_object("dropped-and-lost");
    cloud.forget_calls();

    run(&["up", "--yes"], "fresh", "edited lost").says("changed remotely");
    let mut changes = cloud.changes();
    changes.sort();
    assert_eq!(changes, ["Create lost", "Delete dropped", "Update edited"]);
    for request in cloud.requests("Configure") {
        assert_eq!(request["args"]["token"], "fresh");
    }
    run(&["preview", "--expect-no-changes"], "fresh", "edited lost");
}

#[test]
fn an_object_is_not_refreshed_through_a_provider_that_replaces_it() {
    let cloud = Cloud::new();
    let deploy = |region: &str| {
        cloud.resources(&format!(
            "  p: {{type: 'pulumi:providers:gocloud', properties: {{region: {region}}}}}
  a: {{type: 'gocloud:Thing', options: {{provider: '${{p}}'}}}}\n"
        ));
        cloud.ok(&[UP, &["--refresh", "--run-program", "--json"]].concat()).json_lines()
    };
    deploy("east");
    let events = deploy("west");
    let steps = events.iter().map(|event| &event["resOutputsEvent"]["metadata"]);
    let read = steps.filter_map(|step| step["old"]["outputs"]["address"].as_str());
    let addresses: Vec<_> = read.collect();
    assert!(!addresses.is_empty() && addresses.iter().all(|it| it.starts_with("east/")));
    assert_eq!(cloud.objects().len(), 1);
}
