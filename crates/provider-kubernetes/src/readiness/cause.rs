//! What other objects say about one that is not ready. A look-up that fails says nothing.

use serde_json::Value as Json;

use super::{holding, items, reason_of, text};
use crate::cluster::{Client, segment};

/// The trouble of one of its pods, or else the latest warning about it.
pub(crate) async fn cause_of_delay(client: &Client, object: &Json) -> Option<String> {
    if let Some(trouble) = trouble_of(object)
        .or_else(|| holding(&object["status"], "ReplicaFailure", "True").map(reason_of))
    {
        return Some(trouble);
    }
    let metadata = &object["metadata"];
    let root = format!(
        "/api/v1/namespaces/{}",
        segment(metadata["namespace"].as_str().unwrap_or("default"))
    );
    if let Some(labels) = object["spec"]["selector"]["matchLabels"].as_object() {
        let selector: Vec<_> =
            labels.iter().map(|(key, value)| format!("{key}={}", text(value))).collect();
        let path = format!("{root}/pods?limit=50&labelSelector={}", segment(&selector.join(",")));
        let pods = client.get(&path).await.unwrap_or_default();
        let of_pod = |pod: &Json| {
            Some(format!("pod {}: {}", text(&pod["metadata"]["name"]), trouble_of(pod)?))
        };
        if let Some(trouble) = items(&pods["items"]).iter().find_map(of_pod) {
            return Some(trouble);
        }
    }
    let selector = format!("type=Warning,involvedObject.uid={}", text(&metadata["uid"]));
    let events =
        client.get(&format!("{root}/events?fieldSelector={}", segment(&selector))).await.ok()?;
    items(&events["items"]).iter().max_by_key(|event| text(&event["lastTimestamp"])).map(reason_of)
}

fn trouble_of(pod: &Json) -> Option<String> {
    let status = &pod["status"];
    let mut containers =
        items(&status["initContainerStatuses"]).iter().chain(items(&status["containerStatuses"]));
    let of_container = |container: &Json| {
        let state =
            container["state"].get("waiting").or_else(|| container["state"].get("terminated"))?;
        let is_routine =
            matches!(text(&state["reason"]), "ContainerCreating" | "PodInitializing" | "Completed");
        (!is_routine)
            .then(|| format!("container {}: {}", text(&container["name"]), reason_of(state)))
    };
    containers
        .find_map(of_container)
        .or_else(|| holding(status, "PodScheduled", "False").map(reason_of))
}

/// Whether this is a claim that gets no volume before a pod uses it.
pub(crate) async fn awaits_consumer(client: &Client, object: &Json) -> bool {
    let class = text(&object["spec"]["storageClassName"]);
    if object["kind"] != "PersistentVolumeClaim" || class.is_empty() {
        return false;
    }
    let class =
        client.get(&format!("/apis/storage.k8s.io/v1/storageclasses/{}", segment(class))).await;
    class.is_ok_and(|class| class["volumeBindingMode"] == "WaitForFirstConsumer")
}
