//! Remote values that an update would send back, and that contradict the program or the policy.
//!
//! After an import nothing says who added a value, so the policy's own former values are among them.

use std::collections::BTreeMap;

use plumb_provider_sdk::Context;
use serde_json::Value as Json;

use crate::Workspace;

/// Beneath these, the rest of a policy's path is one key, and values are text.
const MAPS: [&str; 3] = ["spark_conf", "spark_env_vars", "custom_tags"];

/// What `request` has beyond `declared` gives way to a declared size of the other kind, and to a
/// value that the policy fixes. `clusters` are JSON pointers into both.
pub(crate) async fn resolve(
    request: &mut Json,
    declared: &Json,
    clusters: &[String],
    api: &Workspace,
    cx: &Context,
) {
    let mut definitions = BTreeMap::new();
    for place in clusters {
        let (Some(sent), Some(declared)) = (request.pointer_mut(place), declared.pointer(place))
        else {
            continue;
        };
        let Some(id) = declared["policy_id"].as_str().filter(|_| sent != declared) else {
            continue;
        };
        for (size, other) in [("num_workers", "autoscale"), ("autoscale", "num_workers")] {
            if let (Some(_), None, Some(sent)) =
                (declared.get(size), declared.get(other), sent.as_object_mut())
            {
                sent.remove(other);
            }
        }
        if !definitions.contains_key(id) {
            definitions.insert(id, definition(id, api, cx).await.unwrap_or_default());
        }
        for (pointer, value) in definitions[id].as_object().into_iter().flatten().filter_map(fixed)
        {
            if let (Some(held), None) = (sent.pointer_mut(&pointer), declared.pointer(&pointer)) {
                *held = value;
            }
        }
    }
}

/// Without it the request goes as it is, and the service says what is wrong, if anything.
async fn definition(id: &str, api: &Workspace, cx: &Context) -> Option<Json> {
    let policy = api.get("2.0/policies/clusters/get", &[("policy_id", id)], cx).await.ok()?;
    policy["definition"].as_str()?.parse().ok()
}

/// Where a `fixed` element applies, as a JSON pointer, and its value.
fn fixed((path, element): (&String, &Json)) -> Option<(String, Json)> {
    let value = element.get("value").filter(|_| element["type"] == "fixed")?;
    Some(match path.split_once('.') {
        Some((map, key)) if MAPS.contains(&map) => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            (format!("/{map}/{}", key.replace('~', "~0").replace('/', "~1")), text.into())
        }
        _ => (format!("/{}", path.replace('.', "/")), value.clone()),
    })
}
