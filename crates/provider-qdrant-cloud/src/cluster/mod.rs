//! Clusters, and their lookups.

mod configuration;
mod database;
mod ignored;
mod status;

use std::time::Duration;

use plumb_provider_sdk::{
    Check, Context, Data, DataSource, Description, Plan, Readiness, Resource, Result, from_wire,
};
use serde_json::{Value as Json, json};
use tonic::metadata::{MetadataMap, MetadataValue};

pub use self::configuration::ClusterConfiguration;
use self::status::ClusterStatus;
use crate::client::{Service, failure};
use crate::kubernetes::KeyValue;
use crate::{QdrantCloud, rules, wire};

const CLUSTERS: Service = Service("cluster.v1.ClusterService");
const HYBRID: &str = "hybrid";

/// A Qdrant database cluster. Creating one waits until it has a URL.
#[derive(Clone, Data)]
#[data(check = Self::check)]
pub struct Cluster {
    /// The account. Defaults to the provider's.
    #[field(defaulted, same = rules::same_but_for_case)]
    account_id: Option<String>,
    /// Whether deleting the cluster deletes its backups too.
    #[field(local, default = true)]
    delete_backups_on_destroy: bool,
    /// The Qdrant version, as in the configuration.
    #[field(output, unsent)]
    version: Option<String>,
    #[field(flatten)]
    details: Details,
}

#[derive(Clone, Data)]
#[data(blocks)]
struct Details {
    /// 2 to 64 letters, digits, `-` or `_`.
    name: String,
    /// `aws`, `gcp`, `azure` or `hybrid`.
    #[field(replace, wire = "cloudProviderId", min = 3)]
    cloud_provider: String,
    /// The provider's region; for `hybrid`, the ID of the environment.
    #[field(replace, wire = "cloudProviderRegionId", min = 1)]
    cloud_region: String,
    /// The ID of the hybrid environment. It overrides the region.
    #[field(defaulted, unsent, deprecated = "give the environment's ID as the cloud region")]
    private_region_id: Option<String>,
    /// Labels, which also appear in billing reports.
    #[field(set, max = 10)]
    labels: Vec<KeyValue>,
    /// The size and settings of the cluster.
    configuration: ClusterConfiguration,
    /// The database's endpoint.
    #[field(output, stable)]
    url: String,
    /// When the cluster was created.
    #[field(output, stable)]
    created_at: String,
    /// When its deletion was asked for.
    #[field(output, stable, wire = "deletedAt")]
    marked_for_deletion_at: String,
    /// What the cluster is doing.
    #[field(output, wire = "state")]
    status: Option<ClusterStatus>,
}

impl Details {
    fn is_hybrid(&self) -> bool {
        self.cloud_provider == HYBRID
    }

    fn region(&self) -> &str {
        let private = rules::given(&self.private_region_id).filter(|_| self.is_hybrid());
        private.unwrap_or(&self.cloud_region)
    }

    fn from_answer(mut cluster: Json) -> Result<Self> {
        let jwt_rbac = cluster["state"]["jwtRbac"] == true;
        cluster["url"] = cluster["state"]["endpoint"]["url"].clone();
        ClusterConfiguration::reshape_answer(&mut cluster["configuration"]);
        cluster["configuration"]["databaseConfiguration"]["service"]["jwtRbac"] = jwt_rbac.into();
        let mut details: Details = from_wire(&cluster)?;
        details.private_region_id = details.is_hybrid().then(|| details.cloud_region.clone());
        Ok(details)
    }
}

impl Cluster {
    fn check(&self, check: &mut Check) {
        let details = &self.details;
        rules::account(&self.account_id, check);
        rules::plain_name("name", &details.name, 2, check);
        check.require(
            !details.is_hybrid() || rules::is_uuid(details.region()),
            &["cloud_region", "cloud_provider", "private_region_id"],
            "must be the ID of a hybrid environment",
        );
        // Blank while it is unknown.
        if !details.cloud_provider.is_empty() {
            ignored::warn(&wire::request(self), details.is_hybrid(), check);
            if !details.is_hybrid() && rules::given(&details.private_region_id).is_some() {
                check.warn("private_region_id", "has no effect on a managed cluster");
            }
        }
    }

    fn request(&self, account: &str) -> Json {
        let mut cluster = wire::owned_request(self, account);
        cluster["cloudProviderRegionId"] = self.details.region().into();
        self.details.configuration.reshape_request(&mut cluster["configuration"]);
        cluster
    }

    /// The server's cluster, in this one's words wherever the API cannot hold them.
    fn answered(&self, mut cluster: Json) -> Result<Self> {
        let account_id = Some(wire::text(&cluster["accountId"]));
        let version = cluster["configuration"]["version"].as_str().map(str::to_owned);
        ignored::restore(&mut cluster, &wire::request(self));
        let (mut details, known) = (Details::from_answer(cluster)?, &self.details);
        details.configuration.keep_disk_entries(&known.configuration);
        if !details.is_hybrid() {
            details.private_region_id.clone_from(&known.private_region_id);
        } else if details.cloud_region == known.region() {
            details.cloud_region.clone_from(&known.cloud_region);
        }
        Ok(Cluster { account_id, version, details, ..*self })
    }
}

fn address(account: &str, id: &str) -> Json {
    json!({ "accountId": account, "clusterId": id })
}

impl Resource for Cluster {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("AccountsCluster").timeout(Duration::from_secs(20 * 60))
    }

    async fn create(self, cloud: &QdrantCloud, _: &Context) -> Result<(String, Self)> {
        let request = json!({ "cluster": self.request(&cloud.account(&self.account_id)?) });
        let mut headers = MetadataMap::new();
        if let Some(enabled) = self.details.configuration.jwt_rbac_header() {
            let value = MetadataValue::from_static(if enabled { "true" } else { "false" });
            headers.insert("qc-jwt-rbac", value);
        }
        let answer = cloud.client.exchange(CLUSTERS, "CreateCluster", request, headers).await;
        let cluster = answer.map_err(|status| failure("CreateCluster", status))?["cluster"].take();
        Ok((wire::text(&cluster["id"]), self.answered(cluster)?))
    }

    async fn read(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<Option<Self>> {
        let request = address(&cloud.account(&self.account_id)?, id);
        let cluster = cloud.client.call(CLUSTERS, "GetCluster", request).await?["cluster"].take();
        wire::is_live(&cluster).then(|| self.answered(cluster)).transpose()
    }

    async fn update(self, id: &str, old: Self, cloud: &QdrantCloud, cx: &Context) -> Result<Self> {
        let (client, account) = (&cloud.client, cloud.account(&old.account_id)?);
        let mut current = client.look(CLUSTERS, "GetCluster", address(&account, id), cx).await?;
        wire::take(&mut current["cluster"], "state");
        wire::revise(&mut current["cluster"], &old.request(&account), &self.request(&account));
        let mut cluster = client.call(CLUSTERS, "UpdateCluster", current).await?["cluster"].take();
        if self.details.configuration.jwt_rbac() == Some(true)
            && cluster["state"]["jwtRbac"] != true
        {
            cx.save(id, &self.answered(cluster.clone())?);
            client.call(CLUSTERS, "EnableClusterJwtRbac", address(&account, id)).await?;
            cluster["state"]["jwtRbac"] = true.into();
        }
        self.answered(cluster)
    }

    async fn delete(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<()> {
        let mut request = address(&cloud.account(&self.account_id)?, id);
        request["deleteBackups"] = self.delete_backups_on_destroy.into();
        cloud.client.call(CLUSTERS, "DeleteCluster", request).await.map(drop)
    }

    fn readiness(&self, cloud: &QdrantCloud) -> Readiness {
        match &self.details.status {
            Some(status) if status.phase == "CLUSTER_PHASE_FAILED_TO_CREATE" => {
                Readiness::failed(format!("the cluster could not be created: {}", status.reason))
            }
            _ if self.details.url.trim().is_empty() => {
                Readiness::pending("the cluster has no URL yet", cloud.poll_interval)
            }
            _ => Readiness::Ready,
        }
    }

    fn plan(&self, old: &Self, plan: &mut Plan) {
        rules::stays_in_account(&self.account_id, &old.account_id, plan);
        let (wanted, old) = (&self.details, &old.details);
        if wanted.region() != old.region() {
            plan.replace("private_region_id");
        }
        if wanted.url.is_empty() {
            plan.recompute("url");
        }
        if old.configuration.jwt_rbac() == Some(true)
            && wanted.configuration.jwt_rbac() == Some(false)
        {
            let field = "configuration.database_configuration.service.jwt_rbac";
            plan.refuse(field, "cannot be turned off once it is on");
        }
    }
}

/// One cluster, by its ID.
#[derive(Data)]
pub struct ClusterById {
    /// The cluster's ID.
    id: String,
    /// The account. Defaults to the provider's.
    #[field(defaulted)]
    account_id: Option<String>,
    /// Returned as given: it matters only on the resource.
    #[field(default = true)]
    delete_backups_on_destroy: bool,
    #[field(flatten, output)]
    details: Details,
}

impl DataSource for ClusterById {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getAccountsCluster")
    }

    async fn read(self, cloud: &QdrantCloud, _: &Context) -> Result<Self> {
        let account = cloud.account(&self.account_id)?;
        let mut answer =
            cloud.client.call(CLUSTERS, "GetCluster", address(&account, &self.id)).await?;
        let details = Details::from_answer(answer["cluster"].take())?;
        Ok(ClusterById { account_id: Some(account), details, ..self })
    }
}

/// The clusters of an account.
#[derive(Data)]
pub struct Clusters {
    /// The account. Defaults to the provider's.
    #[field(defaulted)]
    account_id: Option<String>,
    /// The account's ID.
    #[field(output)]
    id: String,
    /// Every cluster, including those that are being deleted.
    #[field(output)]
    clusters: Vec<ListedCluster>,
}

#[derive(Data)]
struct ListedCluster {
    /// The cluster's ID.
    id: String,
    /// Its account.
    account_id: String,
    /// Always false: it matters only on the resource.
    delete_backups_on_destroy: bool,
    #[field(flatten)]
    details: Details,
}

impl DataSource for Clusters {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getAccountsClusters")
    }

    async fn read(self, cloud: &QdrantCloud, cx: &Context) -> Result<Self> {
        let account = cloud.account(&self.account_id)?;
        let request = json!({ "accountId": account });
        let listed = |cluster: Json| {
            Ok(ListedCluster {
                id: wire::text(&cluster["id"]),
                account_id: account.clone(),
                delete_backups_on_destroy: false,
                details: Details::from_answer(cluster)?,
            })
        };
        let found = cloud.client.list_pages(CLUSTERS, "ListClusters", request, cx).await?;
        let clusters = found.into_iter().map(listed).collect::<Result<_>>()?;
        Ok(Clusters { account_id: Some(account.clone()), id: account, clusters })
    }
}
