//! Providers that fail, half fail, crash, hang or break the protocol.

use plumb_testkit::{Running, json};

use super::cloud::{Cloud, GOCLOUD, REFRESH, UP, thing};

#[track_caller]
fn assert_create_is_pending(cloud: &Cloud) {
    let state = cloud.export();
    state.assert_valid();
    assert!(state.names().is_empty());
    assert_eq!(state.pending_operations().len(), 1);
    assert_eq!(state.pending_operations()[0]["type"], "creating");
}

#[test]
fn a_refused_create_leaves_nothing_pending() {
    let cloud = Cloud::new();
    cloud.fault("Create", "fail");
    cloud.one_thing("name: a", "");
    cloud.run(UP).fails().says("the cloud refused Create");
    let state = cloud.export();
    assert!(state.names().is_empty() && state.pending_operations().is_empty());
}

#[test]
fn a_half_failed_create_is_recorded_and_finished_by_the_next_run() {
    let cloud = Cloud::new();
    cloud.fault("Create", "half fail");
    // The state travels in a header, far beyond the size that HTTP/2 libraries expect.
    let large = "x".repeat(200_000);
    cloud.one_thing(&format!("name: a, value: {large}"), "");
    cloud.run(UP).fails().says("it never became healthy");
    let state = cloud.export();
    assert_eq!(state.resource("a")["id"], "a");
    assert_eq!(state.resource("a")["initErrors"], json!(["it never became healthy"]));
    assert!(state.resource("a")["outputs"]["value"] == large);

    cloud.heal();
    cloud.up();
    assert_eq!(cloud.changes(), ["Create a", "Update a"]);
    cloud.assert_clean();
}

#[test]
fn a_half_failed_update_stores_what_the_provider_reported() {
    let cloud = Cloud::new();
    cloud.deploy_thing("name: a, size: 1", "");
    cloud.fault("Update", "half fail");
    cloud.one_thing("name: a, size: 2", "");
    cloud.run(UP).fails().says("it never became healthy");
    assert_eq!(cloud.export().resource("a")["outputs"]["size"], 2);
    cloud.heal();
    assert_eq!(cloud.planned("a").0, ["update"]);
}

#[test]
fn an_unhealthy_object_is_only_a_warning_to_refresh() {
    let cloud = Cloud::new();
    cloud.deploy_thing("name: a", "");
    cloud.fault("Read", "half fail");
    cloud.ok(REFRESH).says("it never became healthy");
    assert_eq!(cloud.export().resource("a")["initErrors"], json!(["it never became healthy"]));
}

#[test]
fn a_crash_during_a_create_is_explained_and_the_object_can_be_recovered() {
    let cloud = Cloud::new();
    cloud.fault("Create", "crash");
    cloud.one_thing("name: burnt", "");
    let output = cloud.run(UP).fails();
    output
        .says("the provider `gocloud` exited with code 2 during Create")
        .says("panic: the cloud caught fire");
    assert_create_is_pending(&cloud);

    cloud.heal();
    let urn = "urn:pulumi:dev::demo::gocloud:index:Thing::a";
    let recover = ["--import-pending-creates", urn, "--import-pending-creates", "burnt"];
    cloud.ok(&[REFRESH, &recover].concat());
    cloud.assert_clean();
}

#[test]
fn a_python_provider_that_raises_has_answered_and_one_that_exits_has_not() {
    let cloud = Cloud::new().with_python("pycloud");
    let note = |text| {
        format!("  note:\n    type: pycloud:Note\n    properties: {{title: todo, text: {text}}}\n")
    };
    cloud.resources(&note("fail"));
    cloud.run(UP).fails().says("the notebook is full");
    assert!(cloud.export().pending_operations().is_empty());
    cloud.resources(&note("crash"));
    cloud
        .run(UP)
        .fails()
        .says("the provider `pycloud` exited with code 3")
        .says("the notebook fell apart");
    assert_create_is_pending(&cloud);
}

#[test]
fn a_reply_that_breaks_the_protocol_leaves_the_create_pending() {
    let cases = [
        ("no ID", "the new object has no ID"),
        (
            "bad asset",
            "`file` is an asset whose `text` must be a string, but is a number (the object's ID is `a`)",
        ),
        ("unknown output", "`address` is unknown"),
    ];
    for (fault, cause) in cases {
        let cloud = Cloud::new();
        cloud.fault("Create", fault);
        cloud.one_thing("name: a", "");
        cloud
            .run(UP)
            .fails()
            .says("the provider `gocloud` broke the protocol in its reply to Create")
            .says(cause);
        assert_create_is_pending(&cloud);
    }
}

#[test]
fn a_malformed_schema_is_blamed_on_the_provider() {
    let cloud = Cloud::new();
    cloud.fault("GetSchema", "garbage");
    cloud.one_thing("", "");
    cloud
        .run(UP)
        .fails()
        .says("the provider `gocloud` broke the protocol")
        .says("the schema is malformed");
}

#[test]
fn a_provider_that_does_not_start_is_named_with_its_last_words() {
    let cloud = Cloud::new().uninstalled();
    cloud.one_thing("", "");
    let cases = [
        ("exit 7", "5m", "it exited with code 7"),
        ("echo welcome; exec sleep 600", "5m", "must be a port, but is `welcome`"),
        ("exec sleep 600", "2s", "it did not say where it listens"),
    ];
    for (script, limit, cause) in cases {
        cloud.write_script(
            cloud.bin().join(GOCLOUD),
            &format!("#!/bin/sh\necho no licence >&2\n{script}\n"),
        );
        let output = cloud.plumb(UP).env("PLUMB_PROVIDER_START_TIMEOUT", limit).run().fails();
        output.says("the provider `gocloud` did not start").says(cause).says("no licence");
        cloud.assert_no_processes();
    }
}

#[test]
fn a_provider_that_hangs_in_its_handshake_is_given_up() {
    let cloud = Cloud::new();
    cloud.fault("Handshake", "hang");
    cloud.one_thing("", "");
    let output = cloud.plumb(UP).env("PLUMB_PROVIDER_START_TIMEOUT", "3s").run().fails();
    output.says("the provider `gocloud` did not answer Handshake");
    cloud.assert_no_processes();
}

fn interrupt_during_create(cloud: &Cloud) -> Running {
    cloud.resources(&(thing("a", "name: a", "") + &thing("b", "value: '${a.address}'", "")));
    let mut running = cloud.spawn(UP);
    running.wait_until("the create", || !cloud.changes().is_empty());
    running.ctrl_c();
    running
}

#[test]
fn an_interrupt_cancels_the_provider_and_saves_what_it_finishes() {
    let cloud = Cloud::new();
    cloud.fault("Create", "until cancelled");
    interrupt_during_create(&cloud).wait().fails();
    let state = cloud.export();
    assert_eq!(state.names(), ["a"]);
    assert!(state.pending_operations().is_empty());
    assert_eq!(cloud.objects(), ["a"]);
}

#[test]
fn a_provider_that_hangs_after_being_cancelled_is_given_up() {
    let mut cloud = Cloud::new();
    cloud.set_env("PLUMB_PROVIDER_CANCEL_TIMEOUT", "200ms");
    cloud.fault("Create", "hang");
    let output = interrupt_during_create(&cloud).wait().fails();
    output.says("the provider `gocloud` did not finish Create within 200ms of being cancelled");
    assert_create_is_pending(&cloud);
    cloud.assert_no_processes();
}
