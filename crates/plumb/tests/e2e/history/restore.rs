use plumb_testkit::{PASSPHRASE, json};

use super::*;

#[test]
fn updates_are_numbered_from_one_and_a_restore_can_be_undone() {
    let sandbox = updated_twice();
    let listed = history(&sandbox);
    assert_eq!([&listed[0]["version"], &listed[1]["version"]], [2, 1]);
    sandbox.ok(&words("stack history --page-size 1 --page 2")).stdout_has("Version: 1\n");
    assert!(!version(&sandbox, 1).names().contains(&"b"));
    assert_eq!(version(&sandbox, 2).0, sandbox.export().0);
    for absent in ["stack export --version 0", "stack export --version 3", "stack restore 3"] {
        sandbox.run(&words(absent)).fails().says("its versions are 1 to 2");
    }

    // An edit leaves no history, so the restore must keep it before it replaces it.
    sandbox.ok(&words("state protect --all --yes"));
    let edited = sandbox.export();
    (sandbox.ok(&words("stack restore 1")))
        .stdout_has("Restored version 1 of dev as version 4")
        .says("no longer tracks")
        .says("::b")
        .says("`plumb stack restore 3` undoes");
    assert_eq!(sandbox.export().resources(), version(&sandbox, 1).resources());
    assert!(sandbox.exists("b.txt"));
    assert_eq!(history(&sandbox)[0]["message"], "Restored version 1");

    sandbox.ok(&words("stack restore 3 --yes")).stdout_has("as version 5");
    assert_eq!(sandbox.export().resources(), edited.resources());
    assert_eq!(sandbox.outputs(), json!({"token": SECRET}));
    assert!(sandbox.files_containing(SECRET).is_empty());
}

#[test]
fn a_restore_mends_a_damaged_state_and_follows_a_rename() {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    deploy_twice(sandbox.set_env("PULUMI_DIY_BACKEND_GZIP", "true"));
    sandbox.ok(&words("stack rename prod"));
    let checkpoint = sandbox.backend().join(".pulumi/stacks/demo/prod.json.gz");
    sandbox.write(&checkpoint, "{ cut short");
    sandbox.ok(&words("stack restore 2")).says("kept only as a `.bak`");
    assert_eq!(sandbox.read(checkpoint.with_extension("gz.bak")), "{ cut short");
    sandbox.assert_clean();
}

#[test]
fn a_restore_never_brings_back_a_key_that_the_stack_gave_up() {
    let mut sandbox = updated_twice();
    sandbox
        .plumb(&words("stack change-secrets-provider passphrase"))
        .stdin("new\n")
        .run()
        .succeeds();
    let before = sandbox.export();
    for passphrase in [PASSPHRASE, "new"] {
        sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", passphrase);
        sandbox.run(&words("stack restore 1")).fails().says("under an earlier key");
    }
    assert_eq!(sandbox.export().0, before.0);

    let export = sandbox.plumb(&words("stack export --version 1 --show-secrets"));
    let export = export.env("PULUMI_CONFIG_PASSPHRASE", PASSPHRASE).run().succeeds();
    sandbox.plumb(&words("stack import")).stdin(export.stdout).run().succeeds();
    assert_eq!(sandbox.outputs(), json!({"token": SECRET}));
}
