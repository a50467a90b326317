use std::fs::File;
use std::process::Stdio;

use plumb_testkit::{PASSPHRASE, json};

use super::{project, secret, with_outputs, with_stack};

#[test]
fn under_the_name_pulumi_the_version_is_the_release_that_we_match() {
    let sandbox = project();
    sandbox.write("Pulumi.yaml", "{ broken");
    let link = sandbox.bin().join("pulumi");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_plumb"), &link).unwrap();
    for word in ["version", "--version"] {
        sandbox.command(&link, &[word]).run().succeeds().stdout_is("v3.260.0\n");
        sandbox.ok(&[word]).stdout_is(concat!("v", env!("CARGO_PKG_VERSION"), "\n"));
    }
}

#[test]
fn verbose_and_logtostderr_control_logging_on_every_command() {
    let sandbox = with_stack();
    for command in ["version", "whoami", "about", "stack ls", "config", "plugin ls", "logout"] {
        let run =
            |flags: &str| sandbox.ok(&format!("{command} {flags}").split(' ').collect::<Vec<_>>());
        run("--logflow").never_says("started");
        let logged = run("-v=9 --logtostderr --logflow").stderr_has("started");
        assert!(!logged.stdout.contains("started"), "{logged:?}");

        let to_file = run("-v 3").never_says("started");
        let (_, path) = to_file.stderr.split_once("The log file for this run is at ").unwrap();
        assert!(sandbox.read(path.trim()).contains("started"));
    }
}

#[test]
fn logs_hold_no_secret() {
    let sandbox = with_outputs(json!({"token": secret(json!("quince-jam"))}));
    sandbox.ok(&["config", "set", "--secret", "key", "quince-tart", "-v=11"]);
    sandbox.ok(&["stack", "export", "--show-secrets", "-v=11"]).stdout_has("quince-jam");
    for text in ["quince", PASSPHRASE] {
        assert_eq!(sandbox.files_containing(text), [] as [std::path::PathBuf; 0]);
    }
}

#[test]
fn what_only_pulumi_has_is_explained() {
    let sandbox = with_stack();
    sandbox.run(&["env", "ls"]).fails().says("`env` needs Pulumi Cloud").says("--show-secrets");
    sandbox.run(&["stack", "-s", "dev", "webhook", "ls"]).fails().says("needs Pulumi Cloud");
    sandbox.run(&["stack", "init", "a", "--teams=x"]).fails().says("`stack new --teams` needs");
    sandbox.run(&["--tracing", "file:x", "stack"]).fails().says("`--tracing`").says("-v");
    sandbox.run(&["stack", "--profiling=x"]).fails().says("`--profiling`");
    sandbox.run(&["stak"]).exits_with(1).says("'stack'");
}

#[test]
fn switches_take_values_repeat_and_come_from_the_environment() {
    let sandbox = with_stack();
    sandbox.ok(&["stack", "ls", "--json", "--json=false"]).stdout_has("NAME");
    let with_option = |flags: &[&str]| {
        let command = sandbox.plumb(&[&["stack", "ls"], flags].concat());
        command.env("PULUMI_OPTION_JSON", "1").run().succeeds()
    };
    assert_eq!(with_option(&[]).json()[0]["name"], "dev");
    with_option(&["--json=false"]).stdout_has("NAME");
    sandbox.run(&["stack", "rm", "--yes=false"]).exits_with(1).says("requires --yes");
}

#[test]
fn cwd_and_color_take_effect() {
    let sandbox = with_stack();
    let outside = |arguments| sandbox.plumb(arguments).in_dir("..").run();
    outside(&["stack", "ls"]).fails().says("no Pulumi.yaml project file found").never_says("\x1b[");
    outside(&["stack", "ls", "--color", "always"]).fails().says("\x1b[");
    outside(&["-C", "nowhere", "stack", "ls"]).fails().says("cannot change to the folder nowhere");
    let project = sandbox.project();
    sandbox
        .plumb(&["stack", "ls", "-C", project.to_str().unwrap()])
        .in_dir("..")
        .run()
        .says("dev*");
}

#[test]
fn a_closed_pipe_is_no_error_and_a_failed_write_is_one() {
    let sandbox = with_stack();
    let export_to = |stdout: Stdio| {
        sandbox.plumb(&["stack", "export"]).into_command().stdout(stdout).output().unwrap()
    };
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = export_to(writer.into());
    assert!(closed.status.success() && closed.stderr.is_empty(), "{closed:?}");

    if cfg!(target_os = "linux") {
        let full = export_to(File::options().write(true).open("/dev/full").unwrap().into());
        assert_eq!(full.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&full.stderr).contains("cannot write to standard output"));
    }
}

#[test]
fn an_empty_name_does_not_cancel_the_selected_stack() {
    let sandbox = plumb_testkit::Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program("");
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.run(&["cancel", "", "--yes"]).fails().says("stack name must not be empty");
}
