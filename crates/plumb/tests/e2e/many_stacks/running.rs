use super::*;

#[test]
fn a_failure_skips_what_is_downstream_and_in_a_destroy_spares_what_is_upstream() {
    let sandbox = sandbox();
    project(&sandbox, "net", &[]);
    project(&sandbox, "db", &["net"]);
    project(&sandbox, "app", &["db"]);
    project(&sandbox, "dns", &["net"]);
    sandbox.write("db.broken", "");
    let first = run(&sandbox, "up --all --yes --json").exits_with(1).says("failed on 1 of 4");
    let expected =
        json!({"net": "succeeded", "db": "failed", "dns": "succeeded", "app": "skipped"});
    assert_eq!(results(&first), expected);
    assert_eq!(sandbox.read("events"), "create net\ncreate dns\n");

    std::fs::remove_file(sandbox.path("db.broken")).unwrap();
    let second = sandbox.ok(&["-C", "infra", "up", "--all", "-f", "-m", "together"]);
    let summary = second.stdout.split_once("Summary of `up` on 'dev':").unwrap().1;
    assert_eq!(summary.matches("succeeded").count(), 4, "{second}");
    assert!(
        summary.lines().any(|line| line.contains("app") && line.contains("2 create")),
        "{second}"
    );
    assert_eq!(sandbox.read("events"), "create net\ncreate dns\ncreate db\ncreate app\n");
    run(&sandbox, "-C infra/app stack history").stdout_has("Message: together");

    // A change that a preview finds is no failure, so those downstream are still looked at.
    commanding(&sandbox, "net", &[], "true", "echo delete net >> ../../events");
    let preview = run(&sandbox, "preview --all --expect-no-changes --json").exits_with(7);
    assert_eq!([&results(&preview)["net"], &results(&preview)["app"]], ["changed", "succeeded"]);
    assert!(preview.json()["stacks"][0]["output"][0]["steps"].is_array());

    sandbox.write("events", "");
    sandbox.write("app.broken", "");
    for _ in 0..2 {
        run(&sandbox, "destroy --all -f").exits_with(1).says("app failed, and needs it");
        assert_eq!(sandbox.read("events"), "delete dns\n");
    }
    std::fs::remove_file(sandbox.path("app.broken")).unwrap();
    run(&sandbox, "destroy --all -f --parallel-stacks 1").succeeds();
    assert_eq!(sandbox.read("events"), "delete dns\ndelete app\ndelete db\ndelete net\n");
    sandbox.assert_no_processes();
}

#[test]
fn independent_stacks_run_at_once_with_their_output_apart_and_an_interrupt_starts_no_more() {
    let sandbox = sandbox();
    for name in ["one", "two"] {
        let create = format!("touch ../../{name}; until test -e ../../go; do sleep 0.05; done");
        commanding(&sandbox, name, &[], &create, "true");
    }
    project(&sandbox, "last", &["one"]);
    let mut up = sandbox.spawn(&["up", "--all", "--yes"]);
    up.wait_until("both to be under way", || sandbox.exists("one") && sandbox.exists("two"));
    up.ctrl_c();
    up.wait_for_output("Cancelling");
    sandbox.write("go", "");
    let output = up.wait().exits_with(8).says("the run was cancelled");

    let (one, two) = output.stdout.split_once("==> two/dev (infra/two)").unwrap();
    assert!(one.contains("one-dev") && !one.contains("two-dev"), "{output}");
    assert!(two.contains("two-dev") && !two.contains("one-dev"), "{output}");
    assert!(!sandbox.exists("events"));
    sandbox.assert_no_processes();
    run(&sandbox, "up --all -f").succeeds().never_says("took over");
}

#[test]
fn drift_is_reported_for_each_stack() {
    let sandbox = sandbox();
    for name in ["kept", "edited"] {
        let file = "{f: {type: 'host:File', properties: {path: f.txt, content: x}}}";
        let text = format!("name: {name}\nruntime: yaml\nresources: {file}\n");
        sandbox.write(format!("{name}/Pulumi.yaml"), text);
    }
    run(&sandbox, "up --all -f").succeeds();
    sandbox.write("new/Pulumi.yaml", "name: new\nruntime: yaml\n");
    run(&sandbox, "drift --all").succeeds().says("left out");
    sandbox.write("edited/f.txt", "by hand");
    let report = run(&sandbox, "drift --all --json").exits_with(7);
    assert_eq!(results(&report), json!({"edited": "drifted", "kept": "succeeded"}));
}

#[test]
fn on_a_terminal_each_stack_asks_and_a_refusal_holds_back_those_downstream() {
    let sandbox = sandbox();
    project(&sandbox, "net", &[]);
    project(&sandbox, "app", &["net"]);
    run(&sandbox, "up --all -f").succeeds();
    // In the menu, Enter alone is no, and `k` moves up to yes.
    let typing = |keys: &str| {
        let line = "stty rows 24 cols 80; \"$PLUMB\" destroy --all";
        let script = sandbox.command("script", &["-qec", line, "/dev/null"]);
        script.env("PLUMB", env!("CARGO_BIN_EXE_plumb")).env("TERM", "xterm").stdin(keys).run()
    };
    typing("\n").exits_with(1).says("declined").never_says("==> net");
    typing("k\n\n").exits_with(1).says("==> net").says("declined");
    assert_eq!(sandbox.read("events"), "create net\ncreate app\ndelete app\n");
}
