//! What is particular to clusters.

use plumb_fake_qdrant_cloud::{Kind, Startup};
use serde_json::json;

use crate::stack::{Host, Stack, assert_says, cluster, environment, hybrid_cluster};

under_both_hosts!(
    an_edit_keeps_what_the_program_leaves_to_the_server,
    role_based_access_goes_on_and_never_off,
    a_cluster_that_fails_to_start_stays_in_the_state,
);

fn an_edit_keeps_what_the_program_leaves_to_the_server(mut stack: Stack) {
    let mut main = hybrid_cluster();
    let exists = "TOLERATION_OPERATOR_EXISTS";
    main["private_region_id"] = main["cloud_region"].take();
    main["cloud_region"] = "private".into();
    main["configuration"]["tolerations"] = json!([
        { "key": "gpu", "operator": exists, "value": "", "effect": "TOLERATION_EFFECT_NO_SCHEDULE" },
        { "operator": exists },
    ]);
    let disk = |amount| json!({ "amount": amount, "resource_type": "disk", "resource_unit": "Gi" });
    main["configuration"]["node_configuration"]["resource_configurations"] =
        json!([disk(8), disk(4)]);
    stack.resources = json!({ "edge": environment(), "main": main });
    stack.converge();
    let sent = stack.fake.requests("CreateCluster")[0]["cluster"].take();
    assert_eq!(sent["cloudProviderRegionId"], stack.id(Kind::Environment));
    assert_eq!(sent["configuration"]["additionalResources"], json!({ "disk": 12 }));
    let tolerations = sent["configuration"]["tolerations"].as_array().unwrap();
    assert!(tolerations.contains(&json!({ "operator": exists })));
    assert!(tolerations.contains(
        &json!({ "key": "gpu", "operator": exists, "effect": "TOLERATION_EFFECT_NO_SCHEDULE" })
    ));

    stack.fake.edit(Kind::Cluster, |cluster| {
        cluster["costAllocationLabel"] = "search".into();
        cluster["configuration"]["databaseConfiguration"]["auditLogging"]["enabled"] = true.into();
        cluster["configuration"]["allowedIpSourceRanges"] = json!(["10.0.0.0/8"]);
        cluster["configuration"]["clusterStorageConfiguration"]["volumeSnapshotClass"] =
            "snapshots".into();
    });
    stack.assert_settled();
    stack.resources["main"]["name"] = "renamed".into();
    stack.resources["edge"]["configuration"]["advanced_operator_settings"] = "b: 1\na: [x]".into();
    stack.converge();
    let kept = stack.remote(Kind::Cluster);
    assert_eq!([&kept["name"], &kept["costAllocationLabel"]], ["renamed", "search"]);
    assert_eq!(kept["configuration"]["allowedIpSourceRanges"], json!(["10.0.0.0/8"]));
    assert_eq!(
        kept["configuration"]["clusterStorageConfiguration"]["volumeSnapshotClass"],
        "snapshots"
    );

    let settings = &stack.remote(Kind::Environment)["configuration"]["advancedOperatorSettings"];
    assert_eq!(*settings, json!({ "a": ["x"], "b": 1.0 }));

    let writes = stack.writes();
    stack.resources["edge"]["configuration"]["advanced_operator_settings"] =
        "{a: [x], b: 1}".into();
    stack.resources["main"]["delete_backups_on_destroy"] = false.into();
    stack.resources["main"]["configuration"]["tolerations"].as_array_mut().unwrap().reverse();
    stack.apply().succeeds();
    assert_eq!(stack.writes(), writes);

    stack.resources["main"]["configuration"]["allowed_ip_source_ranges"] = json!([]);
    stack.resources["main"]["configuration"]["database_configuration"] =
        json!({ "audit_logging": { "enabled": false } });
    stack.converge();
    assert_eq!(
        stack.remote(Kind::Cluster)["configuration"]["databaseConfiguration"]["auditLogging"],
        json!({})
    );
    assert!(stack.remote(Kind::Cluster)["configuration"]["allowedIpSourceRanges"].is_null());
    stack.resources["main"]["account_id"] = "11111111-1111-4111-8111-111111111111".into();
    assert_says(&stack.plan().fails(), &["cannot change"]);
    stack.resources["main"].as_object_mut().unwrap().remove("account_id");
    stack.destroy();
    assert_eq!(stack.fake.requests("DeleteCluster")[0]["deleteBackups"], false);
}

fn role_based_access_goes_on_and_never_off(mut stack: Stack) {
    let with_rbac = |on: bool| {
        let mut cluster = cluster();
        cluster["configuration"]["database_configuration"] =
            json!({ "service": { "jwt_rbac": on } });
        cluster["configuration"]["pod_labels"] = json!([{ "key": "a", "value": "b" }]);
        cluster
    };
    let enabled = |stack: &Stack| {
        stack.fake.objects(Kind::Cluster).iter().filter(|it| it["state"]["jwtRbac"] == true).count()
    };
    stack.resources = json!({ "first": with_rbac(true), "second": with_rbac(false) });
    assert_says(&stack.converge(), &["has no effect on a managed cluster"]);
    assert_eq!((enabled(&stack), stack.fake.calls("EnableClusterJwtRbac")), (1, 0));
    stack.resources["second"] = with_rbac(true);
    stack.converge();
    assert_eq!((enabled(&stack), stack.fake.calls("EnableClusterJwtRbac")), (2, 1));
    stack.resources["first"] = with_rbac(false);
    assert_says(&stack.plan().fails(), &["cannot be turned off"]);
    stack.resources["first"]["cloud_region"] = "us-west-2".into();
    stack.apply().succeeds();
    assert_eq!((enabled(&stack), stack.fake.calls("DeleteCluster")), (1, 1));
}

fn a_cluster_that_fails_to_start_stays_in_the_state(mut stack: Stack) {
    stack.resources = json!({ "main": cluster() });
    stack.fake.set_startup(Startup::Fails("no capacity".to_owned()));
    assert_says(&stack.apply().fails(), &["no capacity"]);
    assert_eq!(stack.fake.calls("GetCluster"), 1);
    assert!(stack.state().contains(&stack.id(Kind::Cluster)));
    stack.destroy();
    assert_eq!(stack.fake.objects(Kind::Cluster).len(), 0);
}

#[test]
fn the_wait_for_a_url_ends_at_the_timeout() {
    let mut stack = Stack::start(Host::OpenTofu);
    stack.resources = json!({ "main": cluster() });
    stack.resources["main"]["timeouts"] = json!({ "create": "300ms" });
    stack.fake.set_startup(Startup::ReadyAtRead(usize::MAX));
    assert_says(&stack.apply().fails(), &["the cluster has no URL yet"]);
    assert!(stack.state().contains(&stack.id(Kind::Cluster)));
}

#[test]
fn by_default_a_cluster_is_asked_every_ten_seconds_for_twenty_minutes() {
    let reference = plumb_provider_sdk::docs::<plumb_provider_qdrant_cloud::QdrantCloud>();
    let part = |start: &str, end| reference.split(start).nth(1).unwrap().split(end).next().unwrap();
    assert!(part("| `pollInterval`", "\n").contains("Default: `\"10s\"`"));
    assert!(part("### AccountsCluster\n", "###").contains("waits for at most 20m0s"));

    // The one read is that at the limit. The stand-in's usual interval would give ten.
    let mut stack = Stack::start(Host::OpenTofu);
    stack.sandbox.unset_env("QDRANT_CLOUD_POLL_INTERVAL");
    stack.resources = json!({ "main": cluster() });
    stack.resources["main"]["timeouts"] = json!({ "create": "200ms" });
    assert_says(&stack.apply().fails(), &["timed out after 0.2s"]);
    assert!(stack.fake.calls("GetCluster") <= 1);
}
