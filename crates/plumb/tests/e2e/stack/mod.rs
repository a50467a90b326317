//! `stack`, `login` and the rules by which every command finds its stack and its key.

mod command_line;
mod lifecycle;
mod login;
mod no_setup;
mod passphrases;
mod peer;
pub mod prompts;
mod reports;
mod transfer;

use plumb_testkit::{Json, Sandbox, json};

const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";

/// The project `demo`, with no stack.
fn project() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program("");
    sandbox
}

fn with_stack() -> Sandbox {
    let sandbox = project();
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

fn secret(value: Json) -> Json {
    json!({SIGNATURE: "1b47061264138c4ac30d75fd1eb44270", "plaintext": value.to_string()})
}

/// An export of `dev`, with a component, its child, and these outputs.
fn deployment(outputs: Json) -> Json {
    let urn = |rest: &str| format!("urn:pulumi:dev::demo::{rest}");
    let (root, outer) = (urn("pulumi:pulumi:Stack::demo-dev"), urn("my:app:Site::outer"));
    json!({"version": 3, "deployment": {
        "manifest": {"time": "2026-01-02T03:04:05Z", "magic": "", "version": ""},
        "resources": [
            {"urn": root, "custom": false, "type": "pulumi:pulumi:Stack", "outputs": outputs},
            {"urn": outer, "custom": false, "type": "my:app:Site", "parent": root},
            {"urn": urn("my:app:Site$my:app:Page::in\"ner"), "custom": false, "type": "my:app:Page",
             "parent": outer, "dependencies": [outer], "propertyDependencies": {"site": [outer]}},
        ],
    }})
}

fn import(sandbox: &Sandbox, export: &Json) {
    sandbox.plumb(&["stack", "import"]).stdin(export.to_string()).run().succeeds();
}

fn with_outputs(outputs: Json) -> Sandbox {
    let sandbox = with_stack();
    import(&sandbox, &deployment(outputs));
    sandbox
}

/// What `stack ls` lists with these flags.
fn listed(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let stacks = sandbox.ok(&[&["stack", "ls", "--json"], flags].concat()).json();
    stacks.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into()).collect()
}

fn selected(sandbox: &Sandbox) -> String {
    sandbox.ok(&["stack", "--show-name"]).stdout.trim().into()
}
