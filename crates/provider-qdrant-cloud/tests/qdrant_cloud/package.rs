//! The package as a whole: its schema, reference, example and SDKs.

use plumb_fake_qdrant_cloud::Kind;
use plumb_provider_qdrant_cloud::QdrantCloud;
use plumb_testkit::{Sandbox, tools};
use serde_json::json;

use crate::stack::{BINARY, Host, Stack};

#[test]
fn the_schema_is_sound_and_the_reference_is_current() {
    plumb_provider_sdk::verify::<QdrantCloud>().unwrap();
    let (path, reference) =
        ("docs/providers/qdrant-cloud-reference.md", plumb_provider_sdk::docs::<QdrantCloud>());
    assert!(reference.contains("TOLERATION_EFFECT_PREFER_NO_SCHEDULE"));
    let stored = std::fs::read_to_string(tools::repository().join(path)).unwrap();
    assert!(
        stored == reference,
        "run `cargo run -p plumb-provider-qdrant-cloud -- --docs > {path}`"
    );
}

#[test]
fn the_example_deploys_and_replaces_a_key_that_was_deleted_elsewhere() {
    let Stack { sandbox, fake, .. } = Stack::start(Host::OpenTofu);
    sandbox.write(
        "Pulumi.yaml",
        sandbox.read(tools::repository().join("examples/qdrant-cloud/Pulumi.yaml")),
    );
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.ok(&["up", "--yes"]).never_says("dbkey-");
    sandbox.assert_clean();
    let first = sandbox.outputs();
    assert_eq!(first["url"], fake.objects(Kind::Cluster)[0]["state"]["endpoint"]["url"]);
    look_up_everything(&sandbox);
    fake.remove_all(Kind::DatabaseKey);
    sandbox.ok(&["up", "--yes", "--refresh"]);
    assert_ne!(sandbox.outputs()["key"], first["key"]);
    sandbox.ok(&["destroy", "--yes"]);
    assert_eq!(fake.objects(Kind::Cluster).len(), 0);
}

/// Calls the functions that the example does not, on what it has deployed.
fn look_up_everything(sandbox: &Sandbox) {
    let lookups = [
        ("Cluster", "id: '${cluster.id}'", "configuration.numberOfNodes", json!(1)),
        ("Clusters", "", "clusters[0].status.phase", json!("CLUSTER_PHASE_HEALTHY")),
        (
            "BackupSchedule",
            "id: '${nightly.id}', clusterId: '${cluster.id}'",
            "cronExpression",
            json!("0 3 * * *"),
        ),
        (
            "BackupSchedules",
            "clusterId: '${cluster.id}'",
            "schedules[0].retentionPeriod",
            json!("168h0m0s"),
        ),
        ("DatabaseApiKeysV2", "clusterId: '${cluster.id}'", "keys[0].key", json!("")),
        ("AuthKeys", "", "keys", json!([])),
        ("Roles", "", "roles[1].name", json!("Admin")),
        ("Members", "", "members[0].isOwner", json!(true)),
    ];
    let (example, mut variables, mut outputs) =
        (sandbox.read("Pulumi.yaml"), String::new(), String::new());
    for (name, arguments, path, _) in &lookups {
        let function = format!("qdrant-cloud:index/getAccounts{name}:getAccounts{name}");
        variables += &format!(
            "  {name}:\n    fn::invoke: {{function: '{function}', arguments: {{{arguments}}}}}\n"
        );
        outputs += &format!("  {name}: ${{{name}.{path}}}\n");
    }
    sandbox.write(
        "Pulumi.yaml",
        example.replace("variables:\n", &format!("variables:\n{variables}")) + &outputs,
    );
    sandbox.ok(&["up", "--yes", "--skip-preview"]);
    let found = sandbox.outputs();
    for (name, _, _, expected) in lookups {
        assert_eq!(found[name], expected, "{name}");
    }
    sandbox.write("Pulumi.yaml", example);
}

#[test]
fn every_resource_passes_the_conformance_harness() {
    let stack = Stack::start(Host::Plumb);
    stack.sandbox.write("examples.yaml", include_str!("conformance.yaml"));
    stack.sandbox.ok(&["provider", "test", "--examples", "examples.yaml", "--yes", BINARY]);
    assert_eq!(
        (stack.fake.calls("UpdateCluster"), stack.fake.objects(Kind::Cluster).len()),
        (1, 0)
    );
}

#[test]
fn every_resource_passes_the_conformance_harness_over_terraforms_protocol() {
    let stack = Stack::start(Host::Plumb);
    stack.sandbox.write("examples.yaml", include_str!("conformance.yaml"));
    let test = ["provider", "test", "--examples", "examples.yaml", "--yes", "terraform-provider"];
    stack.sandbox.ok(&[&test[..], &[&stack.terraform_binary()]].concat());
    assert_eq!(
        (stack.fake.calls("UpdateCluster"), stack.fake.objects(Kind::Cluster).len()),
        (1, 0)
    );
}

#[test]
fn the_generated_sdks_compile() {
    Stack::start(Host::OpenTofu).sandbox.assert_sdks_compile(BINARY);
}
