//! Whether an object is ready, by what it says of itself.

mod cause;
mod goal;
mod json_path;

use serde_json::Value as Json;

pub(crate) use self::cause::{awaits_consumer, cause_of_delay};
pub(crate) use self::goal::Goal;
use crate::objects::group_of;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Ready,
    /// Finishes the sentence "waiting for ...".
    Waiting(String),
    Failed(String),
}

/// A kind that has no notion of readiness is always ready.
pub(crate) fn progress(object: &Json) -> Progress {
    let (spec, status) = (&object["spec"], &object["status"]);
    let unless = |is_ready: bool, awaited: &str| {
        if is_ready { Progress::Ready } else { Progress::Waiting(awaited.into()) }
    };
    let has_address = || !items(&status["loadBalancer"]["ingress"]).is_empty();
    match (group_of(text(&object["apiVersion"])), text(&object["kind"])) {
        ("apps", "DaemonSet" | "Deployment" | "StatefulSet") | ("", "ReplicationController")
            if is_unseen(object, status) =>
        {
            Progress::Waiting("its controller to see the change".into())
        }
        ("apps", "DaemonSet") => daemon_set(spec, status),
        ("apps", "Deployment") => deployment(spec, status),
        ("apps", "StatefulSet") => stateful_set(spec, status),
        ("", "ReplicationController") => all_of(
            replicas(spec),
            &[(count(&status["availableReplicas"]), "replicas to be available")],
        ),
        ("batch", "Job") => job(spec, status),
        ("", "Pod") => pod(status),
        ("", "Service") => unless(
            spec["type"] != "LoadBalancer" || has_address(),
            "a load balancer to give it an address",
        ),
        ("networking.k8s.io", "Ingress") => {
            unless(has_address(), "an ingress controller to give it an address")
        }
        ("", "PersistentVolume") => {
            unless(matches!(text(&status["phase"]), "Available" | "Bound"), "it to be available")
        }
        ("", "PersistentVolumeClaim") => {
            unless(status["phase"] == "Bound", "a volume to be bound to it")
        }
        ("", "Secret") if object["type"] == "kubernetes.io/service-account-token" => {
            unless(object["data"]["token"].is_string(), "the service account's token")
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            match holding(status, "NamesAccepted", "False") {
                Some(refusal) => Progress::Failed(reason_of(refusal)),
                None => unless(
                    holding(status, "Established", "True").is_some(),
                    "the kind to be established",
                ),
            }
        }
        _ => Progress::Ready,
    }
}

/// By the conditions that most operators report.
pub(crate) fn by_convention(object: &Json) -> Progress {
    let status = &object["status"];
    let unready = ["False", "Unknown"].iter().find_map(|value| holding(status, "Ready", value));
    match (holding(status, "Stalled", "True"), holding(status, "Reconciling", "True").or(unready)) {
        _ if status["observedGeneration"].is_number() && is_unseen(object, status) => {
            Progress::Waiting("its controller to see the change".into())
        }
        (Some(stalled), _) => Progress::Failed(reason_of(stalled)),
        (_, Some(unready)) => Progress::Waiting(format!("it to be ready: {}", reason_of(unready))),
        _ => Progress::Ready,
    }
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Json) -> i64 {
    value.as_i64().unwrap_or(0)
}

fn replicas(spec: &Json) -> i64 {
    spec["replicas"].as_i64().unwrap_or(1)
}

/// Whether a status, or one condition, is about an earlier spec.
fn is_unseen(object: &Json, report: &Json) -> bool {
    count(&report["observedGeneration"]) < count(&object["metadata"]["generation"])
}

fn holding<'a>(status: &'a Json, name: &str, value: &str) -> Option<&'a Json> {
    items(&status["conditions"]).iter().find(|it| it["type"] == name && it["status"] == value)
}

fn reason_of(report: &Json) -> String {
    let parts = [text(&report["reason"]), text(&report["message"]).trim()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

/// Waits for the first stage that has not reached `wanted`.
fn all_of(wanted: i64, stages: &[(i64, &str)]) -> Progress {
    let behind = stages.iter().find(|(done, _)| *done < wanted);
    behind.map_or(Progress::Ready, |(done, what)| {
        Progress::Waiting(format!("{what}: {done} of {wanted}"))
    })
}

fn deployment(spec: &Json, status: &Json) -> Progress {
    let (wanted, updated) = (replicas(spec), count(&status["updatedReplicas"]));
    let old = count(&status["replicas"]) - updated;
    let available = (count(&status["availableReplicas"]) - old).max(0);
    let rollout = all_of(
        wanted,
        &[(updated, "replicas to be updated"), (available, "replicas to be available")],
    );
    match (rollout, holding(status, "Progressing", "False")) {
        _ if spec["paused"] == true => Progress::Ready,
        (Progress::Waiting(_), Some(stop)) if stop["reason"] == "ProgressDeadlineExceeded" => {
            Progress::Failed(reason_of(stop))
        }
        (Progress::Ready, _) if old > 0 => {
            Progress::Waiting(format!("old replicas to stop: {old} left"))
        }
        (rollout, _) => rollout,
    }
}

fn stateful_set(spec: &Json, status: &Json) -> Progress {
    let (wanted, strategy) = (replicas(spec), &spec["updateStrategy"]);
    let held_back = if strategy["type"] == "OnDelete" {
        wanted
    } else {
        count(&strategy["rollingUpdate"]["partition"])
    };
    let updated = count(&status["updatedReplicas"]) + held_back;
    match all_of(
        wanted,
        &[
            (count(&status["readyReplicas"]), "replicas to be ready"),
            (updated, "replicas to be updated"),
        ],
    ) {
        Progress::Ready if count(&status["replicas"]) > wanted => {
            Progress::Waiting("spare replicas to stop".into())
        }
        rollout => rollout,
    }
}

fn daemon_set(spec: &Json, status: &Json) -> Progress {
    let wanted = count(&status["desiredNumberScheduled"]);
    let updated = if spec["updateStrategy"]["type"] == "OnDelete" {
        wanted
    } else {
        count(&status["updatedNumberScheduled"])
    };
    all_of(
        wanted,
        &[
            (updated, "pods to be updated"),
            (count(&status["numberAvailable"]), "pods to be available"),
        ],
    )
}

fn job(spec: &Json, status: &Json) -> Progress {
    match holding(status, "Failed", "True") {
        Some(failure) => Progress::Failed(reason_of(failure)),
        None if holding(status, "Complete", "True").is_some() || spec["suspend"] == true => {
            Progress::Ready
        }
        None => {
            let [active, succeeded, failed] =
                ["active", "succeeded", "failed"].map(|key| count(&status[key]));
            Progress::Waiting(format!(
                "it to complete: {active} active, {succeeded} succeeded, {failed} failed"
            ))
        }
    }
}

fn pod(status: &Json) -> Progress {
    match text(&status["phase"]) {
        "Succeeded" => Progress::Ready,
        "Failed" => Progress::Failed(format!("it failed {}", reason_of(status)).trim().into()),
        "Running" if holding(status, "Ready", "True").is_some() => Progress::Ready,
        "Running" => Progress::Waiting("its containers to be ready".into()),
        _ => Progress::Waiting("it to start".into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_says_what_it_is_waiting_for() {
        let condition = |name, status, reason| json!({"conditions": [{"type": name, "status": status, "reason": reason}]});
        let rolled = |all, updated, available| json!({"replicas": all, "updatedReplicas": updated, "availableReplicas": available});
        let mut stuck = rolled(1, 1, 0);
        stuck["conditions"] =
            condition("Progressing", "False", "ProgressDeadlineExceeded")["conditions"].take();
        let partitioned =
            json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}});
        let ready =
            |updated| json!({"replicas": 3, "readyReplicas": 3, "updatedReplicas": updated});
        for (kind, spec, status, wanted) in [
            (
                "apps/v1 Deployment",
                json!({"replicas": 2}),
                rolled(2, 1, 2),
                "replicas to be updated: 1 of 2",
            ),
            ("apps/v1 Deployment", json!({}), rolled(2, 1, 1), "replicas to be available: 0 of 1"),
            ("apps/v1 Deployment", json!({}), rolled(2, 1, 2), "old replicas to stop: 1 left"),
            ("apps/v1 Deployment", json!({}), rolled(1, 1, 1), "ready"),
            ("apps/v1 Deployment", json!({"replicas": 0}), json!({}), "ready"),
            ("apps/v1 Deployment", json!({"paused": true}), json!({}), "ready"),
            ("apps/v1 Deployment", json!({}), stuck, "failed: ProgressDeadlineExceeded"),
            (
                "apps/v1 StatefulSet",
                partitioned.clone(),
                ready(0),
                "replicas to be updated: 2 of 3",
            ),
            ("apps/v1 StatefulSet", partitioned, ready(1), "ready"),
            ("apps/v1 StatefulSet", json!({"replicas": 2}), ready(3), "spare replicas to stop"),
            (
                "apps/v1 DaemonSet",
                json!({}),
                json!({"desiredNumberScheduled": 2, "updatedNumberScheduled": 2}),
                "pods to be available: 0 of 2",
            ),
            (
                "batch/v1 Job",
                json!({}),
                json!({"active": 1}),
                "it to complete: 1 active, 0 succeeded, 0 failed",
            ),
            (
                "batch/v1 Job",
                json!({}),
                condition("Failed", "True", "BackoffLimitExceeded"),
                "failed: BackoffLimitExceeded",
            ),
            ("batch/v1 Job", json!({}), condition("Complete", "True", ""), "ready"),
            ("v1 Pod", json!({}), json!({"phase": "Running"}), "its containers to be ready"),
            ("v1 Service", json!({"type": "ClusterIP"}), json!({}), "ready"),
            (
                "networking.k8s.io/v1 Ingress",
                json!({}),
                json!({}),
                "an ingress controller to give it an address",
            ),
            (
                "v1 PersistentVolumeClaim",
                json!({}),
                json!({"phase": "Pending"}),
                "a volume to be bound to it",
            ),
            ("example.com/v1 Job", json!({}), json!({}), "ready"),
        ] {
            let (version, name) = kind.split_once(' ').unwrap();
            let said = match progress(
                &json!({"apiVersion": version, "kind": name, "spec": spec, "status": status}),
            ) {
                Progress::Ready => "ready".to_owned(),
                Progress::Waiting(awaited) => awaited,
                Progress::Failed(why) => format!("failed: {why}"),
            };
            assert_eq!(said, wanted, "{kind} {status}");
        }
    }

    #[test]
    fn a_status_of_an_earlier_spec_proves_nothing() {
        let status = json!({"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
        let object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"generation": 2}, "status": status});
        assert_eq!(progress(&object), Progress::Waiting("its controller to see the change".into()));
        assert_eq!(by_convention(&object), progress(&object));
    }
}
