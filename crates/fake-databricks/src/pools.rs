//! Instance pools. A deleted one can still be read.

use serde_json::{Value as Json, json};

use crate::http::{Outcome, Refusal};
use crate::shapes::has_field;
use crate::workspace::{Workspace, fill, text};

fn resets() -> Json {
    json!({"min_idle_instances": 0, "idle_instance_autotermination_minutes": 60})
}

impl Workspace {
    pub fn live_pools(&self) -> impl Iterator<Item = &Json> {
        self.pools.values().filter(|pool| pool["state"] != "DELETED")
    }

    pub fn pool(&mut self, request: &Json) -> Outcome<&mut Json> {
        let id = text(&request["instance_pool_id"]);
        self.pools
            .get_mut(&id)
            .ok_or_else(|| Refusal::missing(format!("Can't find an instance pool with id: {id}")))
    }

    fn require_free_name(&self, pool: &Json) -> Outcome<()> {
        let (id, name) = (&pool["instance_pool_id"], &pool["instance_pool_name"]);
        match self
            .live_pools()
            .any(|it| it["instance_pool_id"] != *id && it["instance_pool_name"] == *name)
        {
            true => {
                Err(Refusal::invalid(format!("An instance pool with name {name} already exists")))
            }
            false => Ok(()),
        }
    }

    pub fn create_pool(&mut self, mut pool: Json) -> Outcome {
        self.require_free_name(&pool)?;
        let id = format!("0101-120000-pool{}", self.next_serial());
        let stats = json!({"used_count": 0, "idle_count": 0});
        fill(
            &mut pool,
            json!({"instance_pool_id": id, "state": "ACTIVE", "stats": stats, "enable_elastic_disk": true}),
        );
        fill(&mut pool, resets());
        if pool["azure_attributes"].is_null() && pool["gcp_attributes"].is_null() {
            fill(
                &mut pool,
                json!({"aws_attributes": {"availability": "SPOT", "spot_bid_price_percent": 100, "zone_id": "us-east-1c"}}),
            );
        }
        self.pools.insert(id.clone(), pool);
        Ok(json!({"instance_pool_id": id}))
    }

    /// Numbers that are left out are reset, but tags stay unless the request `names_tags`.
    pub fn edit_pool(&mut self, mut request: Json, names_tags: bool) -> Outcome {
        self.require_free_name(&request)?;
        let pool = self.pool(&request)?;
        if pool["state"] == "DELETED" {
            return Err(Refusal::new(400, "INVALID_STATE", "The instance pool is deleted"));
        }
        if pool["node_type_id"] != request["node_type_id"] {
            return Err(Refusal::invalid("The node type of an instance pool cannot be changed"));
        }
        let stays =
            |key: &str| !has_field("EditPool", key) || (key == "custom_tags" && !names_tags);
        let kept = pool.as_object().into_iter().flatten().filter(|(key, _)| stays(key));
        fill(&mut request, kept.map(|(key, value)| (key.clone(), value.clone())).collect());
        fill(&mut request, resets());
        *pool = request;
        Ok(json!({}))
    }

    pub fn delete_pool(&mut self, request: &Json) -> Outcome {
        self.pool(request)?["state"] = "DELETED".into();
        Ok(json!({}))
    }
}
