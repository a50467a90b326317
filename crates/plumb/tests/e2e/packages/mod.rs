//! Generated SDKs.

mod commands;
mod hostile;
mod sdks;

use plumb_testkit::{Sandbox, tools};

fn fixture(name: &str) -> String {
    tools::repository().join("tests/packages").join(name).display().to_string()
}

/// A sandbox with the plugin `kit`, which echoes what it is given, and the schema `hostile.json`.
fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let schema = sandbox.root().join("kit.json");
    sandbox.write(&schema, sandbox.ok(&["package", "get-schema", &fixture("kit.yaml")]).stdout);
    sandbox.write("hostile.json", hostile::schema().to_string());
    let (python, provider) =
        (tools::python(), tools::repository().join("tests/providers/python/pyecho.py"));
    let script = format!("#!/bin/sh\nexec '{}' '{}'\n", python.display(), provider.display());
    sandbox.write_script(sandbox.bin().join("pulumi-resource-kit"), &script);
    sandbox.set_env("ECHO_SCHEMA", schema);
    sandbox
}
