//! Cluster policies. Editing one rewrites no cluster.

use serde_json::{Value as Json, json};

use crate::http::{Outcome, Refusal};
use crate::workspace::{USER, Workspace, fill, text};

const FAMILIES: [&str; 4] = ["personal-vm", "power-user", "shared-compute", "job-cluster"];

fn parse(document: &Json) -> Outcome {
    serde_json::from_str(document.as_str().unwrap_or("{}"))
        .map_err(|_| Refusal::invalid("The definition is not valid JSON"))
}

/// The text is laid out anew, so a client must compare what it means. Any JSON will do.
fn definition(policy: &Json) -> Outcome<String> {
    let Some(family) = policy["policy_family_id"].as_str() else {
        return Ok(format!("{:#}", parse(&policy["definition"])?));
    };
    if !policy["definition"].is_null() {
        return Err(Refusal::invalid("A policy cannot have both a definition and a policy family"));
    }
    if !FAMILIES.contains(&family) {
        return Err(Refusal::invalid(format!("Unknown policy family: {family}")));
    }
    let mut elements =
        json!({"spark_version": {"type": "unlimited", "defaultValue": "auto:latest-lts"}});
    for (path, element) in
        parse(&policy["policy_family_definition_overrides"])?.as_object().into_iter().flatten()
    {
        elements[path] = element.clone();
    }
    Ok(format!("{elements:#}"))
}

impl Workspace {
    pub fn policy(&self, request: &Json) -> Outcome<&Json> {
        let id = text(&request["policy_id"]);
        self.policies
            .get(&id)
            .ok_or_else(|| Refusal::missing(format!("Can't find a cluster policy with id: {id}.")))
    }

    fn store_policy(&mut self, mut policy: Json) -> Outcome<()> {
        let (id, name) = (text(&policy["policy_id"]), &policy["name"]);
        if name.is_null() {
            return Err(Refusal::invalid("Missing required field: name"));
        }
        if self.policies.iter().any(|(other, it)| *other != id && it["name"] == *name) {
            return Err(Refusal::invalid(format!(
                "Cluster policy with name {name} already exists"
            )));
        }
        policy["definition"] = definition(&policy)?.into();
        fill(&mut policy, json!({"creator_user_name": USER, "is_default": false}));
        self.policies.insert(id, policy);
        Ok(())
    }

    pub fn create_policy(&mut self, mut policy: Json) -> Outcome {
        let reply = json!({"policy_id": format!("{:016X}", 0xE0 << 56 | self.next_serial())});
        fill(&mut policy, reply.clone());
        self.store_policy(policy).map(|()| reply)
    }

    pub fn edit_policy(&mut self, policy: Json) -> Outcome {
        self.policy(&policy)?;
        self.store_policy(policy).map(|()| json!({}))
    }

    pub fn delete_policy(&mut self, request: &Json) -> Outcome {
        self.policy(request)?;
        self.policies.remove(&text(&request["policy_id"]));
        Ok(json!({}))
    }
}
