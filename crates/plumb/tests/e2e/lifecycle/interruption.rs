//! Killed runs and their locks.

use plumb_testkit::{Running, Signal};

use super::Stack;

fn slow_program(duration: &str) -> String {
    format!(
        "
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
    options: {{dependsOn: ['${{pause}}']}}"
    )
}

/// Starts `up`, and returns while the resource `name` is being created.
fn run_until_creating(stack: &Stack, name: &str) -> Running {
    stack.ok(&["stack", "init", "dev"]);
    let mut running = stack.spawn(&["up", "--yes"]);
    let is_it = |operation: &plumb_testkit::Json| {
        operation["resource"]["urn"].as_str().unwrap().ends_with(name)
    };
    running.wait_until("the create is journalled", || {
        stack.export().pending_operations().iter().any(is_it)
    });
    running
}

#[test]
fn a_killed_run_remembers_what_it_made_and_the_next_one_finishes() {
    let stack = Stack::new(&["local", "time"]);
    stack.declare(&slow_program("600s"));
    run_until_creating(&stack, "pause").kill();
    stack.assert_no_processes();

    let export = stack.export();
    export.assert_valid();
    assert_eq!(export.names(), ["early"]);
    assert_eq!(export.pending_operations()[0]["type"], "creating");
    let written = || std::fs::metadata(stack.path("early.txt")).unwrap().modified().unwrap();
    let first_written = written();

    stack.declare(&slow_program("1ms"));
    stack.ok(&["up", "--yes"]).says("interrupted while creating `pause`").says("lock");
    assert_eq!((written(), stack.read("late.txt")), (first_written, "two".into()));
    assert!(stack.export().pending_operations().is_empty());
    stack.assert_clean();
}

#[test]
fn a_live_or_suspended_run_keeps_its_lock() {
    let stack = Stack::new(&["local", "time"]);
    stack.declare(&slow_program("600s"));
    let mut holder = run_until_creating(&stack, "pause");
    for signal in [Signal::CONT, Signal::STOP] {
        holder.signal(signal);
        stack
            .run(&["up", "--yes"])
            .fails()
            .says("currently locked")
            .says(&holder.id().to_string())
            .says("@")
            .says("ago");
    }
    holder.kill();
    assert!(!stack.exists("late.txt"));
}

#[test]
fn a_create_that_cannot_be_repeated_waits_for_the_user() {
    for (flag, runs) in
        [("--clear-pending-creates", "ran\nran\n"), ("--import-pending-creates", "ran\n")]
    {
        let stack = Stack::new(&[]);
        stack.declare("\n  job: {type: 'host:Command', properties: {create: 'echo ran >> log; [ -e quick ] || sleep 600'}}");
        let mut running = run_until_creating(&stack, "job");
        running.wait_until("the command runs", || {
            stack.exists("log") && !stack.read("log").is_empty()
        });
        running.kill();
        stack.assert_no_processes();
        stack.write("quick", "");

        for command in ["up", "destroy"] {
            stack
                .run(&[command, "--yes"])
                .fails()
                .says("--import-pending-creates")
                .says("--clear-pending-creates");
        }
        let urn = "urn:pulumi:dev::demo::host:index:Command::job";
        let answer: &[&str] =
            if flag.contains("import") { &[flag, urn, flag, "job-1"] } else { &[flag] };
        stack.ok(&[&["refresh", "--yes"], answer].concat());
        stack.ok(&["up", "--yes"]);
        assert_eq!(stack.read("log"), runs);
        stack.assert_clean();
    }
}
