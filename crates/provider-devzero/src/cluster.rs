//! Clusters, and finding one by its name.

use plumb_provider_sdk::{
    Choice, Context, Data, DataSource, Description, Error, Resource, Result, to_wire,
};
use serde_json::{Value as Json, json};

use crate::DevZero;
use crate::api::{id_of, present};

const MUTATIONS: &str = "ClusterMutationService";

/// A Kubernetes cluster that DevZero's agent reports on.
#[derive(Clone, Data)]
pub(crate) struct Cluster {
    /// The cluster's name in DevZero.
    name: String,
    /// What the agent signs in with. It is given once, so an imported cluster has none.
    #[field(output, secret, once)]
    token: Option<String>,
}

impl Cluster {
    fn of(cluster: &Json, token: Option<&str>) -> Self {
        let names = ["customName", "name"].map(|key| cluster[key].as_str().unwrap_or_default());
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        Cluster { name: name.to_owned(), token: token.map(str::to_owned) }
    }
}

impl Resource for Cluster {
    type Provider = DevZero;

    fn describe() -> Description {
        Description::new("Cluster")
    }

    async fn create(self, api: &DevZero, _: &Context) -> Result<(String, Self)> {
        let request = api.of_team(json!({"clusterName": self.name}));
        let reply = api.call_service(MUTATIONS, "CreateCluster", request).await?;
        Ok((
            id_of(&reply["cluster"], "id")?,
            Cluster::of(&reply["cluster"], reply["token"].as_str()),
        ))
    }

    async fn read(self, id: &str, api: &DevZero, _: &Context) -> Result<Option<Self>> {
        let reply = api
            .call_service("K8SService", "GetCluster", api.of_team(json!({"clusterId": id})))
            .await?;
        Ok(present(&reply["cluster"]).map(|cluster| Cluster::of(cluster, None)))
    }

    /// A missing token stays missing: a new one would cut off the running agent.
    async fn update(self, id: &str, _: Self, api: &DevZero, _: &Context) -> Result<Self> {
        let request = api.of_team(json!({"clusterId": id, "clusterName": self.name}));
        Ok(Cluster::of(
            &api.call_service(MUTATIONS, "UpdateCluster", request).await?["cluster"],
            None,
        ))
    }

    async fn delete(self, id: &str, api: &DevZero, _: &Context) -> Result<()> {
        api.call_service(MUTATIONS, "DeleteCluster", api.of_team(json!({"clusterId": id})))
            .await
            .map(drop)
    }
}

/// Which cluster a name means when several have it.
#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", wire_prefix = "CLUSTER_LIVENESS_PREFERENCE_")]
enum Liveness {
    /// The newest.
    Ignore,
    /// The newest whose agent has reported within an hour, or else the newest.
    PreferLive,
    /// The newest whose agent has reported within an hour.
    RequireLive,
}

/// Finds a cluster's ID by its name.
#[derive(Clone, Data)]
pub(crate) struct ClusterIdByName {
    /// The cluster's name.
    name: String,
    /// The team to look in. By default, the provider's.
    #[field(defaulted)]
    team_id: Option<String>,
    /// Only clusters in this region.
    region: Option<String>,
    /// Only clusters of this cloud.
    cloud_provider: Option<String>,
    liveness: Option<Liveness>,
    /// The cluster's ID.
    #[field(output)]
    cluster_id: String,
}

impl DataSource for ClusterIdByName {
    type Provider = DevZero;

    fn describe() -> Description {
        Description::new("getClusterIdByName").terraform("devzero_get_cluster_id_by_name")
    }

    async fn read(mut self, api: &DevZero, _: &Context) -> Result<Self> {
        let team = self
            .team_id
            .take()
            .filter(|team| !team.is_empty())
            .unwrap_or_else(|| api.team_id.clone());
        self.team_id = Some(team.clone());
        let found =
            match api.call_service("ClusterService", "GetClusterIDByName", to_wire(&self)).await {
                Err(error) if error.is_not_found() => None,
                reply => id_of(&reply?, "id").ok(),
            };
        let missing =
            || Error::new(format!("no cluster named `{}` matches in the team `{team}`", self.name));
        self.cluster_id = found.ok_or_else(missing)?;
        Ok(self)
    }
}
