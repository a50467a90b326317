//! The cluster that a node policy applies to.

use plumb_provider_sdk::{Context, Data, Description, Resource, Result, from_wire, to_wire};
use serde_json::{Value as Json, json};

use crate::DevZero;
use crate::api::among;
use crate::unconfirmed::written;

/// Applies a node policy to a cluster. DevZero cannot delete one, so destroying it turns it off.
#[derive(Clone, Data)]
pub(crate) struct NodePolicyTarget {
    /// The target's name.
    name: String,
    /// The node policy to apply.
    policy_id: String,
    /// Exactly one cluster.
    #[field(required, min = 1, max = 1)]
    cluster_ids: Vec<String>,
    /// What it is for.
    #[field(terraform_default = "")]
    description: Option<String>,
    /// Whether it applies.
    #[field(default = true)]
    enabled: Option<bool>,
}

async fn find(id: &str, api: &DevZero) -> Result<Option<Json>> {
    let reply = api.call("ListNodePolicyTargets", json!({})).await?;
    Ok(among(&reply["targets"], "targetId", id).cloned())
}

impl Resource for NodePolicyTarget {
    type Provider = DevZero;

    fn describe() -> Description {
        Description::new("NodePolicyTarget")
            .on_delete("DevZero cannot delete a node policy target, so it is disabled instead")
    }

    async fn create(self, api: &DevZero, cx: &Context) -> Result<(String, Self)> {
        let target = api.of_team(to_wire(&self));
        let reply = api.call("CreateNodePolicyTargets", json!({"targets": [target]})).await?;
        written(&target, &reply["targets"][0], "targetId", cx)
    }

    async fn read(self, id: &str, api: &DevZero, _: &Context) -> Result<Option<Self>> {
        find(id, api).await?.as_ref().map(from_wire).transpose()
    }

    async fn update(self, id: &str, _: Self, api: &DevZero, cx: &Context) -> Result<Self> {
        let mut target = api.of_team(to_wire(&self));
        target["targetId"] = id.into();
        let reply = api.call("UpdateNodePolicyTarget", json!({"target": target})).await?;
        Ok(written(&target, &reply["target"], "targetId", cx)?.1)
    }

    async fn delete(self, id: &str, api: &DevZero, cx: &Context) -> Result<()> {
        let Some(mut target) = cx.retry(|| find(id, api)).await? else { return Ok(()) };
        target["enabled"] = false.into();
        api.call("UpdateNodePolicyTarget", json!({"target": target})).await.map(drop)
    }
}
