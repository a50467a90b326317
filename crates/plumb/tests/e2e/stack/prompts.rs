//! Questions, asked on a pseudo-terminal that `script` provides.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use plumb_testkit::{PASSPHRASE, Sandbox, json, wait_until};

use super::{listed, project, secret, selected, with_outputs, with_stack};

/// Types each answer once its question shows. Returns whether plumb succeeded, and the screen.
pub fn converse(sandbox: &Sandbox, arguments: &str, exchanges: &[(&str, &str)]) -> (bool, String) {
    let line = format!("stty rows 24 cols 200; tty >terminal; \"$PLUMB\" {arguments}");
    let script = sandbox.command("script", &["-qec", &line, "/dev/null"]);
    let script = script.env("PLUMB", env!("CARGO_BIN_EXE_plumb")).env("TERM", "xterm");
    let screen = File::create(sandbox.path("screen")).unwrap();
    let mut child = script.into_command().stdin(Stdio::piped()).stdout(screen).spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    for (question, answer) in exchanges {
        wait_until(question, || sandbox.read("screen").contains(question));
        // A prompt drops what was typed before it took over the terminal, so we wait for that.
        let terminal = sandbox.read("terminal");
        wait_until("the prompt to turn the echo off", || {
            let modes = sandbox.command("sh", &["-c", "stty -a <\"$0\"", terminal.trim()]).run();
            modes.stdout.split_whitespace().any(|mode| mode == "-echo")
        });
        keyboard.write_all(answer.as_bytes()).unwrap();
    }
    (child.wait().unwrap().success(), sandbox.read("screen"))
}

#[test]
fn preview_offers_the_first_stack() {
    let sandbox = project();
    assert!(!converse(&sandbox, "preview", &[("Create `dev`?", "j\n")]).0);
    assert!(listed(&sandbox, &[]).is_empty());
    assert!(converse(&sandbox, "preview", &[("Create `dev`?", "\n")]).0);
    assert_eq!(selected(&sandbox), "dev");
}

#[test]
fn removal_takes_the_stacks_name_and_non_interactive_asks_nothing() {
    let sandbox = with_stack();
    assert!(converse(&sandbox, "stack rm --non-interactive", &[]).1.contains("requires --yes"));
    assert!(!converse(&sandbox, "stack rm", &[("Type `dev`", "yes\n")]).0);
    assert_eq!(listed(&sandbox, &[]), ["dev"]);
    assert!(converse(&sandbox, "stack rm", &[("Type `dev`", "dev\n")]).0);
    assert!(listed(&sandbox, &[]).is_empty());
}

#[test]
fn a_missing_passphrase_is_asked_for() {
    let mut sandbox = with_outputs(json!({"token": secret(json!("quince"))}));
    sandbox.unset_env("PULUMI_CONFIG_PASSPHRASE");
    let answer = format!("{PASSPHRASE}\n");
    let (_, screen) = converse(&sandbox, "stack output --show-secrets", &[("Passphrase", &answer)]);
    assert!(screen.contains("quince") && !screen.contains(PASSPHRASE), "{screen}");
}
