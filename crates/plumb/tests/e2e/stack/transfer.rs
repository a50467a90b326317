use std::os::unix::fs::PermissionsExt;

use plumb_testkit::{Json, json};

use super::{deployment, import, secret, with_outputs, with_stack};

#[test]
fn an_export_imports_unchanged() {
    let sandbox = with_outputs(json!({"token": secret(json!("quince"))}));
    let before = sandbox.export();
    sandbox.ok(&["stack", "export", "--file", "out.json"]).stdout_is("");
    sandbox.ok(&["stack", "import", "--file", "out.json"]).stdout_is("Import complete.\n");
    assert_eq!(sandbox.export(), before);
    assert!(sandbox.files_containing("quince").is_empty());

    sandbox.ok(&["stack", "export", "--show-secrets", "--file", "out.json"]);
    assert!(sandbox.read("out.json").contains("quince"));
    assert_eq!(sandbox.path("out.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_stack_moves_over_from_pulumi_cloud_under_its_new_key() {
    let sandbox = with_stack();
    let key = sandbox.export().0["deployment"]["secrets_providers"].clone();
    let mut export = deployment(json!({"token": secret(json!("quince"))}));
    export["deployment"]["secrets_providers"] = json!({"type": "service", "state": {}});
    import(&sandbox, &export);
    assert_eq!(sandbox.export().0["deployment"]["secrets_providers"], key);
    assert_eq!(sandbox.outputs(), json!({"token": "quince"}));

    let mut sealed = sandbox.export().0;
    sealed["deployment"]["secrets_providers"] = json!({"type": "service", "state": {}});
    sandbox
        .plumb(&["stack", "import"])
        .stdin(sealed.to_string())
        .run()
        .fails()
        .says("--show-secrets");
}

#[test]
fn only_force_imports_a_foreign_or_broken_state() {
    let sandbox = with_stack();
    let before = sandbox.export();
    let mut export = deployment(json!({}));
    export["deployment"]["resources"].as_array_mut().unwrap().remove(1);
    sandbox.write("bad.json", export.to_string().replace("pulumi:dev::", "pulumi:prod::"));
    let refused = sandbox.run(&["stack", "import", "--file", "bad.json"]).fails();
    refused.says("from a different stack (prod != dev)").says("missing parent").says("--force");
    for junk in ["", "{}", "[1]", "{\"version\": 3"] {
        sandbox.plumb(&["stack", "import", "--force"]).stdin(junk).run().fails();
    }
    assert_eq!(sandbox.export(), before);

    sandbox.ok(&["stack", "import", "--file", "bad.json", "--force"]).stderr_has("warning");
    sandbox.run(&["stack"]).fails().says("missing parent");
    sandbox.ok(&["stack", "--disable-integrity-checking"]).stdout_has("my:app:Page");
    assert_eq!(sandbox.export().resources().len(), 2);
}

#[test]
fn an_import_drops_pending_operations_with_a_warning() {
    let sandbox = with_stack();
    let mut export = deployment(json!({}));
    let resource: Json = export["deployment"]["resources"][1].clone();
    export["deployment"]["pending_operations"] =
        json!([{"type": "updating", "resource": resource}]);
    let imported = sandbox.plumb(&["stack", "import"]).stdin(export.to_string()).run().succeeds();
    imported.stderr_has("removing pending operation 'updating'");
    assert!(sandbox.export().pending_operations().is_empty());
}
