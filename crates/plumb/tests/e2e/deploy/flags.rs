use serde_json::json;

use super::*;

#[test]
fn a_plan_shows_a_tree_with_differences_and_diff_adds_the_rest() {
    let sandbox = deployed(&files(&[("a", "one"), ("b", "one"), ("c", "one")]));
    sandbox.program(&files(&[("a", "two"), ("b", "one"), ("d", "new")]));
    (sandbox.ok(&["preview"]).stdout_has("Previewing update (dev):"))
        .stdout_has(r#"~ content: "one" => "two""#)
        .stdout_has("3 changes. 2 unchanged")
        .never_says("File b")
        .never_says("d.txt")
        .never_says("providers");
    sandbox.ok(&["preview", "--diff"]).stdout_has(r#"+ path: "d.txt""#).stdout_has("[urn=");
    sandbox.ok(&["preview", "--show-sames", "--urns"]).stdout_has("File::b  unchanged");
    assert_eq!(sandbox.read("a.txt"), "one");
}

#[test]
fn without_a_terminal_nothing_happens_unless_it_is_approved() {
    let sandbox = project(&files(&[("a", "one")]));
    for command in ["up", "refresh", "destroy"] {
        sandbox.run(&[command]).exits_with(2).stderr_has("--yes");
    }
    assert!(!sandbox.exists("a.txt") && !sandbox.exists("Pulumi.dev.yaml"));
    sandbox.plumb(&["up"]).env("PULUMI_SKIP_CONFIRMATIONS", "true").run().succeeds();
    sandbox.ok(&["destroy", "--preview-only"]).stdout_has("2 to delete");
    sandbox.run(&["destroy", "--preview-only", "--yes"]).exits_with(1);
    assert!(sandbox.exists("a.txt"));
    sandbox.ok(&["destroy", "--skip-preview"]).never_says("Previewing");
    assert!(!sandbox.exists("a.txt"));
}

#[test]
fn a_broken_program_or_another_runtime_creates_no_stack() {
    let sandbox = project("");
    sandbox.write("Main.yaml", "resources: [unclosed\n");
    sandbox.run(UP).exits_with(1).says("Main.yaml:");
    sandbox.write("Pulumi.yaml", "name: demo\nruntime: dotnet\n");
    sandbox.run(UP).exits_with(1).says("dotnet");
    assert!(!sandbox.exists("Pulumi.dev.yaml"));
    assert_eq!(sandbox.ok(&["stack", "ls", "--json"]).json(), json!([]));
}

#[test]
fn unexpected_changes_exit_with_7_before_any_is_made_unless_the_preview_is_skipped() {
    let sandbox = deployed(&files(&[("a", "one")]));
    sandbox.ok(&["up", "--yes", "--expect-no-changes"]);
    sandbox.program(&files(&[("a", "two")]));
    sandbox.run(&["preview", "--expect-no-changes"]).exits_with(7);
    sandbox.run(&["up", "--yes", "--expect-no-changes"]).exits_with(7);
    assert_eq!(sandbox.read("a.txt"), "one");
    sandbox.run(&["up", "--skip-preview", "--expect-no-changes"]).exits_with(7);
    assert_eq!(sandbox.read("a.txt"), "two");
    assert_eq!(locks(&sandbox), 0);
}

#[test]
fn refresh_follows_its_flag_and_else_the_project_option() {
    let program = files(&[("a", "one")]);
    let sandbox = deployed(&program);
    sandbox.write("a.txt", "edited");
    sandbox.ok(&["preview", "--expect-no-changes"]);
    sandbox.ok(&["preview", "--refresh"]).stdout_has("changed remotely").stdout_has("1 to update");
    sandbox.program(&format!("options: {{refresh: always}}\n{program}"));
    sandbox.run(&["preview", "--expect-no-changes"]).exits_with(7);
    sandbox.ok(&["preview", "--expect-no-changes", "--refresh=false"]);

    sandbox.run(&["refresh", "--preview-only", "--expect-no-changes"]).exits_with(7);
    assert_eq!(sandbox.export().resource("a")["outputs"]["content"], "one");
    sandbox.run(&["refresh", "--yes", "--expect-no-changes"]).exits_with(7);
    assert_eq!(sandbox.export().resource("a")["outputs"]["content"], "edited");
}

#[test]
fn selection_flags_reach_the_engine() {
    let sandbox = deployed(&files(&[("a", "one"), ("b", "one"), ("c", "one")]));
    sandbox.program(&files(&[("a", "two"), ("b", "two"), ("c", "two")]));
    let contents = || ["a.txt", "b.txt", "c.txt"].map(|name| sandbox.read(name));
    sandbox.ok(&["up", "-f", "--target", &glob("a")]);
    assert_eq!(contents(), ["two", "one", "one"]);
    sandbox.ok(&["up", "-f", "--exclude", &glob("c")]);
    assert_eq!(contents(), ["two", "two", "one"]);
    (sandbox.ok(&["preview", "--target-replace", &glob("a"), "--show-replacement-steps"]))
        .stdout_has("asked for with --replace")
        .stdout_has("create replacement")
        .never_says("to update");
    sandbox.run(&["preview", "-t", &glob("a"), "-x", &glob("b")]).exits_with(1);
}

#[test]
fn config_flags_are_saved_and_used() {
    let sandbox = project("config:\n  word: {type: string}\noutputs:\n  word: ${word}\n");
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.run(UP).exits_with(1).says("word");
    sandbox
        .ok(&["up", "-f", "-c", "word=00419=x", "--show-config"])
        .stdout_has("demo:word: \"00419=x\"");
    assert_eq!(sandbox.outputs(), json!({"word": "00419=x"}));
    sandbox.ok(&["preview", "--config-path", "-c", "other:tags.team=red"]);
    sandbox.ok(&["config", "get", "--path", "other:tags.team"]).stdout_is("red\n");

    sandbox.write("elsewhere.yaml", "config:\n  demo:word: far\n");
    sandbox.ok(&["preview", "--config-file", "elsewhere.yaml"]).stdout_has(r#"=> "far""#);
    sandbox.ok(&["up", "-f", "--suppress-outputs"]).never_says("00419");
}

#[test]
fn history_records_updates_whether_or_not_they_succeed() {
    let sandbox = project(&files(&[("a", "one")]));
    sandbox.ok(&["up", "--yes", "-m", "first", "--exec-kind", "auto.local"]);
    sandbox.ok(&["preview"]);
    sandbox
        .program("resources:\n  bad:\n    type: host:Command\n    properties: {create: exit 3}\n");
    sandbox.run(UP).exits_with(1).stdout_has("create failed").stdout_has("1 errored");
    let history = history(&sandbox);
    assert_eq!(history.as_array().map(Vec::len), Some(2));
    assert_eq!(history[0]["result"], "failed");
    assert_eq!(history[1]["message"], "first");
    assert_eq!(history[1]["environment"]["exec.kind"], "auto.local");
    assert_eq!(history[1]["resourceChanges"], json!({"create": 2}));
    assert_eq!(locks(&sandbox), 0);
}

#[test]
fn parallel_one_runs_a_step_at_a_time_and_continue_on_error_runs_the_rest() {
    let command = |name: &str, script: &str| {
        format!("  {name}:\n    type: host:Command\n    properties: {{create: '{script}'}}\n")
    };
    let alone = "mkdir busy && sleep 0.1 && rmdir busy && echo >> ran";
    let commands = [command("a", "exit 1"), command("b", alone), command("c", alone)].concat();
    let sandbox = project(&format!("resources:\n{commands}"));
    let run = sandbox.plumb(&["up", "-f", "--continue-on-error"]).env("PULUMI_PARALLEL", "1");
    run.run().exits_with(1).stdout_has("1 errored");
    assert_eq!(sandbox.read("ran"), "\n\n");
    sandbox.plumb(&["preview"]).env("PULUMI_PARALLEL", "x").run().fails().says("PULUMI_PARALLEL");
}

#[test]
fn destroy_removes_the_stack_only_when_it_is_empty() {
    let program = files(&[("a", "one"), ("b", "one")]) + "    options: {protect: true}\n";
    let sandbox = deployed(&program);
    sandbox.run(&["destroy", "--yes", "--remove"]).exits_with(1).says("protect");
    assert!(sandbox.exists("a.txt"));
    sandbox.ok(&["destroy", "--yes", "--remove", "--exclude-protected"]).says("not removed");
    assert_eq!(sandbox.export().names(), ["b"]);
    sandbox.ok(&["destroy", "--preview-only", "--remove", "--ignore-protect"]);
    sandbox.ok(&["destroy", "--yes", "--remove", "--ignore-protect"]);
    assert!(!sandbox.exists("b.txt") && !sandbox.exists("Pulumi.dev.yaml"));
    sandbox.run(&["destroy", "--yes", "--stack", "dev"]).exits_with(6);
}

#[test]
fn refresh_and_destroy_need_no_working_program() {
    let sandbox = deployed(&files(&[("a", "one")]));
    sandbox.program("resources: [not, a, map]\n");
    sandbox.run(&["destroy", "--yes", "--run-program"]).exits_with(1).says("Pulumi.yaml:3");
    sandbox.ok(&["refresh", "--yes", "--run-program=false"]);
    sandbox.ok(&["destroy", "--yes"]);
    assert!(!sandbox.exists("a.txt"));
}

#[test]
fn run_program_creates_nothing_and_its_variable_may_be_empty_or_overruled() {
    let sandbox = deployed(&files(&[("a", "one")]));
    sandbox.program("resources: [not, a, map]\n");
    let refresh = |flags: &[&str], variable| {
        sandbox
            .plumb(&[&["refresh", "-f"], flags].concat())
            .env("PULUMI_RUN_PROGRAM", variable)
            .run()
    };
    refresh(&[], "true").exits_with(1);
    refresh(&[], "").succeeds();
    refresh(&["--run-program=false"], "true").succeeds();
    sandbox.program(&files(&[("a", "two"), ("b", "one")]));
    refresh(&["--run-program"], "").succeeds();
    assert_eq!((sandbox.read("a.txt").as_str(), sandbox.exists("b.txt")), ("one", false));
    sandbox.ok(&["destroy", "--yes", "--run-program"]);
    assert!(sandbox.export().resources().is_empty() && !sandbox.exists("b.txt"));
}

#[test]
fn outside_its_project_a_stack_can_be_destroyed_unless_it_has_host_resources() {
    let from_outside = |sandbox: &Sandbox, command| {
        sandbox
            .plumb(&[command, "--yes", "--stack", "organization/demo/dev"])
            .in_dir("../tmp")
            .run()
    };
    let sandbox = deployed(&files(&[("a", "one")]));
    from_outside(&sandbox, "refresh").exits_with(1).says("--cwd");
    assert_eq!(sandbox.export().names(), ["a"]);

    let password = "resources:\n  a: {type: 'random:Password', properties: {length: 9}}\n";
    let sandbox = deployed(&(plumb_testkit::tools::terraform_packages(&["random"]) + password));
    from_outside(&sandbox, "destroy").succeeds();
    assert!(sandbox.export().resources().is_empty());
}

#[test]
fn flags_that_plumb_lacks_are_refused_by_name() {
    let sandbox = deployed(&files(&[("a", "one")]));
    for (command, flag) in [
        ("up", "--attach-debugger"),
        ("destroy", "--remote"),
        ("import", "--generate-resources=list.json"),
    ] {
        let name = flag.split('=').next().unwrap_or(flag);
        sandbox.run(&[command, "--yes", flag]).exits_with(1).stderr_has(name);
    }
    assert!(sandbox.exists("a.txt"));
}

#[test]
fn importing_an_older_state_names_the_resources_that_it_forgets() {
    let sandbox = deployed(&files(&[("a", "one")]));
    sandbox.ok(&["stack", "export", "--file", "old.json"]);
    let import = ["stack", "import", "--file", "old.json"];
    sandbox.ok(&import).never_says("warning");
    sandbox.program(&files(&[("a", "one"), ("b", "two")]));
    sandbox.ok(UP);
    sandbox.ok(&import).stderr_has("no longer tracks").stderr_has("File::b").never_says("File::a");
}
