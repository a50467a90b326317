//! Every resource from creation to deletion, and what fails before any of that.

use plumb_fake_qdrant_cloud::{Code, Kind};
use serde_json::{Value as Json, json};

use crate::stack::{Host, Stack, assert_says, cluster, environment, role};

under_both_hosts!(
    every_resource_is_created_changed_and_destroyed,
    bad_inputs_fail_the_plan,
    every_other_enum_and_bound_is_checked_in_the_plan,
    bad_settings_fail_before_any_call,
);

const KINDS: [Kind; 6] = [
    Kind::Cluster,
    Kind::AuthKey,
    Kind::DatabaseKey,
    Kind::Backup,
    Kind::Schedule,
    Kind::Environment,
];

fn one_of_each() -> Json {
    json!({
        "main": cluster(),
        "edge": environment(),
        "reader": role("reader"),
        "key": { "type": "database_api_key_v2", "cluster_id": "${main.id}", "name": "first" },
        "old": { "type": "auth_key", "cluster_ids": ["${main.id}"] },
        "nightly": { "type": "backup_schedule", "cluster_id": "${main.id}", "cron_expression": "0 3 * * *", "retention_period": "72h" },
        "once": { "type": "manual_backup", "cluster_id": "${main.id}", "retention_period": "1440m" },
        "alice": { "type": "user_roles", "user_email": "alice@example.com", "role_ids": ["${reader.id}"] },
    })
}

fn every_resource_is_created_changed_and_destroyed(mut stack: Stack) {
    stack.resources = one_of_each();
    assert_says(&stack.converge().never_says("dbkey-").never_says("access-"), &["deprecated"]);
    let (schedule, backup) = (stack.remote(Kind::Schedule), stack.remote(Kind::Backup));
    assert_eq!([&schedule["schedule"], &schedule["retentionPeriod"]], ["0 3 * * *", "259200s"]);
    assert!(backup["displayName"].as_str().unwrap().starts_with("backup-"));
    assert_eq!(stack.remote(Kind::Role)["roleType"], "ROLE_TYPE_CUSTOM");
    let (rules, first_key) =
        (stack.remote(Kind::DatabaseKey)["accessRules"].take(), stack.id(Kind::DatabaseKey));
    assert_eq!(rules[0]["globalAccess"]["accessType"], "GLOBAL_ACCESS_RULE_ACCESS_TYPE_MANAGE");

    let resources = &mut stack.resources;
    resources["main"]["configuration"]["number_of_nodes"] = 3.into();
    resources["edge"]["name"] = "edge-2".into();
    resources["reader"]["permissions"][0]["value"] = "read:roles".into();
    resources["key"]["collection_access_rules"] = json!([{ "collection_name": "a", "access_type": "COLLECTION_ACCESS_RULE_ACCESS_TYPE_READ_ONLY" }]);
    resources["nightly"]["cron_expression"] = "@daily".into();
    resources["nightly"].as_object_mut().unwrap().remove("retention_period");
    resources["once"]["retention_period"] = "24h".into();
    resources["once"]["display_name"] = "before-upgrade".into();
    stack.converge();
    let changed = stack.remote(Kind::Schedule);
    assert_eq!(
        [&changed["id"], &changed["displayName"]],
        [&schedule["id"], &schedule["displayName"]]
    );
    assert_eq!(
        (&changed["schedule"], &changed["retentionPeriod"]),
        (&json!("@daily"), &Json::Null)
    );
    assert_eq!(
        (stack.remote(Kind::Backup)["displayName"].take(), stack.fake.calls("DeleteBackup")),
        ("before-upgrade".into(), 0)
    );
    assert_eq!(stack.remote(Kind::Cluster)["configuration"]["numberOfNodes"], 3);
    assert_ne!(stack.id(Kind::DatabaseKey), first_key);
    assert_eq!(
        stack.remote(Kind::DatabaseKey)["accessRules"][0]["collectionAccess"]["collectionName"],
        "a"
    );
    let state = stack.state();
    assert!(
        state.matches("dbkey-").count() >= 2
            && state.contains("key=access-")
            && state.contains("BACKUPS"),
        "{state}"
    );

    match stack.host {
        Host::Plumb => assert_eq!(stack.sandbox.files_containing("dbkey-").len(), 0),
        Host::OpenTofu => import_again(&stack),
    }
    stack.destroy();
    assert_eq!(KINDS.map(|kind| stack.fake.objects(kind).len()), [0; 6]);
    assert_eq!(stack.fake.objects(Kind::Role).len(), 3);
    for method in ["DeleteCluster", "DeleteBackupSchedule"] {
        assert_eq!(stack.fake.requests(method)[0]["deleteBackups"], true);
    }
    assert_eq!(stack.fake.calls("GenerateBootstrapCommands"), 1);
}

/// Under plumb, the conformance harness imports each resource.
fn import_again(stack: &Stack) {
    let in_cluster = |kind| format!("{}/{}", stack.id(Kind::Cluster), stack.id(kind));
    let imports = [
        ("cluster.main", stack.id(Kind::Cluster)),
        ("hybrid_cloud_environment.edge", stack.id(Kind::Environment)),
        ("role.reader", stack.id(Kind::Role)),
        ("database_api_key_v2.key", in_cluster(Kind::DatabaseKey)),
        ("auth_key.old", stack.id(Kind::AuthKey)),
        ("backup_schedule.nightly", in_cluster(Kind::Schedule)),
        ("manual_backup.once", stack.id(Kind::Backup)),
    ]
    .map(|(address, id)| (format!("qdrant-cloud_accounts_{address}"), id));
    let addresses = imports.iter().map(|(address, _)| address.as_str());
    stack.tofu(&["state", "rm"].into_iter().chain(addresses).collect::<Vec<_>>()).succeeds();
    assert_says(
        &stack.tofu(&["import", &imports[3].0, "no-slash"]).fails(),
        &["<cluster_id>/<id>"],
    );
    let blocks: Json = imports.iter().map(|(to, id)| json!({ "to": to, "id": id })).collect();
    stack.sandbox.write("imports.tf.json", json!({ "import": blocks }).to_string());
    stack.converge().says("7 imported, 0 added, 0 changed, 0 destroyed");
}

fn bad_inputs_fail_the_plan(mut stack: Stack) {
    let id = plumb_fake_qdrant_cloud::ACCOUNT_ID;
    let in_cluster = |key: &str, value: Json| {
        let mut cluster = cluster();
        cluster["configuration"][key] = value;
        cluster
    };
    let extra = json!({ "package_id": id, "resource_configurations": [{ "amount": 1, "resource_type": "ram", "resource_unit": "Mi" }] });
    let exists = "TOLERATION_OPERATOR_EXISTS";
    let mut edge = environment();
    edge["configuration"]["tolerations"] = json!([
        { "operator": exists, "value": "x" }, { "key": "a" }, { "operator": exists, "toleration_seconds": 5 },
    ]);
    edge["configuration"]["advanced_operator_settings"] = "[1]".into();
    let rule_breakers = [
        (edge, "must not be set when the operator"),
        (in_cluster("node_configuration", extra), "must be `disk`"),
        (
            json!({ "type": "manual_backup", "cluster_id": id, "retention_period": "1h", "display_name": "a b" }),
            "1 to 365 days",
        ),
        (
            json!({ "type": "manual_backup", "cluster_id": id, "retention_period": "3 days" }),
            "a duration such as",
        ),
        (
            json!({ "type": "database_api_key_v2", "cluster_id": id, "name": "late", "expires_at": "soon" }),
            "a time such as",
        ),
        (
            json!({
                "type": "database_api_key_v2", "cluster_id": id, "name": "both",
                "global_access_rule": { "access_type": "GLOBAL_ACCESS_RULE_ACCESS_TYPE_MANAGE" },
                "collection_access_rules": [{ "collection_name": "a", "access_type": "COLLECTION_ACCESS_RULE_ACCESS_TYPE_READ_ONLY" }],
            }),
            "cannot be combined",
        ),
    ];
    let misspelt = [
        (
            in_cluster("tolerations", json!([{ "operator": "Exists", "effect": "NoSchedule" }])),
            "TOLERATION_EFFECT_PREFER_NO_SCHEDULE",
        ),
        (in_cluster("service_type", "LoadBalancer".into()), "CLUSTER_SERVICE_TYPE_NODE_PORT"),
        (
            in_cluster("gpu_type", "CLUSTER_CONFIGURATION_GPU_TYPE_UNSPECIFIED".into()),
            "CLUSTER_CONFIGURATION_GPU_TYPE_AMD",
        ),
        (
            in_cluster("cluster_storage_configuration", json!({ "storage_tier_type": "fast" })),
            "STORAGE_TIER_TYPE_BALANCED",
        ),
    ];
    let declare = |cases: &[(Json, &str)]| {
        cases.iter().enumerate().map(|(at, it)| (format!("r{at}"), it.0.clone())).collect()
    };
    stack.resources = declare(&misspelt);
    assert_says(&stack.plan().fails(), &misspelt.map(|(_, phrase)| phrase));
    stack.resources = declare(&rule_breakers);
    let output = match stack.host {
        Host::Plumb => {
            stack.write();
            stack.sandbox.run(&["up", "--yes", "--skip-preview", "--continue-on-error"])
        }
        Host::OpenTofu => stack.plan(),
    };
    let output = output.fails();
    assert_says(&output, &rule_breakers.map(|(_, phrase)| phrase));
    assert_says(
        &output,
        &["is needed unless", "needs the effect", "must hold a mapping", "must be `Gi`", "4 to 64"],
    );
    assert_eq!(stack.fake.calls(""), 0);
}

fn every_other_enum_and_bound_is_checked_in_the_plan(mut stack: Stack) {
    let (mut main, mut edge, mut idle) = (cluster(), environment(), role("idle"));
    let configuration = &mut main["configuration"];
    configuration["restart_policy"] = "x".into();
    configuration["rebalance_strategy"] = "x".into();
    configuration["database_configuration"] =
        json!({ "log_level": "x", "audit_logging": { "rotation": "x" } });
    configuration["topology_spread_constraints"] =
        json!([{ "max_skew": 1, "topology_key": "k", "when_unsatisfiable": "x" }]);
    edge["configuration"]["log_level"] = "x".into();
    edge["configuration"]["tolerations"] = json!([{ "operator": "Exists" }]);
    idle["permissions"] = json!([]);
    let key = json!({
        "type": "database_api_key_v2", "cluster_id": plumb_fake_qdrant_cloud::ACCOUNT_ID,
        "name": "wide", "global_access_rule": { "access_type": "x" },
        "collection_access_rules": vec![json!({ "collection_name": "a", "access_type": "x" }); 21],
    });
    stack.resources = json!({ "main": main, "edge": edge, "key": key, "idle": idle });
    let (output, permissions) = match stack.host {
        Host::Plumb => {
            stack.write();
            let up = ["up", "--yes", "--skip-preview", "--continue-on-error"];
            (stack.sandbox.run(&up), "`permissions` must have at least 1 item")
        }
        Host::OpenTofu => (stack.plan(), "permissions"),
    };
    let phrases = [
        "RESTART_POLICY_AUTOMATIC",
        "REBALANCE_STRATEGY_BY_COUNT_AND_SIZE",
        "DATABASE_CONFIGURATION_LOG_LEVEL_",
        "AUDIT_LOG_ROTATION_",
        "WHEN_UNSATISFIABLE_",
        "HYBRID_CLOUD_ENVIRONMENT_CONFIGURATION_LOG_LEVEL_",
        "TOLERATION_OPERATOR_EXISTS",
        "GLOBAL_ACCESS_RULE_ACCESS_TYPE_MANAGE",
        "COLLECTION_ACCESS_RULE_ACCESS_TYPE_READ_ONLY",
        "at most 20 items",
        permissions,
    ];
    assert_says(&output.fails(), &phrases);
    assert_eq!(stack.fake.calls(""), 0);
}

fn bad_settings_fail_before_any_call(mut stack: Stack) {
    stack.resources = json!({ "reader": role("reader") });
    let with_scheme = format!("https://{}", stack.fake.address());
    for (name, value, phrase) in [
        ("QDRANT_CLOUD_API_KEY", " ", "the API key is blank"),
        ("QDRANT_CLOUD_ACCOUNT_ID", "", "there is no account ID"),
        ("QDRANT_CLOUD_ACCOUNT_ID", "mine", "is not a UUID"),
        ("QDRANT_CLOUD_API_URL", &with_scheme, "must be `host` or `host:port`"),
    ] {
        stack.sandbox.set_variables(stack.fake.variables());
        stack.sandbox.set_env(name, value);
        assert_says(&stack.apply().fails(), &[phrase]);
    }
    stack.sandbox.set_variables(stack.fake.variables());
    stack.sandbox.unset_env("SSL_CERT_FILE");
    assert_says(&stack.apply().fails(), &["certificate"]);
    assert_eq!(stack.fake.calls(""), 0);

    match stack.host {
        Host::Plumb => drop(stack.sandbox.ok(&["config", "set", "qdrant-cloud:insecure", "true"])),
        Host::OpenTofu => {
            stack.sandbox.write("provider.tf", "provider \"qdrant-cloud\" { insecure = true }")
        }
    }
    stack.fake.fail_next("CreateRole", Code::Unavailable);
    assert_says(&stack.apply().fails(), &["CreateRole", "an injected fault", "trace-0"]);
    assert_eq!(stack.fake.calls("CreateRole"), 1);
    if stack.host == Host::Plumb {
        stack.sandbox.ok(&["refresh", "--yes", "--clear-pending-creates"]);
    }
    stack.apply().succeeds();
    stack.fake.fail_next("GetRole", Code::Unavailable);
    stack.assert_settled();
}
