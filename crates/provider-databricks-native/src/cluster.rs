//! All-purpose clusters.

use std::time::Duration;

use plumb_provider_sdk::{
    Check, Context, Data, Description, Error, Plan, Resource, Result, from_wire, to_rest,
};
use serde_json::{Value as Json, json};

use crate::Workspace;
use crate::api::identified;
use crate::backoff::Backoff;
use crate::held;
use crate::model::compute::CloneCluster;
use crate::model::spec::{ClusterSettings, with_cluster_rules};

/// An all-purpose cluster. Creating it starts it. After that, whether it runs is no change.
#[derive(Data)]
#[data(check = check_size)]
pub(crate) struct Cluster {
    #[field(flatten)]
    settings: ClusterSettings,
    /// Whether the policy's default values fill in what is left out. Its fixed values always do.
    apply_policy_default_values: Option<bool>,
    /// A cluster whose libraries this one starts with. Naming another replaces this one.
    #[field(once)]
    clone_from: Option<CloneCluster>,
    /// Empty unless a deployment waited in vain for the cluster to run. The next update starts it.
    #[field(output, stable, unsent)]
    start_failure: String,
}

fn check_size(cluster: &Cluster, check: &mut Check) {
    let ClusterSettings { num_workers, autoscale, .. } = &cluster.settings;
    let has_one_size = num_workers.is_none() || autoscale.is_none();
    check.require(
        has_one_size,
        &["autoscale", "num_workers"],
        "excludes a fixed number of workers",
    );
}

/// What the service says of a cluster.
struct Details(Json);

impl Details {
    async fn fetch(id: &str, api: &Workspace, cx: &Context) -> Result<Self> {
        identified(api.get("2.1/clusters/get", &[("cluster_id", id)], cx).await?, "cluster_id")
            .map(Details)
    }

    fn state(&self) -> &str {
        self.0["state"].as_str().unwrap_or("UNKNOWN")
    }

    fn is_at_rest(&self) -> bool {
        matches!(self.state(), "RUNNING" | "TERMINATED" | "ERROR")
    }

    fn status(&self) -> String {
        match self.0["state_message"].as_str().filter(|message| !message.is_empty()) {
            Some(message) => format!("the cluster is {}: {message}", self.state()),
            None => format!("the cluster is {}", self.state()),
        }
    }

    fn cluster(&self) -> Result<Cluster> {
        let mut cluster: Cluster = from_wire(&self.0)?;
        cluster.apply_policy_default_values =
            self.0["spec"]["apply_policy_default_values"].as_bool();
        // With autoscaling, this is how many there are just now.
        if cluster.settings.autoscale.is_some() {
            cluster.settings.num_workers = None;
        }
        Ok(cluster)
    }

    async fn wait(&self, backoff: &mut Backoff, cx: &Context) -> Result<()> {
        cx.status(self.status());
        let stopped = |error| Error::new(format!("{error}, while {}", self.status()));
        cx.sleep(backoff.pause()).await.map_err(stopped)
    }
}

/// Those of the changed fields that an edit carries.
fn edits(mut changed: Vec<&'static str>) -> Vec<&'static str> {
    changed.retain(|field| *field != "clone_from");
    changed
}

fn are_about_size(edits: &[&str]) -> bool {
    edits.iter().all(|field| matches!(*field, "num_workers" | "autoscale"))
}

impl Cluster {
    fn has_size(&self) -> bool {
        self.settings.num_workers.is_some() || self.settings.autoscale.is_some()
    }

    fn request(&self) -> Json {
        let mut request = to_rest(self);
        if !self.has_size() && self.settings.policy_id.is_none() {
            request["num_workers"] = 0.into();
        }
        request
    }
}

/// The service takes a change only while the cluster is at rest.
async fn write(
    id: &str,
    mut edit: Json,
    only_size: bool,
    api: &Workspace,
    cx: &Context,
) -> Result<()> {
    edit["cluster_id"] = id.into();
    let mut resize = edit.clone();
    if let (Json::Object(edit), Json::Object(resize)) = (&mut edit, &mut resize) {
        edit.remove("clone_from");
        resize.retain(|key, _| key == "cluster_id" || are_about_size(&[key]));
    }
    let (attempts, mut backoff) =
        ([("2.1/clusters/resize", resize), ("2.1/clusters/edit", edit)], Backoff::new());
    loop {
        let details = Details::fetch(id, api, cx).await?;
        let attempts = match details.state() {
            "RUNNING" if only_size => &attempts[..],
            _ if details.is_at_rest() => &attempts[1..],
            _ => &[],
        };
        for (path, body) in attempts {
            match api.post(path, body, cx).await {
                Err(failure) if failure.is_busy() && details.state() != "ERROR" => {}
                outcome => return Ok(outcome.map(drop)?),
            }
        }
        details.wait(&mut backoff, cx).await?;
    }
}

/// Waits until the cluster is at rest. One that was seen to start must end up running.
async fn outcome(id: &str, mut must_run: bool, api: &Workspace, cx: &Context) -> Result<Cluster> {
    let mut backoff = Backoff::new();
    loop {
        let details = Details::fetch(id, api, cx).await?;
        let mut cluster = details.cluster()?;
        must_run |= matches!(details.state(), "PENDING" | "RESTARTING" | "RESIZING" | "ERROR");
        if details.state() == "RUNNING" || (details.is_at_rest() && !must_run) {
            return Ok(cluster);
        }
        if must_run {
            cluster.start_failure = details.status();
        }
        cx.save(id, &cluster);
        if details.is_at_rest() {
            return Err(Error::new(details.status()).during("starting"));
        }
        details.wait(&mut backoff, cx).await?;
    }
}

impl Resource for Cluster {
    type Provider = Workspace;

    fn describe() -> Description {
        with_cluster_rules(Description::new("Cluster").timeout(Duration::from_secs(30 * 60)), "")
    }

    async fn create(self, api: &Workspace, cx: &Context) -> Result<(String, Self)> {
        let id = api.create("2.1/clusters/create", &self.request(), "cluster_id", cx).await?;
        cx.save(&id, &self);
        let cluster = outcome(&id, true, api, cx).await?;
        Ok((id, cluster))
    }

    async fn read(self, id: &str, api: &Workspace, cx: &Context) -> Result<Option<Self>> {
        let details = Details::fetch(id, api, cx).await?;
        let mut cluster = details.cluster()?;
        if !self.start_failure.is_empty() && details.state() != "RUNNING" {
            cx.unhealthy(details.status());
            cluster.start_failure = self.start_failure;
        }
        Ok(Some(cluster))
    }

    async fn update(self, id: &str, old: Self, api: &Workspace, cx: &Context) -> Result<Self> {
        let edits = edits(cx.changed());
        if !edits.is_empty() {
            let (mut edit, declared) = (self.request(), to_rest(&cx.declared::<Self>()?));
            held::resolve(&mut edit, &declared, &[String::new()], api, cx).await;
            write(id, edit, are_about_size(&edits) && self.has_size(), api, cx).await?;
            cx.save(id, &self);
        }
        let starts = !old.start_failure.is_empty()
            && Details::fetch(id, api, cx).await?.state() == "TERMINATED";
        if starts {
            api.post("2.1/clusters/start", &json!({"cluster_id": id}), cx).await?;
        }
        outcome(id, starts, api, cx).await
    }

    /// `clusters/delete` would only stop it.
    async fn delete(self, id: &str, api: &Workspace, cx: &Context) -> Result<()> {
        Ok(api
            .post("2.1/clusters/permanent-delete", &json!({"cluster_id": id}), cx)
            .await
            .map(drop)?)
    }

    fn plan(&self, old: &Self, plan: &mut Plan) {
        if plan.changes("clone_from") && (self.clone_from.is_some() || !plan.is_known("clone_from"))
        {
            return plan.replace("clone_from");
        }
        if !old.start_failure.is_empty() {
            plan.recompute("start_failure");
        }
        let edits = edits(plan.changed());
        let has_size =
            self.has_size() || !plan.is_known("num_workers") || !plan.is_known("autoscale");
        if !(edits.is_empty() || (are_about_size(&edits) && has_size)) {
            plan.warn("this update restarts the cluster, if it is running");
        }
    }
}
