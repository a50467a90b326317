//! Programs on the official SDKs, and the official provider's state.

use plumb_testkit::{json, tools};

use super::support::{SETTLED, UP, release, step_of};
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

/// Every kind of value that the two providers could store differently.
fn declare_both_ways(rig: &Rig, size: u32) {
    rig.write("values.yaml", "flag: yes\non: 010\nnested: {fromFile: 1.5}\n");
    rig.declare(&json!({
        "plain": release(json!({"name": "plain", "skipAwait": true})),
        "rich": release(json!({
            "name": "rich", "description": {"fn::secret": "a note"}, "maxHistory": 5, "atomic": true,
            "repositoryOpts": {"username": "reader"},
            "valueYamlFiles": [{"fn::fileAsset": "values.yaml"}],
            "values": {"nested": {"size": size, "token": {"fn::secret": "hush-hush"}}, "list": [1, {"fn::secret": "two"}]},
        })),
    }));
}

/// The resources are those that the official provider stored for the same program.
#[test]
fn the_official_providers_state_plans_no_change() {
    let rig = Rig::with_chart();
    declare_both_ways(&rig, 1);
    let own = "nested.size=1,nested.token=hush-hush,list={1,two}";
    rig.helm(&["install", "plain", "./app", "--server-side=false"]);
    rig.helm(&[
        "install",
        "rich",
        "./app",
        "--server-side=false",
        "-f",
        "values.yaml",
        "--set",
        own,
    ]);
    rig.ok(&["stack", "init", "dev"]);
    let mut state = rig.export().0;
    let resources = include_str!("official-state.json").replace("NAMESPACE", &rig.namespace);
    state["deployment"]["resources"] = serde_json::from_str(&resources).unwrap();
    rig.write("state.json", state.to_string());
    rig.ok(&["stack", "import", "--file", "state.json"]);
    rig.ok(&["preview", "--expect-no-changes"]);
    rig.ok(SETTLED);
    declare_both_ways(&rig, 2);
    assert_eq!(step_of(&rig.plan(&[]), "rich"), "update values.nested.size:config_changed");
}

#[test]
fn a_stack_alternates_between_the_official_provider_and_this_one() {
    let Some(peer) = tools::pulumi_peer() else { return };
    if !peer.with_file_name("pulumi-resource-kubernetes").is_file() {
        let note = b"SKIPPED: put the official pulumi-resource-kubernetes beside PULUMI_PEER\n";
        return std::io::Write::write_all(&mut std::io::stderr(), note).unwrap();
    }
    let rig = Rig::with_chart();
    let pulumi = |arguments: &[&str]| rig.pulumi(&peer, arguments).run().succeeds();
    declare_both_ways(&rig, 1);
    pulumi(&["stack", "init", "dev"]);
    pulumi(UP);
    rig.ok(&["preview", "--expect-no-changes"]);
    rig.ok(SETTLED);
    declare_both_ways(&rig, 2);
    rig.ok(UP);
    assert_eq!(rig.revisions("rich"), ["superseded", "deployed"]);
    pulumi(&["preview", "--expect-no-changes"]);
    pulumi(SETTLED);
    pulumi(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!(rig.revisions("rich").len(), 0);
}
