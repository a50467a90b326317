//! A backend that goes away in the middle of a run, and stays away.

use std::path::PathBuf;

use plumb_testkit::services::{Fate, Message, RemoteBackend, Store};
use plumb_testkit::{Output, Sandbox};

use super::{UP, at_the_gate, colleague, machine};

/// Runs the `plumb state push` that a failed run has printed, as a user would: in a shell.
pub fn follow_advice(sandbox: &Sandbox, ended: &Output) -> Output {
    let advice = ended.stderr.split('`').find(|part| part.starts_with("plumb state push "));
    let command =
        advice.unwrap_or_else(|| panic!("no advice\n{ended}")).replacen("plumb", "\"$0\"", 1);
    sandbox.command("sh", &["-c", &command, env!("CARGO_BIN_EXE_plumb")]).run()
}

/// A run whose backend meets `fate` from the gate on. Afterwards the backend is back.
fn cut_off(backend: &RemoteBackend, fate: Fate) -> (Sandbox, Output, PathBuf) {
    let (proxy, distant) = backend.behind_proxy();
    let mut sandbox = machine(&distant);
    sandbox
        .set_env("PULUMI_HOME", sandbox.root().join("ada's home"))
        .set_env("PLUMB_BACKEND_RETRY_FOR", "100ms");
    let run = at_the_gate(&sandbox);
    proxy.set_rule(move |_| fate.clone());
    sandbox.write("go", "");
    let ended = run.wait().fails().says("cannot write").says("is kept in").never_says("quince");
    assert!(!sandbox.exists("late.txt"), "a step began without the backend");
    assert_eq!(sandbox.files_containing("medlar"), [sandbox.path("early.txt")]);
    let [file] = &sandbox.files("../ada's home/plumb/unsent")[..] else {
        panic!("expected one file")
    };
    assert_eq!(colleague(backend).export().pending_operations().len(), 1);
    sandbox.set_backend(backend).set_env("PULUMI_STACK", "dev");
    (sandbox, ended, file.clone())
}

/// The gate's command is recorded, so it neither runs again nor is asked about.
fn assert_finishes(sandbox: &Sandbox) -> Output {
    let finished = sandbox.ok(&UP);
    assert_eq!(
        (sandbox.read("started").as_str(), sandbox.read("late.txt").as_str()),
        ("\n", "two")
    );
    finished
}

#[test]
fn what_could_not_be_sent_is_kept_and_pushed_as_the_message_says() {
    let (sandbox, ended, file) = cut_off(&Store::Postgres.backend(), Fate::Drop);
    follow_advice(&sandbox, &ended).succeeds().says("Pushed the state of stack 'dev'");
    let state = sandbox.export();
    assert_eq!(
        (state.names(), state.pending_operations().len(), file.exists()),
        (vec!["early", "gate"], 0, false)
    );
    assert_finishes(&sandbox);
}

#[test]
fn the_next_run_on_that_machine_pushes_it_unasked() {
    let expired = Message::reply(400, "<Error><Code>ExpiredToken</Code></Error>");
    let (sandbox, ended, file) = cut_off(&Store::Minio.backend(), Fate::Answer(expired));
    ended.says("ExpiredToken");
    assert_finishes(&sandbox).says("pushed the state that an earlier run had kept");
    assert!(!file.exists());
}

#[test]
fn another_machine_pushes_it_even_after_the_journal_was_folded() {
    let backend = Store::Gcs.backend();
    let (sandbox, _, file) = cut_off(&backend, Fate::Answer(Message::reply(503, "")));
    let (other, content) = (colleague(&backend), sandbox.read(file));
    other.ok(&["cancel", "--yes"]);
    other.ok(&["stack", "tag", "set", "team", "blue"]);
    other.run(&["stack", "rm", "--yes"]).fails().says("recovered");

    other.write("newer.json", content.replacen(r#""version":1"#, r#""version":2"#, 1));
    other.run(&["state", "push", "newer.json"]).fails().says("has version 2");
    other.write("export.json", other.export().0.to_string());
    other.run(&["state", "push", "export.json"]).fails().says("stack import");
    other.write("artifact.json", format!("\u{feff}{content}"));
    other.ok(&["state", "push", "artifact.json"]);
    assert_eq!(other.export().names(), ["early", "gate"]);
    other.write("artifact.json", content);
    other.ok(&["stack", "import", "--file", "artifact.json"]);
}
