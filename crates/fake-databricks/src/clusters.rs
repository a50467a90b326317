//! Clusters, whose state advances each time that one is read.

use serde_json::{Value as Json, json};

use crate::http::{Outcome, Refusal};
use crate::pages::page;
use crate::workspace::{USER, Workspace, fill, remove, text};

pub(crate) struct Cluster {
    /// With the policy's values and the defaults.
    spec: Json,
    /// `apply_policy_default_values`, as it was sent.
    flag: Json,
    state: &'static str,
    message: String,
    /// The state and the message that follow the next read.
    next: Option<(&'static str, String)>,
    /// It changes with each start, as that of Spark does.
    context: u64,
}

impl Cluster {
    fn summary(&self, id: &str) -> Json {
        let mut summary = json!({
            "cluster_id": id,
            "state": self.state,
            "state_message": self.message,
            "spark_context_id": self.context,
            "cluster_source": "API",
            "creator_user_name": USER,
            "default_tags": {"Vendor": "Databricks", "ClusterId": id},
        });
        fill(&mut summary, self.spec.clone());
        let workers = &self.spec["autoscale"]["min_workers"];
        fill(
            &mut summary,
            json!({"cluster_name": "", "autotermination_minutes": 0, "num_workers": workers}),
        );
        summary
    }

    fn require(&self, states: &[&str], request: &Json) -> Outcome<()> {
        let message = format!(
            "Cluster {} is in unexpected state {}.",
            text(&request["cluster_id"]),
            self.state
        );
        states
            .contains(&self.state)
            .then_some(())
            .ok_or_else(|| Refusal::new(400, "INVALID_STATE", message))
    }

    fn pass(&mut self, through: &'static str, to: &'static str, message: String) {
        (self.state, self.message, self.next) = (through, String::new(), Some((to, message)));
    }
}

impl Workspace {
    fn cluster(&mut self, request: &Json) -> Outcome<&mut Cluster> {
        let id = text(&request["cluster_id"]);
        self.clusters
            .get_mut(&id)
            .ok_or_else(|| Refusal::invalid(format!("Cluster {id} does not exist")))
    }

    fn boot(&mut self, request: &Json, through: &'static str) -> Outcome {
        let (failure, context) = (self.start_failure.take(), self.next_serial());
        let cluster = self.cluster(request)?;
        cluster.context = context;
        cluster.pass(
            through,
            if failure.is_some() { "TERMINATED" } else { "RUNNING" },
            failure.unwrap_or_default(),
        );
        Ok(json!({}))
    }

    pub fn get_cluster(&mut self, query: &Json) -> Outcome {
        let is_stalled = self.is_stalled;
        let cluster = self.cluster(query)?;
        let mut details = cluster.summary(&text(&query["cluster_id"]));
        details["spec"] = cluster.spec.clone();
        fill(&mut details["spec"], json!({"apply_policy_default_values": cluster.flag}));
        if let Some(next) = cluster.next.take_if(|_| !is_stalled) {
            (cluster.state, cluster.message) = next;
        }
        Ok(details)
    }

    pub fn list_clusters(&self, query: &Json) -> Outcome {
        page(
            "clusters",
            self.clusters.iter().map(|(id, cluster)| cluster.summary(id)),
            query,
            "page_size",
        )
    }

    pub fn create_cluster(&mut self, mut spec: Json) -> Outcome {
        if let Some(source) = remove(&mut spec, "clone_from").get("source_cluster_id") {
            self.cluster(&json!({"cluster_id": source}))?;
        }
        let flag = spec["apply_policy_default_values"].clone();
        self.expand(&mut spec)?;
        let id = format!("0101-120000-{:08x}", self.next_serial());
        let reply = json!({"cluster_id": id});
        self.clusters.insert(
            id,
            Cluster { spec, flag, state: "", message: String::new(), next: None, context: 0 },
        );
        self.boot(&reply, "PENDING").map(|_| reply)
    }

    pub fn edit_cluster(&mut self, mut spec: Json) -> Outcome {
        let (name, flag) = (
            json!({"cluster_id": remove(&mut spec, "cluster_id")}),
            spec["apply_policy_default_values"].clone(),
        );
        self.cluster(&name)?.require(&["RUNNING", "TERMINATED"], &name)?;
        self.expand(&mut spec)?;
        let cluster = self.cluster(&name)?;
        (cluster.spec, cluster.flag) = (spec, flag);
        if cluster.state == "RUNNING" { self.boot(&name, "RESTARTING") } else { Ok(json!({})) }
    }

    pub fn resize_cluster(&mut self, request: &Json) -> Outcome {
        let cluster = self.cluster(request)?;
        cluster.require(&["RUNNING"], request)?;
        let size =
            json!({"num_workers": request["num_workers"], "autoscale": request["autoscale"]});
        remove(&mut cluster.spec, "num_workers");
        remove(&mut cluster.spec, "autoscale");
        fill(&mut cluster.spec, size);
        cluster.pass("RESIZING", "RUNNING", String::new());
        Ok(json!({}))
    }

    pub fn start_cluster(&mut self, request: &Json) -> Outcome {
        self.cluster(request)?.require(&["TERMINATED"], request)?;
        self.boot(request, "PENDING")
    }

    pub fn stop_cluster(&mut self, request: &Json) -> Outcome {
        let cluster = self.cluster(request)?;
        if cluster.state != "TERMINATED" {
            cluster.pass("TERMINATING", "TERMINATED", format!("Termination requested by {USER}"));
        }
        Ok(json!({}))
    }

    pub fn delete_cluster(&mut self, request: &Json) -> Outcome {
        self.cluster(request)?;
        self.clusters.remove(&text(&request["cluster_id"]));
        Ok(json!({}))
    }
}
