//! The `state` subcommands, on imported states.

use plumb_testkit::{Json, Sandbox, json};

use super::{CHECKPOINT, PROVIDER, ROOT, imported, secret, thing, urn};

fn parent_and_child() -> [Json; 2] {
    let child = json!({"urn": "urn:pulumi:dev::demo::a:b:C$a:b:C::child", "parent": urn("base")});
    [thing("base", json!({})), thing("child", child)]
}

/// A resource for each way of referring to `base`.
fn referrers() -> Vec<Json> {
    let base = urn("base");
    let mut resources = Vec::from(parent_and_child());
    resources.extend([
        thing("dependent", json!({"dependencies": [base]})),
        thing("fed", json!({"propertyDependencies": {"input": [base]}})),
        thing("owned", json!({"deletedWith": base})),
        thing("follower", json!({"replaceWith": [base]})),
        thing("solo", json!({})),
    ]);
    resources
}

fn refused(sandbox: &Sandbox, arguments: &[&str]) -> plumb_testkit::Output {
    let before = sandbox.read(CHECKPOINT);
    let output = sandbox.run(arguments).fails();
    assert_eq!(sandbox.read(CHECKPOINT), before);
    output
}

fn export_of(sandbox: &Sandbox, stack: &str) -> plumb_testkit::Export {
    let export = plumb_testkit::Export(
        sandbox.ok(&["stack", "export", "--show-secrets", "-s", stack]).json(),
    );
    export.assert_valid();
    export
}

#[test]
fn delete_strands_no_kind_of_dependent() {
    let sandbox = imported(&referrers());
    let mut output =
        refused(&sandbox, &["state", "delete", &urn("base")]).says("--target-dependents");
    for name in ["child", "dependent", "fed", "owned", "follower"] {
        output = output.says(&format!("* \"{name}\""));
    }
    refused(&sandbox, &["state", "delete", PROVIDER]).says("\"solo\"");
    sandbox.ok(&["state", "delete", &urn("base"), "--target-dependents"]).says("Resource deleted");
    assert_eq!(sandbox.export().names(), ["solo"]);
}

#[test]
fn delete_takes_several_resources_in_any_order_or_all() {
    let sandbox = imported(&[
        thing("a", json!({})),
        thing("b", json!({"dependencies": [urn("a")]})),
        thing("c", json!({})),
    ]);
    sandbox.ok(&["state", "rm", &urn("a"), &urn("b")]).says("2 resources deleted");
    assert_eq!(sandbox.export().names(), ["c"]);
    sandbox.ok(&["state", "delete", "--all"]);
    assert_eq!(sandbox.export().resources().len(), 0);
}

#[test]
fn delete_needs_force_for_a_protected_resource_or_dependent() {
    let sandbox = imported(&[
        thing("a", json!({})),
        thing("b", json!({"dependencies": [urn("a")], "protect": true})),
    ]);
    for arguments in [&[urn("b").as_str()][..], &[&urn("a"), "--target-dependents"], &["--all"]] {
        refused(&sandbox, &[&["state", "delete"], arguments].concat())
            .says("because it is protected");
    }
    sandbox
        .ok(&["state", "delete", &urn("b"), "--force"])
        .stderr_has("deleting protected resource");
    assert_eq!(sandbox.export().names(), ["a"]);
}

#[test]
fn an_unknown_malformed_or_ambiguous_urn_changes_nothing() {
    let sandbox = imported(&[
        thing("bucket", json!({})),
        thing("bucket", json!({"id": "older", "delete": true})),
    ]);
    refused(&sandbox, &["state", "protect", &urn("bucket"), &urn("buckit"), "nonsense"])
        .says(&format!("did you mean '{}'?", urn("bucket")))
        .says("\"nonsense\" is not a valid resource URN");
    refused(&sandbox, &["state", "delete", &urn("bucket")]).says("\"older\" (Pending Deletion)");
    refused(&sandbox, &["state", "taint"]).says("Must supply <resource URN>");
}

#[test]
fn marks_are_set_and_cleared_without_the_passphrase_and_secrets_stay_as_they_were() {
    let mut sandbox = imported(&[
        thing("a", json!({"outputs": {"key": secret("quince")}})),
        thing("b", json!({})),
    ]);
    sandbox.unset_env("PULUMI_CONFIG_PASSPHRASE");
    let before = sandbox.export();
    sandbox.ok(&["state", "protect", "--all"]).says("All resources protected");
    sandbox.ok(&["state", "unprotect", &urn("b")]).says("1 resources unprotected");
    sandbox.ok(&["state", "taint", &urn("b")]).says("1 resources tainted");
    let marked = sandbox.export();
    let marks = |name| ["protect", "taint"].map(|mark| marked.resource(name)[mark] == true);
    assert_eq!(
        (marks("a"), marks("b"), &marked.0["features"]),
        ([true, false], [false, true], &json!(["taint"]))
    );

    sandbox.ok(&["state", "untaint", "--all"]);
    sandbox.ok(&["state", "unprotect", "--all"]);
    let after = sandbox.export();
    assert_eq!((after.resources(), &after.0["version"]), (before.resources(), &json!(3)));
}

#[test]
fn rename_is_followed_by_every_kind_of_reference() {
    let sandbox = imported(&referrers());
    refused(&sandbox, &["state", "rename", &urn("base"), "solo"]).says("already existing resource");
    sandbox.ok(&["state", "rename", &urn("base"), "root"]).says("Resource renamed");
    sandbox.ok(&["state", "rename", PROVIDER, "mine"]);
    sandbox.export().assert_valid();
    let stored = sandbox.read(CHECKPOINT);
    assert_eq!((stored.matches("::base").count(), stored.matches(&urn("root")).count()), (0, 6));
    assert!(!stored.contains(PROVIDER));
}

#[test]
fn get_masks_secrets_unless_asked_and_hides_bookkeeping() {
    let outputs =
        json!({"keys": [secret("quince")], "big": 9007199254740993_u64, "__meta": "private"});
    let sandbox = imported(&[thing("bucket", json!({"outputs": outputs}))]);
    let masked =
        sandbox.plumb(&["state", "get", "bucket"]).without_env("PULUMI_CONFIG_PASSPHRASE").run();
    masked
        .succeeds()
        .says("ID:   bucket-id")
        .says("[secret]")
        .never_says("quince")
        .never_says("private");
    let shown =
        sandbox.ok(&["state", "get", &urn("bucket"), "--output", "json", "--show-secrets"]).json();
    assert_eq!(shown["outputs"], json!({"keys": ["quince"], "big": 9007199254740993_u64}));
    sandbox.run(&["state", "get", "buckit"]).fails().says("did you mean `bucket`?");
}

#[test]
fn edit_saves_only_a_valid_state_and_encrypts_what_was_typed() {
    let mut sandbox =
        imported(&[thing("a", json!({"outputs": {"key": "open"}})), thing("b", json!({}))]);
    sandbox.run(&["state", "edit"]).fails().says("interactive mode");
    let mut edit_with = |script: &str| {
        sandbox.write_script(
            "my editor",
            &format!("#!/bin/sh\nsed '{script}' \"$1\" > \"$1.new\" && mv \"$1.new\" \"$1\"\n"),
        );
        sandbox.set_env("EDITOR", "'./my editor'").run(&["state", "edit", "--yes"])
    };
    edit_with("s/C::b/C::a/").fails().says("duplicate resource");
    edit_with("$d").fails().says("state.json:");
    edit_with("").succeeds().says("not changed");
    let typed = secret("quince").to_string().replace('\\', "\\\\");
    edit_with(&format!("s/\"open\"/{typed}/")).succeeds().says("ciphertext").never_says("quince");

    assert_eq!(export_of(&sandbox, "dev").resource("a")["outputs"]["key"], secret("quince"));
    assert!(!sandbox.read(CHECKPOINT).contains("quince"));
    assert!(sandbox.files("../tmp").is_empty(), "the edited file must be gone");
}

#[test]
fn move_takes_children_and_providers_along_and_encrypts_under_the_new_key() {
    let mut resources = referrers();
    resources[0]["outputs"] = json!({"key": secret("quince")});
    let sandbox = imported(&resources);
    sandbox.ok(&["stack", "init", "prod", "--no-select"]);
    refused(&sandbox, &["state", "move", "--dest", "prod", &urn("base")]).says("--yes");
    refused(&sandbox, &["state", "move", "--dest", "prod", "--yes", PROVIDER])
        .says("cannot move providers");
    refused(&sandbox, &["state", "move", "--dest", "dev", "--yes", &urn("base")]).says("both");

    sandbox
        .ok(&["state", "move", "--dest", "prod", "--yes", &urn("base")])
        .says("(input) has a property dependency");
    assert_eq!(
        export_of(&sandbox, "dev").names(),
        ["dependent", "fed", "owned", "follower", "solo"]
    );
    let prod = export_of(&sandbox, "prod");
    assert_eq!(prod.resource("child")["urn"], "urn:pulumi:prod::demo::a:b:C$a:b:C::child");
    assert_eq!(prod.resource("base")["outputs"]["key"], secret("quince"));

    sandbox.ok(&["state", "move", "--dest", "prod", "--yes", &urn("solo")]);
    assert_eq!(export_of(&sandbox, "prod").resources().len(), 5, "one root and one provider");
}

#[test]
fn a_moved_child_leaves_its_parent_unless_told_and_overwrites_nothing() {
    let child = "urn:pulumi:dev::demo::a:b:C$a:b:C::child";
    for (flags, names) in [(&[][..], &["child"][..]), (&["--include-parents"], &["base", "child"])]
    {
        let sandbox = imported(&parent_and_child());
        sandbox.write("before.json", sandbox.export().0.to_string());
        sandbox.ok(&["stack", "init", "prod", "--no-select"]);
        let arguments = [&["state", "move", "--dest", "prod", "--yes", child], flags].concat();
        sandbox.ok(&arguments);
        let prod = export_of(&sandbox, "prod");
        assert_eq!(prod.names(), names);
        assert_eq!(prod.resource("child")["urn"].as_str().unwrap().contains('$'), names.len() == 2);

        sandbox.ok(&["stack", "import", "--file", "before.json"]);
        refused(&sandbox, &arguments).says("already exists in destination stack");
    }
}

#[test]
fn repair_sorts_and_prunes_but_never_guesses_a_provider() {
    let sandbox = imported(&[]);
    sandbox.ok(&["state", "repair"]).says("already valid");
    let [base, child] = parent_and_child();
    super::force_import(
        &sandbox,
        &[child, base, thing("loose", json!({"dependencies": [urn("gone"), ROOT]}))],
    );
    sandbox
        .run(&["preview"])
        .fails()
        .says("comes before its parent")
        .says("missing dependency")
        .says("state repair");
    refused(&sandbox, &["state", "repair"]).says("--yes");
    sandbox
        .ok(&["state", "repair", "--yes"])
        .says("after its parent")
        .says("State repaired successfully");
    let repaired = export_of(&sandbox, "dev");
    assert_eq!(
        (repaired.names(), &repaired.resource("loose")["dependencies"]),
        (vec!["base", "child", "loose"], &json!([ROOT]))
    );

    super::force_import(&sandbox, &[thing("a", json!({"provider": format!("{PROVIDER}::other")}))]);
    refused(&sandbox, &["state", "repair", "--yes"]).says("unknown provider");
}

#[test]
fn upgrade_moves_a_legacy_backend_into_projects() {
    let sandbox = imported(&[thing("a", json!({}))]);
    let stacks = sandbox.backend().join(".pulumi/stacks");
    std::fs::rename(sandbox.path(CHECKPOINT), stacks.join("dev.json")).unwrap();
    std::fs::remove_file(stacks.with_file_name("meta.yaml")).unwrap();
    sandbox.write(stacks.join("blank.json"), r#"{"version":3,"checkpoint":{"stack":"blank"}}"#);
    sandbox.run(&["stack", "ls"]).fails().says("plumb state upgrade");

    sandbox
        .ok(&["state", "upgrade", "--yes"])
        .says("Upgraded 1 stack(s)")
        .says("Skipping stack \"blank\"");
    assert_eq!(sandbox.export().names(), ["a"]);
    sandbox.ok(&["stack", "ls"]).stderr_has("legacy stack files");
}
