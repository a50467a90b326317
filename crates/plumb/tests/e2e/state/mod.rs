//! Stored state: the commands that edit it, its locks, and recovery from damage.

mod commands;
mod damage;
mod locks;
mod peer;
mod samples;

use plumb_testkit::{Json, Sandbox, json};
use plumb_value::signature::{KEY as SIGNATURE_KEY, SECRET};

const CHECKPOINT: &str = "../backend/.pulumi/stacks/demo/dev.json";
const JOURNAL: &str = "../backend/.pulumi/plumb/demo/dev/journal";
const ROOT: &str = "urn:pulumi:dev::demo::pulumi:pulumi:Stack::demo-dev";
const PROVIDER: &str = "urn:pulumi:dev::demo::pulumi:providers:a::default";

/// A new stack, whose program has these entries under `resources`.
fn project(resources: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program(&if resources.is_empty() {
        String::new()
    } else {
        format!("resources:\n{resources}")
    });
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

fn deployed(resources: &str) -> Sandbox {
    let sandbox = project(resources);
    sandbox.ok(&["up", "--yes"]);
    sandbox
}

fn file(name: &str, content: &str) -> String {
    format!(
        "  {name}:\n    type: host:File\n    properties: {{path: {name}.txt, content: {content}}}\n"
    )
}

/// A stack whose state holds a root, a provider and these resources.
fn imported(resources: &[Json]) -> Sandbox {
    let sandbox = project("");
    force_import(&sandbox, resources);
    sandbox.export().assert_valid();
    sandbox
}

fn force_import(sandbox: &Sandbox, resources: &[Json]) {
    let root = json!({"urn": ROOT, "custom": false, "type": "pulumi:pulumi:Stack"});
    let provider =
        json!({"urn": PROVIDER, "custom": true, "id": "p", "type": "pulumi:providers:a"});
    let mut export = sandbox.export().0;
    export["deployment"]["resources"] = [&[root, provider], resources].concat().into();
    sandbox.plumb(&["stack", "import", "--force"]).stdin(export.to_string()).run().succeeds();
}

fn urn(name: &str) -> String {
    format!("urn:pulumi:dev::demo::a:b:C::{name}")
}

/// A stored resource, with `fields` over the usual ones.
fn thing(name: &str, fields: Json) -> Json {
    let mut resource = json!({
        "urn": urn(name), "custom": true, "id": format!("{name}-id"), "type": "a:b:C",
        "parent": ROOT, "provider": format!("{PROVIDER}::p"),
    });
    resource.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    resource
}

fn secret(text: &str) -> Json {
    json!({SIGNATURE_KEY: SECRET, "plaintext": json!(text).to_string()})
}
