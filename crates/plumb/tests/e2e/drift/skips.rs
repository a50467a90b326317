//! What is skipped without any rule, and what never is.

use plumb_testkit::json;

use super::acme::{Acme, Protocol, REFRESH, UP, drift, under_both_protocols};

under_both_protocols!(
    a_server_that_adds_rewrites_and_withholds_gives_an_empty_second_plan,
    an_edit_by_hand_is_told_from_the_programs_and_outlives_a_refresh,
    a_change_that_the_object_already_has_makes_no_write,
    a_write_that_the_server_ignores_stays_in_the_plan,
    a_skipped_value_never_forces_a_replacement,
    a_rewritten_value_changes_nothing_that_it_feeds,
    documents_in_strings_are_compared_by_structure,
    a_failed_read_is_an_error_and_a_missing_object_is_created,
);

fn a_server_that_adds_rewrites_and_withholds_gives_an_empty_second_plan(acme: &Acme) {
    acme.habits(json!({
        "defaults": {"retries": 0, "tasks": [{"condition": "ok"}]},
        "lowers": ["owner"], "withholds": ["password"], "tidies": true,
    }));
    let job = json!({"owner": "Ann", "password": "p", "policy": r#"{"a":1}"#, "tasks": [{"key": "t"}], "tags": {}});
    let created = acme.deploy(job.clone());
    created
        .says("another value for `owner`")
        .says("did not return `password`")
        .never_says("`policy`");
    let skips = [
        "owner skip normalized",
        "password skip not_returned",
        "policy skip normalized",
        "retries skip backend_default",
        "tasks[0].condition skip backend_default",
    ];
    acme.calls();
    acme.plan(&[]).is("same", &skips);
    let before = acme.export();
    acme.ok(&[UP, &["--expect-no-changes"]].concat()).never_says("warning");
    assert_eq!((acme.calls(), acme.export()), (vec![], before), "nothing is read or written");
    acme.refreshed_plan().is("same", &skips);
    acme.ok(&["drift"]);
    acme.ok(&[REFRESH, &["--expect-no-changes"]].concat());
    acme.plan(&[]).is("same", &skips);

    let mut job = job;
    job["owner"] = "Bob".into();
    job["password"] = "q".into();
    acme.deploy(job).never_says("warning");
    assert_eq!((&acme.object()["owner"], &acme.object()["password"]), (&json!("bob"), &json!("q")));
    acme.assert_converged();
}

#[test]
fn coarse_and_input_diffs_converge_and_miss_nothing() {
    for style in ["keys", "nothing", "inputs"] {
        let acme = Acme::new(Protocol::Pulumi);
        acme.habits(json!({"diff": style, "defaults": {"schedule": {"paused": false}}, "withholds": ["password"]}));
        acme.deploy(json!({"schedule": {"cron": "daily"}, "password": "p"}));
        acme.assert_converged();
        acme.edit_by_hand(|job| job["schedule"]["cron"] = "never".into());
        let skips = ["password skip not_returned", "schedule.paused skip backend_default"];
        acme.refreshed_plan()
            .is("update", &[&skips[..], &["schedule.cron update remote_changed"]].concat());
        acme.up_refreshed();
        assert_eq!(acme.object()["schedule"]["cron"], "daily", "{style}");
        acme.job(json!({"schedule": {"cron": "daily"}}));
        acme.plan(&[]).is("update", &[skips[1], "password update config_changed"]);
    }
}

fn an_edit_by_hand_is_told_from_the_programs_and_outlives_a_refresh(acme: &Acme) {
    acme.habits(json!({"lowers": ["owner"]}));
    acme.deploy(
        json!({"owner": "Ann", "retries": 1, "description": "d", "tags": {"a": "1", "b": "2"}}),
    );
    acme.edit_by_hand(|job| {
        job["owner"] = "eve".into();
        job["tags"] = json!({"a": "1", "c": "3"});
    });
    acme.plan(&[]).is("same", &["owner skip normalized"]);
    acme.ok(REFRESH);
    let theirs = [
        "owner update remote_changed",
        "tags.b update remote_changed",
        "tags.c update remote_changed",
    ];
    assert_eq!(drift(acme, "a"), theirs);
    acme.job(json!({"owner": "Ann", "retries": 2, "tags": {"a": "1", "b": "2"}}));
    let ours = ["retries update config_changed", "description update config_changed"];
    let plan = acme.plan(&[]).is("update", &[&theirs[..], &ours].concat());
    let values = |path| ["old", "new", "remote"].map(|side| plan.entry("a", path)[side].clone());
    assert_eq!(values("owner"), [json!("Ann"), json!("Ann"), json!("eve")]);
    assert_eq!(values("retries"), [json!(1), json!(2), json!(1)]);
    acme.ok(UP);
    assert_eq!(
        acme.object(),
        json!({"name": "a", "owner": "ann", "retries": 2, "tags": {"a": "1", "b": "2"}})
    );
    acme.assert_converged();
    acme.ok(&["drift"]);
}

fn a_change_that_the_object_already_has_makes_no_write(acme: &Acme) {
    acme.habits(json!({"diff": "inputs", "defaults": {"retries": 3}, "withholds": ["password"]}));
    acme.deploy(json!({"description": "old", "password": "p"}));
    acme.edit_by_hand(|job| job["description"] = "new".into());
    acme.job(json!({"description": "new", "retries": 3, "password": "p"}));
    let withheld = "password skip not_returned";
    acme.refreshed_plan().is(
        "same",
        &["description skip remote_already_set", "retries skip remote_already_set", withheld],
    );
    acme.calls();
    acme.up_refreshed();
    assert_eq!(acme.calls(), ["Read a"]);
    acme.plan(&[]).is("same", &[withheld]);

    // The value of the last real write is no longer the server's own.
    acme.edit_by_hand(|job| job["description"] = "old".into());
    acme.refreshed_plan().is("update", &["description update remote_changed", withheld]);

    // A Terraform provider plans from its state, which cannot show that the value is to go.
    acme.job(json!({"description": "new", "retries": 3}));
    let entry = acme.plan(&[]).entry("a", "password");
    assert_eq!(entry["reason"], "config_changed");
    assert_eq!(entry["action"], if acme.protocol == Protocol::Pulumi { "update" } else { "skip" });
}

fn a_write_that_the_server_ignores_stays_in_the_plan(acme: &Acme) {
    acme.deploy(json!({"retries": 1, "description": "d", "owner": "ann"}));
    acme.habits(json!({"freezes": ["retries", "description", "owner"]}));
    acme.edit_by_hand(|job| job["owner"] = "eve".into());
    acme.job(json!({"retries": 2, "owner": "ann"}));
    acme.up_refreshed().says("did not change `owner`, `retries`").says("still has `description`");
    let left = [
        "retries update config_changed",
        "owner update remote_changed",
        "description skip backend_default",
    ];
    acme.plan(&[]).is("update", &left);
    acme.refreshed_plan().is("update", &left);
    acme.ok(UP).says("did not change").never_says("still has");
    acme.habits(json!({}));
    acme.ok(UP);
    acme.plan(&[]).is("same", &[]);
}

fn a_skipped_value_never_forces_a_replacement(acme: &Acme) {
    acme.habits(json!({"defaults": {"zone": "north"}}));
    acme.deploy(json!({"retries": 1}));
    acme.job(json!({"retries": 2}));
    acme.plan(&[])
        .is("update", &["retries update config_changed", "zone skip backend_default held"]);
    acme.calls();
    acme.ok(UP);
    assert_eq!(acme.calls(), ["Update a"]);
    assert_eq!(acme.export().resource("a")["inputs"].get("zone"), None);
    acme.job(json!({"retries": 2, "zone": "south"}));
    acme.plan(&[]).is("replace", &["replace config_changed", "zone replace config_changed"]);
}

fn a_rewritten_value_changes_nothing_that_it_feeds(acme: &Acme) {
    acme.habits(json!({"lowers": ["owner"]}));
    acme.declare("fed", json!({"zone": "${a.owner}"}), json!({}));
    acme.declare("waits", json!({"description": "${a.address}"}), json!({}));
    acme.deploy(json!({"owner": "Ann", "retries": 1}));
    acme.job(json!({"owner": "Ann", "retries": 2}));
    acme.plan(&[]).shows("fed", "same", &[]);

    acme.habits(json!({"lowers": ["owner"], "freezes": ["retries"]}));
    let output = acme.run(&["up", "--yes", "--strict", "--verify"]).exits_with(7);
    let (_, left) = output.stdout.split_once("No rule settles these").unwrap();
    assert!(left.contains("retries: 2, and the remote has 1") && !left.contains("waits"), "{left}");
}

fn documents_in_strings_are_compared_by_structure(acme: &Acme) {
    acme.habits(json!({"tidies": true}));
    let yaml = |port| format!("#cloud-config\nport: {port}\nhost: h\n");
    acme.deploy(json!({"policy": r#"{"allow":["read"],"deny":"all"}"#, "description": yaml(1)}));
    acme.job(json!({"policy": r#"{"allow":["write"],"deny":"all"}"#, "description": yaml(2)}));
    acme.plan(&[]).is(
        "update",
        &["policy.allow[0] update config_changed", "description.port update config_changed"],
    );

    acme.job(json!({"policy": r#"{"deny": "all", "allow": ["read"]}"#, "description": yaml(1)}));
    acme.edit_by_hand(|job| job["description"] = "#cloud-config\nhost: h\nport: 1\n".into());
    acme.refreshed_plan().is("same", &["policy skip normalized", "description skip normalized"]);

    acme.edit_by_hand(|job| {
        job["policy"] = r#"{"allow":["read"],"deny":"none"}"#.into();
        job["description"] = "port: 1\nhost: h\n".into();
    });
    acme.job(json!({"policy": r#"{"allow":["read"],"deny":"all"}"#, "description": yaml(1)}));
    acme.refreshed_plan()
        .is("update", &["policy.deny update remote_changed", "description update remote_changed"]);
}

fn a_failed_read_is_an_error_and_a_missing_object_is_created(acme: &Acme) {
    acme.deploy(json!({}));
    acme.habits(json!({"unreachable": true}));
    for command in [&["preview", "--refresh", "--json"][..], &["drift", "--json"], REFRESH] {
        let output = acme.run(command).fails().says("unreachable").never_says("remote_deleted");
        assert_ne!(output.status.code(), Some(7));
    }
    assert_eq!(acme.export().names(), ["a"]);
    acme.habits(json!({}));
    acme.delete_by_hand();
    acme.refreshed_plan().is("create", &["create remote_deleted"]);
    assert_eq!(drift(acme, "a"), ["create remote_deleted"]);
}

#[test]
fn a_provider_that_only_echoes_its_writes_is_learned_by_reading_back() {
    let acme = Acme::new(Protocol::Pulumi);
    acme.habits(json!({"echoes": true, "lowers": ["owner"], "defaults": {"retries": 3}}));
    acme.deploy(json!({"owner": "Ann"}));
    acme.refreshed_plan()
        .is("update", &["owner update remote_changed", "retries update remote_changed"]);
    acme.up_refreshed();
    acme.assert_converged();
}
