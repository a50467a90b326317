//! The Automation API, through a link named `pulumi`. The callers, which hold the assertions, are
//! in `tests/programs/automation`.

use std::ffi::OsStr;

use plumb_testkit::languages::{self, Sdk};
use plumb_testkit::{Sandbox, tools};

fn with_caller(file: &str) -> Sandbox {
    let binary = env!("CARGO_BIN_EXE_plumb");
    let sandbox = Sandbox::new(binary);
    std::os::unix::fs::symlink(binary, sandbox.bin().join("pulumi")).unwrap();
    let source = tools::repository().join("tests/programs/automation").join(file);
    sandbox.write(file, sandbox.read(source));
    sandbox
}

#[track_caller]
fn drive(sandbox: &Sandbox, runtime: impl AsRef<OsStr>, arguments: &[&str]) {
    sandbox.command(runtime, arguments).run().succeeds().stdout_has("finished");
    sandbox.assert_no_processes();
}

#[track_caller]
fn drive_in_python(sdk: Sdk, scenario: &str) {
    drive(with_caller("drive.py").python_project(""), sdk.python(), &["drive.py", scenario]);
}

#[test]
fn python_runs_an_inline_program_and_receives_events_by_grpc() {
    drive_in_python(Sdk::Current, "lifecycle");
}

#[test]
fn an_old_python_library_runs_an_inline_program_and_reads_events_from_a_file() {
    drive_in_python(Sdk::Old, "lifecycle");
}

#[test]
fn python_manages_configuration_tags_and_state_and_classifies_errors() {
    drive_in_python(Sdk::Current, "management");
}

#[test]
fn python_runs_a_local_program_and_classifies_its_exception() {
    drive_in_python(Sdk::Current, "local");
}

#[test]
fn an_inline_programs_logs_errors_and_state_keep_its_secrets() {
    drive_in_python(Sdk::Current, "secrets");
}

#[test]
fn node_runs_inline_and_local_programs() {
    drive(with_caller("drive.js").node_project(""), languages::node(), &["drive.js"]);
}

#[test]
fn go_runs_inline_and_local_programs() {
    let mut sandbox = with_caller("drive.go");
    sandbox.link_go_sdk(".").program("outputs: {answer: 42}\n");
    let go = sandbox.root().join("languages/go");
    drive(&sandbox, go, &["run", "-ldflags=-s -w", "drive.go"]);
}

#[test]
fn every_flag_that_the_libraries_pass_works_or_is_refused_by_name() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program("outputs: {answer: 42}\n");
    sandbox.ok(&["stack", "init", "dev"]);
    let shared = "--non-interactive --stack dev --message m --parallel 2 --target-dependents \
        --exclude **::none --exclude-dependents --run-program=false --exec-kind auto.local \
        --exec-agent tests --event-log events.jsonl --color raw --logflow --verbose 1 \
        --logtostderr --debug --suppress-outputs --suppress-progress --config-file Pulumi.dev.yaml";
    let run = |command: &str| {
        let line = format!("{command} {shared}");
        sandbox.run(&line.split_whitespace().collect::<Vec<_>>())
    };
    for command in [
        "preview --refresh --diff --import-file import.json",
        "up --yes --skip-preview --refresh --diff --continue-on-error",
        "refresh --preview-only --expect-no-changes",
        "refresh --yes --skip-preview --clear-pending-creates",
        "destroy --preview-only --exclude-protected --refresh --diff",
        "destroy --yes --skip-preview --continue-on-error",
    ] {
        run(command).succeeds();
    }
    for (command, name) in [
        ("preview --tracing file:trace", "--tracing"),
        ("preview --attach-debugger", "--attach-debugger"),
        ("preview --client=nowhere", "--client"),
        ("preview --remote", "--remote"),
    ] {
        run(command).fails().stderr_has(name);
    }
    sandbox.run(&["org", "get-default"]).fails().stderr_has("Pulumi Cloud");
    // The libraries offer remote workspaces if they find this in the help.
    sandbox.ok(&["preview", "--help"]).never_says("--remote");
}
