//! A chart that installs whatever its values say, and ways to look at plans and releases.

use base64::prelude::*;
use plumb_testkit::{Json, Output, json};

use crate::rig::Rig;

pub const UP: &[&str] = &["up", "--yes", "--skip-preview"];
pub const SETTLED: &[&str] = &["preview", "--refresh", "--expect-no-changes"];

/// A ConfigMap that holds the values, and each of `objects`.
const TEMPLATE: &str = r#"apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ omit .Values "objects" | toJson | b64enc | quote }}
  version: {{ .Chart.Version | quote }}
{{- range .Values.objects }}
---
{{ toYaml . }}
{{- end }}
"#;

pub fn release(mut properties: Json) -> Json {
    if properties.get("chart").is_none() {
        properties["chart"] = "./app".into();
    }
    json!({"type": "kubernetes:helm.sh/v3:Release", "properties": properties})
}

pub fn config_map(name: &str) -> Json {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
}

/// The API server refuses it.
pub fn invalid_object() -> Json {
    let spec = json!({"ports": [{"port": 99999}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "invalid"}, "spec": spec})
}

/// A Deployment or a Job, whose pod never runs.
pub fn workload(kind: &str, name: &str) -> Json {
    let labels = json!({"app": name});
    let pod = json!({"containers": [{"name": "main", "image": "none"}]});
    let mut spec = json!({"template": {"metadata": {"labels": labels}, "spec": pod}});
    match kind {
        "Job" => spec["template"]["spec"]["restartPolicy"] = "Never".into(),
        _ => spec["selector"] = json!({"matchLabels": labels}),
    }
    let api = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// Each step's operation on a resource, with the paths that change and their reasons.
pub fn step_of(plan: &Json, name: &str) -> String {
    let is_it = |step: &&Json| step["urn"].as_str().unwrap().ends_with(&format!("::{name}"));
    let steps = plan["steps"].as_array().unwrap().iter().filter(is_it);
    let mut steps = steps.filter(|step| {
        !["refresh", "create-replacement", "delete-replaced"]
            .contains(&step["op"].as_str().unwrap())
    });
    let Some(step) = steps.next() else { return "same".into() };
    let reasons = step["reasons"].as_array().into_iter().flatten();
    let text = |value: &Json| value.as_str().unwrap().to_owned();
    let changes = reasons.filter(|entry| {
        entry["action"] != "skip" && (entry["path"] != "" || step["op"] == "create")
    });
    changes.fold(text(&step["op"]), |all, it| {
        format!("{all} {}:{}", text(&it["path"]), text(&it["reason"]))
    })
}

impl Rig {
    /// With the chart in the folder `app`.
    pub fn with_chart() -> Rig {
        let rig = Rig::new();
        rig.chart("app", "1.0.0");
        rig
    }

    pub fn chart(&self, folder: &str, version: &str) {
        let name = folder.rsplit('/').next().unwrap();
        let metadata =
            format!("apiVersion: v2\nname: {name}\nversion: {version}\nappVersion: '7'\n");
        self.write(format!("{folder}/Chart.yaml"), metadata);
        self.write(format!("{folder}/values.yaml"), "colour: grey\n");
        self.write(format!("{folder}/templates/all.yaml"), TEMPLATE);
    }

    pub fn declare(&self, resources: &Json) {
        self.yaml(&format!("resources: {resources:#}\n"));
    }

    #[track_caller]
    pub fn deploy(&self, resources: &Json) -> Output {
        self.declare(resources);
        self.ok(UP)
    }

    #[track_caller]
    pub fn plan(&self, flags: &[&str]) -> Json {
        self.ok(&[&["preview", "--json"], flags].concat()).json()
    }

    #[track_caller]
    pub fn helm(&self, arguments: &[&str]) -> Output {
        self.command("helm", arguments).run().succeeds()
    }

    #[track_caller]
    pub fn installed(&self, name: &str) -> Json {
        self.find("v1", &format!("configmaps/{name}")).expect("the release's ConfigMap")
    }

    /// The values that the chart's templates saw.
    #[track_caller]
    pub fn rendered(&self, name: &str) -> Json {
        let encoded = self.installed(name)["data"]["values"].as_str().unwrap().to_owned();
        serde_json::from_slice(&BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
    }

    /// The status of each revision that Helm has recorded.
    pub fn revisions(&self, name: &str) -> Vec<String> {
        let records = self.find("v1", &format!("secrets?labelSelector=owner%3Dhelm,name%3D{name}"));
        let status =
            |record: &Json| record["metadata"]["labels"]["status"].as_str().unwrap().to_owned();
        records.unwrap()["items"].as_array().unwrap().iter().map(status).collect()
    }
}
