//! Adopting Terraform states.

mod aws;
mod made_by_tofu;
mod refusals;

use plumb_testkit::{Sandbox, tools};

const IMPORT: &[&str] =
    &["import", "--from", "terraform", "terraform.tfstate", "--out", "Main.yaml", "--yes"];

fn empty_project() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program("# Moved from Terraform.\n");
    sandbox
}

fn tofu(sandbox: &Sandbox, arguments: &[&str]) -> plumb_testkit::Output {
    sandbox.command(tools::tofu(), arguments).run()
}
