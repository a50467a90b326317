//! `up`, `preview`, `refresh`, `destroy` and `import`: their flags, output and signals.

mod early_start;
mod flags;
mod import;
mod interrupts;
mod json;
mod references;
mod secrets;
mod terminal;

use plumb_testkit::Sandbox;

const UP: &[&str] = &["up", "--yes"];

/// A project with this program, and no stack yet.
fn project(program: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program(program);
    sandbox
}

fn deployed(program: &str) -> Sandbox {
    let sandbox = project(program);
    sandbox.ok(UP);
    sandbox
}

/// A program that writes `<name>.txt` for each name and content.
fn files(files: &[(&str, &str)]) -> String {
    let file = |(name, content): &(&str, &str)| {
        format!(
            "  {name}:\n    type: host:File\n    properties: {{path: {name}.txt, content: {content}}}\n"
        )
    };
    format!("resources:\n{}", files.iter().map(file).collect::<String>())
}

fn glob(name: &str) -> String {
    format!("**::{name}")
}

fn locks(sandbox: &Sandbox) -> usize {
    let in_locks = |path: &&std::path::PathBuf| path.iter().any(|part| part == "locks");
    let is_json = |path: &&std::path::PathBuf| path.extension().is_some_and(|kind| kind == "json");
    sandbox.files(sandbox.backend()).iter().filter(in_locks).filter(is_json).count()
}

fn history(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.ok(&["stack", "history", "--json"]).json()
}
