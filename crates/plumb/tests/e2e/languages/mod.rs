//! Programs and plugins in Node, Python and Go, on the published SDKs.

mod components;
mod dynamic;
mod go;
mod install;
mod language_plugin;
mod node;
mod python;

use plumb_testkit::{Sandbox, json};

/// Runs the program once.
const UP: &[&str] = &["up", "--yes", "--skip-preview"];

const LARGE_BYTES: usize = 1 << 20;
const SECRET: &str = "hunter2-hunter2";

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.use_languages();
    sandbox
}

/// Writes the project file, with `options` in YAML's flow style.
fn set_runtime(sandbox: &Sandbox, name: &str, options: &str) {
    let runtime = format!("runtime:\n  name: {name}\n  options: {{{options}}}\n");
    sandbox.write("Pulumi.yaml", format!("name: demo\n{runtime}"));
}

fn append(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.write(path, sandbox.read(path) + text);
}

/// Creates the stack, with the secret `token` and a `large` value of 1 MB.
fn stack_with_large_config(sandbox: &Sandbox) {
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.ok(&["config", "set", "--secret", "token", SECRET]);
    let large = "é".repeat(LARGE_BYTES / 2);
    sandbox.plumb(&["config", "set", "--plaintext", "large"]).stdin(large).run().succeeds();
}

/// Runs a program that prints the secret and exports what it makes of the large configuration.
fn assert_large_config_arrives(sandbox: &Sandbox) {
    stack_with_large_config(sandbox);
    sandbox.ok(UP).says("the token is [secret]").never_says(SECRET);
    let expected = json!({"bytes": LARGE_BYTES, "token": SECRET, "where": "organization/demo/dev"});
    assert_eq!(sandbox.outputs(), expected);
    assert_eq!(sandbox.files_containing(SECRET), Vec::<std::path::PathBuf>::new());
    let left = sandbox.files(sandbox.root().join("tmp"));
    assert!(!left.iter().any(|file| file.to_string_lossy().contains("/tmp/plumb-")), "{left:?}");
    sandbox.assert_no_processes();
}
