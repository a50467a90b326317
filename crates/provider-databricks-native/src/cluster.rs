//! All-purpose clusters.

use std::time::Duration;

use plumb_provider_sdk::{
    Check, Context, Data, Description, Error, Plan, Resource, Result, from_wire, to_rest,
};
use serde_json::{Value as Json, json};

use crate::Workspace;
use crate::api::identified;
use crate::backoff::Backoff;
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
    /// Set if a deployment waited for the cluster to run, and it did not. The next update starts it.
    #[field(output, stable, unsent)]
    start_failure: Option<String>,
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

    /// A size of the other kind, added by hand under a policy, gives way to the program's.
    fn drop_held_size(&mut self, old: &Cluster) {
        let ClusterSettings { num_workers, autoscale, .. } = &mut self.settings;
        match (&num_workers, &autoscale, &old.settings.autoscale) {
            (Some(_), Some(_), Some(_)) => *autoscale = None,
            (Some(_), Some(_), None) => *num_workers = None,
            _ => {}
        }
    }

    /// The service takes a change only while the cluster is at rest.
    async fn write(&self, id: &str, only_size: bool, api: &Workspace, cx: &Context) -> Result<()> {
        let (mut request, mut backoff) = (self.request(), Backoff::new());
        request["cluster_id"] = id.into();
        let mut size = request.clone();
        size.as_object_mut().into_iter().for_each(|fields| {
            fields.retain(|key, _| key == "cluster_id" || are_about_size(&[key]));
        });
        loop {
            let details = Details::fetch(id, api, cx).await?;
            let resizes = only_size && details.state() == "RUNNING";
            let attempts = [("2.1/clusters/resize", &size), ("2.1/clusters/edit", &request)];
            for (path, body) in
                attempts.into_iter().skip(usize::from(!resizes)).filter(|_| details.is_at_rest())
            {
                match api.post(path, body, cx).await {
                    Err(failure) if failure.is_busy() && details.state() != "ERROR" => {}
                    outcome => return Ok(outcome.map(drop)?),
                }
            }
            details.wait(&mut backoff, cx).await?;
        }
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
        cluster.start_failure = must_run.then(|| details.status());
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
        let start_failure = self.start_failure.filter(|_| details.state() != "RUNNING");
        Ok(Some(Cluster { start_failure, ..details.cluster()? }))
    }

    async fn update(mut self, id: &str, old: Self, api: &Workspace, cx: &Context) -> Result<Self> {
        let edits = edits(cx.changed());
        if !edits.is_empty() {
            self.drop_held_size(&old);
            let source = self.clone_from.take();
            self.write(id, are_about_size(&edits) && self.has_size(), api, cx).await?;
            self.clone_from = source;
            cx.save(id, &self);
        }
        let starts = old.start_failure.is_some()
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
        if old.start_failure.is_some() {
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
