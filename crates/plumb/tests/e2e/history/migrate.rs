use plumb_testkit::json;
use plumb_testkit::services::{Minio, Postgres};

use super::*;

/// Makes an empty folder the current backend, and returns the URL of the one before.
fn switch_backend(sandbox: &mut Sandbox) -> String {
    sandbox.write("../other/empty", "");
    let other = format!("file://{}/other", sandbox.root().display());
    sandbox.set_env("PULUMI_BACKEND_URL", other).backend_url()
}

#[test]
fn a_stack_arrives_whole_on_each_backend_and_never_overwrites_one() {
    let mut sandbox = updated_twice();
    sandbox.ok(&words("stack tag set team core"));
    let facts = |sandbox: &Sandbox| {
        let tags = sandbox.ok(&words("stack tag ls --json")).json();
        json!([sandbox.export().0, version(sandbox, 1).0, history(sandbox), tags])
    };
    let (before, file) = (facts(&sandbox), sandbox.read("Pulumi.dev.yaml"));
    let (minio, postgres) = (Minio::shared(), Postgres::shared());
    sandbox.set_variables(minio.variables());

    let mut from = sandbox.backend_url();
    for to in [minio.backend_url(), postgres.backend_url()] {
        sandbox.set_env("PULUMI_BACKEND_URL", &to);
        let migrate = ["stack", "migrate", &from, "dev", "--yes"];
        sandbox.run(&migrate[..4]).exits_with(2).says("--yes");
        let migration = sandbox.plumb(&migrate).without_env("PULUMI_CONFIG_PASSPHRASE");
        migration.run().succeeds().stdout_has("2 update(s)").never_says(Postgres::PASSWORD);
        assert_eq!(facts(&sandbox), before);
        sandbox.run(&migrate).fails().says("already exists");
        sandbox.run(&["stack", "migrate", &from, "prod", "--yes"]).exits_with(6);
        sandbox.run(&words("stack export --version 3")).fails().says("has no version 3");
        from = to;
    }
    sandbox.assert_clean();
    sandbox.ok(&words("stack restore 1"));
    assert_eq!(sandbox.outputs(), json!({"token": SECRET}));
    assert_eq!(sandbox.read("Pulumi.dev.yaml"), file);
    sandbox.set_env("PULUMI_BACKEND_URL", sandbox.backend_url());
    assert_eq!(facts(&sandbox), before);
}

#[test]
fn a_migration_that_stops_halfway_leaves_no_stack_and_can_be_run_again() {
    let mut sandbox = updated_twice();
    sandbox.ok(&words("stack tag set team core"));
    let from = switch_backend(&mut sandbox);
    let migrate = ["stack", "migrate", &from, "dev", "--yes", "--target", "prod"];
    // The tags are written after the history, and before the checkpoint.
    let obstacle = sandbox.root().join("other/.pulumi/stacks/demo/prod.pulumi-tags");
    sandbox.write(obstacle.join("file"), "");
    sandbox.run(&migrate).fails().says("prod.pulumi-tags");
    assert_eq!(sandbox.files("../other/.pulumi/history").len(), 4);
    assert_eq!(sandbox.ok(&words("stack ls --json")).json(), json!([]));
    std::fs::remove_dir_all(obstacle).unwrap();

    let foreign = sandbox.root().join("other/.pulumi/history/demo/prod/prod-1.history.json");
    sandbox.write(&foreign, "{}");
    sandbox.run(&migrate).fails().says("the history of another stack");
    std::fs::remove_file(foreign).unwrap();

    sandbox.ok(&migrate);
    assert_eq!(history(&sandbox).as_array().unwrap().len(), 2);
    assert!(
        version(&sandbox, 1).resource("a")["urn"]
            .as_str()
            .unwrap()
            .starts_with("urn:pulumi:prod::")
    );
    sandbox.assert_clean();
}

#[test]
fn a_migration_can_give_the_copy_another_kind_of_key() {
    let mut sandbox = updated_twice();
    let (from, file) = (switch_backend(&mut sandbox), sandbox.read("Pulumi.dev.yaml"));
    let migrate =
        |provider| ["stack", "migrate", &from, "dev", "--yes", "--secrets-provider", provider];
    sandbox.run(&migrate("rot13")).fails().says("rot13");

    let vault = plumb_testkit::services::Vault::shared();
    sandbox.set_variables(vault.variables());
    sandbox.ok(&migrate("hashivault://migrated")).says("Pulumi.dev.yaml.bak.");
    sandbox.unset_env("PULUMI_CONFIG_PASSPHRASE");
    assert_eq!(sandbox.outputs(), json!({"token": SECRET}));
    sandbox.assert_clean();
    assert_eq!(sandbox.files_containing(&file).len(), 1);
}
