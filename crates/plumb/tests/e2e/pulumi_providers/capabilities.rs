//! Providers that lack a part of the protocol.

use plumb_testkit::json;

use super::cloud::{Cloud, DESTROY, REFRESH, SECRET, SIGNATURE, UP, thing};

const PASSWORD: &str = "hunter2-password";

fn cloud_with_a_password(lacks: &[&str], rest: &str) -> Cloud {
    let cloud = Cloud::new();
    cloud.lack(lacks);
    cloud.ok(&["config", "set", "--secret", "password", PASSWORD]);
    cloud.program(&format!("config:\n  password: {{type: string, secret: true}}\n{rest}"));
    cloud
}

#[test]
fn secrets_stay_secret_whether_or_not_the_provider_accepts_them() {
    let marked = json!({SIGNATURE: SECRET, "value": PASSWORD});
    let cases: [(&[&str], _); 4] = [
        (&[], marked.clone()),
        (&["Handshake"], marked),
        (&["secrets"], json!(PASSWORD)),
        (&["Handshake", "secrets"], json!(PASSWORD)),
    ];
    for (lacks, sent) in cases {
        let properties = "name: a, tags: {user: me, password: '${password}'}";
        let cloud =
            cloud_with_a_password(lacks, &format!("resources:\n{}", thing("a", properties, "")));
        cloud.ok(&["up", "--yes", "--diff"]).never_says(PASSWORD);
        assert_eq!(cloud.request("Create")["properties"]["tags"]["password"], sent, "{lacks:?}");
        cloud.ok(&[REFRESH, &["--diff", "--expect-no-changes"]].concat()).never_says(PASSWORD);
        assert_eq!(cloud.export().resource("a")["outputs"]["tags"]["user"], "me");
        cloud.assert_never_stored(PASSWORD);
    }
}

#[test]
fn the_result_of_a_function_is_secret_when_its_provider_could_not_be_told_of_a_secret() {
    let call = "{function: gocloud:echo, arguments: {text: '${password}'}, return: echo}";
    let cloud = cloud_with_a_password(
        &["secrets"],
        &format!("outputs:\n  heard:\n    fn::invoke: {call}\n"),
    );
    cloud.up().never_says(PASSWORD);
    assert_eq!(cloud.outputs()["heard"], PASSWORD);
    cloud.assert_never_stored(PASSWORD);
}

#[test]
fn a_resource_arrives_as_a_reference_or_else_as_its_id() {
    let reference_sent = |lacks| {
        let cloud = Cloud::new();
        cloud.lack(lacks);
        cloud.resources(&(thing("a", "name: first", "") + &thing("b", "value: '${a}'", "")));
        cloud.up();
        cloud.assert_clean();
        cloud.request("Create")["properties"]["value"].take()
    };
    let reference = reference_sent(&[]);
    assert_eq!(reference["urn"], "urn:pulumi:dev::demo::gocloud:index:Thing::a");
    assert_eq!(reference["id"], "first");
    assert_eq!(reference_sent(&["resources"]), "first");
}

#[test]
fn a_provider_that_cannot_preview_is_never_asked_to() {
    let cloud = Cloud::new();
    cloud.lack(&["Handshake", "preview"]);
    cloud.deploy_thing("name: a, size: 1", "");
    cloud.resources(
        &(thing("a", "name: a, size: 2", "") + &thing("b", "value: '${a.address}'", "")),
    );
    cloud.ok(&["preview"]).says("1 to create").says("1 to update");
    assert!(cloud.requests("Create").is_empty() && cloud.requests("Update").is_empty());
}

#[test]
fn a_provider_may_lack_every_optional_call_and_any_opinion_on_diffs() {
    let cloud = Cloud::new();
    cloud.lack(&["Handshake", "CheckConfig", "DiffConfig", "Cancel", "diffs"]);
    cloud.deploy_thing("name: a, size: 1", "");
    cloud.assert_clean();
    cloud.ok(&["config", "set", "gocloud:region", "south"]);
    cloud.one_thing("name: a, size: 2", "");
    cloud.up();
    assert_eq!(cloud.changes(), ["Update a"]);
    cloud.ok(DESTROY);
    assert!(cloud.objects().is_empty());
}

#[test]
fn a_needed_call_that_is_missing_is_named() {
    let cloud = Cloud::new();
    cloud.deploy_thing("name: a", "");
    cloud.lack(&["Read", "GetSchema"]);
    cloud.run(REFRESH).fails().says("the provider `gocloud` does not implement Read");
    cloud.run(UP).fails().says("the provider `gocloud` does not implement GetSchema");
    assert_eq!(cloud.export().names(), ["a"]);
}
