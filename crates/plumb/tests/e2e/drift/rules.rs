//! Rules from the project and from providers.

use plumb_testkit::{Json, json};

use super::acme::{Acme, Protocol, UP, drift, under_both_protocols};

under_both_protocols!(
    a_gated_addition_is_skipped_and_all_else_updates,
    held_values_survive_updates_that_do_not_refresh,
    a_rule_that_cannot_be_honoured_shows_as_a_change,
    a_keyed_list_has_no_order,
    a_bad_rule_fails_before_any_step,
);

const GATED: &str =
    "ignore_remote_additions: [{path: 'tasks[*].cluster', when_set: profile.policy}]";

fn tasks(first: Json, second: Json) -> Json {
    json!({"tasks": [{"key": "t", "cluster": first}, {"key": "u", "cluster": second}]})
}

fn a_gated_addition_is_skipped_and_all_else_updates(acme: &Acme) {
    acme.habits(json!({"defaults": {"tasks": [{"cluster": {"image": "base"}}]}}));
    acme.rules(GATED);
    let governed = json!({"workers": 1, "profile": {"policy": "p"}});
    acme.deploy(tasks(governed.clone(), json!({"workers": 1})));
    // The rule is named before what the last apply taught.
    let [gated, ungated] = [
        "tasks[0].cluster.image skip remote_addition project_rule",
        "tasks[1].cluster.image skip backend_default",
    ];
    acme.plan(&[]).is("same", &[gated, ungated]);

    acme.edit_by_hand(|job| job["tasks"][0]["cluster"]["conf"] = json!({"k": "v"}));
    let added = "tasks[0].cluster.conf.k skip remote_addition project_rule";
    acme.refreshed_plan().is("same", &[gated, ungated, added]);
    assert_eq!(drift(acme, "a"), [added]);

    acme.edit_by_hand(|job| {
        job["tasks"][0]["cluster"]["workers"] = 9.into();
        job["tasks"][1]["cluster"]["conf"] = json!({"k": "v"});
    });
    let held = format!("{added} held");
    let edits = [
        "tasks[0].cluster.workers update remote_changed",
        "tasks[1].cluster.conf.k update remote_changed",
    ];
    acme.refreshed_plan().is("update", &[gated, ungated, &held, edits[0], edits[1]]);
    acme.up_refreshed();
    let kept =
        json!({"workers": 1, "profile": {"policy": "p"}, "image": "base", "conf": {"k": "v"}});
    assert_eq!(
        acme.object()["tasks"],
        tasks(kept, json!({"workers": 1, "image": "base"}))["tasks"]
    );

    acme.job(tasks(json!({"profile": {"policy": "p"}}), json!({"workers": 1})));
    acme.plan(&[])
        .is("update", &[gated, ungated, &held, "tasks[0].cluster.workers update config_changed"]);

    acme.job(tasks(json!({"workers": 1}), json!({"workers": 1})));
    let lost = ["profile.policy", "image", "conf.k"]
        .map(|path| format!("tasks[0].cluster.{path} update config_changed"));
    acme.plan(&[]).is("update", &[ungated, &lost[0], &lost[1], &lost[2]]);

    // A default is named before an addition, where its value is one of those listed.
    acme.rules(&format!("{GATED}, backend_defaults: [{{path: 'tasks[*].cluster.image', values: [base]}}, {{path: 'tasks[*].cluster.conf.k', values: [w]}}]"));
    acme.job(tasks(governed, json!({"workers": 1})));
    let defaults = [0, 1]
        .map(|index| format!("tasks[{index}].cluster.image skip backend_default project_rule"));
    acme.plan(&[]).is("same", &[added, &defaults[0], &defaults[1]]);
}

fn held_values_survive_updates_that_do_not_refresh(acme: &Acme) {
    acme.rules("ignore_remote_additions: [{path: tags}], ignore_remote_changes: [{path: schedule.paused, note: paused by on-call}]");
    let job =
        |retries| json!({"retries": retries, "tags": {"a": "1"}, "schedule": {"paused": false}});
    acme.deploy(job(1));
    acme.edit_by_hand(|job| {
        job["tags"]["cost"] = "7".into();
        job["schedule"]["paused"] = true.into();
    });
    acme.calls();
    for retries in [2, 3] {
        acme.job(job(retries));
        acme.ok(&["up", "--yes"]).never_says("warning");
        assert_eq!(acme.calls(), ["Read a", "Update a"]);
        let expected = json!({"name": "a", "retries": retries, "tags": {"a": "1", "cost": "7"}, "schedule": {"paused": true}});
        assert_eq!(acme.object(), expected);
    }
    assert_eq!(acme.export().resource("a")["inputs"]["tags"], json!({"a": "1"}));
    let skips = [
        "tags.cost skip remote_addition project_rule",
        "schedule.paused skip ignored project_rule",
    ];
    assert_eq!(
        acme.plan(&[]).is("same", &skips).entry("a", "schedule.paused")["note"],
        "paused by on-call"
    );

    // No rule hides a change in the program.
    acme.job(json!({"retries": 3, "tags": {"a": "1", "cost": "8"}, "schedule": {"paused": false}}));
    acme.plan(&[])
        .is("update", &["tags.cost update config_changed", &format!("{} held", skips[1])]);
    let mut moved = job(3);
    moved["zone"] = "south".into();
    acme.job(moved);
    acme.ok(&["preview"])
        .says("does not keep what was set remotely: `schedule.paused`, `tags.cost`");
}

fn a_rule_that_cannot_be_honoured_shows_as_a_change(acme: &Acme) {
    acme.rules("ignore_remote_additions: [{path: description}]");
    acme.habits(json!({"refuses": ["description"], "defaults": {"retries": 3}}));
    acme.deploy(json!({}));
    acme.edit_by_hand(|job| job["description"] = "by hand".into());
    let plan = acme.refreshed_plan().is(
        "update",
        &["description update provider_requested project_rule", "retries skip backend_default"],
    );
    plan.0.says("rule for `description` could not be honoured");
    acme.up_refreshed();
    assert_eq!(acme.object(), json!({"name": "a", "retries": 3}));
}

fn a_keyed_list_has_no_order(acme: &Acme) {
    acme.habits(json!({"tidies": true}));
    acme.rules("keyed_lists: [{path: tasks, key: key}]");
    let job = |keys: &[&str], condition: &str| {
        let task = |key: &&str| json!({"key": key, "condition": if *key == "etl" { condition } else { "ok" }});
        json!({"tasks": keys.iter().map(task).collect::<Vec<_>>()})
    };
    acme.deploy(job(&["load", "etl", "check"], "ok")).never_says("warning");
    let order = "tasks skip normalized project_rule";
    acme.job(job(&["etl", "check", "load"], "ok"));
    acme.refreshed_plan().is("same", &[order]);
    acme.job(job(&["check", "copy", "etl", "load"], "ok"));
    acme.ok(UP);
    acme.job(job(&["add", "check", "copy", "etl", "load"], "ok"));
    acme.plan(&[]).is("update", &[r#"tasks[key="add"] update config_changed"#]);
    acme.job(job(&["load", "etl", "copy", "check"], "failed"));
    acme.plan(&[]).is("update", &[order, r#"tasks[key="etl"].condition update config_changed"#]);
    acme.job(job(&["check", "check", "etl", "load"], "ok"));
    acme.plan(&[])
        .is("update", &["tasks[1].key update config_changed"])
        .0
        .says("compared by index");
}

fn a_bad_rule_fails_before_any_step(acme: &Acme) {
    acme.job(json!({}));
    acme.items(&[
        "type: 'acme:Jbo'",
        "type: 'acme:Job', ignore_remote_changes: [{path: 'tasks[*].clustre'}, {path: tags.anything}]",
        "type: 'acme:Job', ignore_remote_additions: [{path: 'tasks[*].cluster', when_set: profile.polcy}]",
        "type: 'acme:Job', keyed_lists: [{path: tasks, key: kye}]",
        "type: 'acme:Job', backend_defaults: [{path: retries, values: [many]}]",
        "type: 'acme:Job', keyed_lists: [{path: schedule, key: cron}]",
    ]);
    let mut output = acme.run(UP).fails().never_says("`anything`");
    let hints = ["`acme:Job`", "`cluster`", "`policy`", "`key`"]
        .map(|name| format!("did you mean {name}?"));
    for (line, text) in
        (6..).zip(hints.iter().map(String::as_str).chain(["it is a number", "is not a list"]))
    {
        output = output.says(&format!("Pulumi.yaml:{line}:")).says(text);
    }
    assert!(acme.calls().is_empty());
    acme.rules("ignore_remote_addition: [], keyed_lists: [{path: 'a['}]");
    acme.run(&["preview"])
        .fails()
        .says("Pulumi.yaml:6:")
        .says("did you mean `ignore_remote_additions`?")
        .says("`]` is missing");
}

#[test]
fn a_providers_rules_hold_until_the_project_drops_them() {
    let acme = Acme::new(Protocol::Pulumi);
    let habits = |path| json!({"lowers": ["owner"], "rules": [{"type": "acme:index:Job", "ignore_remote_additions": [{"path": path}]}]});
    acme.habits(habits("tagz"));
    acme.job(json!({"owner": "Ann"}));
    acme.run(UP).fails().says("rule of the provider `acme`").says("did you mean `tags`?");
    assert!(acme.calls().is_empty());
    acme.habits(habits("tags"));
    acme.ok(UP);
    acme.edit_by_hand(|job| job["tags"] = json!({"cost": "7"}));
    let skips = ["owner skip normalized", "tags.cost skip remote_addition provider_rule"];
    acme.refreshed_plan().is("same", &skips);
    acme.rules("name: 'b*', inherit: false, learn: false");
    acme.refreshed_plan().is("same", &skips);
    acme.rules("name: '*a', inherit: false, learn: false");
    acme.refreshed_plan()
        .is("update", &["owner update remote_changed", "tags.cost update remote_changed"]);
}
