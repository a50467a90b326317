use std::fs;

use plumb_model::{CreateRequest, ReadPurpose, Recovery};
use plumb_value::{PropertyMap, Value};

use crate::{Subject, assert_fails, secret};

#[tokio::test]
async fn the_environment_stays_text_and_its_secrets_mark_stdout() {
    let commands = Subject::host("Command");
    let made = commands
        .create(r#"create: 'echo "$A"', environment: {A: {secret: '$(touch made); x'}}"#)
        .await;
    assert_eq!(made.unwrap().outputs["stdout"], secret("$(touch made); x"));
    assert!(!commands.path("made").exists());
}

#[tokio::test]
async fn a_change_runs_update_else_create_and_a_new_delete_runs_nothing() {
    let commands = Subject::host("Command");
    let made = commands.create("create: echo one | tee -a log").await.unwrap();
    let made = commands.update(&made, "create: echo two | tee -a log").await.unwrap();
    let made = commands
        .update(&made, "create: echo two | tee -a log, delete: echo bye >> log")
        .await
        .unwrap();
    assert_eq!(made.outputs["stdout"], "two".into());
    let made = commands
        .update(&made, "create: 'false', update: echo three >> log, delete: echo bye >> log")
        .await
        .unwrap();
    commands.delete(&made).await.unwrap();
    assert_eq!(fs::read_to_string(commands.path("log")).unwrap(), "one\ntwo\nthree\nbye\n");
    assert_eq!(commands.diff(&made, "create: x, triggers: [1]").await.replace_keys, ["triggers"]);
}

#[tokio::test]
async fn a_failure_gives_the_status_and_output_but_no_secret_stdout() {
    let commands = Subject::host("Command");
    assert_fails(
        commands.create("create: 'echo out; echo err >&2; exit 3'").await,
        "status: 3\nout\nerr",
    );
    assert_fails(
        commands.create("create: {secret: 'echo out; echo err >&2; exit 3'}").await,
        "status: 3\nerr",
    );
    assert_fails(commands.create("create: 'true', dir: nowhere").await, "`nowhere` is not");
}

#[tokio::test]
async fn a_command_ends_on_its_timeout() {
    let commands = Subject::host("Command");
    let limited = CreateRequest { timeout: 0.05, ..commands.creation("create: sleep 600") };
    assert_fails(commands.provider.create(limited).await, "timeout");
}

#[tokio::test]
async fn a_preview_runs_nothing_and_an_interrupted_command_is_unknown() {
    let commands = Subject::host("Command");
    assert_eq!(commands.preview("create: touch ran").await["stdout"], Value::Unknown);
    let recovery = commands.provider.recover_create(commands.creation("create: touch ran")).await;
    assert_eq!(recovery.unwrap(), Recovery::Unknown);
    assert!(!commands.path("ran").exists());
}

#[tokio::test]
async fn a_password_is_random_secret_and_replaced_by_a_new_length() {
    let passwords = Subject::host("Password");
    let (made, other) = (
        passwords.create("length: 100").await.unwrap(),
        passwords.create("length: 100").await.unwrap(),
    );
    let result = &made.outputs["result"];
    assert!(result.is_secret() && *result != other.outputs["result"]);
    assert_eq!(
        result.reveal().as_str().unwrap().chars().filter(char::is_ascii_alphanumeric).count(),
        100
    );
    assert_eq!(passwords.refresh(&made).await.unwrap().outputs, made.outputs);
    assert!(passwords.diff(&made, "length: 8").await.replaces());
    assert_fails(passwords.check("length: 0").await, "from 1 to");
    assert_fails(
        passwords.read(ReadPurpose::Import, "x", &PropertyMap::new()).await,
        "cannot be imported",
    );
}
