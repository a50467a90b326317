use serde_json::json;

use super::*;

const IMPORT: &[&str] = &["import", "host:File", "note", "note.txt", "--yes"];

fn with_a_note() -> Sandbox {
    let sandbox = deployed("");
    sandbox.write("note.txt", "${not} a: reference\n");
    sandbox
}

#[test]
fn an_import_is_protected_and_its_code_plans_no_change() {
    let sandbox = with_a_note();
    sandbox.ok(&[&IMPORT[..4], &["--preview-only"]].concat()).stdout_has("1 to import");
    assert!(sandbox.export().names().is_empty());
    sandbox.ok(IMPORT).stdout_has("1 imported").stdout_has("protect: true");
    assert_eq!(sandbox.export().resource("note")["protect"], true);
    assert_eq!(history(&sandbox)[0]["kind"], "resource-import");

    let sandbox = with_a_note();
    sandbox
        .ok(&[IMPORT, &["--protect=false", "--out", "note.yaml"]].concat())
        .never_says("resources:");
    assert!(sandbox.export().resource("note")["protect"].is_null());
    sandbox.program(&sandbox.read("note.yaml"));
    sandbox.assert_clean();
}

#[test]
fn a_failed_import_leaves_the_state_and_the_output_file_alone() {
    let sandbox = deployed(&files(&[("a", "one")]));
    sandbox.write("note.yaml", "mine");
    sandbox.run(&[IMPORT, &["--out", "note.yaml"]].concat()).exits_with(1).says("note.txt");
    sandbox.write("note.txt", "there");
    sandbox.run(&[IMPORT, &["--out", "nowhere/note.yaml"]].concat()).exits_with(1).says("nowhere");
    assert_eq!((sandbox.export().names(), sandbox.read("note.yaml")), (vec!["a"], "mine".into()));
    sandbox.ok(&[IMPORT, &["--generate-code=false"]].concat()).never_says("resources:");
    assert_eq!(sandbox.export().names().len(), 2);
}

#[test]
fn a_list_may_name_parents_in_any_order() {
    let sandbox = with_a_note();
    let resources = json!([
        {"type": "host:File", "name": "n", "logicalName": "my note", "id": "note.txt", "parent": "group"},
        {"type": "my:index:Group", "name": "group", "component": true},
    ]);
    sandbox.write("list.json", json!({"resources": resources}).to_string());
    sandbox.ok(&["import", "--file", "list.json", "--yes"]);
    let export = sandbox.export();
    assert_eq!(export.resource("my note")["parent"], export.resource("group")["urn"]);
    export.assert_valid();
}

#[test]
fn a_bad_list_gets_all_its_errors_at_once() {
    let sandbox = with_a_note();
    let import = || sandbox.run(&["import", "-f", "list.json", "--yes"]).exits_with(1);
    sandbox.write("list.json", "{\"resources\": [\n{\"typ\": \"host:File\"}]}");
    import().says("list.json:2").says("typ");
    let resources = json!([
        {"type": "host:File", "name": "a"},
        {"type": "host:File", "name": "b", "id": "x", "parent": "nobody"},
        {"type": "host:File", "name": "c", "id": "x", "parent": "c"},
    ]);
    sandbox.write("list.json", json!({"resources": resources}).to_string());
    import().says("`a`: it has no ID").says("`nobody`").says("its own descendant");
    sandbox
        .run(&["import", "host:Fiel", "a", "note.txt", "--yes"])
        .exits_with(1)
        .says("`host:File`");
    assert_eq!(locks(&sandbox), 0);
}

#[test]
fn a_preview_drafts_the_list_that_adopts_what_it_would_create() {
    let sandbox = deployed("");
    sandbox.program(&files(&[("a", "one")]));
    sandbox.ok(&["preview", "--import-file", "list.json"]);
    sandbox.write("a.txt", "one");
    let import = ["import", "--file", "list.json", "--yes", "--protect=false"];
    sandbox.run(&import).exits_with(1).says("placeholder");
    sandbox.write("list.json", sandbox.read("list.json").replace("<PLACEHOLDER>", "a.txt"));
    sandbox.ok(&import);
    sandbox.ok(UP).never_says("created").never_says("replace");
}

#[test]
fn a_terraform_resource_is_imported_by_id_under_the_parent_given() {
    let base = plumb_testkit::tools::terraform_packages(&["random"]) + &files(&[("a", "one")]);
    let sandbox = deployed(&base);
    let parent = "--parent=a=urn:pulumi:dev::demo::host:index:File::a";
    let code = sandbox.ok(&[
        "import",
        "random:Integer",
        "slot",
        "42,1,99",
        parent,
        "--yes",
        "--out",
        "slot.yaml",
    ]);
    code.stdout_has("1 imported");
    assert_eq!(sandbox.export().resource("slot")["outputs"]["result"], 42);
    sandbox.program(&(base + &sandbox.read("slot.yaml").replace("resources:\n", "")));
    sandbox.assert_clean();
}
