//! Jobs.

use plumb_net::Method;
use plumb_provider_sdk::{
    Context, Data, Description, Error, Plan, Resource, Result, from_wire, to_rest,
};
use serde_json::{Value as Json, json};

use crate::Workspace;
use crate::api::{Request, identified};
use crate::held;
use crate::model::StringMap;
use crate::model::common::RunAs;
use crate::model::job::{
    GitSource, JobCluster, JobDeployment, JobEditMode, JobEnvironment, JobEnvironmentVariables,
    JobFormat, JobParameter, JobPermission, PerformanceTarget, QueueSettings,
};
use crate::model::notification::{
    EmailNotifications, HealthRules, JobNotificationSettings, WebhookNotifications,
};
use crate::model::spec::with_cluster_rules;
use crate::model::task::Task;
use crate::model::trigger::{Continuous, CronSchedule, JobTrigger, PauseStatus, TriggerSettings};

const PERMISSIONS: &str = "access_control_list";
/// The lists of which a read gives a hundred elements at a time.
const PAGED: [&str; 4] = ["tasks", "job_clusters", "environments", "parameters"];

/// Tasks, with what starts them and what they run on.
#[derive(Data)]
pub(crate) struct Job {
    #[field(flatten)]
    settings: JobSettings,
    /// The job's own permissions, set at its creation and when this changes. They are not read back.
    /// The owner stays, unless this names one.
    #[field(once)]
    access_control_list: Option<Vec<JobPermission>>,
}

#[derive(Data)]
struct JobSettings {
    name: Option<String>,
    description: Option<String>,
    /// Their order is no change.
    #[field(key = "task_key")]
    tasks: Option<Vec<Task>>,
    /// Clusters that tasks share.
    #[field(key = "job_cluster_key")]
    job_clusters: Option<Vec<JobCluster>>,
    #[field(key = "environment_key")]
    environments: Option<Vec<JobEnvironment>>,
    #[field(key = "environment_variables_key")]
    environment_variables: Option<Vec<JobEnvironmentVariables>>,
    #[field(key = "name")]
    parameters: Option<Vec<JobParameter>>,
    budget_policy_id: Option<String>,
    #[field(exact)]
    continuous: Option<Continuous>,
    deployment: Option<JobDeployment>,
    duration_target: Option<String>,
    edit_mode: Option<JobEditMode>,
    email_notifications: Option<EmailNotifications>,
    format: Option<JobFormat>,
    git_source: Option<GitSource>,
    health: Option<HealthRules>,
    #[field(exact)]
    max_concurrent_runs: Option<i64>,
    notification_settings: Option<JobNotificationSettings>,
    parent_path: Option<String>,
    performance_target: Option<PerformanceTarget>,
    queue: Option<QueueSettings>,
    /// Whom the runs act as. Leaving it out keeps whoever that is.
    run_as: Option<RunAs>,
    schedule: Option<CronSchedule>,
    tags: Option<StringMap>,
    #[field(exact)]
    timeout_seconds: Option<i64>,
    trigger: Option<TriggerSettings>,
    triggers: Option<Vec<JobTrigger>>,
    usage_policy_id: Option<String>,
    webhook_notifications: Option<WebhookNotifications>,
}

fn with_task_rules(description: Description, task: &str) -> Description {
    let sourced =
        ["notebookTask", "sparkPythonTask", "dbtTask", "genAiComputeTask", "sqlTask.file"];
    let description = sourced
        .iter()
        .fold(description, |it, kind| it.backend_default_any(&format!("{task}.{kind}.source")));
    with_cluster_rules(description, &format!("{task}.newCluster"))
        .backend_default(&format!("{task}.runIf"), vec!["ALL_SUCCESS".to_owned()])
        .backend_default(&format!("{task}.timeoutSeconds"), vec![0])
}

/// JSON pointers to wherever the job may have a cluster.
fn cluster_places(job: &Json) -> Vec<String> {
    let places = |(list, inside): (&'static str, &'static str)| {
        (0..job[list].as_array().map_or(0, Vec::len))
            .map(move |at| format!("/{list}/{at}{inside}/new_cluster"))
    };
    [("tasks", ""), ("tasks", "/for_each_task/task"), ("job_clusters", "")]
        .into_iter()
        .flat_map(places)
        .collect()
}

fn number(id: &str) -> Result<i64> {
    id.parse().map_err(|_| Error::new(format!("`{id}` is not the ID of a job, which is a number")))
}

async fn fetch(id: &str, api: &Workspace, cx: &Context) -> Result<Job> {
    number(id)?;
    let page = |token: Option<String>| async move {
        let mut query = vec![("job_id", id)];
        query.extend(token.as_deref().map(|token| ("page_token", token)));
        let mut reply = identified(api.get("2.2/jobs/get", &query, cx).await?, "job_id")?;
        Ok((vec![reply["settings"].take()], reply["next_page_token"].as_str().map(str::to_owned)))
    };
    let mut pages = cx.pages(page).await?;
    if !pages.iter().all(Json::is_object) {
        return Err(Error::new("the answer has no `settings`"));
    }
    for key in PAGED {
        let items =
            pages.iter_mut().filter_map(|page| page[key].as_array_mut()).flat_map(std::mem::take);
        let items: Vec<Json> = items.collect();
        pages[0][key] = if items.is_empty() { Json::Null } else { items.into() };
    }
    from_wire(&pages[0])
}

/// Replaces all of the job's own permissions, which must name an owner.
async fn permit(
    id: &str,
    permissions: &[JobPermission],
    api: &Workspace,
    cx: &Context,
) -> Result<()> {
    let request = |method| Request { id: Some(id), ..Request::new(method, "2.0/permissions/jobs") };
    let owns = |entry: &Json| entry["permission_level"] == "IS_OWNER";
    let mut list: Vec<Json> = permissions.iter().map(to_rest).collect();
    if !list.iter().any(owns) {
        let present = api.send(request(Method::GET), cx).await?;
        let is_owner = |entry: &&Json| {
            entry["all_permissions"].as_array().is_some_and(|all| all.iter().any(owns))
        };
        let owner =
            present[PERMISSIONS].as_array().and_then(|entries| entries.iter().find(is_owner));
        let entry =
            |key: &str| Some(json!({key: owner?.get(key)?, "permission_level": "IS_OWNER"}));
        list.extend(
            ["user_name", "service_principal_name", "group_name"].into_iter().find_map(entry),
        );
    }
    let body = json!({PERMISSIONS: list});
    Ok(api.send(Request { body: Some(&body), ..request(Method::PUT) }, cx).await.map(drop)?)
}

impl Resource for Job {
    type Provider = Workspace;

    fn describe() -> Description {
        let job = ["format", "runAs", "queue"]
            .into_iter()
            .fold(Description::new("Job"), Description::backend_default_any)
            .backend_default("name", vec!["Untitled".to_owned()])
            .backend_default("timeoutSeconds", vec![0])
            .backend_default("maxConcurrentRuns", vec![1]);
        let job =
            ["schedule", "continuous", "trigger", "triggers[*]"].iter().fold(job, |job, start| {
                job.backend_default(&format!("{start}.pauseStatus"), vec![PauseStatus::Unpaused])
            });
        let job = ["tasks[*]", "tasks[*].forEachTask.task"].into_iter().fold(job, with_task_rules);
        with_cluster_rules(job, "jobClusters[*].newCluster")
    }

    async fn create(self, api: &Workspace, cx: &Context) -> Result<(String, Self)> {
        let id = api.create("2.2/jobs/create", &to_rest(&self), "job_id", cx).await?;
        cx.save(&id, &self);
        let job = fetch(&id, api, cx).await?;
        Ok((id, job))
    }

    async fn read(self, id: &str, api: &Workspace, cx: &Context) -> Result<Option<Self>> {
        fetch(id, api, cx).await.map(Some)
    }

    async fn update(self, id: &str, _: Self, api: &Workspace, cx: &Context) -> Result<Self> {
        let changed = cx.changed();
        if changed.iter().any(|field| *field != PERMISSIONS) {
            let (mut settings, declared) =
                (to_rest(&self.settings), to_rest(&cx.declared::<Self>()?));
            held::resolve(&mut settings, &declared, &cluster_places(&declared), api, cx).await;
            let request = json!({"job_id": number(id)?, "new_settings": settings});
            api.post("2.2/jobs/reset", &request, cx).await?;
        }
        if changed.contains(&PERMISSIONS) {
            permit(id, self.access_control_list.as_deref().unwrap_or_default(), api, cx).await?;
        }
        cx.save(id, &self);
        fetch(id, api, cx).await
    }

    async fn delete(self, id: &str, api: &Workspace, cx: &Context) -> Result<()> {
        Ok(api.post("2.2/jobs/delete", &json!({"job_id": number(id)?}), cx).await.map(drop)?)
    }

    fn plan(&self, _: &Self, plan: &mut Plan) {
        if plan.changes(PERMISSIONS) {
            plan.warn("this update replaces the job's permissions, those granted elsewhere too");
        }
    }
}
