//! Jobs, which come back with defaults, with their keyed lists sorted, and in pages.

use serde_json::{Value as Json, json};

use crate::http::{Outcome, Refusal};
use crate::pages::{offset, page, token};
use crate::workspace::{USER, Workspace, each, fill, remove, text};

/// No double holds the odd numbers from here on.
const FIRST_ID: u64 = (1 << 53) + 1;
const PAGE: usize = 100;
const PAGED: [(&str, &str); 4] = [
    ("tasks", "task_key"),
    ("job_clusters", "job_cluster_key"),
    ("environments", "environment_key"),
    ("parameters", "name"),
];

pub(crate) struct Job {
    id: u64,
    settings: Json,
    permissions: Vec<Json>,
}

impl Job {
    /// With the part of each long list that starts at `start`. With no start, with none of them.
    fn view(&self, start: Option<usize>) -> Json {
        let mut reply =
            json!({"job_id": self.id, "creator_user_name": USER, "settings": self.settings});
        for (list, _) in PAGED {
            let (Json::Array(items), Some(start)) = (remove(&mut reply["settings"], list), start)
            else {
                continue;
            };
            if items.len() > start + PAGE {
                reply["next_page_token"] = token(start + PAGE);
            }
            if items.len() > start {
                reply["settings"][list] = items.into_iter().skip(start).take(PAGE).collect();
            }
        }
        reply
    }
}

fn sort(object: &mut Json, list: &str, key: &str) -> Outcome<()> {
    let items = each(object, list);
    items.sort_by_cached_key(|item| text(&item[key]));
    match items.windows(2).find(|pair| pair[0][key] == pair[1][key]) {
        Some(pair) => Err(Refusal::invalid(format!("Duplicate {key} in {list}: {}", pair[0][key]))),
        None => Ok(()),
    }
}

/// What jobs and tasks have in common.
fn complete_notifications(owner: &mut Json) -> Outcome<()> {
    fill(
        owner,
        json!({"timeout_seconds": 0, "email_notifications": {}, "webhook_notifications": {}}),
    );
    let hooks = &mut owner["webhook_notifications"];
    let events: Vec<_> =
        hooks.as_object().into_iter().flat_map(|map| map.keys().cloned()).collect();
    events.iter().try_for_each(|event| sort(hooks, event, "id"))
}

fn owners(permissions: &[Json]) -> usize {
    permissions.iter().filter(|entry| entry["permission_level"] == "IS_OWNER").count()
}

impl Workspace {
    fn job(&mut self, id: &str) -> Outcome<&mut Job> {
        self.jobs.get_mut(id).ok_or_else(|| Refusal::invalid(format!("Job {id} does not exist.")))
    }

    fn complete_task(&self, task: &mut Json, source: &str) -> Outcome<()> {
        fill(task, json!({"run_if": "ALL_SUCCESS"}));
        complete_notifications(task)?;
        sort(task, "depends_on", "task_key")?;
        for place in ["/notebook_task", "/dbt_task", "/sql_task/file"] {
            task.pointer_mut(place).into_iter().for_each(|it| fill(it, json!({"source": source})));
        }
        task.get_mut("new_cluster").map_or(Ok(()), |spec| self.expand(spec))?;
        task.pointer_mut("/for_each_task/task")
            .map_or(Ok(()), |inner| self.complete_task(inner, source))
    }

    fn complete(&self, settings: &mut Json, run_as: &Json) -> Outcome<()> {
        settings["format"] = "MULTI_TASK".into();
        fill(
            settings,
            json!({"name": "Untitled", "max_concurrent_runs": 1, "queue": {"enabled": true}}),
        );
        if settings["run_as"].is_null() {
            settings["run_as"] = run_as.clone();
        }
        for start in ["schedule", "continuous", "trigger"] {
            settings
                .get_mut(start)
                .into_iter()
                .for_each(|it| fill(it, json!({"pause_status": "UNPAUSED"})));
        }
        complete_notifications(settings)?;
        PAGED.iter().try_for_each(|(list, key)| sort(settings, list, key))?;
        let source = if settings["git_source"].is_null() { "WORKSPACE" } else { "GIT" };
        each(settings, "tasks").iter_mut().try_for_each(|task| self.complete_task(task, source))?;
        let mut shared =
            each(settings, "job_clusters").iter_mut().filter_map(|it| it.get_mut("new_cluster"));
        shared.try_for_each(|spec| self.expand(spec))
    }

    pub fn get_job(&mut self, query: &Json) -> Outcome {
        Ok(self.job(&text(&query["job_id"]))?.view(Some(offset(query)?)))
    }

    pub fn list_jobs(&self, query: &Json) -> Outcome {
        let is_named = |job: &&Job| {
            query["name"]
                .as_str()
                .is_none_or(|it| it.eq_ignore_ascii_case(&text(&job.settings["name"])))
        };
        page("jobs", self.jobs.values().filter(is_named).map(|job| job.view(None)), query, "limit")
    }

    pub fn create_job(&mut self, mut settings: Json) -> Outcome {
        let mut permissions = each(&mut settings, "access_control_list").to_vec();
        remove(&mut settings, "access_control_list");
        if owners(&permissions) == 0 {
            permissions.push(json!({"user_name": USER, "permission_level": "IS_OWNER"}));
        }
        self.complete(&mut settings, &json!({"user_name": USER}))?;
        let id = FIRST_ID + 2 * self.next_serial();
        self.jobs.insert(id.to_string(), Job { id, settings, permissions });
        Ok(json!({"job_id": id}))
    }

    pub fn reset_job(&mut self, mut request: Json) -> Outcome {
        let (id, mut settings) = (text(&request["job_id"]), remove(&mut request, "new_settings"));
        let run_as = self.job(&id)?.settings["run_as"].clone();
        self.complete(&mut settings, &run_as)?;
        self.job(&id)?.settings = settings;
        Ok(json!({}))
    }

    pub fn delete_job(&mut self, request: &Json) -> Outcome {
        let id = text(&request["job_id"]);
        self.job(&id)?;
        self.jobs.remove(&id);
        Ok(json!({}))
    }

    pub fn permissions(&mut self, id: &str) -> Outcome {
        let mut entries = self.job(id)?.permissions.clone();
        for entry in &mut entries {
            let level = remove(entry, "permission_level");
            entry["all_permissions"] = json!([{"permission_level": level, "inherited": false}]);
        }
        Ok(json!({
            "object_id": format!("/jobs/{id}"),
            "object_type": "job",
            "access_control_list": entries,
        }))
    }

    pub fn permit(&mut self, id: &str, mut request: Json) -> Outcome {
        let permissions = each(&mut request, "access_control_list").to_vec();
        if owners(&permissions) != 1 {
            return Err(Refusal::invalid("The job must have exactly one owner."));
        }
        self.job(id)?.permissions = permissions;
        self.permissions(id)
    }
}
