//! The examples, under plumb, OpenTofu and the conformance harness.

use plumb_fake_databricks::TOKEN;
use plumb_testkit::tools;
use serde_json::json;

use crate::site::{BINARY, RUNTIME, Site, UP_REFRESHED};

/// The examples' resources, each named for its kind, with its type and a field that they set.
const RESOURCES: [(&str, &str, &str, &str); 5] = [
    ("policy", "ClusterPolicy", "cluster_policy", "name"),
    ("pool", "InstancePool", "instance_pool", "instance_pool_name"),
    ("cluster", "Cluster", "cluster", "cluster_name"),
    ("pipeline", "Pipeline", "pipeline", "name"),
    ("job", "Job", "job", "name"),
];

fn example(name: &str) -> String {
    std::fs::read_to_string(tools::repository().join("examples/databricks").join(name)).unwrap()
}

/// The service would refuse the node type that it chose, beside a pool.
fn rename_by_hand(site: &Site, id_of: impl Fn(&str) -> String) {
    for (kind, _, _, field) in RESOURCES {
        let mut changes = json!({format!("/{field}"): "by hand"});
        match kind {
            "cluster" => changes["/node_type_id"] = json!(null),
            "job" => changes["/tasks/1/new_cluster/node_type_id"] = json!(null),
            _ => {}
        }
        site.edit(kind, &id_of(kind), changes);
    }
}

#[track_caller]
fn assert_names_restored(site: &Site, id_of: impl Fn(&str) -> String) {
    let names =
        RESOURCES.map(|(kind, _, _, field)| site.settings(kind, &id_of(kind))[field].clone());
    assert_eq!(names, ["analytics", "analytics", "exploration", "orders", "nightly"]);
}

#[test]
fn the_example_deploys_mends_drift_is_imported_and_is_destroyed() {
    let (site, mut program) = (Site::bare(), example("Pulumi.yaml"));
    site.write("Pulumi.yaml", &program);
    site.ok(&["stack", "init", "dev"]);
    site.ok(&["preview"]).says("runtime: [unknown]");
    assert_eq!(site.fake.take_requests().len(), 0);
    site.up().never_says(TOKEN);
    site.assert_settled();
    let ids = site.ids();
    assert_eq!(site.outputs(), json!({"runtime": RUNTIME, "jobId": ids["job"]}));
    assert!(ids["job"].parse::<u64>().unwrap() > 1 << 53);

    rename_by_hand(&site, |name| ids[name].clone());
    site.run(&["drift"]).exits_with(7).says("by hand");
    site.ok(UP_REFRESHED).says("5 updated");
    assert_names_restored(&site, |name| ids[name].clone());
    site.assert_settled();

    site.ok(&["stack", "init", "imported"]);
    for (name, kind, ..) in RESOURCES {
        let line = format!("    type: databricks-native:{kind}\n");
        program =
            program.replace(&line, &format!("{line}    options: {{import: \"{}\"}}\n", ids[name]));
    }
    site.write("Pulumi.yaml", program);
    site.writes();
    site.up().says("5 imported");
    site.assert_settled();
    assert_eq!(site.verbs(), [""; 0]);

    // Nothing says that the old runtime and tag came from the policy, yet they are not sent back.
    let edits = [
        (RUNTIME, "17.3.x-scala2.13"),
        ("value: analytics", "value: research"),
        ("exploration", "renamed"),
        ("name: nightly", "name: daily"),
    ];
    site.write(
        "Pulumi.yaml",
        edits.iter().fold(site.read("Pulumi.yaml"), |text, (old, new)| text.replace(old, new)),
    );
    site.up().says("3 updated");
    for spec in [
        &site.settings("cluster", &ids["cluster"]),
        &site.settings("job", &ids["job"])["tasks"][1]["new_cluster"],
    ] {
        assert_eq!(
            [&spec["spark_version"], &spec["custom_tags"]["Team"]],
            ["17.3.x-scala2.13", "research"]
        );
    }
    site.assert_settled();
    site.ok(&["destroy", "--yes"]).says("drops its tables");
    assert_eq!((site.fake.objects(), site.files_containing(TOKEN).len()), (0, 0));
}

#[test]
fn the_example_does_the_same_under_opentofu() {
    let site = Site::bare();
    site.write("main.tf", example("main.tf"));
    site.tofu_converges();
    let ids = site.tofu_ids();
    rename_by_hand(&site, |name| ids[name].clone());
    site.tofu_converges();
    assert_names_restored(&site, |name| ids[name].clone());

    std::fs::remove_file(site.path("terraform.tfstate")).unwrap();
    let import = |(name, _, kind, _)| {
        format!("import {{\n  to = databricks-native_{kind}.{name}\n  id = \"{}\"\n}}\n", ids[name])
    };
    site.write("imports.tf", RESOURCES.map(import).concat());
    site.writes();
    site.tofu_converges();
    assert_eq!((&site.tofu_ids(), site.verbs().len()), (&ids, 0));
    site.write(
        "main.tf",
        example("main.tf").replace(RUNTIME, "17.3.x-scala2.13").replace("exploration", "renamed"),
    );
    site.tofu_converges();
    assert_eq!(site.settings("cluster", &ids["cluster"])["spark_version"], "17.3.x-scala2.13");
    site.tofu(&["destroy", "-auto-approve"]).succeeds().says("drops its tables");
    assert_eq!(site.fake.objects(), 0);
}

#[test]
fn the_example_converges_under_pulumi() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let site = Site::bare();
    site.write("Pulumi.yaml", example("Pulumi.yaml"));
    let pulumi = |arguments: &[&str]| site.pulumi(&peer, arguments).run().succeeds();
    pulumi(&["stack", "init", "dev"]);
    pulumi(&["up", "--yes", "--skip-preview"]);
    pulumi(&["preview", "--refresh", "--expect-no-changes"]);
    site.assert_settled();
    pulumi(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!(site.fake.objects(), 0);
}

#[test]
fn the_generated_sdks_compile() {
    Site::bare().sandbox.assert_sdks_compile(BINARY);
}

#[test]
fn it_passes_the_conformance_harness_under_both_protocols() {
    let site = Site::bare();
    let linked =
        site.root().join("provider/terraform-provider-databricks-native").display().to_string();
    for (source, lists) in [
        (&["databricks-native"][..], "dependsOn:"),
        (&["terraform-provider", &linked], "dependsOns:"),
    ] {
        site.write("examples.yaml", example("conformance.yaml").replace("dependsOn:", lists));
        site.ok(&[&["provider", "test", "--yes", "--examples", "examples.yaml"], source].concat());
        assert_eq!(site.fake.objects(), 0);
    }
}
