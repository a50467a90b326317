//! Programs on Pulumi's published SDKs, and the state that Pulumi's provider writes.

use plumb_testkit::{Json, json, tools};

use crate::manifests::definition;
use crate::objects::web;
use crate::rig::{Rig, SETTLED, UP, annotated, object, step_of};

const MANIFEST: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: NAME}\ndata: {from: file}\n";

const TYPESCRIPT: &str = r#"
import * as fs from "node:fs";
import * as k8s from "@pulumi/kubernetes";

const provider = new k8s.Provider("own", { enableConfigMapMutable: true, kubeClientSettings: { qps: 100 } });
const manifest = JSON.parse(fs.readFileSync("definition.json", "utf8"));
const definition = new k8s.apiextensions.v1.CustomResourceDefinition("definition", manifest, { provider });
const gadget = new k8s.apiextensions.CustomResource(
    "gadget",
    { apiVersion: `${manifest.spec.group}/v1`, kind: "Gadget", metadata: {}, spec: { size: 3 } },
    { provider, dependsOn: definition },
);
new k8s.core.v1.ConfigMap("settings", { metadata: { name: "settings" }, data: { round: process.env.ROUND ?? "" } }, { provider });
const file = new k8s.yaml.v2.ConfigFile("file", { file: "new.yaml" }, { provider });
new k8s.yaml.ConfigFile("older", { file: "old.yaml" });
export const kinds = file.resources.apply((all) => all.map((one) => one.kind));
export const name = gadget.metadata.name;
export const phase = k8s.core.v1.Namespace.get("system", "kube-system").status.phase;
"#;

const PYTHON: &str = r#"
import pulumi
import pulumi_kubernetes as k8s

provider = k8s.Provider("own", suppress_deprecation_warnings=True)
options = pulumi.ResourceOptions(provider=provider)
login = k8s.core.v1.Secret("login", string_data={"password": "open" + "-sesame"}, opts=options)
service = k8s.core.v1.Service(
    "front", spec=k8s.core.v1.ServiceSpecArgs(ports=[k8s.core.v1.ServicePortArgs(port=80)])
)
k8s.core.v1.ServicePatch(
    "labelled", metadata={"name": service.metadata.name, "labels": {"login": login.metadata.name}}
)
group = k8s.yaml.v2.ConfigGroup("group", files=["new.yaml"])
k8s.yaml.ConfigFile("older", file="old.yaml")
pulumi.export("address", service.spec.cluster_ip)
pulumi.export("name", service.metadata.name)
pulumi.export("data", group.resources.apply(lambda resources: resources[0].data))
"#;

fn with_manifests() -> Rig {
    let rig = Rig::new();
    ["new", "old"]
        .iter()
        .for_each(|name| rig.write(format!("{name}.yaml"), MANIFEST.replace("NAME", name)));
    rig
}

#[test]
fn a_typescript_program_runs_unchanged() {
    let mut rig = with_manifests();
    rig.typescript(TYPESCRIPT);
    let group = format!("{}.example.com", rig.namespace);
    let manifest = definition(&group, "Gadget", "Cluster").to_string();
    rig.write(
        "definition.json",
        manifest.replace("x-kubernetes-int-or-string", "x_kubernetes_int_or_string"),
    );
    rig.plumb(&["up", "--yes"]).env("ROUND", "1").run().succeeds().never_says("warning");
    let outputs = rig.outputs();
    assert_eq!((&outputs["kinds"], &outputs["phase"]), (&json!(["ConfigMap"]), &json!("Active")));
    let gadget = format!("/apis/{group}/v1/gadgets/{}", outputs["name"].as_str().unwrap());
    assert_eq!(rig.cluster.get(&gadget).unwrap()["spec"]["size"], 3);
    assert!(rig.find("v1", "configmaps/old").is_some());
    let again = rig.plumb(&[UP, &["--refresh"]].concat()).env("ROUND", "2").run().succeeds();
    again.says("1 updated").never_says("replaced").never_says("created");
    rig.ok(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!(rig.cluster.get(&gadget), None);
}

#[test]
fn a_python_program_runs_unchanged() {
    let mut rig = with_manifests();
    rig.python(PYTHON);
    rig.ok(&["up", "--yes"]).never_says("warning");
    rig.ok(SETTLED);
    let outputs = rig.outputs();
    let service =
        rig.find("v1", &format!("services/{}", outputs["name"].as_str().unwrap())).unwrap();
    assert_eq!(
        (&outputs["address"], &outputs["data"]["from"]),
        (&service["spec"]["clusterIP"], &json!("file"))
    );
    assert!(service["metadata"]["labels"]["login"].as_str().unwrap().starts_with("login-"));
    assert!(rig.files_containing("open-sesame").is_empty());
}

/// Pulumi's provider, in its later releases, creates with a POST under a manager of another name than the one it stores,
/// and stores the inputs in the server's spelling.
fn as_pulumi_made_it(rig: &Rig, resource: &mut Json, path: &str, inputs: &Json) {
    let created =
        rig.cluster.request("POST", &format!("{path}?fieldManager=pulumi-kubernetes"), inputs);
    let mut outputs = created.succeeds().json();
    outputs["__inputs"] = inputs.clone();
    outputs["__fieldManager"] = "pulumi-kubernetes-0a1b2c3d".into();
    outputs["__initialApiVersion"] = inputs["apiVersion"].clone();
    resource["id"] =
        format!("{}/{}", rig.namespace, inputs["metadata"]["name"].as_str().unwrap()).into();
    (resource["inputs"], resource["outputs"]) = (inputs.clone(), outputs);
    resource.as_object_mut().unwrap().remove("plumb");
}

#[test]
fn the_state_of_pulumis_provider_plans_no_change_and_its_fields_can_be_removed() {
    let rig = Rig::new();
    let mut all =
        json!({"web": web(), "settings": object("core/v1:ConfigMap", json!({"data": {"a": "1"}}))});
    rig.deploy(&all);
    let mut state = rig.export().0;
    rig.ok(&["destroy", "--yes", "--skip-preview"]);
    for resource in state["deployment"]["resources"].as_array_mut().unwrap() {
        let mut inputs = resource["inputs"].clone();
        if inputs["kind"] == "Deployment" {
            let pod = inputs["spec"]["template"]["spec"].as_object_mut().unwrap();
            pod.retain(|key, _| key == "containers");
            pod["containers"][0]["resources"]["limits"] = json!({"cpu": "500m", "memory": "1Gi"});
            pod["containers"][0]["env"][1] = json!({"name": "EMPTY"});
            as_pulumi_made_it(&rig, resource, &rig.path_of("apps/v1", "deployments"), &inputs);
        } else if inputs["kind"] == "ConfigMap" {
            inputs["metadata"]["labels"] = json!({"app.kubernetes.io/managed-by": "pulumi"});
            as_pulumi_made_it(&rig, resource, &rig.path_of("v1", "configmaps"), &inputs);
        }
    }
    rig.plumb(&["stack", "import"]).stdin(state.to_string()).run().succeeds();
    rig.assert_clean();
    rig.ok(&[UP, &["--refresh", "--expect-no-changes"]].concat()).never_says("warning");

    all["web"]["properties"]["metadata"]["labels"] = json!({"other": "1"});
    all["web"]["properties"]["spec"]["template"]["spec"]["containers"][0]["image"] = "web:2".into();
    all["web"]["properties"]["spec"]["template"]["spec"]["containers"][0]["ports"][1]["containerPort"] =
        54.into();
    rig.declare(&all);
    assert!(!step_of(&rig.plan(&[]), "web").contains("remote"));
    rig.ok(&["up", "--yes"]).says("1 updated").never_says("warning");
    assert_eq!(
        rig.find("apps/v1", "deployments/web").unwrap()["metadata"]["labels"],
        json!({"other": "1"})
    );
    rig.ok(SETTLED);
}

#[test]
fn objects_alternate_between_the_official_provider_and_this_one() {
    let Some(peer) = tools::pulumi_peer() else { return };
    if !peer.with_file_name("pulumi-resource-kubernetes").is_file() {
        let note =
            b"SKIPPED: objects need the official pulumi-resource-kubernetes beside PULUMI_PEER\n";
        return std::io::Write::write_all(&mut std::io::stderr(), note).unwrap();
    }
    let rig = with_manifests();
    let pulumi = |arguments: &[&str]| rig.pulumi(&peer, arguments).run().succeeds();
    let mut all = json!({
        "web": annotated(web(), "skipAwait", "true"),
        "login": object("core/v1:Secret", json!({"stringData": {"password": "open-sesame"}})),
        "file": object("yaml/v2:ConfigFile", json!({"file": "new.yaml"})),
        "patch": object("core/v1:NamespacePatch", json!({"metadata": {"name": rig.namespace, "labels": {"a": "1"}}})),
    });
    all["web"]["properties"]["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]
        ["cpu"] = "0.5".into();
    rig.declare(&all);
    pulumi(&["stack", "init", "dev"]);
    pulumi(UP);
    // Only the official provider stores the server's spelling.
    assert!(rig.export().resource("web")["inputs"].to_string().contains("500m"));
    rig.assert_clean();
    rig.ok(SETTLED);
    all["web"]["properties"]["metadata"]["labels"] = json!({"other": "1"});
    all["patch"]["properties"]["metadata"]["labels"] = json!({"b": "1"});
    rig.deploy(&all).says("2 updated");
    pulumi(SETTLED);
    pulumi(&["destroy", "--yes", "--skip-preview"]);
}
