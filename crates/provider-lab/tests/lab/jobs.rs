//! A REST service that reorders keyed lists, and adds to what has a policy.

use std::sync::{Arc, Mutex};

use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, CreateRequest, Diff, DiffRequest, ReadPurpose, ReadRequest, UpdateRequest,
    delete_note,
};
use plumb_ports::{Log, Provider as _};
use plumb_provider_sdk::{
    self as sdk, Context, Data, Description, Id, InProcess, Package, Plan, Provider, Resource,
    Result, Value, from_wire, to_rest,
};
use plumb_value::{PropertyMap, Urn};
use serde_json::{Value as Json, json};

use crate::bench::{complaint, properties};

/// The one job, with the last request and what changed in it.
#[derive(Clone, Default)]
struct Workspace(Arc<Mutex<Json>>);

impl Workspace {
    fn store(&self, job: &Job, cx: &Context) -> Result<Job> {
        let request = to_rest(job);
        let mut job = request.clone();
        job["tasks"].as_array_mut().unwrap().reverse();
        (job["mode"], job["engine"]) = ("SHARED".into(), "usual".into());
        (job["request"], job["changed"]) = (request, cx.changed().into());
        job["seconds"] = cx.timeout().as_secs().into();
        self.0.lock().unwrap().clone_from(&job);
        from_wire(&job)
    }
}

impl Provider for Workspace {
    type Config = ();

    fn package() -> Package<Self> {
        Package::new("jobs", None).resource::<Job>()
    }

    async fn configure((): (), _: &Context) -> Result<Self> {
        Ok(Workspace::default())
    }

    fn check_config(urn: &Urn, _: &mut PropertyMap) -> Vec<Diagnostic> {
        vec![Diagnostic::error(format!("`{}` will not do", urn.name()))]
    }

    fn diff_config(_: &DiffRequest, usual: Diff) -> Diff {
        Diff { replace_keys: vec!["always".into()], ..usual }
    }
}

#[derive(Data)]
struct Task {
    task_key: String,
    retries: Option<i32>,
    policy_id: Option<String>,
    runtime: Option<String>,
    #[field(defaulted)]
    slot: Option<String>,
}

#[derive(Data)]
struct Job {
    #[field(key = "task_key")]
    tasks: Vec<Task>,
    parent_id: Option<Id>,
    #[field(equal = |_, wanted| wanted.as_str() == Some("AUTO"))]
    mode: Option<String>,
    engine: Option<String>,
    storage: Option<String>,
    #[field(local)]
    cascade: Option<bool>,
}

impl Resource for Job {
    type Provider = Workspace;

    fn describe() -> Description {
        Description::new("Job")
            .ignore_remote_additions("tasks[*]", Some("policyId"))
            .timeout(std::time::Duration::from_secs(90))
            .backend_default_any("engine")
            .on_delete_unless("cascade", false, "its tables go too")
    }

    async fn create(self, workspace: &Workspace, cx: &Context) -> Result<(String, Self)> {
        Ok(("1".into(), workspace.store(&self, cx)?))
    }

    async fn read(self, _: &str, workspace: &Workspace, _: &Context) -> Result<Option<Self>> {
        from_wire(&workspace.0.lock().unwrap()).map(Some)
    }

    async fn update(self, _: &str, _: Self, workspace: &Workspace, cx: &Context) -> Result<Self> {
        workspace.store(&self, cx)
    }

    async fn delete(self, _: &str, _: &Workspace, _: &Context) -> Result<()> {
        Ok(())
    }

    fn plan(&self, _: &Self, plan: &mut Plan) {
        if plan.changed() == ["storage"] {
            plan.replace("storage");
        }
        if plan.replaces() {
            plan.delete_first();
        }
    }
}

fn urn() -> Urn {
    Urn::new("dev", "demo", None, "jobs:index:Job", "it")
}

struct Deployed {
    provider: InProcess<Workspace>,
    workspace: Workspace,
    outputs: PropertyMap,
}

impl Deployed {
    async fn create(inputs: &Json, preview: bool) -> Self {
        let workspace = Workspace::default();
        let provider = InProcess::configured(workspace.clone(), Log::channel().0);
        let inputs = properties(inputs.clone()).into();
        let made = provider.create(CreateRequest { urn: urn(), inputs, timeout: 0.0, preview });
        Deployed { outputs: made.await.unwrap().outputs, provider, workspace }
    }

    fn remote(&self, key: &str) -> Json {
        self.workspace.0.lock().unwrap()[key].clone()
    }

    /// Sets a field of the task with this key, and refreshes.
    async fn meddle(&mut self, key: &str, field: &str, value: Json) {
        for task in self.workspace.0.lock().unwrap()["tasks"].as_array_mut().unwrap() {
            if task["task_key"] == key {
                task[field] = value.clone();
            }
        }
        let (id, purpose, outputs) =
            ("1".into(), ReadPurpose::Refresh, self.outputs.clone().into());
        let inputs = Arc::default();
        let request = ReadRequest { urn: urn(), id, purpose, inputs, outputs, timeout: 0.0 };
        self.outputs = self.provider.read(request).await.unwrap().unwrap().outputs;
    }

    fn change(&self, inputs: &Json) -> DiffRequest {
        DiffRequest {
            urn: urn(),
            id: "1".into(),
            old_inputs: Arc::default(),
            old_outputs: self.outputs.clone().into(),
            inputs: properties(inputs.clone()).into(),
            ignore_changes: Vec::new(),
        }
    }

    async fn changes(&self, inputs: &Json) -> Vec<String> {
        let diff = self.provider.diff(self.change(inputs)).await.unwrap();
        diff.detailed.unwrap().keys().map(ToString::to_string).collect()
    }

    async fn update(&mut self, inputs: &Json) {
        let request = UpdateRequest { change: self.change(inputs), timeout: 0.0, preview: false };
        self.outputs = self.provider.update(request).await.unwrap().outputs;
    }
}

#[tokio::test]
async fn the_elements_of_a_keyed_list_are_known_by_their_key() {
    sdk::verify::<Workspace>().unwrap();
    let task = |key: &str, retries: i32| json!({"taskKey": key, "retries": retries});
    let tasks = |tasks: &[Json]| json!({"tasks": tasks});
    let first = tasks(&[task("a", 1), task("b", 2), task("c", 3)]);
    let mut job = Deployed::create(&first, false).await;
    assert_eq!(job.outputs["tasks"], properties(first.clone())["tasks"]);
    assert_eq!(job.changes(&tasks(&[task("b", 2), task("c", 3), task("a", 1)])).await, [""; 0]);
    let edited = tasks(&[task("c", 3), task("a", 9), task("b", 2)]);
    assert_eq!(job.changes(&edited).await, ["tasks[1].retries"]);

    job.meddle("a", "retries", json!(7)).await;
    assert_eq!(job.changes(&first).await, ["tasks[0].retries"]);
    // What the service chose for an element goes back with that element, wherever it moves.
    job.meddle("a", "slot", json!("of-a")).await;
    let moved = tasks(&[task("d", 4), task("a", 1)]);
    job.update(&moved).await;
    assert_eq!(
        job.remote("request")["tasks"],
        json!([{"task_key": "d", "retries": 4}, {"task_key": "a", "retries": 1, "slot": "of-a"}])
    );
    assert_eq!(job.changes(&moved).await, [""; 0]);
}

#[tokio::test]
async fn an_addition_is_kept_only_in_an_element_that_sets_the_gate() {
    let inputs = json!({"tasks": [{"taskKey": "a", "policyId": "p"}, {"taskKey": "b"}]});
    let mut job = Deployed::create(&inputs, false).await;
    job.meddle("a", "runtime", json!("fixed")).await;
    assert_eq!(job.changes(&inputs).await, [""; 0]);
    job.meddle("b", "runtime", json!("by hand")).await;
    assert_eq!(job.changes(&inputs).await, ["tasks[1].runtime"]);
    job.update(&inputs).await;
    let kept = json!({"task_key": "a", "policy_id": "p", "runtime": "fixed"});
    assert_eq!(job.remote("request"), json!({"tasks": [kept, {"task_key": "b"}]}));
    assert_eq!(job.remote("changed"), json!(["tasks"]));
}

#[tokio::test]
async fn a_long_id_and_an_equal_value_keep_the_programs_spelling() {
    let inputs = json!({"parentId": "9007199254740993", "mode": "AUTO"});
    let job = Deployed::create(&inputs, false).await;
    assert_eq!(job.remote("request")["parent_id"], 9_007_199_254_740_993_i64);
    assert_eq!(job.outputs["parentId"].as_str(), Some("9007199254740993"));
    assert_eq!(job.outputs["mode"].as_str(), Some("AUTO"));
    assert_eq!(job.outputs["engine"].as_str(), Some("usual"));
    assert_eq!(Deployed::create(&inputs, true).await.outputs["engine"], Value::Unknown);
}

#[tokio::test]
async fn a_plan_can_replace_by_deleting_first_and_a_delete_can_have_a_note() {
    let mut job = Deployed::create(&json!({}), false).await;
    for (inputs, replaces) in [(json!({"storage": "b"}), true), (json!({"engine": "b"}), false)] {
        let diff = job.provider.diff(job.change(&inputs)).await.unwrap();
        assert_eq!([diff.replaces(), diff.delete_before_replace], [replaces; 2]);
    }
    assert_eq!(delete_note(&job.outputs), Some("its tables go too"));
    job.update(&json!({"cascade": false})).await;
    assert_eq!(delete_note(&job.outputs), None);
}

#[tokio::test]
async fn an_operation_has_the_time_that_its_description_gives() {
    assert_eq!(Deployed::create(&json!({}), false).await.remote("seconds"), 90);
    assert!(sdk::docs::<Workspace>().contains("An operation waits for at most 1m30s."));
}

#[tokio::test]
async fn a_provider_has_the_last_word_on_its_settings() {
    let job = Deployed::create(&json!({}), true).await;
    let (old_inputs, inputs) = Default::default();
    let request = CheckRequest { urn: urn(), old_inputs, inputs, random_seed: [0; 32] };
    assert_eq!(complaint(job.provider.check_config(request).await), "`it` will not do");
    assert!(job.provider.diff_config(job.change(&json!({}))).await.unwrap().replaces());
}
