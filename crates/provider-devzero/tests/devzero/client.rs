//! Settings, faults of the server, and clusters.

use plumb_fake_devzero::{Fault, TEAM_ID};
use plumb_testkit::{HttpServer, Reply};
use plumb_value::Value;
use serde_json::{Value as Json, json};

use crate::inputs::KINDS;
use crate::rig::{Rig, plain, properties, words};

#[tokio::test]
async fn settings_win_over_the_environment_and_a_refused_token_is_not_repeated() {
    for (settings, cause) in [
        (json!({"token": "wrong-quince"}), "DEVZERO_TOKEN"),
        (json!({"teamId": "other"}), "permission_denied"),
    ] {
        let rig = Rig::unconfigured();
        rig.configure(settings).await.unwrap();
        let message = words(rig.create("Cluster", json!({"name": "c"})).await);
        assert!(message.contains(cause) && !message.contains("wrong-quince"), "{message}");
    }
    assert!(words(Rig::unconfigured().configure(json!({"url": "dakr"})).await).contains("`url`"));
}

#[tokio::test]
async fn reads_are_tried_three_times_and_writes_once() {
    let rig = Rig::start().await;
    let held = rig.create("WorkloadPolicy", json!({"name": "p"})).await.unwrap();
    let read = "GetWorkloadRecommendationPolicy";
    for (codes, succeeds, count) in [
        (&["unavailable", "deadline_exceeded"][..], true, 3),
        (&["unavailable"; 3], false, 3),
        (&["internal"], false, 1),
    ] {
        rig.calls();
        codes.iter().for_each(|code| rig.fake.inject(read, Fault::Refused(code)));
        assert_eq!(rig.refresh(&held).await.is_ok_and(|found| found.is_some()), succeeds);
        assert_eq!(rig.calls(), vec![read; count]);
    }
    rig.fake.inject("CreateCluster", Fault::AnswerLost);
    let error = rig.create("Cluster", json!({"name": "c"})).await.unwrap_err();
    assert!(matches!(error.aftermath, plumb_model::Aftermath::Unknown), "{error:?}");
    assert_eq!((rig.calls().len(), rig.fake.objects("cluster").len()), (1, 1));
}

#[tokio::test]
async fn a_create_that_never_left_does_not_stay_pending() {
    // A port that is taken and not listened on refuses connections.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let rig = Rig::unconfigured();
    let url = format!("http://{}", socket.local_addr().unwrap());
    rig.configure(json!({"url": url})).await.unwrap();
    let error = rig.create("Cluster", json!({"name": "c"})).await.unwrap_err();
    assert!(!matches!(error.aftermath, plumb_model::Aftermath::Unknown), "{error:?}");
}

#[tokio::test]
async fn a_wrong_address_is_an_error_and_not_a_deleted_object() {
    let rig = Rig::unconfigured();
    let url = &rig.fake.variables()[0].1;
    rig.configure(json!({"url": format!("{url}/elsewhere")})).await.unwrap();
    assert!(words(rig.import("Cluster", "cluster-1").await).contains("answered 404"));
}

#[tokio::test]
async fn an_empty_answer_and_a_soft_deletion_both_mean_gone() {
    let gone = json!({"id": "it", "targetId": "it", "deletedAt": "2026-01-01T00:00:00Z"});
    let soft = json!({
        "cluster": gone, "policy": gone, "target": gone, "rule": gone,
        "policies": [gone], "targets": [gone],
    });
    for answer in [json!({}), soft] {
        let server = HttpServer::start(move |_, _| Reply::ok(answer.to_string()));
        let rig = Rig::unconfigured();
        rig.configure(json!({"url": server.url()})).await.unwrap();
        for kind in KINDS {
            assert!(rig.import(kind, "it").await.unwrap().is_none(), "{kind}");
        }
    }
}

#[tokio::test]
async fn a_clusters_token_is_kept_as_a_secret_and_never_reset() {
    let rig = Rig::start().await;
    let created = rig.create("Cluster", json!({"name": "first"})).await.unwrap();
    let renamed = rig.update(&created, json!({"name": "second"})).await.unwrap();
    let held = rig.refresh(&renamed).await.unwrap().unwrap();
    assert!(matches!(held.outputs["token"], Value::Secret(_)));
    assert_eq!(
        plain(&held.outputs),
        json!({"name": "second", "token": format!("agent-token-of-{}", held.id)})
    );
    let imported = rig.import("Cluster", &held.id).await.unwrap().unwrap();
    let updated = rig.update(&imported, json!({"name": "third"})).await.unwrap();
    assert_eq!(plain(&updated.outputs)["token"], Json::Null);
    assert!(!rig.calls().contains(&"ResetClusterToken".to_owned()));
}

#[tokio::test]
async fn the_lookup_passes_its_filters_on_and_names_what_it_misses() {
    let rig = Rig::start().await;
    let (live, newest) = (rig.cluster().await, rig.cluster().await);
    rig.fake.edit(&live, |cluster| {
        (cluster["isLive"], cluster["region"], cluster["cloudProvider"]) =
            (json!(true), json!("eu"), json!("AWS"))
    });
    let look_up = async |mut filters: Json| {
        filters["name"] = "main".into();
        rig.provider.look_up("devzero:resources:getClusterIdByName", &properties(&filters)).await
    };
    for (filters, id) in [
        (json!({}), &newest),
        (json!({"liveness": "PREFER_LIVE"}), &live),
        (json!({"region": "eu", "cloudProvider": "AWS", "liveness": "REQUIRE_LIVE"}), &live),
    ] {
        assert_eq!(plain(&look_up(filters).await.unwrap())["clusterId"], json!(id));
    }
    let message = words(look_up(json!({"region": "us"})).await);
    assert!(message.contains("`main`") && message.contains(TEAM_ID), "{message}");
    assert!(words(look_up(json!({"teamId": "other"})).await).contains("permission_denied"));
    assert!(words(look_up(json!({"liveness": "LIVE"})).await).contains("REQUIRE_LIVE"));
}
