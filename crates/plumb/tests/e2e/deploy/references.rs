use serde_json::json;

use super::*;

const REFERENCE: &str = "
resources:
  base:
    type: pulumi:pulumi:StackReference
    properties: {name: organization/base/dev}
";

fn deploy_base(sandbox: &Sandbox, passphrase: &str, zone: &str) {
    let outputs = format!(
        "outputs:\n  zone: {zone}\n  token: {{'fn::secret': quince-88}}\n  nested: [{{'fn::secret': quince-99}}]\n"
    );
    sandbox.write("../base/Pulumi.yaml", format!("name: base\nruntime: yaml\n{outputs}"));
    sandbox
        .plumb(UP)
        .in_dir("../base")
        .env("PULUMI_CONFIG_PASSPHRASE", passphrase)
        .run()
        .succeeds();
}

fn reading(output: &str) -> String {
    format!("{REFERENCE}outputs:\n  value: ${{base.outputs[\"{output}\"]}}\n")
}

#[test]
fn a_reference_names_the_secret_outputs_and_leaves_the_others_plain() {
    let outputs = "outputs:\n  names: ${base.secretOutputNames}\n  zone: ${base.outputs.zone}\n  token: ${base.outputs.token}\n";
    let sandbox = project(&format!("{REFERENCE}{outputs}"));
    deploy_base(&sandbox, plumb_testkit::PASSPHRASE, "north");
    sandbox.ok(UP).never_says("quince");
    assert_eq!(
        sandbox.ok(&["stack", "output", "--json"]).json(),
        json!({"names": ["nested", "token"], "zone": "north", "token": "[secret]"})
    );
    assert_eq!(sandbox.outputs()["token"], "quince-88");
    assert_eq!(sandbox.files_containing("quince"), [sandbox.root().join("base/Pulumi.yaml")]);
}

#[test]
fn a_plain_output_needs_no_passphrase_and_a_secret_one_fails_by_name() {
    let sandbox = project(&reading("zone"));
    deploy_base(&sandbox, "first", "north");
    sandbox.ok(UP);
    assert_eq!(sandbox.outputs(), json!({"value": "north"}));
    sandbox.assert_clean();
    sandbox.ok(&["refresh", "--yes"]);

    sandbox.program(&reading("token"));
    sandbox.run(UP).exits_with(1).says("base/dev").says("token");
    assert_eq!(sandbox.outputs(), json!({"value": "north"}));
    sandbox.ok(&["destroy", "--yes"]);
}

#[test]
fn reads_and_discards_are_not_changes() {
    let sandbox = deployed("");
    deploy_base(&sandbox, plumb_testkit::PASSPHRASE, "north");
    sandbox.program(REFERENCE);
    sandbox.ok(&["preview", "--expect-no-changes", "--show-reads"]).stdout_has("base  read");
    sandbox.ok(&["up", "--yes", "--expect-no-changes"]).never_says("base  read");
    deploy_base(&sandbox, plumb_testkit::PASSPHRASE, "south");
    sandbox.ok(&["up", "--yes", "--expect-no-changes"]);
    sandbox.program("");
    sandbox.ok(&["up", "--yes", "--expect-no-changes"]).stdout_has("discard");
}

#[test]
fn a_reference_to_a_missing_stack_names_it() {
    project(REFERENCE).run(UP).exits_with(1).says("base/dev");
}
