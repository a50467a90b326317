//! The workloads that a policy applies to.

use plumb_provider_sdk::{
    Choice, Context, Data, Description, Resource, Result, from_wire, to_wire,
};
use serde_json::json;

use crate::DevZero;
use crate::api::present;
use crate::selector::{LabelSelector, NamePattern};
use crate::unconfirmed::written;

/// Applies a workload policy to the workloads that meet all of its filters.
#[derive(Clone, Data)]
pub(crate) struct WorkloadPolicyTarget {
    /// The target's name.
    name: String,
    /// The policy to apply.
    policy_id: String,
    /// The clusters to look in.
    #[field(required, min = 1)]
    cluster_ids: Vec<String>,
    /// What it is for.
    #[field(terraform_default = "")]
    description: Option<String>,
    /// Where several targets pick a workload, the highest wins.
    #[field(terraform_default = 0)]
    priority: Option<i32>,
    /// Whether it applies.
    #[field(default = true)]
    enabled: Option<bool>,
    namespace_selector: Option<LabelSelector>,
    workload_selector: Option<LabelSelector>,
    annotation_selector: Option<LabelSelector>,
    name_pattern: Option<NamePattern>,
    namespace_pattern: Option<NamePattern>,
    /// Only these kinds. Empty is every kind.
    kind_filter: Vec<WorkloadKind>,
    /// None of these kinds.
    kind_filter_not_in: Vec<WorkloadKind>,
    /// Only workloads with these names.
    workload_names: Vec<String>,
    /// None with these names.
    workload_names_not_in: Vec<String>,
    /// Only workloads on these node groups.
    node_group_names: Vec<String>,
}

/// A kind of workload.
#[derive(Clone, Copy, Choice)]
#[choice(case = "PascalCase", wire_prefix = "K8S_OBJECT_KIND_")]
enum WorkloadKind {
    Pod,
    Job,
    Deployment,
    StatefulSet,
    DaemonSet,
    ReplicaSet,
    CronJob,
    ReplicationController,
    #[choice(name = "Rollout")]
    ArgoRollout,
}

impl Resource for WorkloadPolicyTarget {
    type Provider = DevZero;

    fn describe() -> Description {
        Description::new("WorkloadPolicyTarget")
    }

    async fn create(self, api: &DevZero, cx: &Context) -> Result<(String, Self)> {
        let target = to_wire(&self);
        let reply = api.call("CreateWorkloadPolicyTarget", target.clone()).await?;
        written(&target, &reply["target"], "targetId", cx)
    }

    async fn read(self, id: &str, api: &DevZero, _: &Context) -> Result<Option<Self>> {
        let reply = api.call("GetWorkloadPolicyTarget", json!({"targetId": id})).await?;
        present(&reply["target"]).map(from_wire).transpose()
    }

    async fn update(self, id: &str, _: Self, api: &DevZero, cx: &Context) -> Result<Self> {
        let mut target = to_wire(&self);
        target["targetId"] = id.into();
        let reply = api.call("UpdateWorkloadPolicyTarget", target.clone()).await?;
        Ok(written(&target, &reply["target"], "targetId", cx)?.1)
    }

    async fn delete(self, id: &str, api: &DevZero, _: &Context) -> Result<()> {
        api.call("DeleteWorkloadPolicyTarget", json!({"targetIds": [id]})).await.map(drop)
    }
}
