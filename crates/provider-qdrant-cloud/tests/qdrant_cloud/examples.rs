//! The vendor's Terraform examples, and what they rely on.

use plumb_fake_qdrant_cloud::{ACCOUNT_ID, Kind, PACKAGE_ID};
use plumb_testkit::tools;
use serde_json::json;

use crate::stack::{Host, Stack, assert_says, cluster};

/// Blank settings, a key in plain outputs, and a version at the top of a cluster.
const HABITS: &str = r#"
provider "qdrant-cloud" {
  api_key    = ""
  api_url    = ""
  account_id = ""
}
output "shown" {
  value = join(" ", [
    qdrant-cloud_accounts_cluster.main.version,
    qdrant-cloud_accounts_database_api_key_v2.key.key,
    qdrant-cloud_accounts_auth_key.old.token,
  ])
}
"#;

fn declare_keys(stack: &mut Stack) {
    stack.resources = json!({
        "main": cluster(),
        "key": { "type": "database_api_key_v2", "cluster_id": "${main.id}", "name": "first" },
        "old": { "type": "auth_key", "cluster_ids": ["${main.id}"] },
    });
}

#[test]
fn under_opentofu_a_key_is_sensitive_only_on_request() {
    let mut stack = Stack::start(Host::OpenTofu);
    declare_keys(&mut stack);
    stack.sandbox.write("habits.tf", HABITS);
    let shown = stack.converge().text();
    assert!(shown.contains("v1.15.4 dbkey-") && shown.matches("dbkey-").count() == 2, "{shown}");
    stack.sandbox.set_env("PLUMB_MARK_SECRETS", "true");
    assert_says(&stack.plan().fails(), &["Output refers to sensitive values"]);
}

#[test]
fn under_plumb_a_key_is_secret_over_terraforms_protocol_too() {
    let mut stack = Stack::start(Host::Plumb);
    declare_keys(&mut stack);
    stack.write();
    let (sandbox, binary) = (&stack.sandbox, stack.terraform_binary());
    let mut project = sandbox.read_json("Pulumi.yaml");
    project.as_object_mut().unwrap().remove("plumb");
    project["packages"]["qdrant-cloud"] =
        json!({ "source": "terraform-provider", "parameters": [binary] });
    project["outputs"] = json!({ "key": "${key.key}", "old": "${old.token}" });
    sandbox.write("Pulumi.yaml", project.to_string());
    sandbox.ok(&["up", "--yes", "--skip-preview"]).never_says("dbkey-");
    assert_eq!(sandbox.files_containing("dbkey-").len(), 0);
    let shown = sandbox.ok(&["stack", "output", "--show-secrets"]).text();
    assert_eq!(shown.matches("dbkey-").count(), 2);
}

/// The objects that the examples name by made-up IDs.
fn add_placeholders(stack: &Stack) {
    let id = |digit: &str| [8, 4, 4, 4, 12].map(|length| digit.repeat(length)).join("-");
    let configuration = json!({ "numberOfNodes": 1, "packageId": PACKAGE_ID });
    let cluster = json!({ "id": id("0"), "accountId": ACCOUNT_ID, "name": "there", "configuration": configuration });
    stack.fake.insert(Kind::Cluster, cluster);
    for digit in ["1", "2"] {
        let role = json!({ "id": id(digit), "accountId": ACCOUNT_ID, "name": digit });
        stack.fake.insert(Kind::Role, role);
    }
}

#[test]
fn the_vendors_examples_run_unchanged() {
    for example in tools::vendor_examples("QDRANT_CLOUD_UPSTREAM") {
        println!("{}", example.display());
        let stack = Stack::start(Host::OpenTofu);
        let sandbox = &stack.sandbox;
        sandbox.override_provider("qdrant/qdrant-cloud", stack.terraform_binary().as_ref());
        sandbox.override_provider("hashicorp/local", &tools::terraform_provider("local"));
        std::fs::remove_file(sandbox.path("main.tf.json")).unwrap();
        sandbox.write("main.tf", sandbox.read(&example));
        add_placeholders(&stack);
        stack.tofu(&["apply", "-auto-approve"]).succeeds();
        stack.tofu(&["plan", "-detailed-exitcode"]).succeeds();
        stack.tofu(&["destroy", "-auto-approve"]).succeeds();
    }
}
