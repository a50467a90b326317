//! Pipelines.

use plumb_net::Method;
use plumb_provider_sdk::{
    Context, Data, Description, Error, Plan, Resource, Result, from_wire, to_rest,
};

use crate::Workspace;
use crate::api::{Request, identified};
use crate::model::StringMap;
use crate::model::common::RunAs;
use crate::model::ingestion::{GatewayDefinition, IngestionDefinition, TimeWindow};
use crate::model::pipeline::{
    EventLogSpec, PipelineCluster, PipelineDeployment, PipelineEnvironment, PipelineFilters,
    PipelineLibrary, PipelineNotification, PipelineTesting, PipelineTrigger,
};

const PATH: &str = "2.0/pipelines";
const DROPS_TABLES: &str = "deleting a pipeline drops its tables, unless it was last deployed with `cascadeOnDestroy: false`";

/// A declarative pipeline, and the tables that it keeps.
#[derive(Data)]
pub(crate) struct Pipeline {
    name: Option<String>,
    /// Lets it have the name of another pipeline.
    #[field(once)]
    allow_duplicate_names: Option<bool>,
    /// With `false`, deleting the pipeline keeps its tables. Deploy that before the delete.
    #[field(local, exact)]
    cascade_on_destroy: Option<bool>,
    /// Deletes the pipeline even if what it made cannot be cleaned up.
    #[field(local)]
    force_on_destroy: Option<bool>,
    budget_policy_id: Option<String>,
    catalog: Option<String>,
    channel: Option<String>,
    /// A policy adds nothing to these as they are stored.
    clusters: Option<Vec<PipelineCluster>>,
    configuration: Option<StringMap>,
    continuous: Option<bool>,
    deployment: Option<PipelineDeployment>,
    development: Option<bool>,
    edition: Option<String>,
    environment: Option<PipelineEnvironment>,
    event_log: Option<EventLogSpec>,
    filters: Option<PipelineFilters>,
    gateway_definition: Option<GatewayDefinition>,
    ingestion_definition: Option<IngestionDefinition>,
    libraries: Option<Vec<PipelineLibrary>>,
    notifications: Option<Vec<PipelineNotification>>,
    parameters: Option<StringMap>,
    parent_path: Option<String>,
    photon: Option<bool>,
    restart_window: Option<TimeWindow>,
    root_path: Option<String>,
    run_as: Option<RunAs>,
    schema: Option<String>,
    serverless: Option<bool>,
    serverless_compute_id: Option<String>,
    /// Where a pipeline without a catalog keeps its data. Left out, it stays where it is.
    #[field(defaulted, replace)]
    storage: Option<String>,
    tags: Option<StringMap>,
    target: Option<String>,
    testing: Option<PipelineTesting>,
    trigger: Option<PipelineTrigger>,
    usage_policy_id: Option<String>,
}

fn about(id: &str, method: Method) -> Request<'_> {
    Request { id: Some(id), ..Request::new(method, PATH) }
}

async fn fetch(id: &str, api: &Workspace, cx: &Context) -> Result<Pipeline> {
    let mut reply = identified(api.send(about(id, Method::GET), cx).await?, "pipeline_id")?;
    let mut spec = reply["spec"].take();
    if !spec.is_object() {
        return Err(Error::new("the answer has no `spec`"));
    }
    for key in ["run_as", "parameters"] {
        spec[key] = reply[key].take();
    }
    from_wire(&spec)
}

impl Resource for Pipeline {
    type Provider = Workspace;

    fn describe() -> Description {
        let chosen = [
            "edition",
            "channel",
            "runAs",
            "clusters[*].nodeTypeId",
            "clusters[*].driverNodeTypeId",
            "eventLog.catalog",
            "eventLog.schema",
            "gatewayDefinition.connectionId",
            "gatewayDefinition.gatewayStorageName",
            "ingestionDefinition.connectionName",
            "ingestionDefinition.connectorType",
        ];
        chosen
            .into_iter()
            .fold(Description::new("Pipeline"), Description::backend_default_any)
            .backend_default("clusters[*].label", vec!["default".to_owned()])
            .on_delete_unless("cascade_on_destroy", false, DROPS_TABLES)
    }

    async fn create(self, api: &Workspace, cx: &Context) -> Result<(String, Self)> {
        let id = api.create(PATH, &to_rest(&self), "pipeline_id", cx).await?;
        cx.save(&id, &self);
        let pipeline = fetch(&id, api, cx).await?;
        Ok((id, pipeline))
    }

    async fn read(self, id: &str, api: &Workspace, cx: &Context) -> Result<Option<Self>> {
        fetch(id, api, cx).await.map(Some)
    }

    async fn update(self, id: &str, _: Self, api: &Workspace, cx: &Context) -> Result<Self> {
        api.send(Request { body: Some(&to_rest(&self)), ..about(id, Method::PUT) }, cx).await?;
        cx.save(id, &self);
        fetch(id, api, cx).await
    }

    async fn delete(self, id: &str, api: &Workspace, cx: &Context) -> Result<()> {
        let switches = [("cascade", self.cascade_on_destroy), ("force", self.force_on_destroy)];
        let query: Vec<_> = switches
            .into_iter()
            .filter_map(|(key, is_on)| Some((key, if is_on? { "true" } else { "false" })))
            .collect();
        Ok(api.send(Request { query: &query, ..about(id, Method::DELETE) }, cx).await.map(drop)?)
    }

    fn plan(&self, _: &Self, plan: &mut Plan) {
        if self.name.is_some() && !plan.changes("name") && self.allow_duplicate_names != Some(true)
        {
            plan.delete_first();
        }
    }
}
