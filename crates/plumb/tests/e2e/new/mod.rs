//! `plumb new`, and the welcome of `login`.

mod built_in;
mod sources;
mod terminal;
mod text;

use plumb_testkit::{Output, Sandbox};

/// A template with a question of each kind.
const SERVICE: &str = "\
name: ${PROJECT} # named by `new`
description: ${DESCRIPTION}
runtime: yaml
template:
  description: A service
  important: true
  quickstart: Now deploy ${PROJECT}.
  config:
    region: {description: Where it runs, default: eu}
    token: {description: The API token, secret: true}
    cloud:label: {default: ${PROJECT}-label}
";

/// The folder `templates`, beside the project, holds `service` and the unimportant `basic`.
fn with_templates() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.write("../templates/service/Pulumi.yaml", SERVICE);
    sandbox.write("../templates/basic/Pulumi.yaml", "name: fixed\nruntime: yaml\n");
    sandbox
}

/// Runs `new --yes` with arguments that have no spaces.
fn new(sandbox: &Sandbox, arguments: &str) -> Output {
    sandbox.run(&Vec::from_iter(["new", "--yes"].into_iter().chain(arguments.split_whitespace())))
}
