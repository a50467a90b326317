//! What a person sees: help, suggestions, progress and the end of a failed run.

mod help;
mod runs;

use plumb_testkit::Sandbox;

fn project(program: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program(program);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}
