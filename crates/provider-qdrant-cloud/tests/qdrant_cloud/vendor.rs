//! Configurations and state in the shape that the vendor's Terraform provider has.

use plumb_fake_qdrant_cloud::{ACCOUNT_ID, Kind, PACKAGE_ID};
use serde_json::{Value as Json, json};

use crate::stack::{Host, Stack, assert_says, cluster, environment, hybrid_cluster};

#[test]
fn every_data_source_answers_in_the_vendors_shape() {
    let mut stack = Stack::start(Host::OpenTofu);
    let schedule = json!({ "type": "backup_schedule", "cluster_id": "${a.id}", "cron_expression": "@daily", "retention_period": "72h" });
    stack.resources = json!({
        "a": cluster(), "b": cluster(), "c": schedule, "d": schedule,
        "key": { "type": "database_api_key_v2", "cluster_id": "${a.id}", "name": "first" },
        "old": { "type": "auth_key", "cluster_ids": ["${a.id}", "${b.id}"] },
    });
    stack.apply().succeeds();
    stack.fake.limit_pages(1);
    stack.fake.edit(Kind::Cluster, |cluster| cluster["state"]["phase"] = 99.into());
    stack.sandbox.write("lookups.tf", include_str!("lookups.tf"));
    assert_says(&stack.converge(), &["deprecated"]);
    let expected = json!({
        "package": "gpx6", "clusters": 2, "package_id": PACKAGE_ID, "phase": "99", "schedules": 2,
        "retention": "72h0m0s", "secrets": ["", ""], "access": "GLOBAL_ACCESS_RULE_ACCESS_TYPE_MANAGE",
        "admin": [["read:account"]], "owner": ["owner@example.com"],
    });
    assert_eq!(stack.tofu(&["output", "-json", "found"]).succeeds().json(), expected);

    let missing =
        format!("data \"qdrant-cloud_accounts_cluster\" \"missing\" {{ id = \"{ACCOUNT_ID}\" }}");
    stack.sandbox.write("lookups.tf", missing);
    assert_says(&stack.plan().fails(), &["GetCluster", "not found"]);
}

/// The vendor's provider stores a zero for whatever is unset.
fn with_zeros(value: &mut Json, block: &Json) {
    for (name, attribute) in block["attributes"].as_object().into_iter().flatten() {
        if value[name].is_null() {
            value[name] = match attribute["type"].as_str() {
                Some("string") => "".into(),
                Some("number") => 0.into(),
                Some("bool") => false.into(),
                _ => json!([]),
            };
        }
    }
    for (name, nested) in block["block_types"].as_object().into_iter().flatten() {
        value[name]
            .as_array_mut()
            .into_iter()
            .flatten()
            .for_each(|it| with_zeros(it, &nested["block"]));
    }
}

#[test]
fn state_with_zeros_for_unset_values_loads_and_can_be_updated() {
    let mut stack = Stack::start(Host::OpenTofu);
    let mut main = hybrid_cluster();
    main["configuration"]["tolerations"] = json!([{ "operator": "TOLERATION_OPERATOR_EXISTS" }]);
    main["configuration"]["database_configuration"] =
        json!({ "collection": { "replication_factor": 2 } });
    stack.resources = json!({
        "edge": environment(), "main": main,
        "key": { "type": "database_api_key_v2", "cluster_id": "${main.id}", "name": "first" },
        "nightly": { "type": "backup_schedule", "cluster_id": "${main.id}", "cron_expression": "@daily" },
        "once": { "type": "manual_backup", "cluster_id": "${main.id}" },
    });
    stack.apply().succeeds();
    let schemas = stack.tofu(&["providers", "schema", "-json"]).succeeds().json();
    let schemas =
        &schemas["provider_schemas"]["example.com/plumb/qdrant-cloud"]["resource_schemas"];
    let mut state = stack.sandbox.read_json("terraform.tfstate");
    for resource in state["resources"].as_array_mut().unwrap() {
        let block = &schemas[resource["type"].as_str().unwrap()]["block"];
        let instance = &mut resource["instances"][0];
        with_zeros(&mut instance["attributes"], block);
        instance["attributes"].as_object_mut().unwrap().remove("display_name");
        // `null`, in base64.
        instance["private"] = "bnVsbA==".into();
    }
    stack.sandbox.write("terraform.tfstate", state.to_string());
    stack.tofu(&["plan", "-detailed-exitcode", "-refresh=false"]).succeeds();
    stack.assert_settled();

    stack.resources["main"]["name"] = "renamed".into();
    stack.resources["edge"]["name"] = "renamed".into();
    stack.resources["nightly"]["cron_expression"] = "@weekly".into();
    stack.converge().says("0 added, 3 changed, 0 destroyed");
}
