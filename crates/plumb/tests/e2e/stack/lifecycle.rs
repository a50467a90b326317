use plumb_testkit::json;

use super::{listed, project, secret, selected, with_outputs, with_stack};

#[test]
fn a_stack_that_was_never_updated_can_be_renamed() {
    let sandbox = with_stack();
    let file = sandbox.read("Pulumi.dev.yaml");
    sandbox.ok(&["stack", "rename", "prod"]).stdout_is("Renamed dev to prod\n");
    assert_eq!((listed(&sandbox, &[]), selected(&sandbox)), (vec!["prod".into()], "prod".into()));
    assert_eq!(sandbox.read("Pulumi.prod.yaml"), file);
    assert!(!sandbox.exists("Pulumi.dev.yaml"));
}

#[test]
fn a_rename_moves_urns_and_keeps_secrets() {
    let sandbox = with_outputs(json!({"token": secret(json!("quince"))}));
    sandbox.ok(&["stack", "rename", "organization/other/prod"]);
    sandbox.export().assert_valid();
    sandbox.ok(&["stack", "export"]).says("urn:pulumi:prod::other::").never_says("::demo::");
    assert_eq!(sandbox.outputs(), json!({"token": "quince"}));
}

#[test]
fn a_rename_overwrites_no_stack_and_no_stack_file() {
    let sandbox = with_stack();
    sandbox.ok(&["stack", "init", "taken", "--no-select"]);
    sandbox.write("Pulumi.prod.yaml", "# mine\n");
    sandbox.run(&["stack", "rename", "taken"]).fails().says("already exists");
    sandbox.run(&["stack", "rename", "prod"]).fails().says("Pulumi.prod.yaml already exists");
    assert_eq!(listed(&sandbox, &[]), ["dev", "taken"]);
    assert_eq!(sandbox.read("Pulumi.prod.yaml"), "# mine\n");
}

#[test]
fn stack_names_have_up_to_100_letters_digits_hyphens_underscores_and_periods() {
    let sandbox = project();
    let rule = "a stack name may only contain alphanumeric, hyphens, underscores, or periods";
    for name in ["a b", "a*", "é", "organization/demo/a:b"] {
        sandbox.run(&["stack", "init", name]).exits_with(1).says(rule);
    }
    sandbox.run(&["stack", "init", &"n".repeat(101)]).exits_with(1).says("100");
    let longest = "n".repeat(100);
    for name in [&longest, "organization/my.project/v1.2_a-B"] {
        sandbox.ok(&["stack", "init", name]);
    }
    assert_eq!(listed(&sandbox, &["--all"]), [&longest, "organization/my.project/v1.2_a-B"]);
    assert!(!sandbox.exists("Pulumi.v1.2_a-B.yaml"), "that file would be this project's");
}

#[test]
fn the_list_filters_by_project_and_tag_and_an_empty_value_is_a_filter() {
    let sandbox = project();
    for name in ["empty", "full", "organization/other/none"] {
        sandbox.ok(&["stack", "init", name]);
    }
    sandbox.ok(&["stack", "tag", "set", "a", "", "-s", "empty"]);
    sandbox.ok(&["stack", "tag", "-s", "full", "set", "a", "x=y"]);
    assert_eq!(listed(&sandbox, &["--project", "other"]), ["organization/other/none"]);
    assert_eq!(listed(&sandbox, &["--organization", "acme"]), ["empty", "full"]);
    assert_eq!(listed(&sandbox, &["--all", "--tag", "a"]), ["empty", "full"]);
    assert_eq!(listed(&sandbox, &["--tag", "a="]), ["empty"]);
    assert_eq!(listed(&sandbox, &["--tag", "a=x=y", "-Q"]), ["organization/demo/full"]);

    sandbox.ok(&["stack", "tag", "get", "a", "-s", "full"]).stdout_is("x=y\n");
    sandbox.ok(&["stack", "tag", "rm", "a", "-s", "full"]);
    sandbox.run(&["stack", "tag", "get", "a", "-s", "full"]).fails().says("not found");
}

#[test]
fn a_damaged_state_hides_no_other_stack_from_the_list() {
    let sandbox = with_stack();
    sandbox.write(sandbox.backend().join(".pulumi/stacks/demo/bad.json"), "{");
    sandbox.ok(&["stack", "ls"]).stdout_has("dev*").stdout_has("bad").stderr_has("bad.json");
}

#[test]
fn the_flag_wins_over_the_variable_and_that_over_the_selection() {
    let sandbox = with_stack();
    sandbox.run(&["stack", "init", "dev"]).exits_with(1).stderr_has("already exists");
    sandbox.run(&["stack", "select", "b"]).exits_with(6).stderr_has("no stack named 'b' found");
    sandbox.ok(&["stack", "select", "--create", "--stack", "b"]);
    assert_eq!(selected(&sandbox), "b");
    let name = |flags: &[&str]| {
        sandbox.plumb(&[&["stack", "--show-name"], flags].concat()).env("PULUMI_STACK", "dev").run()
    };
    name(&[]).stdout_is("dev\n");
    name(&["-s", "b"]).stdout_is("b\n");

    sandbox.ok(&["stack", "unselect"]);
    sandbox.run(&["stack", "output"]).exits_with(1).says("no stack selected");
}

#[test]
fn removal_needs_consent_and_spares_resources_and_other_selections() {
    let sandbox = with_outputs(json!({}));
    sandbox.ok(&["stack", "init", "spare", "--no-select"]);
    sandbox.run(&["stack", "rm", "spare"]).fails().says("--yes");
    sandbox.run(&["stack", "rm", "--yes", "--force", ""]).fails().says("must not be empty");
    sandbox.run(&["stack", "rm", "--yes"]).fails().says("still has resources");
    sandbox.ok(&["stack", "rm", "--yes", "--preserve-config", "spare"]);
    assert!(sandbox.exists("Pulumi.spare.yaml") && sandbox.exists("Pulumi.dev.yaml"));
    assert_eq!(selected(&sandbox), "dev");

    sandbox.ok(&["stack", "rm", "--yes", "--force"]).stdout_is("Stack 'dev' has been removed!\n");
    assert!(listed(&sandbox, &[]).is_empty() && !sandbox.exists("Pulumi.dev.yaml"));
}

#[test]
fn removing_another_projects_stack_leaves_this_projects_file() {
    let sandbox = with_stack();
    sandbox.ok(&["stack", "init", "organization/other/dev", "--no-select"]);
    sandbox.ok(&["stack", "rm", "--yes", "organization/other/dev"]);
    assert!(sandbox.exists("Pulumi.dev.yaml"));
}

#[test]
fn the_project_is_found_from_below_in_any_spelling_and_its_stack_file_follows_it() {
    let sandbox = project();
    std::fs::remove_file(sandbox.path("Pulumi.yaml")).unwrap();
    let utf16 =
        |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    sandbox
        .write("Pulumi.yml", utf16("\u{feff}name: demo\nruntime: yaml\nstackConfigDir: stacks\n"));
    sandbox.write("stacks/Pulumi.dev.yml", utf16("\u{feff}# kept\nconfig:\n  demo:a: b\n"));
    sandbox.plumb(&["stack", "init", "dev"]).in_dir("stacks").run().succeeds();
    let saved = std::fs::read(sandbox.path("stacks/Pulumi.dev.yml")).unwrap();
    for text in ["# kept", "encryptionsalt"].map(utf16) {
        assert!(saved.windows(text.len()).any(|part| part == text));
    }
    assert_eq!(selected(&sandbox), "dev");
}

#[test]
fn a_stack_file_that_goes_unread_is_pointed_out() {
    let sandbox = with_stack();
    sandbox.ok(&["preview", "--config-file", "typo.yaml"]).stderr_has("typo.yaml does not exist");
    std::fs::rename(sandbox.path("Pulumi.dev.yaml"), sandbox.path("Pulumi.dev.yml")).unwrap();
    sandbox.ok(&["preview"]).stderr_has("Pulumi.dev.yml is not read");
}
