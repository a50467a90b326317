//! The components of `yaml/v2`, and custom resources.

use plumb_testkit::{HttpServer, Json, Reply, json, wait_until};

use crate::rig::{Rig, SETTLED, UP, object, step_of};

pub fn definition(group: &str, kind: &str, scope: &str) -> Json {
    let plural = format!("{}s", kind.to_lowercase());
    let spec =
        json!({"type": "object", "properties": {"size": {"x-kubernetes-int-or-string": true}}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "creationTimestamp": null},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "preserveUnknownFields": false,
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
        "status": {"acceptedNames": {"kind": "", "plural": ""}, "conditions": []},
    })
}

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

#[test]
fn definitions_namespaces_and_their_objects_deploy_in_one_run_from_any_source() {
    let rig = Rig::new();
    let (space, group) =
        (format!("{}-more", rig.namespace), format!("{}.example.com", rig.namespace));
    let widget = |spec: &str| {
        format!(
            "apiVersion: {group}/v1\nkind: Widget\nmetadata: {{name: one, namespace: {space}}}\nspec: {spec}\n"
        )
    };
    let needing = format!(
        "{}  annotations:\n    config.kubernetes.io/depends-on: {group}/Gadget/wide\n",
        config_map("late")
    );
    rig.write("all/1.yaml", format!("---\n{}---\n# nothing\n---\n{needing}", widget("{size: 1}")));
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": space}});
    let mut widgets = definition(&group, "Widget", "Namespaced");
    let list = |widgets: &Json| {
        let items = [widgets, &definition(&group, "Gadget", "Cluster"), &namespace];
        json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
    };
    rig.write("all/2.json", list(&widgets));
    rig.write("all/notes.txt", "not a manifest");
    let windows =
        format!("\u{feff}{}data:\n  text: |\n    é\nimmutable: yes\n", config_map("windows"))
            .replace('\n', "\r\n");
    rig.write(
        "windows.yaml",
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let server = HttpServer::start(|_, _| Reply::ok(config_map("fetched")));
    let group_of_all = json!({
        "files": ["all/[0-9].*", format!("{}/app.yaml", server.url())],
        "objs": [{"apiVersion": format!("{group}/v1"), "kind": "Gadget", "metadata": {"name": "wide"}}],
        "yaml": {"fn::secret": format!("{}data: {{key: hidden-in-yaml}}\n", config_map("inline"))},
    });
    rig.declare(&json!({
        "app": object("yaml/v2:ConfigGroup", group_of_all),
        "file": object("yaml/v2:ConfigFile", json!({"file": "windows.yaml", "resourcePrefix": "", "skipAwait": true})),
    }));
    rig.ok(&["up", "--yes", "--diff"]).never_says("warning").never_says("hidden-in-yaml");
    rig.ok(SETTLED);
    assert_eq!(rig.files_containing("hidden-in-yaml"), [rig.path("Pulumi.yaml")]);
    let (state, own) = (rig.export(), &rig.namespace);
    let needs = |name: &str| state.resource(name)["dependencies"].to_string();
    let widget_name = format!("app:{space}/one");
    assert!(
        needs(&widget_name).contains(&format!("app:widgets.{group}"))
            && needs(&widget_name).contains("Namespace")
    );
    assert!(needs(&format!("app:{own}/late")).contains("::app:wide"));
    assert_eq!(
        state.resource(&format!("app:{own}/fetched"))["type"],
        "kubernetes:core/v1:ConfigMap"
    );
    assert_eq!(state.resource("app")["outputs"]["resources"].as_array().unwrap().len(), 8);
    let windows = &state.resource(&format!("{own}/windows"))["outputs"];
    assert_eq!((&windows["data"]["text"], &windows["immutable"]), (&json!("é\n"), &json!(true)));
    assert_eq!(windows["metadata"]["annotations"]["pulumi.com/skipAwait"], "true");

    // The server's present definition would refuse the new field.
    let fields = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
    widgets.pointer_mut(fields).unwrap()["colour"] = json!({"type": "string"});
    rig.write("all/2.json", list(&widgets));
    rig.write("all/1.yaml", widget("{size: 1, colour: red}"));
    assert_eq!(step_of(&rig.plan(&[]), &widget_name), "update spec.colour:config_changed");
    rig.ok(UP).says("2 updated").says("1 deleted");
    let live =
        rig.cluster.get(&format!("/apis/{group}/v1/namespaces/{space}/widgets/one")).unwrap();
    assert_eq!(live["spec"], json!({"size": 1, "colour": "red"}));
    rig.ok(SETTLED);

    rig.write(
        "all/1.yaml",
        format!("{}---\nkind: Secret\n---\napiVersion: v1\nkind: Secret\n", config_map("a")),
    );
    rig.write("all/3.yaml", "a: 1\n---\nb: *nowhere\n");
    (rig.run(UP).fails())
        .says("all/1.yaml:5: a manifest needs `apiVersion` and `kind`")
        .says("all/1.yaml:7: this Secret has no `metadata.name`")
        .says("all/3.yaml:3:4");
    assert!(rig.find("v1", "configmaps/fetched").is_some());
    rig.ok(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!(
        rig.cluster.get(&format!(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.{group}"
        )),
        None
    );
}

#[test]
fn a_yaml_program_names_a_custom_kind_and_its_patch_as_types() {
    let rig = Rig::new();
    let group = format!("{}.example.com", rig.namespace);
    let mut manifest = definition(&group, "Gadget", "Cluster");
    manifest.as_object_mut().unwrap().remove("status");
    let label =
        json!({"metadata": {"name": "${gadget.metadata.name}", "labels": {"patched": "yes"}}});
    let mut all = json!({
        "definition": object("apiextensions.k8s.io/v1:CustomResourceDefinition", manifest),
        "gadget": object(&format!("{group}/v1:Gadget"), json!({"metadata": {"name": "one"}, "spec": {"size": "10%"}})),
        "label": object(&format!("{group}/v1:GadgetPatch"), label),
    });
    // With no `dependsOn`, the create waits for its kind.
    rig.declare(&all);
    rig.ok(&["up", "--yes"]).never_says("warning");
    rig.ok(SETTLED);
    let path = format!("/apis/{group}/v1/gadgets/one");
    let live = rig.cluster.get(&path).unwrap();
    assert_eq!(
        (&live["spec"]["size"], &live["metadata"]["labels"]["patched"]),
        (&json!("10%"), &json!("yes"))
    );
    assert_eq!(rig.export().resource("gadget")["id"], "one");

    // The object outlives the version that it was made in.
    all["definition"]["properties"]["spec"]["versions"][0]["storage"] = false.into();
    all["definition"]["properties"]["spec"]["versions"][0]["served"] = false.into();
    let next = definition(&group, "Gadget", "Cluster")["spec"]["versions"][0]
        .to_string()
        .replace("\"v1\"", "\"v2\"");
    all["definition"]["properties"]["spec"]["versions"]
        .as_array_mut()
        .unwrap()
        .push(next.parse().unwrap());
    rig.deploy(&all);
    wait_until("v1 is gone", || rig.cluster.get(&format!("/apis/{group}/v1")).is_none());
    rig.ok(&["refresh", "--yes"]);
    assert_eq!(rig.export().resource("gadget")["outputs"]["apiVersion"], format!("{group}/v2"));
}
