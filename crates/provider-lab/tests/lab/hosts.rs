//! The binary under real hosts.

use std::path::Path;

use plumb_testkit::{Output, Sandbox, tools};
use serde_json::json;

use crate::bench::Remote;

const TOKEN: &str = "token-quince";

const PROGRAM: &str = r#"
resources:
  a:
    type: lab:Server
    properties:
      name: a
      team: t
      title: Big
      comment: first
      ratio: 0.7
      paused: false
      labels: [x, y]
      tags: {a: "1"}
      ports: [{number: 1}, {number: 2, open: false}]
      retention: 1h
      triggers: [pod_reschedule]
      extra: {list: [1, two]}
      owner: me
      password: pass-pear
      boots: 1
  b:
    type: lab:Server
    properties: {name: b, title: "r${a.revision}", tags: {tier: "${a.tier}"}}
outputs:
  key: ${a.key}
  names: {"fn::invoke": {function: "lab:getServers", arguments: {prefix: "${a.id}"}, return: names}}
"#;

const CONFIGURATION: &str = r#"
terraform {
  required_providers {
    lab = { source = "example.com/plumb/lab" }
  }
}
resource "lab_server" "a" {
  name      = "a"
  team      = "t"
  title     = "Big"
  comment   = "first"
  ratio     = 0.7
  paused    = false
  labels    = ["x", "y"]
  tags      = { a = "1" }
  retention = "1h"
  triggers  = ["pod_reschedule"]
  extra     = { list = [1, "two"] }
  owner     = "me"
  password  = "pass-pear"
  boots     = 1
  ports { number = 1 }
  ports {
    number = 2
    open   = false
  }
  limits { cpu = 2 }
  timeouts { create = "10m" }
}
resource "lab_server" "b" {
  name  = "b"
  title = "r${lab_server.a.revision}"
  tags  = { boots = lab_server.a.status[0].boots_left }
}
data "lab_servers" "all" { depends_on = [lab_server.b] }
output "names" { value = join("+", data.lab_servers.all.names) }
"#;

pub fn laboratory() -> (Sandbox, Remote) {
    let mut sandbox = Sandbox::for_provider(env!("CARGO_BIN_EXE_plumb-provider-lab"), "lab");
    let folder = sandbox.root().join("service");
    std::fs::create_dir(&folder).unwrap();
    sandbox.set_env("LAB_FOLDER", &folder).set_env("LAB_TOKEN", TOKEN);
    (sandbox, Remote::at(&folder))
}

/// Edits that rules skip, and one that the next apply must undo.
fn meddle(remote: &Remote) {
    remote.edit(|it| {
        (it["owner"], it["tags"]["b"], it["ratio"]) = (json!("them"), json!("2"), json!(0.5))
    });
}

#[track_caller]
fn assert_mended(remote: &Remote) {
    let sent = &remote.object()["request"];
    assert_eq!([&sent["owner"], &sent["tags"]["b"], &sent["tier"]], ["them", "2", "tier-1"]);
    assert_eq!(sent["ratio"], 0.7);
}

fn lifecycle_under_pulumis_protocol(peer: Option<&Path>) {
    let (sandbox, remote) = laboratory();
    let run = |line: &str| -> Output {
        let arguments: Vec<&str> = line.split(' ').collect();
        let engine =
            peer.map_or_else(|| sandbox.plumb(&arguments), |it| sandbox.pulumi(it, &arguments));
        engine.run().never_says(TOKEN).never_says("key-of-a").never_says("pass-pear")
    };
    sandbox.program(PROGRAM);
    run("stack init dev").succeeds();
    run("up --yes").succeeds().says("the service returned another value for `title`");
    assert_eq!(remote.object()["cooldownMinutes"], 300);
    assert_eq!(run("stack output names --json").json(), json!(["a"]));
    run("preview --expect-no-changes").succeeds();
    run("refresh --yes --expect-no-changes").succeeds();
    run("preview --expect-no-changes").succeeds();
    for secret in [TOKEN, "key-of-a", "pass-pear"] {
        let leaks = sandbox.files_containing(secret);
        assert!(!leaks.iter().any(|file| file.starts_with(sandbox.backend())), "{leaks:?}");
    }

    meddle(&remote);
    run("up --yes --refresh").succeeds();
    assert_mended(&remote);
    run("preview --refresh --expect-no-changes").succeeds();

    let import = "  c:\n    options: {import: t/c}\n    type: lab:Server\n    properties: {name: c, team: t}\n  b:\n";
    std::fs::write(remote.0.join("c.json"), r#"{"name": "c", "cooldownMinutes": 300}"#).unwrap();
    sandbox.program(&PROGRAM.replace("  b:\n", import));
    remote.calls();
    run("up --yes").succeeds().says("1 imported");
    assert!(remote.calls().split(' ').all(|call| call == "get" || call == "list"));

    sandbox.program(&PROGRAM.replace("name: b,", "name: e, boots: -1,"));
    run("up --yes").fails().says("it has no capacity");
    run("destroy --yes").succeeds().says("its disks stay");
    assert!(["a", "b", "c", "e"].iter().all(|id| !remote.0.join(format!("{id}.json")).exists()));
}

#[test]
fn a_whole_life_under_plumb() {
    lifecycle_under_pulumis_protocol(None);
}

#[test]
fn plumb_does_not_repeat_a_create_whose_answer_was_lost() {
    let (sandbox, remote) = laboratory();
    sandbox.program("resources:\n  a: {type: 'lab:Server', properties: {name: a}}");
    remote.fail("create lost");
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.run(&["up", "--yes"]).fails().says("create failed: no answer");
    remote.fail("");
    sandbox.run(&["up", "--yes"]).fails().says("--import-pending-creates");
    assert_eq!(remote.calls(), "create");
}

#[test]
fn a_whole_life_under_pulumi() {
    if let Some(peer) = tools::pulumi_peer() {
        lifecycle_under_pulumis_protocol(Some(&peer));
    }
}

#[test]
fn a_whole_life_under_opentofu() {
    let (sandbox, remote) = laboratory();
    let tofu = |line: &str| {
        let mut arguments: Vec<&str> = line.split(' ').collect();
        arguments.insert(1, "-no-color");
        sandbox.command(tools::tofu(), &arguments).run().never_says(TOKEN).never_says("key-of-a")
    };
    sandbox.write("main.tf", CONFIGURATION.replace("pod_reschedule", "Evict"));
    tofu("plan").fails().says("`triggers[0]` must be one of `on_schedule`");
    sandbox.write("main.tf", CONFIGURATION);
    tofu("apply -auto-approve").succeeds().says("names = \"a+b\"");
    assert_eq!(remote.object()["cooldownMinutes"], 30);
    tofu("plan -detailed-exitcode").succeeds();

    meddle(&remote);
    tofu("apply -auto-approve").succeeds().says("0 added, 2 changed");
    assert_mended(&remote);
    assert!(sandbox.read("terraform.tfstate").contains("key-of-a"));
    let respelt = CONFIGURATION.replace("\"1h\"", "\"60m\"");
    sandbox.write("main.tf", &respelt);
    tofu("plan -detailed-exitcode").succeeds();

    remote.fail("get denied");
    tofu("plan").fails().says("is denied (trace ID t-1)");
    remote.fail("");
    std::fs::remove_file(remote.0.join("b.json")).unwrap();
    std::fs::write(
        remote.0.join("c.json"),
        r#"{"name": "c", "cooldownMinutes": 30, "comment": ""}"#,
    )
    .unwrap();
    let import = "import {\n to = lab_server.c\n id = \"t/c\"\n}\nresource \"lab_server\" \"c\" {\n name = \"c\"\n team = \"t\"\n}\n";
    sandbox.write("main.tf", respelt.replace("cpu = 2", "pool = \"p\"") + import);
    tofu("apply -auto-approve").succeeds().says("1 imported, 2 added, 0 changed, 1 destroyed");

    sandbox.write("main.tf", CONFIGURATION.replace("name  = \"b\"", "name = \"e\"\n boots = -1"));
    tofu("apply -auto-approve").fails().says("it has no capacity");
    assert!(sandbox.read("terraform.tfstate").contains("tainted"));
    tofu("destroy -auto-approve").succeeds().says("its disks stay");
    assert!(["a", "b", "c", "e"].iter().all(|id| !remote.0.join(format!("{id}.json")).exists()));
    sandbox.assert_no_processes();
}

#[test]
fn plumb_hosts_the_same_binary_as_a_terraform_provider() {
    let (sandbox, remote) = laboratory();
    let binary = sandbox.root().join("provider/terraform-provider-lab");
    let packages =
        format!("packages:\n  lab: {{source: terraform-provider, parameters: [{binary:?}]}}");
    sandbox.program(&(packages + PROGRAM));
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.ok(&["up", "--yes"]);
    meddle(&remote);
    sandbox.ok(&["up", "--yes", "--refresh"]);
    assert_mended(&remote);
    sandbox.ok(&["preview", "--refresh", "--expect-no-changes"]);
}

#[test]
fn a_guess_tells_a_removed_input_from_a_default_where_the_schema_has_one() {
    let (sandbox, _remote) = laboratory();
    let program = |settings: &str, inputs: &str, more: &str| {
        let options = "options: {provider: '${lab}'}";
        sandbox.program(&format!(
            "resources:
  lab: {{type: 'pulumi:providers:lab', properties: {{{settings}}}}}
  a: {{type: 'lab:Server', properties: {{name: a, {inputs}}}, {options}}}
  b: {{type: 'lab:Server', properties: {{name: b}}, {options}}}
  {more}
"
        ));
    };
    program("", "cooldownMinutes: 5, comment: first, paused: false", "");
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.ok(&["up", "--yes", "--skip-preview"]);
    program("token: '${new.key}'", "", "new: {type: 'lab:Server', properties: {name: new}}");
    let (plan, mut lines) = (sandbox.ok(&["preview", "--json"]).json(), Vec::new());
    for step in plan["steps"].as_array().unwrap() {
        let name = step["urn"].as_str().unwrap().rsplit("::").next().unwrap();
        for entry in step["reasons"].as_array().into_iter().flatten() {
            let [path, action, reason] =
                ["path", "action", "reason"].map(|key| entry[key].as_str().unwrap_or_default());
            if ["a", "b"].contains(&name) && !path.is_empty() {
                lines.push(format!("{name} {path}: {action}, {reason}"));
            }
        }
    }
    lines.sort();
    assert_eq!(
        lines,
        [
            "a comment: update, unknown",
            "a cooldownMinutes: update, config_changed",
            "a paused: skip, unknown",
            "b cooldownMinutes: skip, unknown",
        ]
    );
}
