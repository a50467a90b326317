//! The example, and the conformance harness on its cases.

use plumb_testkit::json;
use plumb_testkit::tools::repository;

use crate::rig::{PROVIDER, Rig, SETTLED};

fn with_example() -> Rig {
    let rig = Rig::new();
    for name in ["Pulumi.yaml", "access.yaml", "conformance.yaml"] {
        rig.write(name, rig.read(repository().join("examples/kubernetes").join(name)));
    }
    rig
}

#[test]
fn the_example_deploys_settles_and_is_destroyed() {
    let rig = with_example();
    let up = rig.spawn(&["up", "--yes"]);
    rig.cluster.run_pods(&rig.namespace);
    up.wait().succeeds().never_says("warning");
    rig.ok(SETTLED);
    let report = json!({"status": {"collisionCount": 1}});
    rig.cluster
        .request("PATCH", &rig.path_of("apps/v1", "deployments/hello/status"), &report)
        .succeeds();
    rig.ok(&["drift"]);
    let service = rig.find("v1", "services/hello").unwrap();
    assert_eq!(rig.outputs()["address"], service["spec"]["clusterIP"]);
    rig.ok(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!(rig.find("v1", "services/hello"), None);
}

#[test]
fn objects_and_patches_pass_the_conformance_harness() {
    let rig = with_example();
    let report = rig
        .ok(&["provider", "test", "--yes", "--json", "--examples", "conformance.yaml", PROVIDER])
        .json();
    assert_eq!(report["passed"], true, "{report:#}");
    assert_eq!(report["cases"].as_array().unwrap().len(), 5);
    plumb_provider_sdk::verify::<plumb_provider_kubernetes::Kubernetes>().unwrap();
}
