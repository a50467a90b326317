//! Objects through their whole life, beside other writers.

use plumb_testkit::{Json, json};

use crate::rig::{Rig, SETTLED, UP, annotated, object, step_of};

const PASSWORD: &str = "correct-horse-battery";
const ENCODED: &str = "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5";

/// In spellings that the server changes.
pub fn web() -> Json {
    let container = json!({
        "name": "main",
        "image": "web:1",
        "args": ["--quiet"],
        "ports": [{"containerPort": 53, "protocol": "UDP"}, {"containerPort": 53}],
        "env": [{"name": "FIRST", "value": "1"}, {"name": "EMPTY", "value": ""}],
        "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}},
    });
    let labels = json!({"app": "web"});
    let pod = json!({"containers": [container], "hostNetwork": false, "volumes": []});
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let spec = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": template});
    object(
        "apps/v1:Deployment",
        json!({"metadata": {"name": "web", "labels": {"tier": "front"}}, "spec": spec}),
    )
}

fn pod_of(resource: &mut Json) -> &mut Json {
    &mut resource["properties"]["spec"]["template"]["spec"]
}

#[test]
fn objects_converge_change_in_place_or_by_replacement_and_keep_their_secrets() {
    let rig = Rig::new();
    let secret = json!({"fn::secret": PASSWORD});
    let lone = json!({"containers": [{"name": "main", "image": "none"}], "tolerations": [{"key": "own", "operator": "Exists"}]});
    let mut all = json!({
        "space": object("core/v1:Namespace", json!({})),
        "settings": object("core/v1:ConfigMap", json!({"metadata": {"namespace": "${space.metadata.name}"}, "data": {"a": "1"}})),
        "login": object("core/v1:Secret", json!({"metadata": {"name": "login"}, "stringData": {"password": secret}})),
        "service": object("core/v1:Service", json!({"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}})),
        "address": object("core/v1:ConfigMap", json!({"metadata": {"name": "address"}, "data": {"ip": "${service.spec.clusterIP}"}})),
        "lone": annotated(object("core/v1:Pod", json!({"spec": lone})), "skipAwait", "true"),
        "web": web(),
    });
    let env = pod_of(&mut all["web"])["containers"][0]["env"].as_array_mut().unwrap();
    env.push(json!({"name": "PASSWORD", "value": secret}));
    rig.declare(&all);
    let said = rig.ok(&["up", "--yes", "--diff"]).never_says(PASSWORD).text();
    // Admission gives the pod more tolerations.
    assert_eq!(
        (said.matches("warning").count(), said.contains("`spec.tolerations`")),
        (1, true),
        "{said}"
    );
    rig.assert_clean();
    rig.ok(SETTLED).never_says("warning");
    let address = rig.find("v1", "services/web").unwrap()["spec"]["clusterIP"].clone();
    assert_eq!(rig.find("v1", "configmaps/address").unwrap()["data"]["ip"], address);
    assert_eq!(rig.find("v1", "secrets/login").unwrap()["data"]["password"], ENCODED);
    let id_of = |name| rig.export().resource(name)["id"].as_str().unwrap().to_owned();
    let (space, first) = (id_of("space"), id_of("settings"));
    assert!(first.starts_with(&format!("{space}/settings-")), "{first}");

    all["settings"]["properties"]["data"]["a"] = "2".into();
    all["login"]["properties"]["stringData"]["user"] = "admin".into();
    all["web"]["properties"]["metadata"]["labels"] = json!({});
    let pod = pod_of(&mut all["web"]);
    pod["containers"][0]["image"] = "web:2".into();
    pod["containers"][0]["resources"]["limits"]["cpu"] = "500m".into();
    pod["automountServiceAccountToken"] = false.into();
    rig.declare(&all);
    let plan = rig.plan(&[]);
    assert_eq!(step_of(&plan, "settings").split(' ').next(), Some("replace"));
    assert_eq!(step_of(&plan, "login"), "replace data:config_changed");
    let changed = [
        "metadata.labels.tier",
        "spec.template.spec.automountServiceAccountToken",
        "spec.template.spec.containers[0].image",
    ];
    assert_eq!(
        step_of(&plan, "web"),
        format!("update {}:config_changed", changed.join(":config_changed "))
    );
    assert_eq!(rig.find("apps/v1", "deployments/web").unwrap()["metadata"]["generation"], 1);
    rig.ok(UP).never_says("warning");
    rig.ok(SETTLED);
    let live = rig.find("apps/v1", "deployments/web").unwrap();
    assert_eq!(live["metadata"]["labels"], Json::Null);
    assert_eq!(live["spec"]["template"]["spec"]["automountServiceAccountToken"], false);
    assert_eq!(rig.find("v1", "secrets/login").unwrap()["data"]["user"], "YWRtaW4=");
    let maps = rig.cluster.get(&format!("/api/v1/namespaces/{space}/configmaps")).unwrap();
    assert_eq!(maps["items"].as_array().unwrap().len(), 1);
    assert_ne!(id_of("settings"), first);
    assert_eq!(rig.files_containing(PASSWORD), [rig.path("Pulumi.yaml")]);
    assert!(rig.files_containing(ENCODED).is_empty());

    // A new spelling is no change, and a value that turns secret leaves the state's clear text.
    all.as_object_mut().unwrap().retain(|name, _| !["space", "settings"].contains(&name.as_str()));
    pod_of(&mut all["web"])["containers"][0]["resources"]["limits"]["cpu"] = "0.50".into();
    pod_of(&mut all["web"])["hostPID"] = false.into();
    all["address"]["properties"]["data"]["ip"] = json!({"fn::secret": address});
    rig.deploy(&all).says("1 updated");
    assert!(!rig.export().resource("address").to_string().contains(address.as_str().unwrap()));
    assert_eq!(rig.cluster.get(&format!("/api/v1/namespaces/{space}")), None);
    rig.ok(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!(rig.find("apps/v1", "deployments/web"), None);
    assert_eq!(rig.find("apps/v1", "replicasets").unwrap()["items"], json!([]));
    rig.assert_no_processes();
}

#[test]
fn other_writers_fields_survive_hand_edits_are_undone_and_a_conflict_names_its_owner() {
    let rig = Rig::new();
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
    let mut all = json!({
        "web": web(),
        "role": object("rbac.authorization.k8s.io/v1:Role", json!({"metadata": {"name": "role"}, "rules": rules})),
        "gone": object("core/v1:ServiceAccount", json!({"metadata": {"name": "gone"}})),
    });
    all["web"]["options"] = json!({"ignoreChanges": ["spec.minReadySeconds"]});
    all["web"]["properties"]["spec"]["minReadySeconds"] = 1.into();
    rig.deploy(&all);
    let path = rig.path_of("apps/v1", "deployments/web");
    let apply_as = |manager: &str, metadata: Json, spec: Json| {
        let body = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec});
        rig.cluster
            .request("APPLY", &format!("{path}?fieldManager={manager}&force=true"), &body)
            .succeeds();
    };
    let containers = |list: Json| json!({"template": {"spec": {"containers": list}}});
    apply_as(
        "mesh",
        json!({"labels": {"mesh": "on"}}),
        containers(json!([{"name": "proxy", "image": "proxy"}])),
    );
    apply_as("tuner", json!({}), json!({"minReadySeconds": 7}));
    rig.ok(SETTLED);

    apply_as("kubectl-edit", json!({"labels": {"tier": "edited"}}), json!({}));
    let role = rig.path_of("rbac.authorization.k8s.io/v1", "roles/role");
    let mut narrowed = rules.clone();
    narrowed[0]["resourceNames"] = json!(["one"]);
    rig.cluster
        .request(
            "PATCH",
            &format!("{role}?fieldManager=kubectl-patch"),
            &json!({"rules": narrowed}),
        )
        .succeeds();
    rig.cluster
        .request("DELETE", &rig.path_of("v1", "serviceaccounts/gone"), &Json::Null)
        .succeeds();
    let plan = rig.plan(&["--refresh"]);
    assert_eq!(step_of(&plan, "web"), "update metadata.labels.tier:remote_changed");
    assert_eq!(step_of(&plan, "role"), "update rules[0].resourceNames:remote_changed");
    assert_eq!(step_of(&plan, "gone"), "create :remote_deleted");
    rig.ok(&[UP, &["--refresh"]].concat());
    let live = rig.cluster.get(&path).unwrap();
    assert_eq!(live["metadata"]["labels"], json!({"mesh": "on", "tier": "front"}));
    assert_eq!(live["spec"]["minReadySeconds"], 7);
    assert_eq!(live["spec"]["template"]["spec"]["containers"].as_array().unwrap().len(), 2);
    assert_eq!(rig.cluster.get(&role).unwrap()["rules"], rules);

    apply_as("rollouts", json!({}), containers(json!([{"name": "main", "image": "web:9"}])));
    let refused = rig.run(&["up", "--yes", "--refresh"]).fails();
    refused
        .says(r#"containers[name="main"].image is owned by `rollouts`"#)
        .says("pulumi.com/patchForce");
    all["web"]["properties"]["metadata"]["annotations"] = json!({"pulumi.com/patchForce": "true"});
    rig.declare(&all);
    rig.ok(&[UP, &["--refresh"]].concat());
    let live = rig.cluster.get(&path).unwrap();
    let images: Vec<_> = live["spec"]["template"]["spec"]["containers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["image"])
        .collect();
    assert_eq!(images, ["web:1", "proxy"]);
    assert_eq!(live["spec"]["minReadySeconds"], 7);
    rig.ok(SETTLED);
}

#[test]
fn an_existing_object_is_patched_imported_or_upserted_but_never_taken_silently() {
    let rig = Rig::new();
    for name in ["shared", "adopted"] {
        let body = json!({"metadata": {"name": name}, "data": {"theirs": "1"}});
        rig.cluster.request("POST", &rig.path_of("v1", "configmaps"), &body).succeeds();
    }
    let named =
        |token, name: &str, data| object(token, json!({"metadata": {"name": name}, "data": data}));
    let data_of = |name| rig.find("v1", &format!("configmaps/{name}")).map(|it| it["data"].clone());
    let twin = named("core/v1:ConfigMap", "twin", json!({"ours": "1"}));
    rig.declare(&json!({"taken": named("core/v1:ConfigMap", "shared", json!({"ours": "1"})), "one": twin, "two": twin}));
    let refused =
        rig.run(&["up", "--yes", "--continue-on-error"]).fails().says("unless it is deleted first");
    refused.says("shared: it already exists").says("twin: it already exists");
    assert_eq!(data_of("shared").unwrap(), json!({"theirs": "1"}));

    let mut all = json!({
        "patch": named("core/v1:ConfigMapPatch", "shared", json!({"ours": "1", "more": "1"})),
        "adopted": named("core/v1:ConfigMap", "adopted", json!({"theirs": "1"})),
    });
    all["adopted"]["options"] = json!({"import": "adopted"});
    rig.deploy(&all).says("1 imported").never_says("updated");
    assert_eq!(data_of("shared").unwrap(), json!({"theirs": "1", "ours": "1", "more": "1"}));
    rig.ok(SETTLED);
    all["patch"]["properties"]["data"] = json!({"ours": "2"});
    all["patch"]["properties"]["metadata"]["annotations"] =
        json!({"pulumi.com/patchFieldManager": "team"});
    rig.deploy(&all).says("1 updated");
    assert_eq!(data_of("shared").unwrap(), json!({"theirs": "1", "ours": "2"}));
    rig.deploy(&json!({}));
    assert_eq!(data_of("shared").unwrap(), json!({"theirs": "1"}));
    assert_eq!(data_of("adopted"), None);

    rig.declare(&json!({"taken": named("core/v1:ConfigMap", "shared", json!({"ours": "3"}))}));
    rig.plumb(UP).env("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "true").run().succeeds();
    assert_eq!(data_of("shared").unwrap(), json!({"theirs": "1", "ours": "3"}));

    // A renamed resource takes its object along.
    rig.declare(&json!({"renamed": named("core/v1:ConfigMap", "shared", json!({"new": "4"}))}));
    rig.plumb(UP).env("PULUMI_K8S_UPSERT_EXISTING_OBJECTS", "true").run().succeeds();
    assert_eq!(data_of("shared").unwrap(), json!({"theirs": "1", "new": "4"}));

    // Someone else's object of the same name is not deleted in its place.
    rig.cluster.request("DELETE", &rig.path_of("v1", "configmaps/shared"), &Json::Null).succeeds();
    rig.cluster
        .request("POST", &rig.path_of("v1", "configmaps"), &json!({"metadata": {"name": "shared"}}))
        .succeeds();
    rig.run(&["destroy", "--yes", "--skip-preview"]).fails().says("a newer one of the same name");
    assert!(data_of("shared").is_some());
}
