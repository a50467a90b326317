//! Installing Terraform providers.

mod checks;
mod pins;
mod registry;
mod sources;

use std::path::PathBuf;

use plumb_testkit::{Json, Sandbox};

use self::registry::Registry;

fn online() -> (Sandbox, Registry) {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let registry = Registry::serve(&mut sandbox);
    (sandbox, registry)
}

fn declare(sandbox: &Sandbox, parameters: &str) {
    sandbox.program(&format!(
        "packages:\n  'null': {{source: terraform-provider, parameters: [{parameters}]}}
resources:\n  nothing: {{type: 'null:Resource'}}\n"
    ));
}

fn pin(sandbox: &Sandbox) -> Json {
    sandbox.read_json("plumb.lock")["terraformProviders"]["null"].clone()
}

fn cache(sandbox: &Sandbox) -> PathBuf {
    sandbox.pulumi_home().join("terraform/providers")
}

fn listed(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let rows = sandbox.ok(&[&["plugin", "ls", "--json"], flags].concat()).json();
    let line =
        |row: &Json| ["kind", "name", "version"].map(|key| row[key].as_str().unwrap()).join(" ");
    rows.as_array().unwrap().iter().map(line).collect()
}

fn clear_cache(sandbox: &Sandbox) {
    sandbox.ok(&["plugin", "rm", "--all", "--yes"]);
}
