//! The Kubernetes provider, which speaks protocol 6, on a real API server.

use plumb_testkit::json;
use plumb_testkit::services::Kubernetes;

use super::{assert_converged, edit, project, steps};

const PROGRAM: &str = "
resources:
  settings:
    type: kubernetes:ConfigMap
    properties:
      metadata: {name: settings}
      data: {colour: green}
  kind:
    type: kubernetes:Manifest
    properties:
      manifest:
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: widgets.example.test}
        spec:
          group: example.test
          scope: Namespaced
          names: {plural: widgets, kind: Widget}
          versions:
            - name: v1
              served: true
              storage: true
              schema:
                openAPIV3Schema:
                  type: object
                  properties:
                    spec:
                      type: object
                      properties: {size: {type: integer}, tags: {type: array, items: {type: string}}}
      wait: {conditions: [{type: Established, status: 'True'}]}
  widget:
    type: kubernetes:Manifest
    properties:
      manifest:
        apiVersion: example.test/v1
        kind: Widget
        metadata: {name: first, namespace: default}
        spec: {size: 9007199254740993, tags: [a, b]}
    options: {dependsOn: ['${kind}']}
outputs:
  size: ${widget.object.spec.size}
";

#[test]
fn a_custom_resource_is_deferred_until_its_definition_exists() {
    let cluster = Kubernetes::start();
    let stack = project(&["kubernetes"], PROGRAM);
    for (key, value) in cluster.settings().as_object().unwrap() {
        stack.ok(&[
            "config",
            "set",
            "--plaintext",
            &format!("kubernetes:{key}"),
            "--",
            value.as_str().unwrap(),
        ]);
    }
    let widget = || cluster.get("/apis/example.test/v1/namespaces/default/widgets/first");

    stack.ok(&["up", "--yes"]).says("defers `kubernetes_manifest` to the update");
    assert_eq!(
        widget().unwrap()["spec"],
        json!({"size": 9_007_199_254_740_993_u64, "tags": ["a", "b"]})
    );
    assert_converged(&stack);

    edit(&stack, "tags: [a, b]", "tags: [a, c]");
    edit(&stack, "green", "blue");
    // The provider has no move for this pair, but the state fits the new type as it is.
    let alias = "options: {aliases: [{type: 'kubernetes:index/configMap:ConfigMap'}]}";
    edit(&stack, "kubernetes:ConfigMap\n", &format!("kubernetes:ConfigMapV1\n    {alias}\n"));
    let plan = stack.ok(&["preview", "--json"]).json();
    assert_eq!(steps(&plan), ["update settings", "update widget"]);
    assert!(plan.to_string().contains("manifest.spec.tags[1]"), "{plan}");
    stack.ok(&["up", "--yes"]);
    assert_eq!(widget().unwrap()["spec"]["tags"], json!(["a", "c"]));

    let program = stack.read("Pulumi.yaml");
    edit(&stack, "example.test/v1\n        kind: Widget", "example.test/v1\n        kind: Gadget");
    edit(&stack, "  widget:\n", "  gadget:\n");
    edit(&stack, "${widget.", "${gadget.");
    stack
        .run(&["up", "--yes", "--skip-preview"])
        .fails()
        .says("still defers `kubernetes_manifest`")
        .says("dependsOn");
    assert!(widget().is_some());
    stack.write("Pulumi.yaml", program);

    stack.ok(&[
        "state",
        "delete",
        "--yes",
        stack.export().resource("settings")["urn"].as_str().unwrap(),
    ]);
    let identity = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "namespace": "default"});
    edit(&stack, alias, &format!("options: {{import: '{identity}'}}"));
    stack.ok(&["up", "--yes"]).says("1 imported");
    assert_eq!(stack.export().resource("settings")["id"], "default/settings");

    stack.ok(&["destroy", "--yes"]);
    assert!(
        widget().is_none()
            && cluster.get("/api/v1/namespaces/default/configmaps/settings").is_none()
    );
}
