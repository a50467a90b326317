//! A release as Helm has recorded it in the cluster.

use std::collections::{BTreeMap, BTreeSet};

use plumb_diag::Diagnostic;
use plumb_value::{PropertyMap, Value, json};
use serde::Deserialize;
use serde_json::Value as Json;

use super::Helm;
use super::spec::Spec;
use crate::documents;

/// The latest revision, from `helm get metadata`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Revision {
    pub name: String,
    pub namespace: String,
    pub revision: i64,
    pub status: String,
    pub chart: String,
    pub version: String,
    pub app_version: String,
}

pub(super) struct Live {
    pub latest: Revision,
    pub values: Value,
    pub objects: Vec<Json>,
}

/// `None` only if Helm says that there is no such release. `helm status` would also fetch every
/// object, and fail for a kind that the cluster no longer has.
pub(super) async fn latest(
    helm: &Helm<'_>,
    spec: Spec<'_>,
) -> Result<Option<Revision>, Diagnostic> {
    match helm
        .on_release(&["get", "metadata", "--output=json"], spec)
        .await?
        .output_regardless()
        .await
    {
        Ok(text) => serde_json::from_str(&text).map(Some).map_err(unreadable),
        Err(problem) if problem.message == "release: not found" => Ok(None),
        Err(problem) => Err(problem),
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read what `helm get` printed: {cause}"))
}

impl Revision {
    /// `helm uninstall --keep-history` leaves such a record behind.
    pub fn is_uninstalled(&self) -> bool {
        self.status == "uninstalled"
    }

    /// Why no write may start, if Helm takes another to be under way.
    pub fn obstacle(&self) -> Option<Diagnostic> {
        let Revision { name, namespace, status, .. } = self;
        let way_out = match status.as_str() {
            "pending-install" | "uninstalling" => "uninstall",
            "pending-upgrade" | "pending-rollback" => "rollback",
            _ => return None,
        };
        let problem = format!("it is `{status}`: another helm is at work on it, or was killed");
        let hint =
            format!("if none is running, run `helm {way_out} {name} --namespace {namespace}`");
        Some(Diagnostic::error(problem).with_hint(hint))
    }

    pub async fn load(self, helm: &Helm<'_>, spec: Spec<'_>) -> Result<Live, Diagnostic> {
        let (values, manifest) = tokio::try_join!(
            self.get(helm, spec, &["get", "values", "--output=json"]),
            self.get(helm, spec, &["get", "manifest"]),
        )?;
        Ok(Live::new(self, &serde_json::from_str(&values).map_err(unreadable)?, &manifest))
    }

    async fn get(
        &self,
        helm: &Helm<'_>,
        spec: Spec<'_>,
        words: &[&str],
    ) -> Result<String, Diagnostic> {
        let call = helm.on_release(words, spec).await?;
        call.option("--revision", &self.revision.to_string()).output_regardless().await
    }
}

/// Helm has accepted these, so a document that does not parse here only goes unlisted.
fn objects_in(manifest: &str) -> Vec<Json> {
    let parts =
        manifest.split("\n---\n").filter_map(|part| documents::parse("manifest", part).ok());
    let objects = parts.flatten().filter_map(|it| json::to_revealed_text(&it.value).parse().ok());
    objects.filter(|object: &Json| object["kind"].is_string()).collect()
}

impl Live {
    /// From the JSON of an install or upgrade, which saves asking again.
    pub fn printed(output: &str) -> Option<Live> {
        // A very long line is read in pieces, which may have split a character.
        let release: Json =
            serde_json::from_str(output).ok().filter(|_| !output.contains('\u{fffd}'))?;
        let text = |pointer| Some(release.pointer(pointer)?.as_str()?.to_owned());
        let latest = Revision {
            name: text("/name")?,
            namespace: text("/namespace")?,
            revision: release["version"].as_i64()?,
            status: text("/info/status")?,
            chart: text("/chart/metadata/name")?,
            version: text("/chart/metadata/version")?,
            app_version: text("/chart/metadata/appVersion").unwrap_or_default(),
        };
        Some(Live::new(latest, &release["config"], &text("/manifest").unwrap_or_default()))
    }

    fn new(latest: Revision, values: &Json, manifest: &str) -> Live {
        let values =
            if values.is_null() { PropertyMap::new().into() } else { json::from_plain(values) };
        Live { latest, values, objects: objects_in(manifest) }
    }

    pub fn status(&self) -> Value {
        let Revision { name, namespace, revision, status, chart, version, app_version } =
            &self.latest;
        json::from_plain(&serde_json::json!({
            "name": name, "namespace": namespace, "revision": revision, "status": status,
            "chart": chart, "version": version, "appVersion": app_version,
        }))
    }

    pub fn resource_names(&self) -> Value {
        let mut groups = BTreeMap::<String, BTreeSet<String>>::new();
        for object in &self.objects {
            let text = |pointer| object.pointer(pointer).and_then(Json::as_str).unwrap_or_default();
            let (kind, api, name) = (text("/kind"), text("/apiVersion"), text("/metadata/name"));
            let key = match api.split_once('/') {
                Some((group, _)) => format!("{kind}.{group}/{api}"),
                None => format!("{kind}/{api}"),
            };
            groups.entry(key).or_default().insert(match text("/metadata/namespace") {
                "" => name.to_owned(),
                namespace => format!("{namespace}/{name}"),
            });
        }
        json::from_plain(&serde_json::json!(groups))
    }
}
