//! Clusters and the packages for their nodes.

use serde_json::{Value as Json, json};
use tonic::Status;

use crate::PACKAGE_ID;
use crate::world::{Answer, Kind, Startup, World, fill, now, reorder, unimplemented};

const LATEST_VERSION: &str = "v1.15.4";
/// For how many reads a deleted cluster lingers.
const READS_WHILE_DELETING: usize = 3;

/// ID, name, millicores and GiB of memory.
const PACKAGES: [(&str, &str, u32, u32); 3] = [
    (PACKAGE_ID, "gpx1", 500, 2),
    ("00000000-0000-4000-8000-000000000b02", "gpx3", 2000, 8),
    ("00000000-0000-4000-8000-000000000b03", "gpx6", 16000, 64),
];

const HYBRID_ONLY: [(&str, &[&str]); 4] = [
    (
        "",
        &[
            "nodeSelector",
            "tolerations",
            "annotations",
            "serviceType",
            "serviceAnnotations",
            "podLabels",
            "topologySpreadConstraints",
        ],
    ),
    ("/databaseConfiguration", &["logLevel", "tls"]),
    ("/databaseConfiguration/service", &["apiKey", "readOnlyApiKey", "enableTls"]),
    (
        "/clusterStorageConfiguration",
        &["databaseStorageClass", "snapshotStorageClass", "volumeSnapshotClass"],
    ),
];

fn is_offered(provider: &Json) -> bool {
    ["aws", "gcp", "azure", "hybrid"].iter().any(|name| provider == name)
}

pub fn packages(request: &Json) -> Json {
    let package = |(id, name, cpu, ram): (&str, &str, u32, u32)| {
        json!({
            "id": id, "name": name, "type": "paid", "currency": "USD", "unitIntPricePerHour": ram * 1700,
            "status": "PACKAGE_STATUS_ACTIVE", "tier": "PACKAGE_TIER_STANDARD",
            "resourceConfiguration":
                { "cpu": format!("{cpu}m"), "ram": format!("{ram}Gi"), "disk": format!("{}Gi", ram * 4) },
            "availableAdditionalResources": { "diskPricePerHour": 20 },
            "availableStorageTierConfigurations": [
                { "storageTierType": "STORAGE_TIER_TYPE_COST_OPTIMISED" },
                { "storageTierType": "STORAGE_TIER_TYPE_BALANCED", "pricePerHour": 10 },
            ],
        })
    };
    let offered = PACKAGES.into_iter().filter(|_| is_offered(&request["cloudProviderId"]));
    json!({ "items": offered.map(package).collect::<Json>() })
}

impl World {
    pub fn clusters(&mut self, method: &str, request: Json, jwt_rbac: Option<&str>) -> Answer {
        let id = &request["clusterId"];
        match method {
            "CreateCluster" => {
                let mut cluster = self.admit_cluster(request)?;
                cluster["state"] = first_state(&cluster["configuration"], jwt_rbac == Some("true"));
                Ok(json!({ "cluster": self.add(Kind::Cluster, cluster) }))
            }
            "GetCluster" => Ok(json!({ "cluster": self.observe_cluster(id)? })),
            "ListClusters" => self.page(self.all(Kind::Cluster).cloned().collect(), &request),
            "UpdateCluster" => {
                let stored = self.find_live(Kind::Cluster, &request["id"])?;
                let place = ["cloudProviderId", "cloudProviderRegionId"];
                if place.iter().any(|key| stored[key] != request[key]) {
                    return Err(Status::invalid_argument("a cluster cannot move"));
                }
                let cluster = self.admit_cluster(request)?;
                Ok(json!({ "cluster": self.replace(Kind::Cluster, cluster, &["state"])? }))
            }
            "EnableClusterJwtRbac" => {
                self.find_live(Kind::Cluster, id)?["state"]["jwtRbac"] = true.into();
                Ok(json!({}))
            }
            "DeleteCluster" => {
                let cluster = self.find_live(Kind::Cluster, id)?;
                cluster["deletedAt"] = now();
                cluster["state"]["phase"] = "CLUSTER_PHASE_DELETING".into();
                self.reads.remove(&id.to_string());
                self.remove_where(Kind::DatabaseKey, "clusterId", id);
                self.remove_where(Kind::Schedule, "clusterId", id);
                if request["deleteBackups"] == true {
                    self.remove_where(Kind::Backup, "clusterId", id);
                }
                Ok(json!({}))
            }
            _ => unimplemented(method),
        }
    }

    /// The cluster as it will be stored.
    fn admit_cluster(&mut self, mut cluster: Json) -> Answer {
        let is_hybrid = cluster["cloudProviderId"] == "hybrid";
        if !is_offered(&cluster["cloudProviderId"]) {
            return Err(Status::invalid_argument("the cloud provider is not known"));
        }
        if is_hybrid {
            self.find(Kind::Environment, &cluster["cloudProviderRegionId"])?;
        }
        reorder(&mut cluster, &["labels"]);
        let configuration = &mut cluster["configuration"];
        if PACKAGES.iter().all(|package| configuration["packageId"] != package.0) {
            return Err(Status::invalid_argument("the package is not known"));
        }
        if is_hybrid {
            forget(configuration, "/databaseConfiguration", &["inference"]);
        } else {
            HYBRID_ONLY.iter().for_each(|(parent, keys)| forget(configuration, parent, keys));
            if let Some(audit) = configuration.pointer_mut("/databaseConfiguration/auditLogging") {
                audit["trustForwardedHeaders"] = true.into();
            }
        }
        fill_defaults(configuration);
        reorder(configuration, HYBRID_ONLY[0].1);
        reorder(configuration, &["allowedIpSourceRanges"]);
        Ok(cluster)
    }

    /// Time passes with each read.
    fn observe_cluster(&mut self, id: &Json) -> Answer {
        let reads = *self.reads.entry(id.to_string()).and_modify(|it| *it += 1).or_insert(1);
        let startup = self.startup.clone();
        let cluster = self.find(Kind::Cluster, id)?;
        let (nodes, state) =
            (cluster["configuration"]["numberOfNodes"].clone(), &mut cluster["state"]);
        match (state["phase"].as_str().unwrap_or_default(), startup) {
            ("CLUSTER_PHASE_CREATING", Startup::Fails(reason)) => {
                state["phase"] = "CLUSTER_PHASE_FAILED_TO_CREATE".into();
                state["reason"] = reason.into();
            }
            ("CLUSTER_PHASE_CREATING", Startup::ReadyAtRead(ready)) if reads >= ready => {
                let url =
                    format!("https://{}.cloud.qdrant.example", id.as_str().unwrap_or_default());
                state["phase"] = "CLUSTER_PHASE_HEALTHY".into();
                state["nodesUp"] = nodes;
                state["endpoint"] = json!({ "url": url, "restPort": 6333, "grpcPort": 6334 });
            }
            ("CLUSTER_PHASE_DELETING", _) if reads > READS_WHILE_DELETING => {
                self.remove(Kind::Cluster, id)?;
            }
            _ => {}
        }
        self.find(Kind::Cluster, id).cloned()
    }
}

fn forget(configuration: &mut Json, parent: &str, keys: &[&str]) {
    if let Some(Json::Object(map)) = configuration.pointer_mut(parent) {
        map.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

fn fill_defaults(configuration: &mut Json) {
    configuration["lastModifiedAt"] = now();
    let defaults = json!({
        "version": LATEST_VERSION,
        "reservedCpuPercentage": 20,
        "reservedMemoryPercentage": 20,
        "restartPolicy": "CLUSTER_CONFIGURATION_RESTART_POLICY_AUTOMATIC",
        "rebalanceStrategy": "CLUSTER_CONFIGURATION_REBALANCE_STRATEGY_BY_COUNT_AND_SIZE",
        "serviceType": "CLUSTER_SERVICE_TYPE_CLUSTER_IP",
    });
    fill(configuration, defaults);
    let tier = json!({ "storageTierType": "STORAGE_TIER_TYPE_COST_OPTIMISED" });
    fill(&mut configuration["clusterStorageConfiguration"], tier);
}

fn first_state(configuration: &Json, jwt_rbac: bool) -> Json {
    let shares =
        |base: f64| json!({ "base": base, "reserved": base / 5.0, "available": base * 0.8 });
    let scalable = json!({ "status": "CLUSTER_SCALABILITY_STATUS_SCALABLE" });
    json!({
        "version": configuration["version"],
        "phase": "CLUSTER_PHASE_CREATING",
        "jwtRbac": jwt_rbac,
        "endpoint": {},
        "resources": { "cpu": shares(500.0), "ram": shares(2.0), "disk": shares(8.0) },
        "scalabilityInfo": scalable,
        "capabilities": {
            "diskExpansion": { "status": "CLUSTER_DISK_EXPANSION_SUPPORT_STATUS_SUPPORTED" },
            "backup": { "status": "CLUSTER_BACKUP_SUPPORT_STATUS_SUPPORTED" },
            "scalabilityInfo": scalable,
        },
    })
}
