//! Refreshes and imports.

use std::path::Path;

use plumb_diag::Diagnostic;
use plumb_model::{ReadRequest, RemoteObject};
use plumb_value::{PropertyMap, Value};
use serde_json::Value as Json;

use super::binary::require_helm;
use super::chart::is_chart;
use super::live::{self, Live, Revision};
use super::spec::{DEFAULT_TIMEOUT, Spec};
use super::{Helm, state};

pub(super) async fn read(
    helm: &Helm<'_>,
    request: &ReadRequest,
) -> Result<Option<RemoteObject>, Diagnostic> {
    require_helm(helm.cx).await?;
    let address = address(helm, &request.id)?;
    let Some(latest) = live::latest(helm, Spec(&address)).await?.filter(|it| !it.is_uninstalled())
    else {
        return Ok(None);
    };
    if let Some(obstacle) = latest.obstacle() {
        helm.cx.warn(format!("the release cannot be changed, since {}", obstacle.message));
    }
    let live = latest.load(helm, Spec(&address)).await?;
    let (stored, given) = (Spec(&request.outputs), Spec(&request.inputs));
    let (outputs, inputs) = if !stored.lacks("name") && !stored.lacks("chart") {
        refreshed(stored, given, &live)
    } else {
        // After an interrupted create, the inputs are all that the state has.
        let is_pending = !given.lacks("chart") && given.id() == Spec(&address).id();
        let inputs = if is_pending { given.shaped() } else { imported(helm, address, &live).await };
        (state::observed(state::declared(&inputs), &live, given), inputs)
    };
    let id = Some(Spec(&outputs).id());
    Ok(Some(RemoteObject { id, outputs, inputs: Some(inputs), ..RemoteObject::default() }))
}

/// The `name` and `namespace` of an ID.
pub(super) fn address(helm: &Helm, id: &str) -> Result<PropertyMap, Diagnostic> {
    let usual = if id.contains('/') { String::new() } else { helm.provider.namespace() };
    let (namespace, name) = id.split_once('/').unwrap_or((&usual, id));
    if namespace.is_empty() || name.is_empty() || name.contains('/') {
        return Err(Diagnostic::error("the ID of a release has the form `<namespace>/<name>`"));
    }
    Ok([("namespace", namespace), ("name", name)]
        .map(|(key, it)| (key.to_owned(), it.into()))
        .into())
}

fn refreshed(stored: Spec, given: Spec, live: &Live) -> (PropertyMap, PropertyMap) {
    let mut outputs = state::observed(stored.0.clone(), live, given);
    let mut inputs = if given.0.is_empty() { stored.shaped() } else { given.0.clone() };
    let mut moved = vec!["version"];
    if !stored.reuses_values() {
        moved.push("values");
    }
    let chart = stored.within("status").text("chart");
    if !chart.is_empty() && chart != live.latest.chart {
        outputs.insert("chart".into(), live.latest.chart.as_str().into());
        moved.push("chart");
    }
    for key in moved {
        let (mut found, mut known) =
            (Spec(&outputs).get(key).clone(), Spec(&inputs).get(key).clone());
        found.reveal_all();
        known.reveal_all();
        if found != known {
            inputs.insert(key.to_owned(), Spec(&outputs).get(key).clone());
        }
    }
    (outputs, inputs)
}

async fn imported(helm: &Helm<'_>, mut inputs: PropertyMap, live: &Live) -> PropertyMap {
    let found: [(&str, Value); 4] = [
        ("chart", origin(helm, &live.latest).await.into()),
        ("version", live.latest.version.as_str().into()),
        ("values", live.values.clone()),
        ("timeout", DEFAULT_TIMEOUT.into()),
    ];
    inputs.extend(found.map(|(key, value)| (key.to_owned(), value)));
    Spec(&inputs).shaped()
}

/// Helm does not record where a chart came from. This looks beside the program, and then in the
/// repositories that `helm` knows.
async fn origin(helm: &Helm<'_>, Revision { chart, version, .. }: &Revision) -> String {
    let beside = [format!("{chart}-{version}"), chart.clone()].map(|it| [it.clone(), it + ".tgz"]);
    if let Some(path) = beside.into_iter().flatten().find(|path| is_chart(Path::new(path))) {
        return path;
    }
    let search = helm.call(&["search", "repo", "--output=json"]).option("--version", version);
    // It fails where no repository is configured.
    let listed = search.operand(chart).output(helm.cx).await.unwrap_or_default();
    let listed: Vec<Json> = serde_json::from_str(&listed).unwrap_or_default();
    let mut names = listed.iter().filter_map(|entry| entry["name"].as_str());
    let found = names.find(|name| name.split_once('/').is_some_and(|(_, name)| name == chart));
    found.unwrap_or(chart).to_owned()
}
