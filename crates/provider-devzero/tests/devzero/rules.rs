//! Workload rules.

use serde_json::{Value as Json, json};

use crate::rig::{Rig, plain, words};

async fn start() -> (Rig, impl Fn(Json) -> Json) {
    let rig = Rig::start().await;
    let key = json!({"clusterId": rig.cluster().await, "namespace": "shop", "kind": "Deployment", "name": "web"});
    rig.calls();
    (rig, move |more: Json| {
        key.as_object().into_iter().chain(more.as_object()).flat_map(Clone::clone).collect()
    })
}

#[tokio::test]
async fn the_key_replaces_and_a_forced_replacement_deletes_first() {
    let (rig, rule) = start().await;
    let held = rig.create("WorkloadRule", rule(json!({}))).await.unwrap();
    for (key, value) in
        [("clusterId", "other"), ("namespace", "other"), ("kind", "Job"), ("name", "other")]
    {
        assert_eq!(rig.diff(&held, &rule(json!({key: value}))).await.replace_keys, [key]);
    }
    assert!(rig.diff(&held, &rule(json!({}))).await.delete_before_replace);
    rig.update(&held, rule(json!({"cooldownMinutes": 5}))).await.unwrap();
    let stored = rig.fake.objects("rule");
    assert_eq!((stored.len(), &stored[0]["ruleId"]), (1, &json!(held.id)));

    rig.fake.edit(&held.id, |rule| *rule = Json::Null);
    assert!(
        words(rig.update(&held, rule(json!({"cooldownMinutes": 6}))).await).contains("not_found")
    );
    assert_eq!(rig.fake.objects("rule").len(), 0);
}

#[tokio::test]
async fn what_the_server_ignores_is_refused() {
    let (rig, rule) = start().await;
    for (inputs, said) in [
        (json!({"kind": "Pod"}), "CronJob"),
        (json!({"hpaRule": {"targetUtilization": 0.5}}), "`hpaRule.metrics`"),
        (json!({"hpaRule": {"targetMemoryUtilization": 0.5}}), "`hpaRule.metrics`"),
        (json!({"hpaRule": {"primaryMetric": "cpu"}}), "`hpaRule.metrics`"),
        (json!({"lookbackPeriodSeconds": 3599}), "3600"),
        (json!({"lookbackPeriodSeconds": 2592001}), "2592000"),
        (
            json!({"containers": [{"containerName": "c", "cpuRule": {"maxScaleUpPercent": 1}}]}),
            "no such limit",
        ),
        (
            json!({"containers": [{"containerName": "c", "gpuRule": {"maxScaleDownPercent": 1}}]}),
            "no such limit",
        ),
    ] {
        let message = words(rig.check("WorkloadRule", rule(inputs)).await);
        assert!(message.contains(said), "{message}");
    }
    let inputs = rule(json!({"hpaRule": {"maxReplicas": 3}}));
    let mut held = rig.create("WorkloadRule", inputs.clone()).await.unwrap();
    held.outputs = crate::rig::properties(&rule(
        json!({"hpaRule": {"maxReplicas": 3, "primaryMetric": "cpu"}}),
    ))
    .into();
    held.inputs = held.outputs.clone();
    let refreshed = rig.refresh(&held).await.unwrap().unwrap();
    assert!(!rig.diff(&refreshed, &inputs).await.replaces());
}

#[tokio::test]
async fn disabled_rides_only_in_the_upsert_of_a_new_manual_rule() {
    let (rig, rule) = start().await;
    let (read, upsert, toggle) =
        ("GetWorkloadRuleByID", "UpsertManualWorkloadRule", "ToggleWorkloadRuleDisabled");
    let is_disabled = || rig.fake.objects("rule")[0]["disabled"] == true;
    let held = rig.create("WorkloadRule", rule(json!({"disabled": true}))).await.unwrap();
    assert!(rig.calls() == [upsert] && is_disabled());
    let held =
        rig.update(&held, rule(json!({"disabled": true, "cooldownMinutes": 1}))).await.unwrap();
    assert!(rig.calls() == [read, upsert] && is_disabled());
    let held = rig.update(&held, rule(json!({}))).await.unwrap();
    assert!(rig.calls() == [read, upsert, toggle] && !is_disabled());
    rig.delete(&held).await.unwrap();
    rig.calls();
    rig.create("WorkloadRule", rule(json!({"disabled": true, "autoGenerate": true})))
        .await
        .unwrap();
    assert!(rig.calls() == [upsert, toggle] && is_disabled());
}

#[tokio::test]
async fn a_generated_rule_has_no_diff_whoever_generated_it() {
    let (rig, rule) = start().await;
    let inputs = rule(json!({"autoGenerate": true}));
    let held = rig.create("WorkloadRule", inputs.clone()).await.unwrap();
    assert_eq!(rig.fake.objects("rule")[0]["currentSource"], "pulumi_auto");
    for source in ["pulumi_auto", "terraform_auto", "auto_optimization"] {
        rig.fake.edit(&held.id, |rule| rule["currentSource"] = source.into());
        rig.assert_settled(&held, &inputs).await;
        assert_eq!(
            plain(&rig.import("WorkloadRule", &held.id).await.unwrap().unwrap().inputs),
            inputs
        );
    }
    rig.fake.edit(&held.id, |rule| rule["currentSource"] = "manual".into());
    let edited = rig.refresh(&held).await.unwrap().unwrap();
    assert!(rig.diff(&edited, &inputs).await.changed_keys.contains(&"autoGenerate".to_owned()));
}

#[tokio::test]
async fn a_metric_keeps_its_address_and_query_where_they_were_written() {
    let (rig, rule) = start().await;
    let metrics = json!([
        {"type": "prometheus", "serverAddress": "http://a", "query": "up", "metadata": {"threshold": "1"}},
        {"type": "prometheus", "metadata": {"query": "down"}},
        {"type": "prometheus", "query": "both", "metadata": {"query": "both"}},
    ]);
    let inputs = rule(json!({"hpaRule": {"metrics": metrics}}));
    let held = rig
        .assert_settled(&rig.create("WorkloadRule", inputs.clone()).await.unwrap(), &inputs)
        .await;
    assert_eq!(rig.fake.objects("rule")[0]["hpaRule"]["metrics"][0]["metadata"]["query"], "up");
    assert_eq!(plain(&held.outputs)["hpaRule"]["metrics"], metrics);
}

#[tokio::test]
async fn a_startup_floor_of_zero_differs_from_none() {
    let (rig, rule) = start().await;
    let (off, inherited) = (rule(json!({"jvmCpuStartupFloorMillicores": 0})), rule(json!({})));
    let held =
        rig.assert_settled(&rig.create("WorkloadRule", off.clone()).await.unwrap(), &off).await;
    assert_eq!(rig.fake.objects("rule")[0]["jvmCpuStartupFloorMillicores"], "0");
    assert_eq!(rig.diff(&held, &inherited).await.changed, Some(true));
    rig.update(&held, inherited).await.unwrap();
    assert_eq!(rig.fake.objects("rule")[0]["jvmCpuStartupFloorMillicores"], Json::Null);
}
