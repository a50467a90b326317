//! Random valid inputs cause no diff, after a create or after an update.

use fastrand::Rng;
use plumb_fake_qdrant_cloud::PACKAGE_ID;
use serde_json::{Value as Json, json};

use crate::stack::{Stack, cluster, environment, hybrid_cluster, role};

under_both_hosts!(random_inputs_converge);

fn random_inputs_converge(mut stack: Stack) {
    for seed in [1, 2] {
        let mut maker = Maker { random: Rng::with_seed(seed), density: 0.0 };
        stack.resources = json!({ "edge": environment(), "main": cluster() });
        for (at, density) in [0.2, 0.4, 0.6, 0.8, 0.9, 1.0].into_iter().enumerate() {
            maker.density = density;
            for (name, resource) in maker.resources(at % 2 == 1) {
                stack.resources[format!("{name}{at}")] = resource;
            }
        }
        stack.converge();
    }
}

struct Maker {
    random: Rng,
    /// The chance that an optional field is set.
    density: f64,
}

impl Maker {
    /// `base` with some of the fields of `optional`.
    fn add(&mut self, mut base: Json, optional: Json) -> Json {
        for (key, value) in optional.as_object().unwrap() {
            if self.random.f64() < self.density {
                base[key] = value.clone();
            }
        }
        base
    }

    fn some(&mut self, optional: Json) -> Json {
        self.add(json!({}), optional)
    }

    /// One of the words of `ends`, after `prefix`.
    fn pick(&mut self, prefix: &str, ends: &str) -> String {
        format!("{prefix}{}", self.random.choice(ends.split(' ').collect::<Vec<_>>()).unwrap())
    }

    fn list(&mut self, item: impl Fn(&mut Maker, u8) -> Json) -> Json {
        let mut items: Vec<_> = (0..self.random.u8(1..4)).map(|at| item(self, at)).collect();
        self.random.shuffle(&mut items);
        items.into()
    }

    fn pairs(&mut self) -> Json {
        self.list(
            |it, at| json!({ "key": format!("example.com/k{at}"), "value": it.pick("", "a b ") }),
        )
    }

    fn tolerations(&mut self) -> Json {
        self.list(|it, at| {
            let (key, effect) = (format!("k{at}"), it.pick("TOLERATION_EFFECT_", "NO_SCHEDULE PREFER_NO_SCHEDULE"));
            match it.random.u8(0..3) {
                0 => it.add(json!({ "key": key, "operator": "TOLERATION_OPERATOR_EXISTS" }), json!({ "effect": effect })),
                1 => it.add(json!({ "key": key, "value": "v" }), json!({ "operator": "TOLERATION_OPERATOR_EQUAL" })),
                _ => json!({ "key": key, "value": "v", "effect": "TOLERATION_EFFECT_NO_EXECUTE", "toleration_seconds": 30 }),
            }
        })
    }

    fn database(&mut self) -> Json {
        let secret = json!({ "secret_name": "qdrant", "secret_key": self.pick("key-", "a b") });
        let collection = json!({
            "replication_factor": self.random.u8(1..4),
            "write_consistency_factor": self.random.u8(1..4),
            "vectors": { "on_disk": self.random.bool() },
        });
        let performance = json!({ "optimizer_cpu_budget": self.random.i8(-2..3), "async_scorer": self.random.bool() });
        let service = json!({ "api_key": secret, "read_only_api_key": secret, "jwt_rbac": true, "enable_tls": self.random.bool() });
        let audit = json!({
            "enabled": self.random.bool(),
            "rotation": self.pick("AUDIT_LOG_ROTATION_", "DAILY HOURLY"),
            "max_log_files": self.random.u16(1..=1000),
            "trust_forwarded_headers": self.random.bool(),
        });
        let all = json!({
            "collection": self.some(collection),
            "storage": { "performance": self.some(performance) },
            "service": self.some(service),
            "log_level": self.pick("DATABASE_CONFIGURATION_LOG_LEVEL_", "TRACE DEBUG INFO WARN ERROR OFF"),
            "tls": { "cert": secret, "key": secret },
            "inference": { "enabled": self.random.bool() },
            "audit_logging": self.some(audit),
        });
        self.some(all)
    }

    fn cluster(&mut self, is_hybrid: bool) -> Json {
        let storage = json!({
            "storage_tier_type": self.pick("STORAGE_TIER_TYPE_", "COST_OPTIMISED BALANCED PERFORMANCE"),
            "database_storage_class": "fast", "snapshot_storage_class": "slow", "volume_snapshot_class": "csi",
        });
        let disks = self.list(|it, _| json!({ "amount": it.random.u8(0..9), "resource_type": "disk", "resource_unit": "Gi" }));
        let optional = json!({
            "number_of_nodes": self.random.u8(1..9),
            "node_configuration": { "package_id": PACKAGE_ID, "resource_configurations": disks },
            "version": self.pick("v1.", "14.0 15.1"),
            "database_configuration": self.database(),
            "cluster_storage_configuration": self.some(storage),
            "allowed_ip_source_ranges": self.list(|_, at| format!("10.{at}.0.0/16").into()),
            "reserved_cpu_percentage": self.random.u8(1..=80),
            "reserved_memory_percentage": self.random.u8(1..=80),
            "gpu_type": self.pick("CLUSTER_CONFIGURATION_GPU_TYPE_", "NVIDIA AMD"),
            "restart_policy": self.pick("CLUSTER_CONFIGURATION_RESTART_POLICY_", "ROLLING PARALLEL AUTOMATIC"),
            "rebalance_strategy": self.pick("CLUSTER_CONFIGURATION_REBALANCE_STRATEGY_", "BY_COUNT BY_SIZE BY_COUNT_AND_SIZE DISABLED"),
            "service_type": self.pick("CLUSTER_SERVICE_TYPE_", "CLUSTER_IP NODE_PORT LOAD_BALANCER"),
            "node_selector": self.pairs(), "annotations": self.pairs(),
            "service_annotations": self.pairs(), "pod_labels": self.pairs(),
            "tolerations": self.tolerations(),
            "topology_spread_constraints": self.list(|it, at| json!({
                "max_skew": at + 1, "topology_key": "zone",
                "when_unsatisfiable": it.pick("TOPOLOGY_SPREAD_CONSTRAINT_WHEN_UNSATISFIABLE_", "DO_NOT_SCHEDULE SCHEDULE_ANYWAY"),
            })),
        });
        let mut cluster = if is_hybrid { hybrid_cluster() } else { cluster() };
        cluster["configuration"] = self.add(cluster["configuration"].take(), optional);
        let optional =
            json!({ "labels": self.pairs(), "delete_backups_on_destroy": self.random.bool() });
        self.add(cluster, optional)
    }

    fn environment(&mut self) -> Json {
        let settings = [
            "z: 1\na: {b: [1.5, '', true]}\n",
            "{\"limits\": {\"status\": 3, \"maxLogFiles\": 0}}",
        ];
        let optional = json!({
            "http_proxy_url": "http://proxy.example", "https_proxy_url": "http://proxy.example",
            "container_registry_url": "images.example", "chart_repository_url": "oci://charts.example",
            "registry_secret_name": self.pick("pull-", "a b"), "ca_certificates": "roots",
            "database_storage_class": "fast", "snapshot_storage_class": "slow", "volume_snapshot_storage_class": "csi",
            "no_proxy_configs": self.list(|_, at| format!("host{at}").into()),
            "log_level": self.pick("HYBRID_CLOUD_ENVIRONMENT_CONFIGURATION_LOG_LEVEL_", "DEBUG INFO WARN ERROR"),
            "advanced_operator_settings": self.random.choice(settings),
            "node_selector": self.pairs(), "control_plane_labels": self.pairs(), "tolerations": self.tolerations(),
        });
        let mut environment = environment();
        environment["configuration"] = self.add(environment["configuration"].take(), optional);
        let optional = json!({ "bootstrap_commands_version": self.random.i8(-1..3) });
        self.add(environment, optional)
    }

    fn resources(&mut self, is_odd: bool) -> [(&'static str, Json); 6] {
        let mut key = json!({ "expires_at": self.pick("2040-01-01T", "00:00:00Z 02:00:00+02:00") });
        if is_odd {
            key["global_access_rule"] = json!({ "access_type": self.pick("GLOBAL_ACCESS_RULE_ACCESS_TYPE_", "READ_ONLY MANAGE") });
        } else {
            key["collection_access_rules"] = self.list(|it, at| json!({
                "collection_name": format!("c{at}"),
                "access_type": it.pick("COLLECTION_ACCESS_RULE_ACCESS_TYPE_", "READ_ONLY READ_WRITE"),
            }));
        }
        let backup = json!({ "retention_period": self.pick("", "24h 2880m 100h30m"), "display_name": self.pick("name-", "a b") });
        let permissions = self.list(|_, at| json!({ "value": format!("read:thing{at}") }));
        let about_role =
            json!({ "permissions": permissions, "description": self.pick("", "Reads ") });
        let schedule = json!({ "type": "backup_schedule", "cluster_id": "${main.id}", "cron_expression": self.pick("@", "daily weekly") });
        [
            ("cluster", self.cluster(is_odd)),
            ("environment", self.environment()),
            ("key", self.add(json!({ "type": "database_api_key_v2", "cluster_id": "${main.id}", "name": "random" }), key)),
            ("backup", self.add(json!({ "type": "manual_backup", "cluster_id": "${main.id}" }), backup.clone())),
            ("schedule", self.add(schedule, backup)),
            ("role", self.add(role("random"), about_role)),
        ]
    }
}
