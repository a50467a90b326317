use plumb_testkit::{Running, Signal, tools};

use super::*;

/// `slow` runs until the file `go` appears, and ignores a request to stop.
pub const GATED: &str = r#"
resources:
  early:
    type: host:File
    properties: {path: early.txt, content: one}
  slow:
    type: host:Command
    properties:
      create: trap '' INT TERM; echo >> started; until [ -e go ]; do sleep 0.05; done
    options: {dependsOn: ["${early}"]}
  late:
    type: host:File
    properties: {path: late.txt, content: two}
    options: {dependsOn: ["${slow}"]}
"#;

pub fn at_the_gate(sandbox: &Sandbox) -> Running {
    let mut run = sandbox.spawn(UP);
    run.wait_until("the slow command starts", || sandbox.exists("started"));
    run
}

#[test]
fn the_first_signal_lets_running_steps_finish_and_saves_them() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = project(GATED);
        let mut run = at_the_gate(&sandbox);
        run.signal(signal);
        run.wait_for_output("Cancelling");
        sandbox.write("go", "");
        run.wait().exits_with(8);
        assert_eq!(sandbox.export().names(), ["early", "slow"]);
        assert_eq!((locks(&sandbox), &history(&sandbox)[0]["result"]), (0, &"failed".into()));
        sandbox.ok(UP);
        assert_eq!(
            (sandbox.read("started"), sandbox.read("late.txt")),
            ("\n".into(), "two".into())
        );
    }
}

#[test]
fn the_second_ctrl_c_ends_the_run_at_once_and_refresh_settles_what_was_under_way() {
    let sandbox = project(GATED);
    let mut run = at_the_gate(&sandbox);
    run.ctrl_c();
    run.wait_for_output("Cancelling");
    run.ctrl_c();
    run.wait().exits_with(8);
    sandbox.assert_no_processes();
    assert_eq!(sandbox.export().names(), ["early"]);

    sandbox.write("go", "");
    sandbox.run(UP).exits_with(1).says("--import-pending-creates").says("--clear-pending-creates");
    sandbox.ok(&["refresh", "--yes", "--skip-pending-creates"]);
    sandbox.ok(&["refresh", "--preview-only", "--clear-pending-creates"]);
    assert_eq!(sandbox.export().pending_operations().len(), 1);
    sandbox.ok(&["refresh", "--yes", "--clear-pending-creates"]);
    sandbox.ok(UP);
    assert_eq!(sandbox.read("started"), "\n\n");
    sandbox.assert_clean();
}

#[test]
fn a_pending_create_is_adopted_under_the_id_given() {
    let sleep = "resources:\n  slow:\n    type: time:Sleep\n    properties: {createDuration: 1h, triggers: {}}\n";
    let sandbox = project(&(tools::terraform_packages(&["time"]) + sleep));
    let mut run = sandbox.spawn(UP);
    run.wait_for_output("slow  creating");
    run.wait_until("the intent is durable", || !sandbox.export().pending_operations().is_empty());
    run.kill();
    let export = sandbox.export();
    let urn = export.pending_operations()[0]["resource"]["urn"].as_str().unwrap_or_default();
    let import = "--import-pending-creates";
    sandbox.run(&["refresh", "--yes", import, urn]).exits_with(1).says("ID");
    sandbox.run(&["refresh", "--yes", import, &format!("{urn}-typo"), import, "7"]).exits_with(1);
    sandbox.ok(&["refresh", "--yes", import, urn, import, "1h,"]);
    assert!(sandbox.export().pending_operations().is_empty());
    sandbox.assert_clean();
}

#[test]
fn a_lock_stops_updates_but_not_previews_and_can_be_waited_for() {
    let sandbox = project(GATED);
    let first = at_the_gate(&sandbox);
    sandbox.run(UP).exits_with(1).stderr_has("the stack is currently locked by");
    sandbox.run(&["destroy", "--preview-only"]).never_says("currently locked");
    let second = sandbox.spawn(&["up", "--yes", "--expect-no-changes", "--lock-timeout", "3m"]);
    sandbox.write("go", "");
    first.wait().succeeds();
    second.wait().succeeds();
}
