//! Backups and their schedules.

use serde_json::{Value as Json, json};

use crate::world::{Answer, Kind, World, now, unimplemented};

impl World {
    pub fn backups(&mut self, method: &str, mut request: Json) -> Answer {
        match method {
            "CreateBackup" => {
                request["clusterInfo"] =
                    summary(self.find_live(Kind::Cluster, &request["clusterId"])?);
                request["name"] = format!("snapshot-{}", self.token(8)).into();
                request["status"] = "BACKUP_STATUS_RUNNING".into();
                Ok(json!({ "backup": self.add(Kind::Backup, request) }))
            }
            "GetBackup" => {
                let backup = self.find(Kind::Backup, &request["backupId"])?;
                backup["status"] = "BACKUP_STATUS_SUCCEEDED".into();
                backup["backupDuration"] = "36s".into();
                Ok(json!({ "backup": backup }))
            }
            "UpdateBackup" => {
                let backup = self.find(Kind::Backup, &request["id"])?;
                backup["displayName"] = request["displayName"].take();
                Ok(json!({ "backup": backup }))
            }
            "DeleteBackup" => self.remove(Kind::Backup, &request["backupId"]),
            _ => self.schedules(method, request),
        }
    }

    fn schedules(&mut self, method: &str, mut request: Json) -> Answer {
        let (id, cluster) = (&request["backupScheduleId"], &request["clusterId"]);
        let schedule = match method {
            "CreateBackupSchedule" => {
                self.find_live(Kind::Cluster, cluster)?;
                request["status"] = "BACKUP_SCHEDULE_STATUS_ACTIVE".into();
                self.add(Kind::Schedule, request)
            }
            "GetBackupSchedule" => {
                self.find(Kind::Cluster, cluster)?;
                self.find(Kind::Schedule, id)?.clone()
            }
            "UpdateBackupSchedule" => {
                self.replace(Kind::Schedule, request, &["status", "clusterId"])?
            }
            "DeleteBackupSchedule" => {
                self.find_live(Kind::Schedule, id)?["deletedAt"] = now();
                if request["deleteBackups"] == true {
                    self.remove_where(Kind::Backup, "backupScheduleId", id);
                }
                return Ok(json!({}));
            }
            "ListBackupSchedules" => {
                let all = self.live(Kind::Schedule);
                let found = all.filter(|it| cluster.is_null() || it["clusterId"] == *cluster);
                return self.page(found.cloned().collect(), &request);
            }
            _ => return unimplemented(method),
        };
        Ok(json!({ "backupSchedule": schedule }))
    }
}

fn summary(cluster: &Json) -> Json {
    json!({
        "name": cluster["name"],
        "cloudProviderId": cluster["cloudProviderId"],
        "cloudProviderRegionId": cluster["cloudProviderRegionId"],
        "configuration": cluster["configuration"],
        "restorePackageId": cluster["configuration"]["packageId"],
        "resourcesSummary": {
            "cpu": { "amount": 500, "unit": "m" },
            "ram": { "amount": 2, "unit": "Gi" },
            "disk": { "amount": 8, "unit": "Gi" },
        },
    })
}
