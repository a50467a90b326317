//! The state of the workspace, and which request goes where.

use std::collections::{BTreeMap, VecDeque};

use plumb_fake_http::Request;
use serde_json::{Value as Json, json};

use crate::clusters::Cluster;
use crate::http::{Outcome, Refusal, form};
use crate::jobs::Job;
use crate::logins::Logins;
use crate::shapes::admit;
use crate::{Fault, Received};

/// Who is signed in, whichever way.
pub(crate) const USER: &str = "tester@example.com";
/// `plumb-fake` never takes them, and may run for long.
const REQUESTS_KEPT: usize = 2000;

#[derive(Default)]
pub(crate) struct Workspace {
    pub host: String,
    pub logins: Logins,
    pub clusters: BTreeMap<String, Cluster>,
    pub policies: BTreeMap<String, Json>,
    pub pools: BTreeMap<String, Json>,
    pub jobs: BTreeMap<String, Job>,
    pub pipelines: BTreeMap<String, Json>,
    pub faults: Vec<(String, Fault)>,
    pub received: VecDeque<Received>,
    pub start_failure: Option<String>,
    pub is_stalled: bool,
    serial: u64,
}

impl Workspace {
    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn count(&self) -> usize {
        self.clusters.len()
            + self.policies.len()
            + self.live_pools().count()
            + self.jobs.len()
            + self.pipelines.len()
    }

    /// `None` if no answer is to be given.
    pub fn serve(&mut self, request: &Request) -> Option<Outcome> {
        let route = format!("{} {}", request.method, request.path);
        let content = serde_json::from_slice(&request.body)
            .unwrap_or_else(|_| form(request.query.as_bytes()));
        let fault = self.faults.iter().position(|(part, _)| route.contains(part));
        let outcome = match fault.map(|at| self.faults.remove(at).1) {
            Some(Fault::Refused(status, "")) => {
                Some(Err(Refusal::with_body(status, "<html>Error</html>")))
            }
            Some(Fault::Refused(status, code)) => {
                Some(Err(Refusal::new(status, code, "An injected fault")))
            }
            Some(Fault::Throttled(seconds)) => {
                let refusal = Refusal::new(429, "REQUEST_LIMIT_EXCEEDED", "Too many requests");
                Some(Err(Refusal { retry_after: Some(seconds), ..refusal }))
            }
            unanswered => Some(self.answer(request, &content)).filter(|_| unanswered.is_none()),
        };
        if self.received.len() == REQUESTS_KEPT {
            self.received.pop_front();
        }
        self.received.push_back(Received { route, content });
        outcome
    }

    fn answer(&mut self, request: &Request, content: &Json) -> Outcome {
        let Some(path) = request.path.strip_prefix("/api/") else {
            return self.logins.serve(&self.host, request);
        };
        self.logins.check(request.header("authorization"))?;
        if !content.is_object() {
            return Err(Refusal::new(400, "MALFORMED_REQUEST", "The body is not a JSON object"));
        }
        let body = |shape| admit(shape, content);
        match (request.method.as_str(), &path.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["2.1", "clusters", "get"]) => self.get_cluster(content),
            ("GET", ["2.1", "clusters", "list"]) => self.list_clusters(content),
            ("POST", ["2.1", "clusters", "create"]) => self.create_cluster(body("CreateCluster")?),
            ("POST", ["2.1", "clusters", "edit"]) => self.edit_cluster(body("EditCluster")?),
            ("POST", ["2.1", "clusters", "resize"]) => self.resize_cluster(&body("ResizeCluster")?),
            ("POST", ["2.1", "clusters", "start"]) => self.start_cluster(&body("NameCluster")?),
            ("POST", ["2.1", "clusters", "delete"]) => self.stop_cluster(&body("NameCluster")?),
            ("POST", ["2.1", "clusters", "permanent-delete"]) => {
                self.delete_cluster(&body("NameCluster")?)
            }
            ("GET", ["2.0", "policies", "clusters", "get"]) => self.policy(content).cloned(),
            ("GET", ["2.0", "policies", "clusters", "list"]) => {
                Ok(json!({"policies": Vec::from_iter(self.policies.values())}))
            }
            ("POST", ["2.0", "policies", "clusters", "create"]) => {
                self.create_policy(body("CreatePolicy")?)
            }
            ("POST", ["2.0", "policies", "clusters", "edit"]) => {
                self.edit_policy(body("EditPolicy")?)
            }
            ("POST", ["2.0", "policies", "clusters", "delete"]) => {
                self.delete_policy(&body("NamePolicy")?)
            }
            ("GET", ["2.0", "instance-pools", "get"]) => {
                self.pool(content).map(|pool| pool.clone())
            }
            ("GET", ["2.0", "instance-pools", "list"]) => {
                Ok(json!({"instance_pools": Vec::from_iter(self.live_pools())}))
            }
            ("POST", ["2.0", "instance-pools", "create"]) => self.create_pool(body("CreatePool")?),
            ("POST", ["2.0", "instance-pools", "edit"]) => {
                self.edit_pool(body("EditPool")?, content["custom_tags"].is_object())
            }
            ("POST", ["2.0", "instance-pools", "delete"]) => self.delete_pool(&body("NamePool")?),
            ("GET", ["2.2", "jobs", "get"]) => self.get_job(content),
            ("GET", ["2.2", "jobs", "list"]) => self.list_jobs(content),
            ("POST", ["2.2", "jobs", "create"]) => self.create_job(body("CreateJob")?),
            ("POST", ["2.2", "jobs", "reset"]) => self.reset_job(body("ResetJob")?),
            ("POST", ["2.2", "jobs", "delete"]) => self.delete_job(&body("NameJob")?),
            ("GET", ["2.0", "permissions", "jobs", id]) => self.permissions(id),
            ("PUT", ["2.0", "permissions", "jobs", id]) => {
                self.permit(id, admit("PermitJob", &with(content, "job_id", id))?)
            }
            ("GET", ["2.0", "pipelines"]) => self.list_pipelines(content),
            ("POST", ["2.0", "pipelines"]) => self.create_pipeline(body("CreatePipeline")?),
            ("GET", ["2.0", "pipelines", id]) => self.pipeline(id).cloned(),
            ("PUT", ["2.0", "pipelines", id]) => {
                self.edit_pipeline(id, admit("EditPipeline", &with(content, "pipeline_id", id))?)
            }
            ("DELETE", ["2.0", "pipelines", id]) => self.delete_pipeline(id),
            _ => Err(no_route(request)),
        }
    }
}

pub(crate) fn no_route(request: &Request) -> Refusal {
    Refusal::new(
        404,
        "ENDPOINT_NOT_FOUND",
        format!("No API found for '{} {}'", request.method, request.path),
    )
}

/// A request, with the ID that its path has.
fn with(content: &Json, key: &str, id: &str) -> Json {
    let mut content = content.clone();
    content[key] = id.into();
    content
}

/// A scalar without quotes.
pub(crate) fn text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Null if it was not there.
pub(crate) fn remove(object: &mut Json, key: &str) -> Json {
    object.as_object_mut().and_then(|map| map.shift_remove(key)).unwrap_or_default()
}

/// Gives an object each of `defaults` that it lacks, at any depth.
pub(crate) fn fill(object: &mut Json, defaults: Json) {
    let (Json::Object(map), Json::Object(defaults)) = (object, defaults) else { return };
    for (key, default) in defaults.into_iter().filter(|(_, default)| !default.is_null()) {
        match map.get_mut(&key) {
            Some(inner) => fill(inner, default),
            None => _ = map.insert(key, default),
        }
    }
}

/// The elements of the list at `key`, if there is one.
pub(crate) fn each<'a>(object: &'a mut Json, key: &str) -> &'a mut [Json] {
    object.get_mut(key).and_then(Json::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}
