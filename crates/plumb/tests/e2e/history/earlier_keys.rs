use plumb_testkit::{PASSPHRASE, json};

use super::*;

fn change_passphrase(sandbox: &Sandbox, new: &str) {
    let change = sandbox.plumb(&words("stack change-secrets-provider passphrase"));
    change.stdin(format!("{new}\n")).run().succeeds();
}

fn shown_token(sandbox: &Sandbox) -> Json {
    let updates = sandbox.ok(&words("stack history --json --show-secrets")).json();
    updates[0]["config"]["demo:token"]["value"].clone()
}

#[test]
fn config_refresh_puts_secrets_of_an_earlier_key_under_the_present_one() {
    let sandbox = updated_twice();
    change_passphrase(&sandbox, PASSPHRASE);
    // Its record has the new key's state beside the old key's configuration.
    sandbox.ok(&words("stack restore 2"));
    assert_eq!(shown_token(&sandbox), SECRET);
    std::fs::remove_file(sandbox.path("Pulumi.dev.yaml")).unwrap();
    sandbox.ok(&words("config refresh"));
    assert_eq!(sandbox.ok(&words("config get token")).stdout.trim(), SECRET);
}

#[test]
fn config_refresh_changes_nothing_without_the_earlier_key() {
    let mut sandbox = updated_twice();
    change_passphrase(&sandbox, "new");
    assert_eq!(shown_token(&sandbox), SECRET);
    let file = sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", "new").read("Pulumi.dev.yaml");
    assert_eq!(shown_token(&sandbox), json!("ERROR_UNABLE_TO_DECRYPT"));
    sandbox.run(&words("config refresh --force")).fails().says("under an earlier key");
    assert_eq!(sandbox.read("Pulumi.dev.yaml"), file);

    sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", "neither");
    sandbox.run(&words("stack history --json --show-secrets")).fails().says("incorrect passphrase");
}

#[test]
fn config_refresh_never_takes_the_mask_for_a_value() {
    let sandbox = updated_twice();
    sandbox.ok(&words("config set --plaintext token in-the-clear"));
    sandbox.ok(&words("refresh --yes --skip-preview"));
    sandbox.ok(&words("config refresh --force"));
    assert!(sandbox.read("Pulumi.dev.yaml").contains("in-the-clear"));
}
