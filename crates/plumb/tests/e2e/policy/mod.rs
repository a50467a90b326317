//! Policy packs, from a folder and from the backend.

mod local;
mod peer;
mod published;

use plumb_testkit::languages::Sdk;
use plumb_testkit::{Json, Output, Sandbox};

fn run(sandbox: &Sandbox, line: &str) -> Output {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

/// A program that writes `<name>.txt` for each name and content.
fn files(files: &[(&str, &str)]) -> String {
    let file = |(name, content): &(&str, &str)| {
        format!(
            "  {name}: {{type: 'host:File', properties: {{path: {name}.txt, content: {content}}}}}\n"
        )
    };
    format!("resources:\n{}", files.iter().map(file).collect::<String>())
}

/// A project with the stack `dev`. Every pack in the sandbox finds Node's libraries above it.
fn project(program: &str) -> Sandbox {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.use_languages();
    sandbox.link_node_sdk("..", Sdk::Current);
    sandbox.program(program);
    run(&sandbox, "stack init dev").succeeds();
    sandbox
}

fn javascript_pack(sandbox: &Sandbox, version: &str, code: &str) {
    sandbox.write(
        "../pack/PulumiPolicy.yaml",
        format!("runtime:\n  name: nodejs\n  options: {{typescript: false}}\nversion: {version}\n"),
    );
    sandbox.write("../pack/package.json", r#"{"name": "rules", "version": "0.0.1"}"#);
    sandbox.write(
        "../pack/index.js",
        format!("const {{ PolicyPack }} = require('@pulumi/policy');\n{code}"),
    );
}

/// The payloads of the event log's events of one kind.
fn events(sandbox: &Sandbox, kind: &str) -> Vec<Json> {
    let log = sandbox.read("events.json");
    log.lines().filter_map(|line| line.parse::<Json>().unwrap().get(kind).cloned()).collect()
}
