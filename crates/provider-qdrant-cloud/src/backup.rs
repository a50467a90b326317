//! Single backups of a cluster.

use std::time::Duration;

use plumb_provider_sdk::{
    Check, Context, Data, Description, Plan, Resource, Result, Timestamp, from_wire,
};
use serde_json::{Value as Json, json};

use crate::client::Service;
use crate::cluster::ClusterConfiguration;
use crate::{QdrantCloud, rules, wire};

pub const BACKUPS: Service = Service("cluster.backup.v1.BackupService");

/// The API insists on a display name, which the vendor's configurations do not have.
pub fn name_if_unnamed(request: &mut Json, kind: &str) {
    if request["displayName"].is_null() {
        let time = Timestamp::now().strftime("%Y%m%d-%H%M%S-%6f");
        request["displayName"] = format!("{kind}-{time}").into();
    }
}

/// A backup of a cluster, started when the resource is created.
#[derive(Clone, Data)]
#[data(blocks, check = Self::check)]
pub struct ManualBackup {
    /// The account. Defaults to the provider's.
    #[field(defaulted, same = rules::same_but_for_case)]
    account_id: Option<String>,
    /// The cluster to back up.
    #[field(replace)]
    cluster_id: String,
    /// How long the backup is kept, from `24h` to `8760h`. Unset keeps it for ever.
    #[field(replace)]
    retention_period: Option<Duration>,
    /// 4 to 64 letters, digits, `-` or `_`. Generated when omitted.
    #[field(defaulted)]
    display_name: Option<String>,
    /// The name that the service gave it.
    #[field(output, stable)]
    name: String,
    /// Such as `BACKUP_STATUS_SUCCEEDED`.
    #[field(output)]
    status: String,
    /// How long it took.
    #[field(output)]
    backup_duration: Option<Duration>,
    /// The schedule that made it, if one did.
    #[field(output, stable)]
    backup_schedule_id: String,
    /// The cluster at the time of the backup.
    #[field(output)]
    cluster_info: Option<BackedUpCluster>,
    /// When it was started.
    #[field(output, stable)]
    created_at: String,
    /// When it was deleted.
    #[field(output, stable)]
    deleted_at: String,
}

#[derive(Clone, Data)]
#[data(blocks)]
struct BackedUpCluster {
    /// The cluster's name.
    name: String,
    /// Its cloud provider.
    cloud_provider_id: String,
    /// Its region.
    cloud_provider_region_id: String,
    /// Its size and settings.
    configuration: Option<ClusterConfiguration>,
    /// Its resources.
    resources_summary: Option<ResourcesSummary>,
    /// The package to restore it with.
    restore_package_id: String,
}

#[derive(Clone, Data)]
#[data(blocks)]
struct ResourcesSummary {
    /// CPU.
    cpu: Option<Quantity>,
    /// Memory.
    ram: Option<Quantity>,
    /// Disk space.
    disk: Option<Quantity>,
}

#[derive(Clone, Data)]
struct Quantity {
    /// How many units.
    amount: i32,
    /// Such as `Gi`.
    unit: String,
}

impl ManualBackup {
    fn check(&self, check: &mut Check) {
        rules::account(&self.account_id, check);
        rules::backup(&self.display_name, self.retention_period, check);
    }

    fn address(&self, id: &str, cloud: &QdrantCloud) -> Result<Json> {
        Ok(json!({ "accountId": cloud.account(&self.account_id)?, "backupId": id }))
    }

    fn from_answer(mut answer: Json) -> Result<Self> {
        if let Some(configuration) = answer.pointer_mut("/backup/clusterInfo/configuration") {
            ClusterConfiguration::reshape_answer(configuration);
        }
        from_wire(&answer["backup"])
    }
}

impl Resource for ManualBackup {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("AccountsManualBackup")
    }

    async fn create(self, cloud: &QdrantCloud, _: &Context) -> Result<(String, Self)> {
        let mut backup = wire::owned_request(&self, &cloud.account(&self.account_id)?);
        name_if_unnamed(&mut backup, "backup");
        let answer =
            cloud.client.call(BACKUPS, "CreateBackup", json!({ "backup": backup })).await?;
        Ok((wire::text(&answer["backup"]["id"]), Self::from_answer(answer)?))
    }

    async fn read(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<Option<Self>> {
        let answer = cloud.client.call(BACKUPS, "GetBackup", self.address(id, cloud)?).await?;
        wire::is_live(&answer["backup"]).then(|| Self::from_answer(answer)).transpose()
    }

    /// Only the display name changes in place.
    async fn update(self, id: &str, old: Self, cloud: &QdrantCloud, cx: &Context) -> Result<Self> {
        let mut current =
            cloud.client.look(BACKUPS, "GetBackup", old.address(id, cloud)?, cx).await?;
        current["backup"]["displayName"] = self.display_name.into();
        Self::from_answer(cloud.client.call(BACKUPS, "UpdateBackup", current).await?)
    }

    async fn delete(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<()> {
        cloud.client.call(BACKUPS, "DeleteBackup", self.address(id, cloud)?).await.map(drop)
    }

    fn plan(&self, old: &Self, plan: &mut Plan) {
        rules::stays_in_account(&self.account_id, &old.account_id, plan);
    }
}
