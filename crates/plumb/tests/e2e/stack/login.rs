use plumb_testkit::{Sandbox, json};

use super::{listed, project};

fn logged_out() -> (Sandbox, std::path::PathBuf) {
    let mut sandbox = project();
    sandbox.unset_env("PULUMI_BACKEND_URL");
    let credentials = sandbox.pulumi_home().join("credentials.json");
    (sandbox, credentials)
}

#[test]
fn login_records_the_url_as_typed_and_each_form_of_logout_removes_it() {
    let (sandbox, credentials) = logged_out();
    let logouts: [&[&str]; 4] =
        [&["logout"], &["logout", "file://~"], &["logout", "--local"], &["logout", "--all"]];
    for logout in logouts {
        sandbox.ok(&["login", "--local"]).stdout_has("(file://~)");
        let recorded = sandbox.read_json(&credentials);
        assert!(recorded["current"] == "file://~" && recorded["accounts"]["file://~"].is_object());
        assert_eq!(sandbox.ok(&["whoami", "--json"]).json()["url"], "file://~");
        sandbox.ok(logout);
        assert!(!credentials.exists());
    }
}

#[test]
fn other_accounts_survive_a_login_and_a_logout() {
    let (sandbox, credentials) = logged_out();
    let theirs = json!({"accounts": {"https://localhost": {"accessToken": "t"}}, "novel": 1});
    sandbox.write(&credentials, theirs.to_string());
    sandbox.ok(&["login", "file://."]);
    sandbox.ok(&["logout"]);
    assert_eq!(sandbox.read_json(&credentials), theirs);
}

#[test]
fn a_backend_that_cannot_be_used_is_not_recorded() {
    let (sandbox, credentials) = logged_out();
    sandbox.run(&["login", "https://localhost"]).fails().says("Pulumi Cloud").says("stack import");
    sandbox.run(&["login", "file://./missing"]).fails().says("does not exist");
    let mistyped = "postgres://me:quince@localhost/db?colour=blue";
    sandbox.run(&["login", mistyped]).fails().stderr_has("`colour`").never_says("quince");
    assert!(!credentials.exists());
}

#[test]
fn the_variable_wins_over_the_project_and_that_over_the_login() {
    let (mut sandbox, _) = logged_out();
    sandbox.program("backend: {url: 'file://.'}\n");
    sandbox
        .ok(&["login", "--local"])
        .stderr_has("still use the backend file://. (from `backend.url`");
    sandbox.ok(&["stack", "init", "dev"]);
    assert!(sandbox.exists(".pulumi/stacks/demo/dev.json"));

    sandbox.set_env("PULUMI_BACKEND_URL", sandbox.backend_url());
    assert!(listed(&sandbox, &[]).is_empty());
    sandbox.ok(&["whoami", "-v"]).stdout_has(&sandbox.backend_url()).never_says("log file");
}
