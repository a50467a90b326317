//! Policies that become Karpenter's node pools.

use std::collections::BTreeMap;

use plumb_provider_sdk::{
    Context, Data, Description, Error, Protocol, Resource, Result, from_wire, to_wire,
};
use serde_json::json;

use crate::DevZero;
use crate::api::among;
use crate::node_class::{AwsNodeClass, AzureNodeClass, GcpNodeClass, OciNodeClass};
use crate::selector::LabelSelector;
use crate::unconfirmed::written;

/// The nodes that Karpenter may start, in the clusters of the policy's targets.
#[derive(Clone, Data)]
pub(crate) struct NodePolicy {
    /// The policy's name.
    name: String,
    /// What it is for.
    #[field(terraform_default = "")]
    description: Option<String>,
    /// Where several policies fit a pod, the highest wins.
    #[field(terraform_default = 10)]
    weight: Option<i32>,
    instance_categories: Option<LabelSelector>,
    instance_families: Option<LabelSelector>,
    instance_cpus: Option<LabelSelector>,
    instance_hypervisors: Option<LabelSelector>,
    instance_generations: Option<LabelSelector>,
    instance_sizes: Option<LabelSelector>,
    instance_types: Option<LabelSelector>,
    instance_local_nvme: Option<LabelSelector>,
    zones: Option<LabelSelector>,
    architectures: Option<LabelSelector>,
    capacity_types: Option<LabelSelector>,
    operating_systems: Option<LabelSelector>,
    /// The labels of its nodes.
    labels: BTreeMap<String, String>,
    taints: Vec<Taint>,
    /// Taints that something on the node removes once it is ready.
    startup_taints: Vec<Taint>,
    disruption: Option<DisruptionPolicy>,
    limits: Option<ResourceLimits>,
    zonal_shift: Option<ZonalShiftConfig>,
    /// A role for its nodes, in place of the cluster's.
    #[field(terraform_default = "")]
    master_override_role_name: Option<String>,
    /// The name of the node pool that it becomes.
    #[field(terraform_default = "")]
    node_pool_name: Option<String>,
    /// The name of the node class that it becomes.
    #[field(terraform_default = "")]
    node_class_name: Option<String>,
    /// DevZero's number for the cloud.
    cloud_provider_id: Option<i64>,
    aws: Option<AwsNodeClass>,
    azure: Option<AzureNodeClass>,
    gcp: Option<GcpNodeClass>,
    oci: Option<OciNodeClass>,
    raw: Vec<RawKarpenterSpec>,
    #[field(flatten)]
    tips: Tips,
}

/// Texts that DevZero's console shows beside the settings.
macro_rules! tips {
    ($($name:ident)*) => {
        #[derive(Clone, Data)]
        struct Tips {
            $(
                /// A text for DevZero's console.
                #[field(only = Protocol::Terraform)]
                $name: Option<String>,
            )*
        }
    };
}

tips! {
    instance_categories_tip instance_families_tip instance_cpus_tip instance_hypervisors_tip
    instance_generations_tip instance_sizes_tip instance_local_nvme_tip zones_tip architectures_tip
    capacity_type_tip operating_systems_tip taints_tip startup_taints_tip disruptions_tip limits_tip
}

/// Keeps pods off a node unless they tolerate it.
#[derive(Clone, Data)]
struct Taint {
    /// The taint's key.
    key: String,
    /// Its value.
    value: Option<String>,
    /// `NoSchedule`, `PreferNoSchedule` or `NoExecute`.
    effect: String,
}

/// When nodes are taken away.
#[derive(Clone, Data)]
struct DisruptionPolicy {
    /// How long a node is left alone first.
    #[field(terraform_default = "15m")]
    consolidate_after: Option<String>,
    /// `WhenEmpty` or `WhenEmptyOrUnderutilized`.
    #[field(terraform_default = "WhenEmptyOrUnderutilized")]
    consolidation_policy: Option<String>,
    /// The age at which a node is replaced.
    #[field(terraform_default = "720h")]
    expire_after: Option<String>,
    /// How long an empty node stays.
    #[field(terraform_default = 0)]
    ttl_seconds_after_empty: Option<i32>,
    /// How long a node may take to drain.
    #[field(terraform_default = 0)]
    termination_grace_period_seconds: Option<i32>,
    budgets: Vec<DisruptionBudget>,
}

/// How many nodes may be taken away at once.
#[derive(Clone, Data)]
struct DisruptionBudget {
    /// The reasons that it holds for, such as `Empty`.
    reasons: Vec<String>,
    /// A number or a percentage.
    nodes: Option<String>,
    /// When it starts to hold, as a cron expression.
    schedule: Option<String>,
    /// For how long.
    duration: Option<String>,
}

/// The most that all of its nodes may have together.
#[derive(Clone, Data)]
struct ResourceLimits {
    /// CPUs.
    cpu: Option<String>,
    /// Memory, such as `512Gi`.
    memory: Option<String>,
}

/// What happens when AWS shifts traffic away from a zone.
#[derive(Clone, Data)]
struct ZonalShiftConfig {
    /// Whether no node starts there.
    respect_zonal_shift: Option<bool>,
    /// Whether the nodes there are drained.
    evict_impacted_nodes: Option<bool>,
    /// Whether zones outside the policy may be used meanwhile.
    allow_zone_fallback: Option<bool>,
}

/// Karpenter's objects as written, in place of the other settings.
#[derive(Clone, Data)]
struct RawKarpenterSpec {
    /// A `NodePool`.
    #[field(terraform_default = "")]
    nodepool_yaml: Option<String>,
    /// A node class.
    #[field(terraform_default = "")]
    nodeclass_yaml: Option<String>,
}

impl Resource for NodePolicy {
    type Provider = DevZero;

    fn describe() -> Description {
        Description::new("NodePolicy")
    }

    async fn create(self, api: &DevZero, cx: &Context) -> Result<(String, Self)> {
        let policy = api.of_team(to_wire(&self));
        let reply = api.call("CreateNodePolicies", json!({"policies": [policy]})).await?;
        written(&policy, &reply["policies"][0], "id", cx)
    }

    async fn read(self, id: &str, api: &DevZero, cx: &Context) -> Result<Option<Self>> {
        let reply = api.call("ListNodePolicies", json!({})).await?;
        match among(&reply["policies"], "id", id) {
            Some(policy) if policy["source"] != "cluster" => from_wire(policy).map(Some),
            Some(_) if cx.is_import() => Err(Error::new(
                "it only mirrors a Karpenter object that DevZero does not manage, so it cannot be imported",
            )),
            _ => Ok(None),
        }
    }

    async fn update(self, id: &str, _: Self, api: &DevZero, cx: &Context) -> Result<Self> {
        let mut policy = api.of_team(to_wire(&self));
        policy["id"] = id.into();
        let reply = api.call("UpdateNodePolicy", json!({"policy": policy})).await?;
        Ok(written(&policy, &reply["policy"], "id", cx)?.1)
    }

    async fn delete(self, id: &str, api: &DevZero, _: &Context) -> Result<()> {
        api.call("DeleteNodePolicy", json!({"policyId": id})).await.map(drop)
    }
}
