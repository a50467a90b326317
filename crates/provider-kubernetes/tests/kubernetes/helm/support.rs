//! A chart that installs whatever its values say, and ways to look at plans and releases.

use base64::prelude::*;
use plumb_testkit::{Json, Output, json};

use crate::rig::Rig;
pub use crate::rig::{SETTLED, UP, step_of, workload};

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
