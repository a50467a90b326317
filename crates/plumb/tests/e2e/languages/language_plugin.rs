use plumb_testkit::{Sandbox, tools, wait_until};

use super::{UP, sandbox, set_runtime};

fn with_plugin() -> Sandbox {
    let sandbox = sandbox();
    let source = tools::repository().join("crates/plumb/tests/e2e/languages/lines.py");
    let script = format!(
        "#!/bin/sh\nexec '{}' -u '{}' \"$@\"\n",
        tools::python().display(),
        source.display()
    );
    sandbox.write_script(sandbox.bin().join("pulumi-language-lines"), &script);
    sandbox
}

#[test]
fn another_runtime_runs_through_its_plugin_and_deletes_only_after_a_whole_run() {
    let sandbox = with_plugin();
    set_runtime(&sandbox, "lines", "greeting: hello");
    sandbox.write("program.txt", "a\nb\n");
    sandbox.ok(&[UP, &["-c", "name=world"]].concat()).says("registered b");
    assert_eq!(sandbox.read("b"), "hello world");

    sandbox.write("program.txt", "a\n!fail\n");
    sandbox.run(UP).fails().says("the program gave up");
    sandbox.write("program.txt", "a\n!wait\n");
    let mut running = sandbox.spawn(UP);
    wait_until("the program waits", || sandbox.exists("waiting"));
    running.ctrl_c();
    running.wait().fails();
    assert!(sandbox.exists("cancelled") && sandbox.exists("b"));

    sandbox.write("program.txt", "a\n");
    sandbox.ok(UP);
    assert!(!sandbox.exists("b"));
    sandbox.assert_no_processes();
}

#[test]
fn the_plugin_installs_dependencies_and_names_the_providers() {
    let sandbox = with_plugin();
    set_runtime(&sandbox, "lines", "");
    sandbox.run(&["install"]).fails().says("nothing was installed").says("there is no program.txt");
    sandbox.write("program.txt", "");
    sandbox.ok(&["install", "--no-plugins"]).says("looking for the program");
    sandbox.ok(&["plugin", "ls", "--project"]).says("cloud v1.0.0 is not installed");

    set_runtime(&sandbox, "dotnet", "");
    sandbox.run(UP).fails().says("needs the plugin pulumi-language-dotnet").says("Pulumi.yaml:3:");
}

#[test]
fn a_provider_in_another_runtime_is_started_by_that_runtimes_plugin() {
    let mut sandbox = with_plugin();
    let root = sandbox.root().to_owned();
    sandbox.set_env("TEST_CLOUD", root);
    sandbox.write("source/PulumiPlugin.yaml", "runtime: lines\n");
    let provider = tools::test_provider("pulumi-resource-gocloud");
    sandbox.write("source/program.txt", provider.to_str().unwrap());
    let thing = "resources:\n  a: {type: 'gocloud:Thing', properties: {name: a}}\n";
    sandbox.program(&format!("packages:\n  gocloud: ./source\n{thing}"));
    sandbox.ok(UP);
    assert_eq!(sandbox.export().names(), ["a"]);
    sandbox.assert_no_processes();
}
