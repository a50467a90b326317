use plumb_testkit::languages::Sdk;
use plumb_testkit::{Sandbox, tools};

use super::{LARGE_BYTES, UP, append, sandbox, stack_with_large_config};

const TYPESCRIPT: &str = r#"
import * as pulumi from "@pulumi/pulumi";

export interface NoteArgs {
  text: pulumi.Input<string>;
}

class File extends pulumi.CustomResource {}

export class Note extends pulumi.ComponentResource {
  readonly size: pulumi.Output<number>;

  constructor(name: string, args: NoteArgs, options?: pulumi.ComponentResourceOptions) {
    super("notes:index:Note", name, args, options);
    const inputs = { path: "note", content: args.text };
    new File("host:index:File", name, inputs, { parent: this });
    this.size = pulumi.output(Buffer.byteLength(new pulumi.Config().get("large") ?? ""));
  }
}
"#;

const PYTHON: &str = r#"
from typing import TypedDict
import pulumi

class NoteArgs(TypedDict):
    text: pulumi.Input[str]

class Note(pulumi.ComponentResource):
    size: pulumi.Output[int]

    def __init__(self, name: str, args: NoteArgs, opts: pulumi.ResourceOptions | None = None):
        super().__init__("notes:index:Note", name, {}, opts)
        inputs = {"path": "note", "content": args["text"]}
        pulumi.CustomResource("host:index:File", name, inputs, pulumi.ResourceOptions(parent=self))
        self.size = pulumi.Output.from_input(len(pulumi.Config().get("large", "").encode()))
"#;

const PYTHON_HOST: &str = "
from pulumi.provider.experimental import component_provider_host
component_provider_host(name='notes', components=[Note])
";

const USES_NOTE: &str = "resources:
  note: {type: 'notes:Note', properties: {text: hello}}
outputs:
  size: ${note.size}
";

/// The component's file lands in the program's folder, and it sees the whole configuration.
fn assert_constructs(sandbox: &Sandbox) {
    stack_with_large_config(sandbox);
    sandbox.ok(UP);
    assert_eq!(sandbox.read("note"), "hello");
    assert_eq!(sandbox.outputs()["size"], LARGE_BYTES);
    sandbox.ok(&["destroy", "--yes", "--skip-preview"]);
    assert!(!sandbox.exists("note"));
    sandbox.assert_no_processes();
}

#[test]
fn a_typescript_component_runs_from_a_path_in_packages() {
    let mut sandbox = sandbox();
    sandbox.program(&format!("packages:\n  notes: ./notes\n{USES_NOTE}"));
    sandbox.write("notes/PulumiPlugin.yaml", "runtime: nodejs\n");
    sandbox.write("notes/package.json", r#"{"name": "notes", "version": "1.0.0"}"#);
    sandbox.write("notes/index.ts", TYPESCRIPT);
    sandbox.write(
        "notes/tsconfig.json",
        r#"{"compilerOptions": {"strict": true, "noCheck": true}, "files": ["index.ts"]}"#,
    );
    sandbox.link_node_sdk("notes", Sdk::Current).set_env("PULUMI_NODEJS_TRANSPILE_ONLY", "true");
    assert_constructs(&sandbox);
}

#[test]
fn a_python_component_runs_from_a_path_in_plugins() {
    let mut sandbox = sandbox();
    sandbox.program(&format!("plugins:\n  providers: [{{name: notes, path: notes}}]\n{USES_NOTE}"));
    sandbox.write("notes/PulumiPlugin.yaml", "runtime: python\n");
    sandbox.write("notes/__main__.py", format!("{PYTHON}{PYTHON_HOST}"));
    sandbox.link_python_sdk("notes/venv", Sdk::Current);
    assert_constructs(&sandbox);
}

#[test]
fn a_python_package_is_a_component_provider_under_its_own_name() {
    let mut sandbox = sandbox();
    sandbox.program(&format!("packages:\n  notes: ./notes\n{USES_NOTE}"));
    sandbox.write("notes/PulumiPlugin.yaml", "runtime: python\n");
    sandbox.write("notes/pyproject.toml", "[project\n");
    sandbox.run(UP).fails().says("pyproject.toml:1:");
    sandbox.write(
        "notes/pyproject.toml",
        "[project]\nname = 'notes'\n[build-system]\nrequires = []\n",
    );
    sandbox.write("notes/notes.py", PYTHON);
    sandbox.run(UP).fails().says("notes/venv does not exist").says("plumb install");
    sandbox.link_python_sdk("notes/venv", Sdk::Current).ok(UP);
    assert_eq!(sandbox.read("note"), "hello");
}

#[test]
fn a_go_provider_in_the_cache_is_built_and_gets_the_configuration_in_its_environment() {
    let sandbox = sandbox();
    let wrapper = r#"package main

import (
	"os"
	"syscall"
)

func main() {
	os.WriteFile("config.json", []byte(os.Getenv("PULUMI_CONFIG")), 0o600)
	panic(syscall.Exec(os.Getenv("PROVIDER"), os.Args, os.Environ()))
}
"#;
    sandbox.write("source/PulumiPlugin.yaml", "runtime: go\n");
    sandbox.write("source/go.mod", "module example.com/wrapper\n\ngo 1.22\n");
    sandbox.write("source/main.go", wrapper);
    let install = ["plugin", "install", "resource", "gocloud", "1.2.0", "--file", "source"];
    sandbox.ok(&install).says("Installing the dependencies").never_says("warning");

    sandbox.program("resources:\n");
    append(&sandbox, "Pulumi.yaml", "  cloud: {type: 'pulumi:providers:gocloud'}\n");
    let up = sandbox.plumb(&[UP, &["-c", "colour=teal"]].concat());
    let up = up.env("PROVIDER", tools::test_provider("pulumi-resource-gocloud"));
    up.env("TEST_CLOUD", sandbox.root()).run().succeeds();
    assert_eq!(sandbox.read("config.json"), r#"{"demo:colour":"teal"}"#);
}
