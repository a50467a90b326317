//! The habits of a Kubernetes API server, which no other provider's values are excused by: it
//! respells [quantities](crate::same_quantity), and keeps notes inside `metadata`, which is
//! otherwise an input.

use plumb_drift::Shape;
use plumb_value::{PropertyMap, Value};

/// They move whenever a controller reports a status. `uid` stays, since a new one is news.
const FIELDS: [&str; 4] = ["creationTimestamp", "generation", "managedFields", "resourceVersion"];
const ROLLOUT_COUNTERS: [&str; 2] =
    ["deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"];

/// A project may give Terraform's provider another name, so its schema speaks for it too.
pub(crate) fn serves(type_token: &str, shape: Option<&Shape>) -> bool {
    let metadata = shape.map(|shape| shape.field("metadata").1);
    type_token.starts_with("kubernetes:")
        || matches!(metadata, Some(Shape::Object(fields)) if fields.contains_key("resourceVersion"))
}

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
