//! The AWS provider against moto.

use plumb_testkit::json;
use plumb_testkit::services::Moto;
use plumb_testkit::terraform::AWS_RESOURCES;

use super::{IMPORT, empty_project, tofu};

#[test]
fn an_aws_stack_made_by_opentofu_is_adopted_with_an_empty_plan() {
    let (mut sandbox, moto) = (empty_project(), Moto::start());
    sandbox.init_aws_tofu(&moto);
    tofu(&sandbox, &["apply", "-auto-approve", "-parallelism=30"]).succeeds();
    // moto drops the tags of a new bucket, so OpenTofu's own plan is empty only after this.
    let buckets = ["-target=aws_s3_bucket.assets", "-target=aws_s3_bucket.logs"];
    tofu(&sandbox, &[&["apply", "-auto-approve"], &buckets[..]].concat()).succeeds();
    sandbox.init_aws_stack(&moto);

    let output = sandbox.ok(IMPORT).says(&format!("{AWS_RESOURCES} imported"));
    output.says("the first plan is empty").never_says("medlar");
    let (program, export) = (sandbox.read("Main.yaml"), sandbox.export());
    for part in [
        "cidrBlock: 10.0.0.0/16",
        "bucket: logs-123456789012",
        "hashKey: customer",
        "- ${web.id}",
        "gatewayId: ${gateway.id}",
        "kmsMasterKeyId: ${key.arn}",
        "vpcId: ${network.id}",
        "subnetId: ${public-1.id}",
        "role: ${role.name}",
        "${logs.arn}/*",
    ] {
        assert!(program.contains(part), "no {part} in\n{program}");
    }
    for name in ["network", "gateway", "web", "key"] {
        let id = export.resource(name)["id"].as_str().unwrap();
        assert!(!program.contains(id), "{id} is repeated in\n{program}");
    }
    assert!(!program.contains("medlar") && !export.0.to_string().contains("medlar"));
    sandbox.ok(&["preview", "--refresh", "--expect-no-changes"]);

    // A plain import of the same objects: its code, with a secret input, plans no change either.
    let entry = |name: &str| {
        let resource = export.resource(name);
        json!({"type": resource["type"], "name": name, "id": resource["id"]})
    };
    let resources = ["network", "web", "logs", "password"].map(entry);
    let mut second = empty_project();
    second.write("Pulumi.yaml", sandbox.read("Pulumi.yaml"));
    second.write("list.json", json!({"resources": resources}).to_string());
    // One home, so that the provider's schema and its verdict on the settings are at hand.
    second.set_env("PULUMI_HOME", sandbox.pulumi_home()).init_aws_stack(&moto);
    second.ok(&["import", "--file=list.json", "--out=Main.yaml", "--skip-preview"]);
    assert!(second.files_containing("medlar").is_empty());
    second.assert_clean();
}
