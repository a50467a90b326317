//! `plumb provider test`, on a provider with deliberate faults and on real ones.

mod bad_files;
mod faults;
mod real_providers;

use plumb_testkit::{Json, Output, Sandbox, tools};

const TEST: [&str; 5] = ["provider", "test", "--examples", "examples.yaml", "--yes"];
const FLAWED: &str = "./pulumi-resource-flawed";
const TOKEN: &str = "t0ken-of-tester";

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_plumb"))
}

/// A sandbox with `pyflawed.py` in it, and no project or stack.
fn flawed() -> Sandbox {
    let mut sandbox = sandbox();
    sandbox.set_env("TEST_PYTHON", tools::python()).set_env("FLAWED_TOKEN", TOKEN);
    sandbox.set_env("TEST_SCRIPT", tools::repository().join("tests/providers/python/pyflawed.py"));
    sandbox.write_script(FLAWED, "#!/bin/sh\nexec \"$TEST_PYTHON\" \"$TEST_SCRIPT\"\n");
    sandbox
}

fn run(sandbox: &Sandbox, examples: &str, arguments: &[&str]) -> Output {
    sandbox.write("examples.yaml", examples);
    sandbox.run(&[&TEST, arguments].concat())
}

/// Each check with this status, as `case/check`.
fn with_status(report: &Json, status: &str) -> Vec<String> {
    let mut found = Vec::new();
    for case in report["cases"].as_array().unwrap() {
        let checks = case["checks"].as_array().unwrap().iter();
        found.extend(checks.filter(|check| check["status"] == status).map(|check| {
            format!("{}/{}", case["name"].as_str().unwrap(), check["check"].as_str().unwrap())
        }));
    }
    found
}
