//! Settings that the service ignores on one kind of cluster.
//!
//! They get a warning, and the state keeps them as written, so that they cause no lasting diff.

use plumb_provider_sdk::Check;
use serde_json::Value as Json;

/// Paths below `configuration`.
const HYBRID_ONLY: [&str; 16] = [
    "annotations",
    "cluster_storage_configuration.database_storage_class",
    "cluster_storage_configuration.snapshot_storage_class",
    "cluster_storage_configuration.volume_snapshot_class",
    "database_configuration.audit_logging.trust_forwarded_headers",
    "database_configuration.log_level",
    "database_configuration.service.api_key",
    "database_configuration.service.enable_tls",
    "database_configuration.service.read_only_api_key",
    "database_configuration.tls",
    "node_selector",
    "pod_labels",
    "service_annotations",
    "service_type",
    "tolerations",
    "topology_spread_constraints",
];
const MANAGED_ONLY: [&str; 1] = ["database_configuration.inference"];

/// Warns of each ignored setting that `cluster` has.
pub fn warn(cluster: &Json, is_hybrid: bool, check: &mut Check) {
    let kind = if is_hybrid { "hybrid" } else { "managed" };
    for (path, _) in settings(cluster, is_hybrid) {
        check.warn(&format!("configuration.{path}"), format!("has no effect on a {kind} cluster"));
    }
}

/// Copies the ignored settings of `known` into the server's answer.
pub fn restore(answer: &mut Json, known: &Json) {
    for (path, value) in settings(known, answer["cloudProviderId"] == super::HYBRID) {
        *keys(path).fold(&mut answer["configuration"], |parent, key| &mut parent[key]) =
            value.clone();
    }
}

fn settings(cluster: &Json, is_hybrid: bool) -> impl Iterator<Item = (&'static str, &Json)> {
    let paths: &[&str] = if is_hybrid { &MANAGED_ONLY } else { &HYBRID_ONLY };
    paths
        .iter()
        .map(|path| (*path, keys(path).fold(&cluster["configuration"], |parent, key| &parent[key])))
        .filter(|(_, value)| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty))
}

fn keys(path: &str) -> impl Iterator<Item = String> {
    path.split('.').map(heck::ToLowerCamelCase::to_lower_camel_case)
}
