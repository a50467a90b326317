//! Workload policies and their targets.

use serde_json::{Value as Json, json};

use crate::Refusal;
use crate::service::{Outcome, SOME_TIME, Service, list, no_such_method, text};

impl Service {
    pub fn workloads(&mut self, method: &str, request: &Json) -> Outcome {
        let policy = || self.decoder.message("WorkloadRecommendationPolicy", &request["policy"]);
        let target = || self.decoder.message("WorkloadPolicyTarget", request);
        match method {
            "CreateWorkloadRecommendationPolicy" => {
                let (policy, id) = (policy()?, self.new_id("policy"));
                Ok(json!({"policy": self.store("policyId", &id, policy)}))
            }
            "UpdateWorkloadRecommendationPolicy" => {
                let (policy, id) = (policy()?, text(&request["policy"], "policyId"));
                self.find("policy", id)?;
                Ok(json!({"policy": self.store("policyId", id, policy)}))
            }
            // A policy that was deleted is still given, with the time of that.
            "GetWorkloadRecommendationPolicy" => {
                match self.objects.get(text(request, "policyId")) {
                    Some(policy) if policy["deletedAt"].is_string() => {
                        Ok(json!({"policy": policy}))
                    }
                    _ => Ok(json!({"policy": self.find("policy", text(request, "policyId"))?})),
                }
            }
            "DeleteWorkloadRecommendationPolicy" => {
                self.find("policy", text(request, "policyId"))?["deletedAt"] = SOME_TIME.into();
                Ok(json!({"success": true}))
            }
            "CreateWorkloadPolicyTarget" if list(request, "clusterIds").is_empty() => {
                Err(Refusal::invalid("a target needs a cluster"))
            }
            "CreateWorkloadPolicyTarget" => {
                let (target, id) = (target()?, self.new_id("target"));
                Ok(json!({"target": self.store("targetId", &id, target)}))
            }
            "UpdateWorkloadPolicyTarget" => {
                let (mut target, id) = (target()?, text(request, "targetId"));
                let old = self.find("target", id)?;
                for kept in ["clusterIds", "policyId"] {
                    target[kept] = target.get(kept).unwrap_or(&old[kept]).clone();
                }
                Ok(json!({"target": self.store("targetId", id, target)}))
            }
            "GetWorkloadPolicyTarget" => {
                Ok(json!({"target": self.find("target", text(request, "targetId"))?}))
            }
            "DeleteWorkloadPolicyTarget" => {
                for id in list(request, "targetIds").iter().filter_map(Json::as_str) {
                    self.find("target", id)?;
                    self.objects.remove(id);
                }
                Ok(json!({"success": true}))
            }
            _ => Err(no_such_method()),
        }
    }
}
