use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use plumb_testkit::{Sandbox, json};

use super::{listed, project, selected};

const PROGRAM: &str = "outputs:\n  token: {fn::secret: {fn::join: ['', [qui, nce]]}}\n";
const UP: &[&str] = &["up", "--yes"];

fn fresh() -> Sandbox {
    let mut sandbox = project();
    sandbox.program(PROGRAM);
    sandbox.unset_env("PULUMI_BACKEND_URL").unset_env("PULUMI_CONFIG_PASSPHRASE");
    sandbox
}

fn generated(sandbox: &Sandbox) -> Vec<PathBuf> {
    sandbox.files(sandbox.pulumi_home().join("plumb/passphrases"))
}

fn checkpoints(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut files = sandbox.files(sandbox.root());
    files.retain(|path| path.ends_with("stacks/demo/dev.json"));
    files
}

#[test]
fn up_needs_no_login_stack_or_passphrase() {
    let sandbox = fresh();
    sandbox.run(&["preview"]).fails().says("`plumb up --yes` creates one");
    assert!(checkpoints(&sandbox).is_empty() && !sandbox.exists("Pulumi.dev.yaml"));

    let first = sandbox.ok(UP).stderr_has("Created stack 'dev'").stderr_has("Keep that file");
    let [file] = &generated(&sandbox)[..] else { panic!("{first:?}") };
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    first.stderr_has(file.to_str().unwrap()).never_says(sandbox.read(file).trim());
    assert!(checkpoints(&sandbox)[0].starts_with(sandbox.pulumi_home()));

    sandbox.ok(UP).never_says("passphrase");
    sandbox.ok(&["stack", "rename", "prod"]);
    assert_eq!(sandbox.outputs(), json!({"token": "quince"}));
    assert!(sandbox.files_containing("quince").is_empty());
}

#[test]
fn the_generated_file_serves_as_a_passphrase_file_and_a_wrong_one_points_to_it() {
    let sandbox = fresh();
    sandbox.ok(UP);
    let file = generated(&sandbox).remove(0);
    let read = || sandbox.plumb(&["stack", "output", "token", "--show-secrets"]);
    read().env("PULUMI_CONFIG_PASSPHRASE", "other").run().fails().says(file.to_str().unwrap());

    std::fs::rename(&file, sandbox.path("moved")).unwrap();
    read().env("PULUMI_CONFIG_PASSPHRASE_FILE", "moved").run().stdout_is("quince\n");
    sandbox.run(UP).fails().says("passphrase must be set");
    assert!(generated(&sandbox).is_empty(), "a stack that has a key never gets another");
}

#[test]
fn an_access_token_with_no_backend_stops_the_default() {
    let mut sandbox = fresh();
    sandbox.set_env("PULUMI_ACCESS_TOKEN", "pul-quince");
    for command in [UP, &["stack", "init", "dev"], &["login"]] {
        sandbox.run(command).fails().says("Pulumi Cloud").says("file://").never_says("pul-quince");
    }
    assert!(checkpoints(&sandbox).is_empty());
    sandbox.ok(&["login", "--local"]);
    sandbox.ok(&["stack", "init", "dev"]);
}

#[test]
fn a_stack_that_the_backend_lacks_gets_no_empty_twin() {
    let sandbox = fresh();
    let refused = |arguments: &[&str], name: &str| {
        let message = format!("no stack named '{name}' found in the backend file://");
        sandbox.run(arguments).exits_with(6).stderr_has(&message);
    };
    refused(&["up", "--yes", "--stack", "dev"], "dev");
    sandbox.plumb(UP).env("PULUMI_STACK", "dev").run().exits_with(6);
    sandbox.write("elsewhere.yaml", "config: {}\n");
    refused(&["up", "--yes", "--config-file", "elsewhere.yaml"], "dev");
    sandbox.write("Pulumi.prod.yaml", "config: {}\n");
    refused(UP, "prod");
    assert!(checkpoints(&sandbox).is_empty() && generated(&sandbox).is_empty());
}

#[test]
fn a_selection_on_another_backend_or_an_unreadable_login_stops_the_default() {
    let sandbox = fresh();
    let there = sandbox.plumb(&["stack", "init", "prod"]);
    there.env("PULUMI_BACKEND_URL", sandbox.backend_url()).run().succeeds();
    std::fs::remove_file(sandbox.path("Pulumi.prod.yaml")).unwrap();
    sandbox.run(UP).exits_with(6).says(&format!("it is selected on {}", sandbox.backend_url()));

    let credentials = sandbox.pulumi_home().join("credentials.json");
    for (content, expected) in [
        (r#"{"$pulumiSecureStore": 1}"#, "encrypted"),
        (r#"{"current": "#, "damaged"),
        (r#"{"current": "https://localhost"}"#, "Pulumi Cloud"),
    ] {
        sandbox.write(&credentials, content);
        sandbox.run(UP).fails().says(expected);
    }
    assert!(checkpoints(&sandbox).is_empty());
}

#[test]
fn up_finishes_a_creation_that_was_cut_short_at_any_step() {
    let bare = r#"{"version":3,"checkpoint":{"stack":"organization/demo/dev"}}"#;
    for steps_done in ["selection", "checkpoint", "key"] {
        let sandbox = fresh();
        sandbox.ok(&["stack", "init", "dev"]);
        std::fs::remove_file(sandbox.path("Pulumi.dev.yaml")).unwrap();
        let checkpoint = checkpoints(&sandbox).remove(0);
        match steps_done {
            "selection" => std::fs::remove_file(checkpoint).unwrap(),
            "checkpoint" => sandbox.write(checkpoint, bare),
            _ => {}
        }
        sandbox.ok(UP);
        assert_eq!((listed(&sandbox, &[]), selected(&sandbox)), (vec!["dev".into()], "dev".into()));
        assert!(sandbox.read("Pulumi.dev.yaml").contains("encryptionsalt"));
        assert_eq!(sandbox.outputs(), json!({"token": "quince"}));
    }
}

#[test]
fn naming_the_default_home_does_not_move_the_state() {
    let mut sandbox = fresh();
    sandbox.set_env("HOME", sandbox.backend()).unset_env("PULUMI_HOME");
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.set_env("PULUMI_HOME", sandbox.backend().join(".pulumi"));
    assert_eq!(selected(&sandbox), "dev");
    sandbox.ok(&["login", "--local"]);
    assert_eq!(selected(&sandbox), "dev");
}
