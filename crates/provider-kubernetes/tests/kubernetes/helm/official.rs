//! Programs on the official SDKs, and the official provider's state.

use plumb_testkit::{json, tools};

use super::support::{SETTLED, UP};
use crate::rig::Rig;

fn program(name: &str) -> String {
    std::fs::read_to_string(tools::repository().join("tests/programs").join(name)).unwrap()
}

fn installs_imports_upgrades_and_destroys(mut rig: Rig) {
    rig.write("values.yaml", "fromFile: 1\n");
    rig.helm(&["install", "earlier", "./app", "--set", "size=3"]);
    let namespace = rig.namespace.clone();
    rig.set_env("NAMESPACE", &namespace).set_env("SIZE", "1");
    rig.ok(UP);
    let outputs = rig.outputs();
    let name = outputs["name"].as_str().unwrap();
    assert_eq!(outputs["objects"], json!({"ConfigMap/v1": [name]}));
    assert_eq!(rig.rendered(name), json!({"fromFile": 1, "size": 1, "token": "hush-hush"}));
    assert_eq!(rig.export().resource("earlier")["id"], format!("{namespace}/earlier"));
    assert_eq!(rig.revisions("earlier"), ["deployed"]);
    rig.ok(SETTLED);

    rig.set_env("SIZE", "2").ok(UP);
    assert_eq!((&rig.rendered(name)["size"], &rig.outputs()["revision"]), (&json!(2), &json!(2)));
    rig.ok(SETTLED);
    rig.ok(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!([rig.revisions(name).len(), rig.revisions("earlier").len()], [0, 0]);
}

#[test]
fn a_typescript_program_runs_unchanged() {
    let mut rig = Rig::with_chart();
    rig.typescript(&program("helm.ts"));
    installs_imports_upgrades_and_destroys(rig);
}

#[test]
fn a_python_program_runs_unchanged() {
    let mut rig = Rig::with_chart();
    rig.python(&program("helm.py"));
    installs_imports_upgrades_and_destroys(rig);
}
