//! What the service reports about a cluster.

use plumb_provider_sdk::Data;

#[derive(Clone, Data)]
#[data(blocks)]
pub struct ClusterStatus {
    /// The version that is running.
    version: String,
    /// How many nodes are running.
    nodes_up: u32,
    /// When the cluster was last restarted.
    restarted_at: String,
    /// Such as `CLUSTER_PHASE_HEALTHY`.
    pub phase: String,
    /// Why it is in that phase.
    pub reason: String,
    /// The resources of each node.
    resources: Option<NodeResources>,
    /// Whether the cluster can be scaled. The capabilities say the same.
    scalability_info: Option<Capability>,
    /// What the cluster supports.
    capabilities: Option<ClusterCapabilities>,
}

#[derive(Clone, Data)]
#[data(blocks)]
struct NodeResources {
    /// Disk space.
    disk: Option<ResourceShares>,
    /// Memory.
    ram: Option<ResourceShares>,
    /// CPU.
    cpu: Option<ResourceShares>,
}

#[derive(Clone, Data)]
struct ResourceShares {
    /// What the package includes.
    base: f64,
    /// What is added free of charge.
    complimentary: f64,
    /// What is bought on top.
    additional: f64,
    /// What the system keeps.
    reserved: f64,
    /// What is left for the database.
    available: f64,
}

#[derive(Clone, Data)]
#[data(blocks)]
struct ClusterCapabilities {
    /// Whether its disks can grow.
    disk_expansion: Option<Capability>,
    /// Whether it can be backed up.
    backup: Option<Capability>,
    /// Whether it can be scaled.
    scalability_info: Option<Capability>,
}

#[derive(Clone, Data)]
struct Capability {
    /// The answer.
    status: String,
    /// Why not, if not.
    reason: String,
}
