use plumb_testkit::json;

use super::{listed, project, secret, with_outputs, with_stack};

const VARIABLE: &str = "PULUMI_CONFIG_PASSPHRASE";

#[test]
fn a_wrong_passphrase_stops_a_run_before_any_change() {
    let sandbox = with_stack();
    sandbox.program("resources:\n  f: {type: host:File, properties: {path: made, content: x}}\n");
    let before = sandbox.export();
    let up = sandbox.plumb(&["up", "--yes", "--skip-preview"]);
    up.env(VARIABLE, "wrong").run().fails().says("incorrect passphrase");
    assert!(!sandbox.exists("made") && sandbox.export() == before);
}

#[test]
fn a_preview_leaves_the_stack_file_alone_and_an_update_restores_its_key_from_the_state() {
    let sandbox = with_stack();
    sandbox.program("outputs:\n  token: {fn::secret: quince}\n");
    sandbox.ok(&["up", "--yes", "--skip-preview"]);
    let file = sandbox.read("Pulumi.dev.yaml");
    std::fs::remove_file(sandbox.path("Pulumi.dev.yaml")).unwrap();
    sandbox.ok(&["preview", "--expect-no-changes"]);
    assert!(!sandbox.exists("Pulumi.dev.yaml"));
    sandbox.ok(&["up", "--yes", "--skip-preview"]);
    assert_eq!(sandbox.read("Pulumi.dev.yaml"), file);
}

#[test]
fn a_stack_is_not_created_over_a_file_that_it_cannot_read() {
    let sandbox = with_stack();
    sandbox.write("Pulumi.copy.yaml", sandbox.read("Pulumi.dev.yaml"));
    let init = sandbox.plumb(&["stack", "init", "copy"]);
    init.env(VARIABLE, "wrong").run().fails().says("incorrect passphrase");
    sandbox.write("Pulumi.copy.yaml", "config:\n  demo:a: {secure: AAAB}\n");
    sandbox.run(&["stack", "init", "copy"]).fails().says("no `encryptionsalt`");
    assert_eq!(listed(&sandbox, &[]), ["dev"]);
}

#[test]
fn key_services_and_unknown_providers_are_refused_before_anything_is_made() {
    let sandbox = project();
    let init = |provider| sandbox.run(&["stack", "init", "dev", "--secrets-provider", provider]);
    init("hashivault://x").fails().says("VAULT_ADDR");
    init("rot13").fails().says("unknown secrets provider type 'rot13'");
    assert!(listed(&sandbox, &[]).is_empty());
}

#[test]
fn copied_config_is_encrypted_again_with_the_new_key() {
    let sandbox = with_stack();
    sandbox.ok(&["config", "set", "--secret", "--path", "db.password", "quince"]);
    sandbox.run(&["stack", "init", "prod", "--copy-config-from", "gone"]).exits_with(6);
    sandbox.ok(&["stack", "init", "prod", "--copy-config-from", "dev"]);
    sandbox.ok(&["config", "get", "--path", "db.password", "-s", "prod"]).stdout_is("quince\n");
    let source = sandbox.read("Pulumi.dev.yaml");
    let copy = sandbox.read("Pulumi.prod.yaml");
    assert!(copy.lines().filter(|line| line.contains("v1:")).all(|line| !source.contains(line)));
}

#[test]
fn a_new_passphrase_covers_the_state_and_the_config() {
    let mut sandbox = with_outputs(json!({"token": secret(json!("quince"))}));
    sandbox.ok(&["config", "set", "--secret", "key", "pear"]);
    let change = || sandbox.plumb(&["stack", "change-secrets-provider", "passphrase"]);
    let before = (sandbox.export(), sandbox.read("Pulumi.dev.yaml"));
    change().run().fails().says("no new passphrase");
    change().env(VARIABLE, "wrong").stdin("new\n").run().fails().says("incorrect passphrase");
    assert_eq!((sandbox.export(), sandbox.read("Pulumi.dev.yaml")), before);

    change().stdin("new\n").run().succeeds();
    sandbox.run(&["stack", "output", "--show-secrets"]).fails().says("incorrect passphrase");
    sandbox.set_env(VARIABLE, "new");
    assert_eq!(sandbox.outputs(), json!({"token": "quince"}));
    sandbox.ok(&["config", "get", "key"]).stdout_is("pear\n");
}
