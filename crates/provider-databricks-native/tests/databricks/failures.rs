//! Objects that are gone, and a service that fails.

use std::time::{Duration, Instant};

use plumb_fake_databricks::Fault;
use plumb_testkit::free_port;
use serde_json::json;

use crate::site::{RUNTIME, Site, UP, UP_REFRESHED};

#[test]
fn only_the_services_own_word_makes_an_object_gone() {
    let site = Site::new();
    site.declare("cluster", "Cluster", json!({"sparkVersion": RUNTIME}));
    site.declare("job", "Job", json!({}));
    site.declare("pipeline", "Pipeline", json!({}));
    site.declare("policy", "ClusterPolicy", json!({"name": "a", "definition": {}}));
    site.declare("pool", "InstancePool", json!({"instancePoolName": "a", "nodeTypeId": "small"}));
    site.up();
    let ids = site.ids();
    for (route, fault) in [
        ("2.1/clusters/get", Fault::Refused(403, "PERMISSION_DENIED")),
        ("jobs/get", Fault::Refused(400, "INVALID_PARAMETER_VALUE")),
        ("pipelines", Fault::Refused(404, "")),
        ("policies", Fault::Refused(404, "ENDPOINT_NOT_FOUND")),
        ("pools", Fault::Refused(200, "")),
    ] {
        site.fake.inject(route, fault);
    }
    let refresh = site.run(&["refresh", "--yes", "--skip-preview"]).fails();
    refresh
        .says("403 PERMISSION_DENIED: An injected fault")
        .says("400 INVALID")
        .says("404 ENDPOINT")
        .says("not a JSON object");
    assert_eq!(site.ids(), ids);

    let delete_all =
        || site.ids().iter().for_each(|(kind, id)| _ = site.by_hand(json!(["delete", kind, id])));
    delete_all();
    assert_eq!(
        site.plan(),
        Vec::from_iter(ids.keys().map(|name| format!("{name} : create, remote_deleted")))
    );
    site.ok(UP_REFRESHED);
    assert_eq!(site.fake.objects(), 5);
    delete_all();
    site.ok(&["destroy", "--yes", "--skip-preview"]);
}

#[test]
fn a_busy_or_failing_service_is_tried_again_but_no_create_is_made_twice() {
    let site = Site::new();
    site.declare("job", "Job", json!({"name": "first"}));
    site.fake.inject("create", Fault::Throttled(1));
    site.fake.inject("create", Fault::Refused(503, "TEMPORARILY_UNAVAILABLE"));
    site.fake.inject("get", Fault::Refused(502, ""));
    let started = Instant::now();
    site.up();
    assert!(started.elapsed() >= Duration::from_secs(1));
    assert_eq!((site.verbs().len(), site.fake.objects()), (3, 1));

    site.change("job", |it| it["name"] = json!("second"));
    site.fake.inject("reset", Fault::Throttled(301));
    site.run(UP).fails().says("429 REQUEST_LIMIT_EXCEEDED");
    site.ok(&["config", "set", "databricks-native:httpTimeoutSeconds", "2"]);
    site.fake.inject("reset", Fault::Refused(500, "INTERNAL_ERROR"));
    site.fake.inject("reset", Fault::Unanswered);
    site.up();
    assert!(site.verbs().len() >= 4);

    site.declare("lost", "Pipeline", json!({}));
    site.fake.inject("pipelines", Fault::Unanswered);
    site.run(UP).fails().says("no answer within 2s");
    assert_eq!(site.export().pending_operations().len(), 1);
    site.run(UP).fails().says("--import-pending-creates");
    assert_eq!((site.verbs().len(), site.fake.objects()), (1, 2));

    site.ok(&["refresh", "--yes", "--skip-preview", "--clear-pending-creates"]);
    site.fake.inject("pipelines", Fault::Refused(500, "INTERNAL_ERROR"));
    site.run(UP).fails().says("500 INTERNAL_ERROR");
    assert_eq!((site.verbs().len(), site.export().pending_operations().len()), (1, 1));
}

#[test]
fn an_unreachable_workspace_an_expired_token_and_a_failed_read_back_are_mended_by_the_next_up() {
    let site = Site::new();
    site.declare("first", "Job", json!({"name": "first"}));
    site.up();
    site.change("first", |it| it["name"] = json!("renamed"));
    site.declare("second", "Job", json!({}));
    let (ids, closed) = (site.ids(), format!("http://127.0.0.1:{}", free_port()));
    for (variable, value, cause) in [
        ("DATABRICKS_HOST", &closed[..], "cannot reach it"),
        ("DATABRICKS_TOKEN", "an-expired-token", "the credentials are wrong or have expired"),
    ] {
        for command in [UP, UP_REFRESHED, &["destroy", "--yes", "--skip-preview"]] {
            site.plumb(command)
                .env(variable, value)
                .run()
                .fails()
                .says(cause)
                .never_says("an-expired-token");
        }
        assert_eq!((site.ids(), site.export().pending_operations().len()), (ids.clone(), 0));
    }
    site.up();
    site.assert_settled();

    site.declare("third", "Pipeline", json!({}));
    site.fake.inject("GET /api/2.0/pipelines", Fault::Refused(403, "PERMISSION_DENIED"));
    site.run(UP).fails().says("403 PERMISSION_DENIED");
    site.up();
    site.assert_settled();
    assert_eq!((site.ids().len(), site.fake.objects()), (3, 3));
}
