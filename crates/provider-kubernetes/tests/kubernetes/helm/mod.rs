//! Helm releases, with the real `helm`.

mod failures;
mod official;
mod options;
mod plans;
mod sources;
mod support;

use plumb_testkit::{json, tools};

use self::support::UP;
use crate::rig::Rig;

fn example() -> Rig {
    let (rig, folder) = (Rig::new(), tools::repository().join("examples/helm"));
    for file in rig.files(&folder) {
        rig.write(file.strip_prefix(&folder).unwrap_or(&file), rig.read(folder.join(&file)));
    }
    rig
}

#[test]
fn the_example_says_what_it_waits_for_converges_and_is_destroyed() {
    let rig = example();
    let mut up = rig.spawn(UP);
    let awaited = format!("waiting for Deployment {}/site, which does not have", rig.namespace);
    up.wait_for_output(&awaited);
    rig.cluster.run_pods(&rig.namespace);
    up.wait().succeeds().says("enough pods ready (0 of 1)");
    let objects = json!({"ConfigMap/v1": ["site"], "Deployment.apps/apps/v1": ["site"], "Secret/v1": ["site"]});
    assert_eq!(rig.outputs(), json!({"revision": 1, "objects": objects}));
    assert_eq!(
        rig.find("v1", "configmaps/site").unwrap()["data"]["index.html"],
        "Hello from production"
    );
    rig.ok(&["preview", "--refresh", "--expect-no-changes"]);
    rig.ok(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!((rig.find("apps/v1", "deployments/site"), rig.revisions("site").len()), (None, 0));
}

#[test]
fn a_release_passes_the_conformance_harness() {
    example().ok(&["provider", "test", "--yes", "--examples", "conformance.yaml", "kubernetes"]);
}
