//! Policies and their targets.

use serde_json::{Value as Json, json};

use crate::rig::{Rig, plain, words};

fn target(more: Json) -> Json {
    let mut target = json!({"name": "t", "policyId": "p", "clusterIds": ["c"]});
    target.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    target
}

#[tokio::test]
async fn what_the_server_would_drop_or_refuse_fails_before_any_call() {
    let rig = Rig::start().await;
    let selector = json!({"matchExpressions": [{"key": "k", "operator": "Like"}]});
    for (kind, inputs, said) in [
        (
            "WorkloadPolicy",
            json!({"name": "p", "actionTriggers": ["manual"]}),
            ["actionTriggers[0]", "on_detection"],
        ),
        (
            "WorkloadPolicy",
            json!({"name": "p", "detectionTriggers": ["pod_crash"]}),
            ["detectionTriggers[0]", "pod_evict"],
        ),
        (
            "WorkloadPolicy",
            json!({"name": "p", "horizontalScaling": {"primaryMetric": "disk"}}),
            ["horizontalScaling.primaryMetric", "network_egress"],
        ),
        (
            "WorkloadPolicy",
            json!({"name": "p", "allowInPlaceMemoryLimitDecrease": true}),
            ["allowInPlaceMemoryLimitDecrease", "needs"],
        ),
        (
            "WorkloadPolicyTarget",
            target(json!({"kindFilter": ["Service"]})),
            ["kindFilter[0]", "ReplicationController"],
        ),
        (
            "WorkloadPolicyTarget",
            target(json!({"kindFilterNotIn": ["deployment"]})),
            ["kindFilterNotIn[0]", "Rollout"],
        ),
        (
            "WorkloadPolicyTarget",
            target(json!({"workloadSelector": selector})),
            ["operator", "DoesNotExist"],
        ),
        ("NodePolicy", json!({"name": "n", "zones": selector}), ["operator", "Gt"]),
        ("WorkloadPolicyTarget", target(json!({"clusterIds": []})), ["clusterIds", "1"]),
        ("NodePolicyTarget", target(json!({"clusterIds": []})), ["clusterIds", "1"]),
        ("NodePolicyTarget", target(json!({"clusterIds": ["a", "b"]})), ["clusterIds", "1"]),
    ] {
        let message = words(rig.check(kind, inputs).await);
        assert!(said.iter().all(|text| message.contains(text)), "{message}");
    }
    assert_eq!(rig.calls(), [""; 0]);
}

#[tokio::test]
async fn every_spelling_reaches_the_server_and_is_kept() {
    let rig = Rig::start().await;
    let policy = json!({"name": "p", "detectionTriggers": ["pod_reschedule"], "horizontalScaling": {"primaryMetric": "network"}});
    let held = rig
        .assert_settled(&rig.create("WorkloadPolicy", policy.clone()).await.unwrap(), &policy)
        .await;
    assert_eq!(plain(&held.outputs)["detectionTriggers"], policy["detectionTriggers"]);
    let stored = &rig.fake.objects("policy")[0];
    assert_eq!(stored["detectionTriggers"], json!(["DETECTION_TRIGGER_POD_EVICT"]));
    assert_eq!(stored["horizontalScaling"]["primaryMetric"], "HPA_METRIC_TYPE_NETWORK_INGRESS");
    assert_eq!([&stored["cooldownMinutes"], &stored["minVpaWindowDataPoints"]], [300, 30]);

    let kinds = [
        "Pod",
        "Job",
        "Deployment",
        "StatefulSet",
        "DaemonSet",
        "ReplicaSet",
        "CronJob",
        "ReplicationController",
        "Rollout",
    ];
    let operators = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
        .map(|operator| json!({"key": "k", "operator": operator}));
    let inputs =
        target(json!({"kindFilter": kinds, "workloadSelector": {"matchExpressions": operators}}));
    let held = rig.create("WorkloadPolicyTarget", inputs.clone()).await.unwrap();
    let imported =
        plain(&rig.import("WorkloadPolicyTarget", &held.id).await.unwrap().unwrap().inputs);
    assert_eq!(
        [&imported["kindFilter"], &imported["workloadSelector"]],
        [&inputs["kindFilter"], &inputs["workloadSelector"]]
    );
    assert_eq!(rig.fake.objects("target")[0]["kindFilter"][8], "K8S_OBJECT_KIND_ARGO_ROLLOUT");
}

#[tokio::test]
async fn pulumis_defaults_are_those_of_the_vendors_pulumi_provider() {
    let rig = Rig::start().await;
    let checked = async |kind| rig.check(kind, json!({"name": "p"})).await.unwrap();
    assert_eq!(checked("WorkloadPolicy").await["minChangePercent"], 0.2);
    assert_eq!(checked("NodePolicy").await["weight"], Json::Null);
}

#[tokio::test]
async fn targets_are_enabled_unless_told_otherwise() {
    let rig = Rig::start().await;
    for (kind, stored) in [("WorkloadPolicyTarget", "target"), ("NodePolicyTarget", "node-target")]
    {
        let held = rig.create(kind, target(json!({}))).await.unwrap();
        assert_eq!(rig.fake.objects(stored)[0]["enabled"], true);
        let off = target(json!({"enabled": false}));
        rig.assert_settled(&rig.update(&held, off.clone()).await.unwrap(), &off).await;
        assert_eq!(rig.fake.objects(stored)[0]["enabled"], Json::Null);
    }
}

#[tokio::test]
async fn a_node_target_is_disabled_by_its_delete_and_removed_by_its_policys() {
    let rig = Rig::start().await;
    let policy = rig.create("NodePolicy", json!({"name": "n"})).await.unwrap();
    let held = rig
        .create("NodePolicyTarget", target(json!({"policyId": policy.id, "description": "d"})))
        .await
        .unwrap();
    let mut expected = rig.fake.objects("node-target");
    expected[0].as_object_mut().unwrap().remove("enabled");
    rig.delete(&held).await.unwrap();
    assert_eq!(rig.fake.objects("node-target"), expected);
    rig.delete(&policy).await.unwrap();
    assert!(rig.fake.objects("node-policy").iter().all(|left| left["source"] == "cluster"));
    assert!(rig.refresh(&held).await.unwrap().is_none());
    rig.delete(&held).await.unwrap();
}

#[tokio::test]
async fn only_mirrors_of_karpenter_objects_are_passed_over() {
    let rig = Rig::start().await;
    let held = rig.create("NodePolicy", json!({"name": "n"})).await.unwrap();
    for (source, stays) in [("pulumi", true), ("api", true), ("", true), ("cluster", false)] {
        rig.fake.edit(&held.id, |policy| policy["source"] = source.into());
        assert_eq!(rig.refresh(&held).await.unwrap().is_some(), stays, "{source}");
    }
    assert!(
        words(rig.import("NodePolicy", "node-policy-mirror").await).contains("cannot be imported")
    );
}
