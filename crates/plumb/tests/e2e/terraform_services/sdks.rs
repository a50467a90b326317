//! A part of the AWS stack from TypeScript and from Python, on generated SDKs.

use plumb_testkit::services::Moto;
use plumb_testkit::{Sandbox, json, tools};

use super::sandbox;

const TYPES: &str = "aws_vpc,aws_subnet,aws_security_group,aws_iam_role,aws_s3_bucket,\
    aws_dynamodb_table,aws_iam_policy_document,arn_parse";

const TYPESCRIPT: &str = r#"
import * as aws from "./sdks/aws";

const network = new aws.Vpc("network", { cidrBlock: "10.0.0.0/16", tags: { Name: "shop" } });
new aws.Subnet("public", { vpcId: network.id, cidrBlock: "10.0.1.0/24" });
new aws.SecurityGroup("web", {
  vpcId: network.id,
  ingresses: [{ protocol: "tcp", fromPort: 443, toPort: 443, cidrBlocks: ["0.0.0.0/0"] }],
});
const trust = aws.getIamPolicyDocumentOutput({
  statements: [
    { actions: ["sts:AssumeRole"], principals: [{ type: "Service", identifiers: ["ec2.amazonaws.com"] }] },
  ],
});
const role = new aws.IamRole("role", { assumeRolePolicy: trust.json });
new aws.S3Bucket("assets", { bucket: "assets" });
new aws.DynamodbTable("sessions", {
  billingMode: "PAY_PER_REQUEST",
  hashKey: "token",
  attributes: [{ name: "token", type: "S" }],
  ttl: { attributeName: "expires", enabled: true },
});
export const account = aws.arnParseOutput(role.arn).accountId;
export const tags = network.tagsAll;
"#;

/// The same resources, but for one port.
const PYTHON: &str = r#"
import pulumi
import pulumi_aws as aws

network = aws.Vpc("network", cidr_block="10.0.0.0/16", tags={"Name": "shop"})
aws.Subnet("public", vpc_id=network.id, cidr_block="10.0.1.0/24")
rule = aws.SecurityGroupIngressArgs(protocol="tcp", from_port=8443, to_port=8443, cidr_blocks=["0.0.0.0/0"])
aws.SecurityGroup("web", vpc_id=network.id, ingresses=[rule])
trust = aws.get_iam_policy_document_output(
    statements=[
        {"actions": ["sts:AssumeRole"], "principals": [{"type": "Service", "identifiers": ["ec2.amazonaws.com"]}]}
    ]
)
role = aws.IamRole("role", assume_role_policy=trust.json)
aws.S3Bucket("assets", bucket="assets")
aws.DynamodbTable(
    "sessions",
    billing_mode="PAY_PER_REQUEST",
    hash_key="token",
    attributes=[{"name": "token", "type": "S"}],
    ttl={"attribute_name": "expires", "enabled": True},
)
pulumi.export("account", aws.arn_parse_output(role.arn).account_id)
pulumi.export("tags", network.tags_all)
"#;

/// Outside the project, where adding a package installs nothing from a registry.
fn generate(stack: &Sandbox, language: &str) {
    let (outside, source) = (stack.root().join("tmp"), tools::terraform_source("aws"));
    let arguments = [
        "package",
        "add",
        "--language",
        language,
        "terraform-provider",
        &source,
        "--",
        "--include",
        TYPES,
    ];
    stack.plumb(&arguments).in_dir(&outside).run().succeeds();
    let _ = std::fs::remove_dir_all(stack.path("sdks"));
    std::fs::rename(outside.join("sdks"), stack.path("sdks")).unwrap();
}

/// One stack serves both, so that each language also has to agree with what the other deployed.
#[test]
fn typescript_and_python_converge_on_the_same_aws_resources() {
    let (moto, mut stack) = (Moto::start(), sandbox());
    let expected = json!({"account": "123456789012", "tags": {"Name": "shop", "team": "shop"}});
    generate(stack.typescript_project(TYPESCRIPT), "nodejs");
    stack.init_aws_stack(&moto);
    stack.ok(&["up", "--yes"]).says("7 created");
    assert_eq!(stack.outputs(), expected);
    // Unlike AWS, moto drops the tags that a bucket is created with.
    stack.ok(&["up", "--yes", "--skip-preview"]).says("S3Bucket assets  updated").says("1 updated");
    stack.ok(&["preview", "--refresh", "--expect-no-changes"]);

    generate(stack.python_project(PYTHON), "python");
    let sdk = stack.path("sdks/aws");
    stack.set_env("PYTHONPATH", sdk);
    stack.ok(&["up", "--yes", "--skip-preview"]).says("1 updated").says("6 unchanged");
    assert!(moto.query("ec2", "Action=DescribeSecurityGroups").contains("<fromPort>8443<"));
    assert_eq!(stack.outputs(), expected);
    stack.ok(&["preview", "--refresh", "--expect-no-changes"]);
}
