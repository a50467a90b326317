//! The inputs that change how `helm` installs and upgrades, each seen in the cluster.

use plumb_testkit::{Json, json, wait_until};

use super::support::{UP, config_map, release, workload};
use crate::rig::Rig;

fn hook(name: &str) -> Json {
    let mut hook = config_map(name);
    hook["metadata"]["annotations"] = json!({"helm.sh/hook": "pre-install,pre-upgrade"});
    hook
}

fn pod_names(rig: &Rig, app: &str) -> Vec<Json> {
    let pods = rig.find("v1", &format!("pods?labelSelector=app%3D{app}")).unwrap();
    pods["items"].as_array().unwrap().iter().map(|pod| pod["metadata"]["name"].clone()).collect()
}

/// Two releases, each with the options that the other lacks, so that each is seen on and off.
#[test]
fn each_option_changes_what_is_installed_and_upgraded() {
    let rig = Rig::with_chart();
    rig.chart("part", "2.0.0");
    rig.write("part/templates/all.yaml", "");
    rig.write("part/templates/NOTES.txt", "a note of the subchart");
    rig.chart("whole", "1.0.0");
    let dependencies =
        "dependencies: [{name: part, version: 2.0.0, repository: 'file://../part'}]\n";
    rig.write("whole/Chart.yaml", rig.read("whole/Chart.yaml") + dependencies);
    rig.write_script("post render", "#!/bin/sh\nsed 's/version: .1.0.0./version: rewritten/'\n");
    let elsewhere = format!("{}-new", rig.namespace);
    let program = |round: u32| {
        let values = |name: &str| {
            let objects = [hook(&format!("{name}-{round}")), workload("Deployment", name)];
            json!({format!("round{round}"): true, "objects": objects})
        };
        let mut loose = config_map("loose");
        loose["noSuchField"] = true.into();
        json!({
            "one": release(json!({
                "name": "one", "skipAwait": true, "values": values("one"), "description": "--a note",
                "disableWebhooks": true, "forceUpdate": true, "recreatePods": true, "maxHistory": 1,
                "reuseValues": true, "postrender": "./post render",
            })),
            "two": release(json!({
                "name": "two", "skipAwait": true, "values": values("two"), "chart": "whole",
                "disableCRDHooks": true, "reuseValues": true, "resetValues": true, "lint": true,
                "dependencyUpdate": true, "renderSubchartNotes": true,
            })),
            "three": release(json!({
                "namespace": elsewhere, "createNamespace": true, "disableOpenapiValidation": true,
                "values": {"objects": [loose]},
            })),
        })
    };
    rig.declare(&program(0));
    rig.ok(&["stack", "init", "dev"]);
    rig.ok(&["preview"]);
    assert!(!rig.exists("whole/charts"));
    rig.ok(UP);
    let has = |name: &str| rig.find("v1", &format!("configmaps/{name}")).is_some();
    assert_eq!([has("one-0"), has("two-0")], [false, true]);
    assert_eq!(rig.installed("one")["data"]["version"], "rewritten");
    rig.helm(&["get", "notes", "two"]).says("a note of the subchart");
    assert!(rig.cluster.get(&format!("/api/v1/namespaces/{elsewhere}/configmaps/loose")).is_some());
    let id = rig.export().resource("three")["id"].as_str().unwrap().to_owned();
    assert_eq!(id.strip_prefix(&format!("{elsewhere}/three-")).map(str::len), Some(8), "{id}");

    let pods = || ["one", "two"].map(|app| pod_names(&rig, app));
    wait_until("both have a pod", || pods().iter().all(|names| !names.is_empty()));
    let before = pods();
    for name in ["one", "two"] {
        let path = rig.path_of("v1", &format!("configmaps/{name}"));
        rig.cluster.request("PATCH", &path, &json!({"data": {"foreign": "kept"}})).succeeds();
    }
    rig.deploy(&program(1));
    assert_eq!([has("one-1"), has("two-1")], [true, false]);
    assert_eq!([pods()[0] == before[0], pods()[1] == before[1]], [false, true]);
    let foreign = ["one", "two"].map(|name| rig.installed(name)["data"]["foreign"].clone());
    assert_eq!(foreign, [Json::Null, "kept".into()]);
    assert_eq!(
        ["one", "two"].map(|name| rig.rendered(name)["round0"].clone()),
        [true.into(), Json::Null]
    );
    // Helm never drops the revision that was deployed when an upgrade began.
    rig.deploy(&program(2));
    assert_eq!(["one", "two"].map(|name| rig.revisions(name).len()), [2, 3]);
    rig.helm(&["status", "one"]).says("DESCRIPTION: --a note");
    assert_eq!(rig.export().resource("three")["id"], id);
    rig.ok(super::support::SETTLED).never_says("files have changed");
}
