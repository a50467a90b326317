//! `stack history`, `stack export --version`, `stack restore` and `stack migrate`.

mod earlier_keys;
mod migrate;
mod restore;

use plumb_testkit::{Json, Sandbox};

const UP: &[&str] = &["up", "--yes", "--skip-preview"];
const SECRET: &str = "quince-88";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn program(files: &[&str]) -> String {
    let file = |name| {
        format!("  {name}: {{type: 'host:File', properties: {{path: {name}.txt, content: x}}}}\n")
    };
    let files: String = files.iter().map(file).collect();
    format!(
        "config:\n  token: {{type: string, secret: true}}\nresources:\n{files}outputs:\n  token: ${{token}}\n"
    )
}

/// A stack `dev` with a secret and two updates: the first made `a`, and the second `b`.
fn deploy_twice(sandbox: &Sandbox) {
    sandbox.program(&program(&["a"]));
    sandbox.ok(&words("stack init dev"));
    sandbox.ok(&["config", "set", "--secret", "token", SECRET]);
    sandbox.ok(UP);
    sandbox.program(&program(&["a", "b"]));
    sandbox.ok(UP);
}

fn updated_twice() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    deploy_twice(&sandbox);
    sandbox
}

fn history(sandbox: &Sandbox) -> Json {
    sandbox.ok(&words("stack history --json")).json()
}

fn version(sandbox: &Sandbox, number: u32) -> plumb_testkit::Export {
    plumb_testkit::Export(sandbox.ok(&words(&format!("stack export --version {number}"))).json())
}
