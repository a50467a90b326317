//! What the agent in a hybrid environment reports.

use std::collections::BTreeMap;

use plumb_provider_sdk::Data;
use serde_json::Value as Json;

use crate::wire;

#[derive(Clone, Data)]
#[data(blocks)]
pub struct EnvironmentStatus {
    /// When the status last changed.
    last_modified_at: String,
    /// Such as `HYBRID_CLOUD_ENVIRONMENT_STATUS_PHASE_READY`.
    phase: String,
    /// Details of the phase.
    message: String,
    /// The version of Kubernetes.
    kubernetes_version: String,
    /// Its distribution.
    kubernetes_distribution: String,
    /// How many nodes it has.
    number_of_nodes: u32,
    /// Whether database clusters can be created.
    cluster_creation_readiness: String,
    /// What its volumes support.
    capabilities: Option<EnvironmentCapabilities>,
    /// The vendor's components.
    component_statuses: Vec<ComponentStatus>,
    /// The storage classes on offer.
    storage_classes: Vec<StorageClass>,
    /// The volume snapshot classes on offer.
    volume_snapshot_classes: Vec<VolumeSnapshotClass>,
}

impl EnvironmentStatus {
    /// The API lists a storage class's parameters as pairs.
    pub fn reshape_answer(environment: &mut Json) {
        let classes =
            environment.pointer_mut("/status/storageClasses").and_then(Json::as_array_mut);
        for class in classes.into_iter().flatten() {
            let entry = |pair: &Json| (wire::text(&pair["key"]), wire::text(&pair["value"]));
            class["parameters"] = wire::items(&class["parameters"]).iter().map(entry).collect();
        }
    }
}

#[derive(Clone, Data)]
struct EnvironmentCapabilities {
    /// Whether volumes have snapshots.
    volume_snapshot: bool,
    /// Whether volumes can grow.
    volume_expansion: bool,
}

#[derive(Clone, Data)]
struct ComponentStatus {
    /// The component's name.
    name: String,
    /// Its namespace.
    namespace: String,
    /// Its version.
    version: String,
    /// Whether it is ready.
    phase: String,
    /// Details of the phase.
    message: String,
}

#[derive(Clone, Data)]
struct StorageClass {
    /// The class's name.
    name: String,
    /// Whether it is the default class.
    default: bool,
    /// What provisions its volumes.
    provisioner: String,
    /// Whether its volumes can grow.
    allow_volume_expansion: bool,
    /// What happens to a released volume.
    reclaim_policy: String,
    /// The provisioner's parameters.
    parameters: BTreeMap<String, String>,
}

#[derive(Clone, Data)]
struct VolumeSnapshotClass {
    /// The class's name.
    name: String,
    /// Its CSI driver.
    driver: String,
}
