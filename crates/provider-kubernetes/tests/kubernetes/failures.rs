//! Each failure gives its cause and leaves a state that the next `up` repairs.

use std::sync::Mutex;

use plumb_testkit::{HttpServer, Json, Reply, free_port, json};

use crate::rig::{Rig, SETTLED, UP, annotated, object, step_of};

fn account(name: &str, label: &str) -> Json {
    object(
        "core/v1:ServiceAccount",
        json!({"metadata": {"name": name, "labels": {"round": label}}}),
    )
}

fn at_server(rig: &Rig, server: String) -> Json {
    let mut kubeconfig = rig.kubeconfig();
    kubeconfig["clusters"][0]["cluster"]["server"] = server.into();
    kubeconfig
}

#[test]
fn an_unreachable_cluster_is_previewed_and_fails_the_rest_unless_a_switch_says_otherwise() {
    let rig = Rig::new();
    rig.deploy(&json!({"old": account("old", "1")}));
    let before = rig.export().resource("old").clone();
    rig.declare(&json!({"old": account("old", "2"), "new": account("new", "2")}));
    let server = format!("https://127.0.0.1:{}", free_port());
    let cause = format!("the cluster at {server} is unreachable: Connection refused");
    rig.set_kubeconfig(&at_server(&rig, server));
    assert_eq!(step_of(&rig.plan(&[]), "old"), "update metadata.labels.round:config_changed");
    rig.run(&["up", "--yes"]).fails().says("could not be checked").says(&cause);
    rig.run(&["refresh", "--yes"]).fails().says(&cause).says("PULUMI_K8S_DELETE_UNREACHABLE");
    rig.run(&["destroy", "--yes", "--skip-preview"]).fails().says(&cause);
    let state = rig.export();
    state.assert_valid();
    assert!(state.pending_operations().is_empty());
    assert_eq!(state.resource("old")["outputs"], before["outputs"]);

    rig.declare(&json!({"old": account("old", "2")}));
    let skipping = rig.plumb(&[UP, &["--refresh", "--expect-no-changes"]].concat());
    skipping
        .env("PULUMI_K8S_SKIP_UPDATE_UNREACHABLE", "true")
        .run()
        .succeeds()
        .says("skipUpdateUnreachable");

    // Without a kubeconfig, the object stays in the namespace that it has.
    let lost =
        rig.plumb(&["preview", "--json"]).env("KUBECONFIG", rig.path("missing")).run().succeeds();
    assert_eq!(step_of(&lost.json(), "old"), "update metadata.labels.round:config_changed");
    // Something that answers 404 to everything has not seen the object deleted.
    let stranger = HttpServer::start(|_, _| Reply::status(404));
    rig.set_kubeconfig(&at_server(&rig, stranger.url()));
    rig.run(&["refresh", "--yes"]).fails().says("is not a Kubernetes API server");
    assert_eq!(stranger.received()[0].header("authorization"), None);

    rig.set_kubeconfig(&rig.kubeconfig());
    rig.deploy(&json!({"old": account("old", "2"), "new": account("new", "2")}));
    rig.ok(SETTLED);

    rig.set_kubeconfig(&at_server(&rig, format!("https://127.0.0.1:{}", free_port())));
    let forgetting = |arguments: &[&str]| {
        rig.plumb(arguments).env("PULUMI_K8S_DELETE_UNREACHABLE", "true").run()
    };
    rig.declare(&json!({"old": account("old", "2")}));
    forgetting(UP).succeeds().says("1 deleted");
    forgetting(&["refresh", "--yes"]).succeeds();
    assert!(!rig.export().names().contains(&"old"));
}

#[test]
fn an_expired_token_is_named_and_never_taken_for_a_lost_cluster() {
    let rig = Rig::new();
    rig.deploy(&json!({"old": account("old", "1")}));
    let mut expired = rig.kubeconfig();
    expired["users"][0]["user"]["token"] = "token-of-yesterday".into();
    rig.set_kubeconfig(&expired);
    rig.declare(&json!({"old": account("old", "2"), "new": account("new", "2")}));
    for command in [&["preview"][..], UP, &["refresh", "--yes"]] {
        let refused = rig.plumb(command).env("PULUMI_K8S_DELETE_UNREACHABLE", "true").run().fails();
        refused
            .says("refused the credentials (401")
            .says("may have expired")
            .never_says("token-of-yesterday");
    }
    rig.set_kubeconfig(&rig.kubeconfig());
    rig.ok(UP).says("1 created").says("1 updated");
    rig.assert_clean();
}

#[test]
fn a_rejected_manifest_fails_the_preview_and_changes_nothing() {
    let rig = Rig::new();
    let service = |name: &str, port: Json| {
        object("core/v1:Service", json!({"metadata": {"name": name}, "spec": {"ports": [port]}}))
    };
    rig.deploy(&json!({"old": service("old", json!({"port": 80}))}));
    rig.declare(&json!({"old": service("old", json!({"port": 99999})), "new": service("new", json!({"port": 80, "prot": "UDP"}))}));
    rig.run(&["up", "--yes"]).fails().says("preview failed").never_says("Updating");
    let refused = rig.run(&[UP, &["--continue-on-error"]].concat()).fails();
    refused.says("must be between 1 and 65535").says(".prot: field not declared in schema");
    assert!(rig.export().pending_operations().is_empty());
    assert_eq!(rig.find("v1", "services/old").unwrap()["spec"]["ports"][0]["port"], 80);
    rig.deploy(&json!({"old": service("old", json!({"port": 81})), "new": service("new", json!({"port": 80}))}));
    rig.ok(SETTLED);
}

#[test]
fn assets_and_other_unusable_inputs_are_refused_by_name() {
    let rig = Rig::new();
    let data = json!({
        "page.html": {"fn::stringAsset": "hello"},
        "site": {"fn::assetArchive": {"a": {"fn::stringAsset": "a"}}},
    });
    let files = object(
        "core/v1:ConfigMap",
        json!({"kind": "Secret", "metadata": {"name": "../escape"}, "data": data}),
    );
    rig.declare(&json!({"files": annotated(annotated(files, "waitFor", "Ready"), "timeoutSeconds", "soon")}));
    (rig.run(UP).fails())
        .says(r#"`data["page.html"]` is an asset, which a Kubernetes object cannot hold"#)
        .says("`data.site` is an archive")
        .says("`kind` must be `ConfigMap`")
        .says("`metadata.name` cannot be")
        .says("`pulumi.com/timeoutSeconds` must be a whole number")
        .says("Pulumi.yaml:");

    rig.declare(&json!({"chart": object("helm.sh/v4:Chart", json!({}))}));
    rig.run(&["preview"]).fails().says("has no `kubernetes:helm.sh/v4:Chart`");

    rig.declare(&json!({"one": account("one", "1")}));
    let stack = rig.read("Pulumi.dev.yaml");
    for (setting, value, message) in [
        ("renderYamlToDirectory", "out", "renderYamlToDirectory"),
        ("enableServerSideApply", "false", "no client-side apply"),
        ("strictMode", "true", "forbids the default provider"),
    ] {
        rig.write(
            "Pulumi.dev.yaml",
            format!(
                "{stack}config:
  kubernetes:{setting}: {value}
"
            ),
        );
        rig.run(&["preview"]).fails().says(message);
    }
}

#[test]
fn a_create_whose_answer_is_lost_is_found_by_its_field_manager() {
    let (rig, made) = (Rig::new(), Mutex::new(None));
    let server = HttpServer::start(move |request, _| {
        let mut made = made.lock().unwrap();
        let kinds =
            json!([{"name": "serviceaccounts", "kind": "ServiceAccount", "namespaced": true}]);
        match (request.url.split_once("fieldManager="), &*made) {
            (Some((_, query)), _) => {
                let mut object: Json = serde_json::from_slice(&request.body).unwrap();
                object["metadata"]["managedFields"] = json!([{"manager": query.split('&').next()}]);
                Reply::json(201, made.insert(object)).cut_off()
            }
            _ if request.url.ends_with("/api") => Reply::json(200, &json!({"kind": "APIVersions"})),
            _ if request.url.ends_with("/api/v1") => Reply::json(200, &json!({"resources": kinds})),
            (_, Some(object)) => Reply::json(200, object),
            (_, None) => Reply::status(404),
        }
    });
    rig.set_kubeconfig(&at_server(&rig, server.url()));
    rig.deploy(&json!({"one": account("one", "1")}));
    assert_eq!(rig.export().resource("one")["id"], format!("{}/one", rig.namespace));
    assert_eq!(server.urls().iter().filter(|url| url.contains("fieldManager")).count(), 1);
}
