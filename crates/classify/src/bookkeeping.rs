//! What a Kubernetes API server notes inside `metadata`, which is otherwise an input.

use plumb_value::{PropertyMap, Value};

/// They move whenever a controller reports a status. `uid` stays, since a new one is news.
const FIELDS: [&str; 4] = ["creationTimestamp", "generation", "managedFields", "resourceVersion"];
const ROLLOUT_COUNTERS: [&str; 2] =
    ["deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"];

/// Leaves anything but a Kubernetes object as it is.
pub(crate) fn drop_bookkeeping(view: &mut PropertyMap) {
    let is_object = view.contains_key("apiVersion") && view.contains_key("kind");
    let Some(Value::Object(metadata)) = view.get_mut("metadata").filter(|_| is_object) else {
        return;
    };
    if metadata.contains_key("resourceVersion") {
        metadata.retain(|key, _| !FIELDS.contains(&key.as_str()));
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.retain(|key, _| !ROLLOUT_COUNTERS.contains(&key.as_str()));
        }
    }
}
