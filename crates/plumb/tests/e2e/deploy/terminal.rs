//! Runs on a pseudo-terminal, which `script` provides.

use plumb_testkit::Output;

use super::interrupts::{GATED, at_the_gate};
use super::*;

/// In a menu, `j` moves down, `k` moves up, and Enter chooses.
fn typing(sandbox: &Sandbox, arguments: &str, keys: &str) -> Output {
    let command = format!("stty rows 24 cols 80; \"$PLUMB\" {arguments}");
    let script = sandbox.command("script", &["-qec", &command, "/dev/null"]);
    script.env("PLUMB", env!("CARGO_BIN_EXE_plumb")).env("TERM", "xterm").stdin(keys).run()
}

#[test]
fn an_update_waits_for_a_yes_and_shows_details_on_request() {
    let sandbox = deployed("");
    sandbox.program(&files(&[("a", "one")]));
    typing(&sandbox, "up", "\n").exits_with(1).says("declined").never_says("a.txt");
    assert!(!sandbox.exists("a.txt"));
    assert_eq!(locks(&sandbox), 0);
    typing(&sandbox, "up", "j\nk\n").succeeds().says("a.txt");
    assert_eq!(sandbox.read("a.txt"), "one");
}

#[test]
fn a_create_of_unknown_outcome_is_asked_about() {
    let sandbox = project(GATED);
    at_the_gate(&sandbox).kill();
    sandbox.write("go", "");
    typing(&sandbox, "up --yes", "\n").exits_with(1).says("What became of it?");
    typing(&sandbox, "up --yes", "k\n").succeeds();
    assert_eq!(sandbox.read("started"), "\n\n");
    sandbox.assert_clean();
}
