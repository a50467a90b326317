//! Runs that are killed, suspended or cancelled while they hold the lock.

use plumb_testkit::{Running, Sandbox, Signal, tools};

use super::{CHECKPOINT, JOURNAL, file, project};

/// Starts an `up` that has made `early` and waits in the create of `gate` until `go` exists.
pub fn at_the_gate() -> (Sandbox, Running) {
    let gate = "  gate:
    type: host:Command
    properties: {create: 'touch started; until [ -e go ]; do sleep 0.02; done'}
    options: {dependsOn: ['${early}']}
";
    let late = file("late", "two") + "    options: {dependsOn: ['${gate}']}\n";
    let sandbox = project(&format!("{}{gate}{late}", file("early", "one")));
    let mut run = sandbox.spawn(&["up", "--yes"]);
    run.wait_until("the gate is reached", || sandbox.exists("started"));
    (sandbox, run)
}

#[test]
fn a_killed_run_keeps_what_it_made_and_the_next_one_takes_over_and_finishes() {
    let sandbox = project("");
    let program = |duration: &str| {
        sandbox.program(&format!(
            "{}resources:
  early:
    type: local:File
    properties: {{filename: early.txt, content: one}}
  pause:
    type: time:Sleep
    properties: {{createDuration: {duration}}}
    options: {{dependsOn: ['${{early}}']}}
  late:
    type: local:File
    properties: {{filename: late.txt, content: two}}
    options: {{dependsOn: ['${{pause}}']}}
",
            tools::terraform_packages(&["local", "time"])
        ));
    };
    program("600s");
    let mut run = sandbox.spawn(&["up", "--yes"]);
    run.wait_until("the pause begins", || {
        sandbox.exists(JOURNAL) && sandbox.read(JOURNAL).contains("600s")
    });
    run.kill();

    let state = sandbox.export();
    assert_eq!(state.names(), ["early"]);
    let [pending] = state.pending_operations() else { panic!("{state:?}") };
    assert!(
        pending["type"] == "creating"
            && pending["resource"]["urn"].as_str().unwrap().ends_with("::pause")
    );

    program("1ms");
    sandbox.ok(&["up", "--yes"]).says("took over the lock").says("2 created");
    let finished = sandbox.export();
    assert_eq!(
        (finished.resource("early"), finished.pending_operations().len()),
        (state.resource("early"), 0)
    );
    sandbox.assert_clean();
}

#[test]
fn a_live_or_suspended_run_keeps_its_lock() {
    let (sandbox, mut run) = at_the_gate();
    let holder = format!("(pid {})", run.id());
    sandbox
        .run(&["up", "--yes"])
        .fails()
        .says("currently locked")
        .says("@")
        .says(&holder)
        .says("s ago");
    run.signal(Signal::STOP);
    sandbox.run(&["state", "protect", "--all"]).fails().says(&holder);
    run.signal(Signal::CONT);
    sandbox.write("go", "");
    run.wait().succeeds();
    sandbox.assert_clean();
}

#[test]
fn a_cancelled_run_writes_nothing_more_and_starts_no_further_step() {
    let (sandbox, run) = at_the_gate();
    sandbox
        .ok(&["cancel"])
        .says("that process is alive")
        .says("journal is kept")
        .says("has been canceled");
    let before = (sandbox.read(CHECKPOINT), sandbox.read(JOURNAL));
    sandbox.write("go", "");
    run.wait().fails().says("lost its lock");
    assert_eq!((sandbox.read(CHECKPOINT), sandbox.read(JOURNAL)), before);
    assert!(!sandbox.exists("late.txt"));
    assert_eq!(
        (sandbox.export().names(), sandbox.export().pending_operations().len()),
        (vec!["early"], 1)
    );
}

#[test]
fn cancel_clears_a_foreign_lock_even_on_a_stack_that_was_never_made() {
    let sandbox = project("");
    let lock = r#"{"pid":7,"username":"bob","hostname":"far","timestamp":"2020-01-02T03:04:05Z"}"#;
    sandbox.write("../backend/.pulumi/locks/organization/demo/prod/1.json", lock);
    sandbox.run(&["stack", "init", "prod"]).fails().says("bob@far (pid 7)").says("plumb cancel");
    sandbox.ok(&["cancel", "prod"]).says("Cleared the lock of bob@far");
    sandbox.ok(&["stack", "init", "prod"]);
    sandbox.run(&["cancel", "typo"]).exits_with(6);
}

#[test]
fn a_damaged_journal_blocks_every_run_until_a_repair() {
    let (sandbox, run) = at_the_gate();
    run.kill();
    let journal = sandbox.read(JOURNAL);
    sandbox.write(JOURNAL, journal.replacen("early.txt", "other.txt", 1));
    sandbox.run(&["up", "--yes"]).fails().says("does not match its checksum").says("state repair");
    sandbox.ok(&["state", "repair", "--yes"]).says(".unmerged");
    sandbox.export().assert_valid();
    assert!(!sandbox.exists(JOURNAL));
}
