//! The three services that deal with clusters.

use serde_json::{Value as Json, json};

use crate::Refusal;
use crate::service::{Outcome, Service, no_such_method, text};

impl Service {
    pub fn clusters(&mut self, service: &str, method: &str, request: &Json) -> Outcome {
        let id = text(request, "clusterId");
        match (service, method) {
            ("ClusterMutationService", "CreateCluster") => {
                let id = self.new_id("cluster");
                let cluster = self.store("id", &id, json!({"name": request["clusterName"]}));
                Ok(json!({"cluster": cluster, "token": format!("agent-token-of-{id}")}))
            }
            ("ClusterMutationService", "UpdateCluster") => {
                let cluster = self.find("cluster", id)?;
                cluster["customName"] = request["clusterName"].clone();
                Ok(json!({"cluster": cluster}))
            }
            ("ClusterMutationService", "ResetClusterToken") => {
                self.find("cluster", id)?["isLive"] = false.into();
                Ok(json!({"token": format!("agent-{}", self.new_id("token"))}))
            }
            ("ClusterMutationService", "DeleteCluster") => {
                self.find("cluster", id)?;
                self.objects.remove(id);
                Ok(json!({}))
            }
            ("K8SService", "GetCluster") => Ok(json!({"cluster": self.find("cluster", id)?})),
            ("ClusterService", "GetClusterIDByName") => self.cluster_by_name(request),
            _ => Err(no_such_method()),
        }
    }

    /// A cluster whose agent has reported lately is one that a test has given `isLive`.
    fn cluster_by_name(&self, request: &Json) -> Outcome {
        let fits = |cluster: &&Json| {
            let filters = ["region", "cloudProvider"];
            *cluster.get("customName").unwrap_or(&cluster["name"]) == request["name"]
                && filters.iter().all(|key| request[key].is_null() || request[key] == cluster[key])
        };
        let newest_first = || self.all("cluster").rev().filter(fits);
        let live = newest_first().find(|cluster| cluster["isLive"] == true);
        let found = match text(request, "liveness") {
            "CLUSTER_LIVENESS_PREFERENCE_REQUIRE_LIVE" => live,
            "CLUSTER_LIVENESS_PREFERENCE_PREFER_LIVE" => live.or(newest_first().next()),
            _ => newest_first().next(),
        };
        Ok(json!({"id": found.ok_or_else(|| Refusal::new("not_found", "no such cluster"))?["id"]}))
    }
}
