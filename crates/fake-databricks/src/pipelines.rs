//! Pipelines. No policy is applied to their clusters, which read back as they were written.

use serde_json::{Value as Json, json};

use crate::http::{Outcome, Refusal};
use crate::pages::page;
use crate::workspace::{USER, Workspace, fill, remove};

const IMMUTABLE: [&str; 5] = [
    "/storage",
    "/ingestion_definition/connection_name",
    "/ingestion_definition/ingestion_gateway_id",
    "/gateway_definition/connection_name",
    "/gateway_definition/connection_id",
];

fn summary(pipeline: &Json) -> Json {
    json!({"pipeline_id": pipeline["pipeline_id"], "name": pipeline["name"], "state": pipeline["state"]})
}

impl Workspace {
    pub fn pipeline(&self, id: &str) -> Outcome<&Json> {
        self.pipelines
            .get(id)
            .ok_or_else(|| Refusal::missing(format!("The specified pipeline {id} was not found.")))
    }

    /// A request as a read would give it back.
    fn stored_form(&self, id: &str, mut spec: Json) -> Outcome {
        fill(
            &mut spec,
            json!({"edition": "ADVANCED", "channel": "CURRENT", "continuous": false, "development": false}),
        );
        let (name, may_repeat) = (
            spec["name"].as_str().unwrap_or_default().to_owned(),
            remove(&mut spec, "allow_duplicate_names"),
        );
        let is_taken = !name.is_empty()
            && self.pipelines.iter().any(|(other, it)| other != id && it["name"] == name);
        if is_taken && may_repeat != true {
            return Err(Refusal::new(
                409,
                "RESOURCE_CONFLICT",
                format!("The pipeline name '{name}' is already used by another pipeline."),
            ));
        }
        spec["id"] = id.into();
        if spec["catalog"].is_null() {
            fill(&mut spec, json!({"storage": format!("dbfs:/pipelines/{id}")}));
        }
        let home = json!({"catalog": spec["catalog"], "schema": spec["schema"]});
        spec.get_mut("event_log").into_iter().for_each(|log| fill(log, home.clone()));
        spec.get_mut("ingestion_definition")
            .into_iter()
            .for_each(|it| it["source_type"] = "SQLSERVER".into());
        let mut pipeline =
            json!({"pipeline_id": id, "name": name, "state": "IDLE", "creator_user_name": USER});
        let beside = json!({
            "run_as": remove(&mut spec, "run_as"),
            "parameters": remove(&mut spec, "parameters"),
        });
        fill(&mut pipeline, beside);
        pipeline["spec"] = spec;
        Ok(pipeline)
    }

    pub fn list_pipelines(&self, query: &Json) -> Outcome {
        page("statuses", self.pipelines.values().map(summary), query, "max_results")
    }

    pub fn create_pipeline(&mut self, mut spec: Json) -> Outcome {
        let id = format!("00000000-0000-4000-8000-{:012x}", self.next_serial());
        let is_dry = remove(&mut spec, "dry_run") == true;
        let pipeline = self.stored_form(&id, spec)?;
        if is_dry {
            return Ok(json!({"effective_settings": pipeline["spec"]}));
        }
        self.pipelines.insert(id.clone(), pipeline);
        Ok(json!({"pipeline_id": id}))
    }

    pub fn edit_pipeline(&mut self, id: &str, mut spec: Json) -> Outcome {
        remove(&mut spec, "pipeline_id");
        remove(&mut spec, "expected_last_modified");
        let (old, new) = (self.pipeline(id)?, self.stored_form(id, spec)?);
        if let Some(field) =
            IMMUTABLE.iter().find(|it| old["spec"].pointer(it) != new["spec"].pointer(it))
        {
            return Err(Refusal::invalid(format!(
                "Cannot modify {} of an existing pipeline",
                &field[1..]
            )));
        }
        self.pipelines.insert(id.to_owned(), new);
        Ok(json!({}))
    }

    pub fn delete_pipeline(&mut self, id: &str) -> Outcome {
        self.pipeline(id)?;
        self.pipelines.remove(id);
        Ok(json!({}))
    }
}
