//! Instance pools.

use plumb_provider_sdk::{
    Context, Data, Description, Error, Plan, Resource, Result, from_wire, to_rest,
};
use serde_json::json;

use crate::Workspace;
use crate::api::identified;
use crate::model::StringMap;
use crate::model::compute::{DockerImage, NodeTypeFlexibility};
use crate::model::pool::{DiskSpec, PoolAwsAttributes, PoolAzureAttributes, PoolGcpAttributes};

/// Machines that are kept ready for clusters.
#[derive(Data)]
pub(crate) struct InstancePool {
    #[field(flatten)]
    editable: Editable,
    #[field(replace)]
    aws_attributes: Option<PoolAwsAttributes>,
    #[field(replace)]
    azure_attributes: Option<PoolAzureAttributes>,
    #[field(replace)]
    gcp_attributes: Option<PoolGcpAttributes>,
    #[field(replace)]
    disk_spec: Option<DiskSpec>,
    #[field(replace, exact)]
    enable_elastic_disk: Option<bool>,
    #[field(replace)]
    node_type_flexibility: Option<NodeTypeFlexibility>,
    #[field(replace)]
    preloaded_docker_images: Option<Vec<DockerImage>>,
    #[field(replace)]
    preloaded_spark_versions: Option<Vec<String>>,
}

/// What an edit carries.
#[derive(Data)]
struct Editable {
    /// No two pools of a workspace have the same one.
    instance_pool_name: String,
    #[field(replace)]
    node_type_id: String,
    custom_tags: Option<StringMap>,
    /// How long a spare machine is kept. With 0, it goes at once.
    #[field(exact)]
    idle_instance_autotermination_minutes: Option<i64>,
    #[field(exact)]
    max_capacity: Option<i64>,
    min_idle_instances: Option<i64>,
    #[field(exact)]
    remote_disk_throughput: Option<i64>,
    #[field(exact)]
    total_initial_remote_disk_size: Option<i64>,
}

async fn fetch(id: &str, api: &Workspace, cx: &Context) -> Result<InstancePool> {
    let reply = api.get("2.0/instance-pools/get", &[("instance_pool_id", id)], cx).await?;
    if reply["state"] == "DELETED" {
        return Err(Error::not_found(format!("the instance pool {id} was deleted")));
    }
    from_wire(&identified(reply, "instance_pool_id")?)
}

impl Resource for InstancePool {
    type Provider = Workspace;

    fn describe() -> Description {
        ["enableElasticDisk", "maxCapacity", "awsAttributes", "azureAttributes", "gcpAttributes"]
            .into_iter()
            .fold(Description::new("InstancePool"), Description::backend_default_any)
            .backend_default("idleInstanceAutoterminationMinutes", vec![60])
    }

    async fn create(self, api: &Workspace, cx: &Context) -> Result<(String, Self)> {
        let id = api
            .create("2.0/instance-pools/create", &to_rest(&self), "instance_pool_id", cx)
            .await?;
        cx.save(&id, &self);
        let pool = fetch(&id, api, cx).await?;
        Ok((id, pool))
    }

    async fn read(self, id: &str, api: &Workspace, cx: &Context) -> Result<Option<Self>> {
        fetch(id, api, cx).await.map(Some)
    }

    async fn update(self, id: &str, _: Self, api: &Workspace, cx: &Context) -> Result<Self> {
        let mut request = to_rest(&self.editable);
        request["instance_pool_id"] = id.into();
        // Tags that are left out would stay.
        if self.editable.custom_tags.is_none() {
            request["custom_tags"] = json!({});
        }
        api.post("2.0/instance-pools/edit", &request, cx).await?;
        cx.save(id, &self);
        fetch(id, api, cx).await
    }

    async fn delete(self, id: &str, api: &Workspace, cx: &Context) -> Result<()> {
        Ok(api
            .post("2.0/instance-pools/delete", &json!({"instance_pool_id": id}), cx)
            .await
            .map(drop)?)
    }

    fn plan(&self, _: &Self, plan: &mut Plan) {
        if !plan.changes("instance_pool_name") {
            plan.delete_first();
        }
    }
}
