//! The size and settings of a cluster.

use plumb_provider_sdk::{Check, Choice, Data};
use serde_json::{Value as Json, json};

use super::database::{DatabaseConfiguration, DatabaseService};
use crate::kubernetes::{KeyValue, Toleration, TopologySpreadConstraint};
use crate::wire;

#[derive(Clone, Data)]
#[data(blocks)]
pub struct ClusterConfiguration {
    /// How many nodes the cluster has.
    #[field(min = 1)]
    number_of_nodes: u32,
    /// The size of each node.
    node_configuration: NodeConfiguration,
    /// The Qdrant version, such as `v1.15.0`. A new cluster defaults to the latest.
    #[field(defaulted)]
    version: Option<String>,
    /// Settings of the database itself.
    #[field(defaulted)]
    database_configuration: Option<DatabaseConfiguration>,
    /// The kind of disks.
    #[field(defaulted)]
    cluster_storage_configuration: Option<StorageConfiguration>,
    /// The IPv4 ranges that may connect. With none, all may.
    #[field(defaulted, exact, set, max = 40)]
    allowed_ip_source_ranges: Vec<String>,
    /// The share of CPU kept for the system.
    #[field(defaulted, min = 1, max = 80)]
    reserved_cpu_percentage: Option<u32>,
    /// The share of memory kept for the system.
    #[field(defaulted, min = 1, max = 80)]
    reserved_memory_percentage: Option<u32>,
    /// The make of the nodes' GPUs.
    #[field(defaulted)]
    gpu_type: Option<GpuType>,
    /// How nodes are restarted.
    #[field(defaulted)]
    restart_policy: Option<RestartPolicy>,
    /// How shards are spread over the nodes.
    #[field(defaulted)]
    rebalance_strategy: Option<RebalanceStrategy>,
    /// The type of the Kubernetes service. Hybrid only.
    #[field(defaulted)]
    service_type: Option<ServiceType>,
    /// Labels that a node must have to run the database. Hybrid only.
    #[field(defaulted, exact, set, max = 10, pulumi = "nodeSelectors")]
    node_selector: Vec<KeyValue>,
    /// Taints that the pods tolerate. Hybrid only.
    #[field(defaulted, exact, set, max = 10)]
    tolerations: Vec<Toleration>,
    /// How the pods are spread. Hybrid only.
    #[field(defaulted, exact, set, max = 10)]
    topology_spread_constraints: Vec<TopologySpreadConstraint>,
    /// Annotations of the pods. Hybrid only.
    #[field(defaulted, exact, set, max = 10)]
    annotations: Vec<KeyValue>,
    /// Annotations of the Kubernetes service. Hybrid only.
    #[field(defaulted, exact, set, max = 64)]
    service_annotations: Vec<KeyValue>,
    /// Labels of the pods. Hybrid only.
    #[field(defaulted, exact, set, max = 10)]
    pod_labels: Vec<KeyValue>,
    /// When the configuration last changed.
    #[field(output)]
    last_modified_at: String,
}

/// The API has the package and the extra disk directly in the configuration, and `jwt_rbac` nowhere
/// in it.
impl ClusterConfiguration {
    pub fn reshape_request(&self, request: &mut Json) {
        let nodes = &self.node_configuration;
        wire::take(request, "nodeConfiguration");
        request["packageId"] = nodes.package_id.clone().into();
        if nodes.extra_disk() > 0 {
            request["additionalResources"] = json!({ "disk": nodes.extra_disk() });
        }
        if let Some(service) = request.pointer_mut("/databaseConfiguration/service") {
            wire::take(service, "jwtRbac");
        }
    }

    pub fn reshape_answer(answer: &mut Json) {
        // These two switches are absent on the wire when they are off.
        for parent in ["/databaseConfiguration/inference", "/databaseConfiguration/auditLogging"] {
            if let Some(Json::Object(settings)) = answer.pointer_mut(parent) {
                settings.entry("enabled").or_insert(false.into());
            }
        }
        let disk = answer["additionalResources"]["disk"].as_u64().filter(|disk| *disk > 0);
        let disk =
            disk.map(|it| json!({ "amount": it, "resourceType": "disk", "resourceUnit": "Gi" }));
        answer["nodeConfiguration"] =
            json!({ "packageId": answer["packageId"], "resourceConfigurations": disk.as_slice() });
    }

    /// The API stores only the sum of the entries.
    pub fn keep_disk_entries(&mut self, known: &Self) {
        let (nodes, known) = (&mut self.node_configuration, &known.node_configuration);
        if nodes.extra_disk() == known.extra_disk() {
            nodes.resource_configurations.clone_from(&known.resource_configurations);
        }
    }

    fn service(&self) -> Option<&DatabaseService> {
        self.database_configuration.as_ref()?.service.as_ref()
    }

    pub fn jwt_rbac(&self) -> Option<bool> {
        self.service()?.jwt_rbac
    }

    /// What a create says about `jwt_rbac`, if anything.
    pub fn jwt_rbac_header(&self) -> Option<bool> {
        self.jwt_rbac().or(self.service()?.force_include_jwt_rbac.filter(|on| *on).map(|_| false))
    }
}

#[derive(Clone, Data)]
#[data(blocks)]
struct NodeConfiguration {
    /// The ID of a booking package, which sets CPU, memory and disk.
    package_id: String,
    /// Extra disk for each node. The entries add up.
    resource_configurations: Vec<ExtraResource>,
}

impl NodeConfiguration {
    fn extra_disk(&self) -> u64 {
        self.resource_configurations.iter().map(|extra| u64::from(extra.amount)).sum()
    }
}

#[derive(Clone, Data)]
#[data(check = Self::check)]
struct ExtraResource {
    /// How much to add.
    amount: u32,
    /// Must be `disk`.
    resource_type: String,
    /// Must be `Gi`.
    resource_unit: String,
}

impl ExtraResource {
    fn check(&self, check: &mut Check) {
        let cause = "must be `disk`: for more CPU or memory, choose a larger package";
        check.require(self.resource_type == "disk", &["resource_type"], cause);
        check.require(self.resource_unit == "Gi", &["resource_unit"], "must be `Gi`");
    }
}

#[derive(Clone, Data)]
struct StorageConfiguration {
    /// The performance of the disks.
    #[field(defaulted)]
    storage_tier_type: Option<StorageTier>,
    /// The storage class of the database's volumes. Hybrid only.
    #[field(defaulted)]
    database_storage_class: Option<String>,
    /// The storage class of the volumes for snapshots. Hybrid only.
    #[field(defaulted)]
    snapshot_storage_class: Option<String>,
    /// The volume snapshot class for backups. Hybrid only.
    #[field(defaulted)]
    volume_snapshot_class: Option<String>,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "STORAGE_TIER_TYPE_")]
enum StorageTier {
    CostOptimised = 1,
    Balanced = 2,
    Performance = 3,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "CLUSTER_SERVICE_TYPE_")]
enum ServiceType {
    ClusterIp = 1,
    NodePort = 2,
    LoadBalancer = 3,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "CLUSTER_CONFIGURATION_GPU_TYPE_")]
enum GpuType {
    Nvidia = 1,
    Amd = 2,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "CLUSTER_CONFIGURATION_RESTART_POLICY_")]
enum RestartPolicy {
    Rolling = 1,
    Parallel = 2,
    Automatic = 3,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "CLUSTER_CONFIGURATION_REBALANCE_STRATEGY_")]
enum RebalanceStrategy {
    ByCount = 1,
    BySize = 2,
    ByCountAndSize = 3,
    Disabled = 4,
}
