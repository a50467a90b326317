//! What becomes of a cluster's specification, whether it stands alone or is in a job.

use serde_json::{Value as Json, json};

use crate::http::{Outcome, Refusal};
use crate::rules;
use crate::shapes::admit;
use crate::workspace::{USER, Workspace, fill, remove, text};

impl Workspace {
    /// Applies its policy and the service's defaults, and takes the flag off.
    pub fn expand(&self, spec: &mut Json) -> Outcome<()> {
        if !spec["policy_id"].is_null() {
            let id = text(&spec["policy_id"]);
            let missing = || Refusal::invalid(format!("'{id}' is not a valid cluster policy ID."));
            let policy = self.policies.get(&id).ok_or_else(missing)?;
            rules::apply(policy["definition"].as_str().unwrap_or("{}"), spec)?;
            *spec = admit("ClusterSpec", spec)?;
        }
        remove(spec, "apply_policy_default_values");
        if spec["spark_version"].is_null() {
            return Err(Refusal::invalid("Missing required field: spark_version"));
        }
        let node_type = self.node_type(spec)?;
        let defaults = json!({
            "node_type_id": node_type,
            "driver_node_type_id": node_type,
            "driver_instance_pool_id": spec["instance_pool_id"],
            "enable_elastic_disk": true,
            "enable_local_disk_encryption": false,
        });
        fill(spec, defaults);
        if spec["azure_attributes"].is_null() && spec["gcp_attributes"].is_null() {
            let aws = json!({
                "availability": "SPOT_WITH_FALLBACK",
                "first_on_demand": 0,
                "spot_bid_price_percent": 100,
                "zone_id": "us-east-1c",
            });
            fill(spec, json!({"aws_attributes": aws}));
        }
        rename_security_mode(spec);
        Ok(())
    }

    fn node_type(&self, spec: &Json) -> Outcome {
        let (pool_id, node_type) = (&spec["instance_pool_id"], &spec["node_type_id"]);
        match (pool_id.is_null(), node_type.is_null()) {
            (true, true) => Ok("m5d.large".into()),
            (true, false) => Ok(node_type.clone()),
            (false, false) => Err(Refusal::invalid(
                "The field 'node_type_id' cannot be supplied with an instance pool ID.",
            )),
            (false, true) => {
                let pool = self.live_pools().find(|pool| pool["instance_pool_id"] == *pool_id);
                let missing = || {
                    Refusal::invalid(format!(
                        "Can't find an instance pool with id: {}",
                        text(pool_id)
                    ))
                };
                Ok(pool.ok_or_else(missing)?["node_type_id"].clone())
            }
        }
    }
}

fn rename_security_mode(spec: &mut Json) {
    let mode = match spec["data_security_mode"].as_str() {
        Some("DATA_SECURITY_MODE_AUTO") if spec["use_ml_runtime"] == true => "SINGLE_USER",
        Some("DATA_SECURITY_MODE_AUTO" | "DATA_SECURITY_MODE_STANDARD") => "USER_ISOLATION",
        Some("DATA_SECURITY_MODE_DEDICATED" | "SINGLE_USER") => "SINGLE_USER",
        _ => return,
    };
    spec["data_security_mode"] = mode.into();
    fill(spec, json!({"single_user_name": (mode == "SINGLE_USER").then_some(USER)}));
}
