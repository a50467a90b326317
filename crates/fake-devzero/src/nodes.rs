//! Node policies and their targets.

use serde_json::{Value as Json, json};

use crate::Refusal;
use crate::service::{Outcome, SOME_TIME, Service, list, no_such_method, text};

impl Service {
    pub fn nodes(&mut self, method: &str, request: &Json) -> Outcome {
        match method {
            "CreateNodePolicies" => {
                let created =
                    list(request, "policies").iter().map(|policy| match text(policy, "id") {
                        "" => {
                            let id = self.new_id("node-policy");
                            self.put_node_policy(&id, policy)
                        }
                        id => self.put_node_policy(id, policy),
                    });
                Ok(json!({"policies": created.collect::<Result<Vec<_>, _>>()?}))
            }
            "UpdateNodePolicy" => {
                let id = self.managed_policy(text(&request["policy"], "id"))?;
                Ok(json!({"policy": self.put_node_policy(id, &request["policy"])?}))
            }
            "ListNodePolicies" => Ok(self.listing("policies", "node-policy")),
            "DeleteNodePolicy" => self.delete_node_policy(text(request, "policyId")),
            "CreateNodePolicyTargets" => {
                let created =
                    list(request, "targets").iter().map(|target| match text(target, "targetId") {
                        "" => {
                            let id = self.new_id("node-target");
                            self.put_node_target(&id, target)
                        }
                        _ => Err(Refusal::invalid("a new target may not have an ID")),
                    });
                Ok(json!({"targets": created.collect::<Result<Vec<_>, _>>()?}))
            }
            "UpdateNodePolicyTarget" => {
                let id = text(&request["target"], "targetId");
                self.find("node-target", id)?;
                Ok(json!({"target": self.put_node_target(id, &request["target"])?}))
            }
            "ListNodePolicyTargets" => Ok(self.listing("targets", "node-target")),
            _ => Err(no_such_method()),
        }
    }

    /// An empty list is left out, like any zero value.
    fn listing(&self, field: &str, kind: &str) -> Json {
        let all: Vec<_> = self.all(kind).collect();
        if all.is_empty() { json!({}) } else { json!({field: all}) }
    }

    fn managed_policy<'a>(&mut self, id: &'a str) -> Result<&'a str, Refusal> {
        match self.find("node-policy", id)?["source"] == "cluster" {
            true => Err(Refusal::invalid("a mirror is read-only")),
            false => Ok(id),
        }
    }

    fn put_node_policy(&mut self, id: &str, given: &Json) -> Outcome {
        let mut policy = self.decoder.message("NodePolicy", given)?;
        policy["source"] = "dakr".into();
        Ok(self.store("id", id, policy))
    }

    fn put_node_target(&mut self, id: &str, given: &Json) -> Outcome {
        if list(given, "clusterIds").len() > 1 {
            return Err(Refusal::invalid("a target may have one cluster"));
        }
        let target = self.decoder.message("NodePolicyTarget", given)?;
        Ok(self.store("targetId", id, target))
    }

    fn delete_node_policy(&mut self, id: &str) -> Outcome {
        self.managed_policy(id)?;
        self.objects.remove(id);
        let is_its_target =
            |object: &&mut Json| object["policyId"] == id && object["deletedAt"].is_null();
        let targets = self.objects.values_mut().filter(is_its_target);
        let count = targets.map(|target| target["deletedAt"] = SOME_TIME.into()).count();
        Ok(json!({"success": true, "deletedTargetCount": count}))
    }
}
