//! Edits of clusters, and waiting for them.

use plumb_fake_databricks::Fault;
use serde_json::{Value as Json, json};

use crate::site::{RUNTIME, Site, UP, UP_REFRESHED};

const RESTARTS: &str = "restarts the cluster";

fn details(site: &Site, id: &str) -> Json {
    site.by_hand(json!(["read", "cluster", id]))
}

#[test]
fn a_new_size_resizes_and_anything_else_restarts_only_a_running_cluster() {
    let site = Site::new();
    site.declare(
        "it",
        "Cluster",
        json!({"sparkVersion": RUNTIME, "dataSecurityMode": "DATA_SECURITY_MODE_AUTO"}),
    );
    site.up();
    let sent = json!({
        "spark_version": RUNTIME,
        "data_security_mode": "DATA_SECURITY_MODE_AUTO",
        "num_workers": 0,
    });
    assert_eq!(site.writes()[0].content, sent);
    let id = site.ids()["it"].clone();
    let first = details(&site, &id);
    assert_eq!([&first["state"], &first["data_security_mode"]], ["RUNNING", "USER_ISOLATION"]);

    site.change("it", |it| it["autoscale"] = json!({"minWorkers": 2, "maxWorkers": 5}));
    site.ok(&["up", "--yes"]).never_says(RESTARTS);
    assert_eq!(site.verbs(), ["resize"]);
    let resized = details(&site, &id);
    assert_eq!(
        (&resized["spark_context_id"], &resized["autoscale"]["max_workers"]),
        (&first["spark_context_id"], &json!(5))
    );
    site.assert_settled();

    site.change("it", |it| (it["autoscale"], it["numWorkers"]) = (json!(null), json!(3)));
    site.fake.inject("resize", Fault::Refused(400, "INVALID_STATE"));
    site.up();
    assert_eq!(site.verbs(), ["resize", "edit"]);

    site.change("it", |it| it["dataSecurityMode"] = json!("DATA_SECURITY_MODE_DEDICATED"));
    site.ok(&["preview"]).says(RESTARTS);
    site.fake.inject("edit", Fault::Refused(400, "INVALID_STATE"));
    site.up();
    assert_eq!(site.verbs(), ["edit", "edit"]);
    assert_eq!(details(&site, &id)["data_security_mode"], "SINGLE_USER");

    site.by_hand(json!(["stop", id]));
    site.assert_settled();
    site.ok(&["drift"]);
    site.change("it", |it| it["numWorkers"] = json!(4));
    site.up();
    let stopped = details(&site, &id);
    assert_eq!((&stopped["state"], &stopped["num_workers"]), (&json!("TERMINATED"), &json!(4)));

    site.by_hand(json!(["start", id]));
    site.fake.stall_clusters(true);
    site.change("it", |it| it["numWorkers"] = json!(5));
    site.writes();
    let (mut up, mut routes) = (site.spawn(UP), Vec::new());
    up.wait_until("it has polled the busy cluster", || {
        routes.extend(site.fake.take_requests().into_iter().map(|it| it.route));
        routes.len() > 3
    });
    site.fake.stall_clusters(false);
    up.wait().succeeds();
    assert!(routes.iter().all(|route| route.starts_with("GET")), "{routes:?}");
    assert_eq!(site.verbs(), ["resize"]);
}

#[test]
fn a_size_of_the_other_kind_that_was_set_by_hand_is_undone_under_a_policy() {
    let site = Site::new();
    let policy = site.create_policy(json!({}));
    site.declare(
        "it",
        "Cluster",
        json!({"sparkVersion": RUNTIME, "policyId": policy, "numWorkers": 2}),
    );
    site.up();
    let id = site.ids()["it"].clone();
    site.edit(
        "cluster",
        &id,
        json!({"/num_workers": null, "/autoscale": {"min_workers": 2, "max_workers": 9}}),
    );
    site.ok(UP_REFRESHED);
    let spec = site.settings("cluster", &id);
    assert_eq!((&spec["num_workers"], &spec["autoscale"]), (&json!(2), &json!(null)));
    site.assert_settled();
}

#[test]
fn a_start_that_fails_or_takes_too_long_keeps_the_id_and_the_next_up_finishes_it() {
    let site = Site::new();
    site.declare("it", "Cluster", json!({"sparkVersion": RUNTIME}));
    site.fake.fail_next_start("The quota of instances is used up");
    site.run(UP).fails().says("TERMINATED: The quota of instances is used up");
    let id = site.ids()["it"].clone();
    site.ok(UP_REFRESHED);
    assert_eq!(
        (site.verbs(), &details(&site, &id)["state"]),
        (vec!["create".into(), "start".into()], &json!("RUNNING"))
    );
    site.assert_settled();

    site.change("it", |it| it["clusterName"] = json!("broken"));
    site.fake.fail_next_start("An init script failed");
    site.run(UP).fails().says("An init script failed");
    site.change("it", |it| it["clusterName"] = json!("mended"));
    site.up();
    assert_eq!(site.verbs(), ["edit", "edit", "start"]);
    assert_eq!(site.export().resource("it")["outputs"]["startFailure"], "");

    site.change("it", |it| it["clusterName"] = json!("slow"));
    let program = site.read("Pulumi.yaml");
    site.write(
        "Pulumi.yaml",
        program.replace(
            "\"properties\"",
            "\"options\": {\"customTimeouts\": {\"update\": \"1s\"}}, \"properties\"",
        ),
    );
    site.fake.stall_clusters(true);
    site.run(UP).fails().says("timed out after 1s, while the cluster is RESTARTING");
    site.fake.stall_clusters(false);
    site.write("Pulumi.yaml", program);
    site.up();
    assert_eq!((site.verbs(), site.ids()["it"].clone()), (vec!["edit".into()], id));
    site.assert_settled();
}
