use plumb_testkit::Invocation;

use super::*;

/// `slow` runs until there is a file `go`, and fails unless there is a file `mended`.
const CHAIN: &str = "resources:
  first: {type: host:File, properties: {path: first, content: a}}
  slow:
    type: host:Command
    properties:
      create: until test -e go; do sleep 0.1; done; test -e mended
    options: {dependsOn: ['${first}']}
  second: {type: host:File, properties: {path: second, content: '${slow.stdout}'}}
  third: {type: host:File, properties: {path: third, content: '${slow.stdout}'}}
";

/// On a pseudo-terminal, which `script` provides.
fn in_terminal(sandbox: &Sandbox, columns: usize, arguments: &str) -> Invocation {
    let command = format!("stty rows 24 cols {columns}; \"$PLUMB\" {arguments}");
    let script = sandbox.command("script", &["-qec", &command, "/dev/null"]);
    script.env("PLUMB", env!("CARGO_BIN_EXE_plumb")).env("TERM", "xterm")
}

#[test]
fn progress_says_what_waits_and_a_failure_says_what_is_left() {
    let sandbox = project(CHAIN);
    let mut up = in_terminal(&sandbox, 80, "up --yes --color never").spawn();
    up.wait_for_output("and 1 more wait for slow");
    up.wait_for_output("2 of 5 done, 1 running (");
    sandbox.write("go", "");
    let output = up.wait().exits_with(1).says("slow  creating (");
    let text = output.stdout.replace('\r', "");
    let ending = &text[text.rfind("error: update failed").unwrap()..];
    let lines: Vec<&str> = ending.lines().map(str::trim).collect();
    assert!(lines[1].starts_with("failed: create `slow` at Pulumi.yaml:"), "{ending}");
    assert_eq!(
        lines[2..],
        [
            "done: 2 steps, saved in the state",
            "not done: create `second`, create `third`",
            "hint: fix the errors above, then run the same `plumb up` again; it goes on from here",
        ]
    );
    sandbox.run(&["up", "--skip-preview"]).stderr_has("done: nothing").stderr_has("no preview");
    sandbox.write("mended", "");
    sandbox.ok(&["up", "--yes"]).says("3 created");

    sandbox.program(&CHAIN.replace("content: a", "contents: a"));
    sandbox.run(&["up", "--yes"]).stderr_has("Pulumi.yaml:").stderr_has("no resource was changed");
}

#[test]
fn a_plan_fits_a_narrow_terminal_and_a_long_one_keeps_its_deletes_in_sight() {
    let files = |count: usize, content: &str| {
        let file = |n| {
            format!("  f{n}: {{type: host:File, properties: {{path: f{n}, content: {content}}}}}\n")
        };
        format!("resources:\n{}", (0..count).map(file).collect::<String>())
    };
    let sandbox = project(&files(60, "a"));
    let output = in_terminal(&sandbox, 100, "up --yes").run().succeeds().says("\x1b[32m");
    output.says("61 steps went as previewed");

    sandbox.program(&files(59, "b"));
    let output = in_terminal(&sandbox, 40, "preview").env("NO_COLOR", "1").run().succeeds();
    let plan = output.stdout.rsplit("\x1b[J").next().unwrap();
    assert!(!plan.contains('\x1b') && plan.lines().all(|it| it.chars().count() < 40), "{plan}");
    assert!(plan.contains("Among these:\r\n    - delete f59\r\n"), "{plan}");
    assert_eq!(plan.matches("your edit").count(), 59);
    sandbox.ok(&["preview"]).never_says("Among").says("\"a\" => \"b\"  # your edit");
}

#[test]
fn progress_with_no_step_names_the_provider_or_the_program() {
    let mut sandbox = project("resources:\n  a: {type: slow:Thing}\n");
    let script = "#!/bin/sh\nuntil test -e started; do sleep 0.1; done\n";
    sandbox.write_script(sandbox.bin().join("pulumi-resource-slow"), script);
    let mut preview = in_terminal(&sandbox, 80, "preview --color never").spawn();
    preview.wait_for_output("s for the provider slow to start\r");
    sandbox.write("started", "");
    preview.wait().exits_with(1);

    sandbox.node_project(
        "const poll = setInterval(() => require('fs').existsSync('go') && clearInterval(poll), 50);",
    );
    let mut preview = in_terminal(&sandbox, 80, "preview --color never").spawn();
    preview.wait_for_output("s for the program\r");
    sandbox.write("go", "");
    preview.wait().succeeds();
}
