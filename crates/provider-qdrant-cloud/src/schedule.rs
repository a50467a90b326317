//! Backup schedules, and their lookups.

use std::time::Duration;

use plumb_provider_sdk::{
    Check, Context, Data, DataSource, Description, Plan, Resource, Result, from_wire,
};
use serde_json::{Value as Json, json};

use crate::backup::{BACKUPS, name_if_unnamed};
use crate::{QdrantCloud, rules, wire};

const OBJECT: &str = "backupSchedule";

/// Recurring backups of a cluster.
#[derive(Clone, Data)]
#[data(check = Self::check)]
pub struct Schedule {
    /// The account. Defaults to the provider's.
    #[field(defaulted, same = rules::same_but_for_case)]
    account_id: Option<String>,
    /// The cluster to back up.
    #[field(replace)]
    cluster_id: String,
    /// Whether deleting the schedule deletes the backups that it made.
    #[field(local, default = true)]
    delete_backups_on_destroy: bool,
    #[field(flatten)]
    details: Details,
}

#[derive(Clone, Data)]
struct Details {
    /// When to back up, such as `0 3 * * *`.
    #[field(wire = "schedule", min = 1)]
    cron_expression: String,
    /// How long each backup is kept, from `24h` to `8760h`. Unset keeps them for ever.
    retention_period: Option<Duration>,
    /// 4 to 64 letters, digits, `-` or `_`. Generated when omitted.
    #[field(defaulted)]
    display_name: Option<String>,
    /// Such as `BACKUP_SCHEDULE_STATUS_ACTIVE`.
    #[field(output)]
    status: String,
    /// When the schedule was created.
    #[field(output, stable)]
    created_at: String,
    /// When it was deleted.
    #[field(output, stable)]
    deleted_at: String,
}

impl Schedule {
    fn check(&self, check: &mut Check) {
        rules::account(&self.account_id, check);
        rules::backup(&self.details.display_name, self.details.retention_period, check);
    }
}

async fn get(cloud: &QdrantCloud, account: &str, cluster: &str, id: &str) -> Result<Json> {
    let request = json!({ "accountId": account, "clusterId": cluster, "backupScheduleId": id });
    Ok(cloud.client.call(BACKUPS, "GetBackupSchedule", request).await?[OBJECT].take())
}

impl Resource for Schedule {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("AccountsBackupSchedule").import_id("<cluster_id>/<id>")
    }

    async fn create(self, cloud: &QdrantCloud, _: &Context) -> Result<(String, Self)> {
        let mut schedule = wire::owned_request(&self, &cloud.account(&self.account_id)?);
        name_if_unnamed(&mut schedule, "schedule");
        let request = json!({ OBJECT: schedule });
        wire::created(&cloud.client.call(BACKUPS, "CreateBackupSchedule", request).await?[OBJECT])
    }

    async fn read(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<Option<Self>> {
        let schedule = get(cloud, &cloud.account(&self.account_id)?, &self.cluster_id, id).await?;
        wire::is_live(&schedule).then(|| from_wire(&schedule)).transpose()
    }

    async fn update(self, id: &str, old: Self, cloud: &QdrantCloud, cx: &Context) -> Result<Self> {
        let account = cloud.account(&old.account_id)?;
        let mut schedule = cx.retry(|| get(cloud, &account, &old.cluster_id, id)).await?;
        wire::revise(&mut schedule, &wire::request(&old.details), &wire::request(&self.details));
        let request = json!({ OBJECT: schedule });
        from_wire(&cloud.client.call(BACKUPS, "UpdateBackupSchedule", request).await?[OBJECT])
    }

    async fn delete(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<()> {
        let request = json!({
            "accountId": cloud.account(&self.account_id)?,
            "backupScheduleId": id,
            "deleteBackups": self.delete_backups_on_destroy,
        });
        cloud.client.call(BACKUPS, "DeleteBackupSchedule", request).await.map(drop)
    }

    fn plan(&self, old: &Self, plan: &mut Plan) {
        rules::stays_in_account(&self.account_id, &old.account_id, plan);
    }
}

/// One backup schedule, by its cluster and ID.
#[derive(Data)]
pub struct ScheduleById {
    /// The schedule's ID.
    id: String,
    /// Its cluster.
    cluster_id: String,
    /// The account. Defaults to the provider's.
    #[field(defaulted)]
    account_id: Option<String>,
    /// Returned as given: it matters only on the resource.
    #[field(default = true)]
    delete_backups_on_destroy: bool,
    #[field(flatten, output)]
    details: Details,
}

impl DataSource for ScheduleById {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getAccountsBackupSchedule")
    }

    async fn read(self, cloud: &QdrantCloud, _: &Context) -> Result<Self> {
        let account = cloud.account(&self.account_id)?;
        let details = from_wire(&get(cloud, &account, &self.cluster_id, &self.id).await?)?;
        Ok(ScheduleById { account_id: Some(account), details, ..self })
    }
}

/// The backup schedules of a cluster.
#[derive(Data)]
pub struct Schedules {
    /// The account. Defaults to the provider's.
    #[field(defaulted)]
    account_id: Option<String>,
    /// The cluster.
    cluster_id: String,
    /// `<account>/<cluster>`.
    #[field(output)]
    id: String,
    /// Its schedules.
    #[field(output)]
    schedules: Vec<ListedSchedule>,
}

#[derive(Data)]
struct ListedSchedule {
    /// The schedule's ID.
    id: String,
    /// Its account.
    account_id: String,
    /// Its cluster.
    cluster_id: String,
    /// Always false: it matters only on the resource.
    delete_backups_on_destroy: bool,
    #[field(flatten)]
    details: Details,
}

impl DataSource for Schedules {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getAccountsBackupSchedules")
    }

    async fn read(self, cloud: &QdrantCloud, cx: &Context) -> Result<Self> {
        let account = cloud.account(&self.account_id)?;
        let request = json!({ "accountId": account, "clusterId": self.cluster_id });
        let found = cloud.client.list_pages(BACKUPS, "ListBackupSchedules", request, cx).await?;
        let id = format!("{account}/{}", self.cluster_id);
        Ok(Schedules {
            account_id: Some(account),
            id,
            schedules: from_wire(&found.into())?,
            ..self
        })
    }
}
