//! The validation rules of the vendor's `.proto` files.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use regex_lite::Regex;
use serde_json::Value as Json;
use tonic::Status;

use crate::world::list;

const UUID: &str = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$";
const DISPLAY_NAME: &str = "^[a-zA-Z0-9_-]{4,64}$";
const QUALIFIED_NAME: &str =
    r"^([a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?/)?([A-Za-z0-9][-\w.]*)?[A-Za-z0-9]$";
const DNS_LABEL: &str = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
const URI: &str = r"^[a-zA-Z][a-zA-Z0-9+.-]*:\S+$";
const CRON: &str = r"^@(annually|yearly|monthly|weekly|daily|hourly|reboot)|@every (\d+(ns|us|µs|ms|s|m|h))+|(((\d+,)+\d+|[\d*]+[/-]\d+|\d+|\*) ?){5,7}$";

/// The form of a string, wherever its field is present.
const PATTERNS: [(&str, &str); 18] = [
    ("accountId", UUID),
    ("backupId", UUID),
    ("backupScheduleId", UUID),
    ("clusterId", UUID),
    ("clusterIds", UUID),
    ("databaseApiKeyId", UUID),
    ("hybridCloudEnvironmentId", UUID),
    ("packageId", UUID),
    ("roleId", UUID),
    ("roleIdsToAdd", UUID),
    ("roleIdsToDelete", UUID),
    ("userId", UUID),
    ("displayName", DISPLAY_NAME),
    ("collectionName", "^[a-zA-Z0-9_.-]{1,255}$"),
    ("httpProxyUrl", URI),
    ("httpsProxyUrl", URI),
    ("chartRepositoryUrl", URI),
    ("version", r"^(v\d+\.\d+\.\d+|latest)$"),
];

const NOT_EMPTY: [&str; 7] = [
    "cloudProviderRegionId",
    "containerRegistryUrl",
    "databaseStorageClass",
    "pageToken",
    "snapshotStorageClass",
    "volumeSnapshotClass",
    "volumeSnapshotStorageClass",
];

const RANGES: [(&str, RangeInclusive<i64>); 7] = [
    ("maxLogFiles", 1..=1000),
    ("maxSkew", 1..=i64::MAX),
    ("pageSize", 1..=250),
    ("replicationFactor", 1..=i64::MAX),
    ("reservedCpuPercentage", 1..=80),
    ("reservedMemoryPercentage", 1..=80),
    ("writeConsistencyFactor", 1..=i64::MAX),
];

/// Lists of keys and values, and how long each may be.
const PAIRS: [(&str, usize); 6] = [
    ("annotations", 10),
    ("controlPlaneLabels", 10),
    ("labels", 10),
    ("nodeSelector", 10),
    ("podLabels", 10),
    ("serviceAnnotations", 64),
];

const READ_ONLY: [&str; 14] = [
    "id",
    "createdAt",
    "deletedAt",
    "lastModifiedAt",
    "state",
    "status",
    "key",
    "prefix",
    "postfix",
    "createdByEmail",
    "backupDuration",
    "backupScheduleId",
    "clusterInfo",
    "subType",
];

pub fn request(method: &str, request: &Json) -> Result<(), Status> {
    let mut problems = Problems::default();
    problems.fields(request);
    match method.strip_prefix("Create").or(method.strip_prefix("Update")) {
        Some(kind) => {
            let object = request.as_object().and_then(|it| it.values().next());
            problems.write(kind, method.starts_with("Create"), object.unwrap_or(&Json::Null));
        }
        None => problems.other(method, request),
    }
    if problems.0.is_empty() {
        return Ok(());
    }
    Err(Status::invalid_argument(format!("validation error: {}", problems.0.join("; "))))
}

#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    fn require(&mut self, holds: bool, problem: impl Into<String>) {
        if !holds {
            self.0.push(problem.into());
        }
    }

    fn matches(&mut self, field: &str, value: &Json, pattern: &str) {
        let text = value.as_str().unwrap_or_default();
        let holds = Regex::new(pattern).is_ok_and(|regex| regex.is_match(text));
        self.require(holds, format!("{field}: value does not match regex pattern `{pattern}`"));
    }

    fn fields(&mut self, message: &Json) {
        for (key, value) in message.as_object().into_iter().flatten() {
            if let Some((_, most)) = PAIRS.iter().find(|(name, _)| name == key) {
                self.require(list(value).len() <= *most, format!("{key}: too many items"));
                list(value).iter().for_each(|pair| self.matches(key, &pair["key"], QUALIFIED_NAME));
            } else if key != "advancedOperatorSettings" {
                for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                    self.field(key, item);
                    self.fields(item);
                }
            }
        }
    }

    fn field(&mut self, key: &str, value: &Json) {
        let text = value.as_str().unwrap_or_default();
        if let Some((_, pattern)) = PATTERNS.iter().find(|(name, _)| *name == key) {
            self.matches(key, value, pattern);
        }
        if let Some((_, range)) = RANGES.iter().find(|(name, _)| *name == key) {
            let holds = value.as_i64().is_some_and(|number| range.contains(&number));
            self.require(holds, format!("{key}: value is out of range"));
        }
        self.require(
            !(NOT_EMPTY.contains(&key) && text.is_empty()),
            format!("{key}: value is empty"),
        );
        self.require(
            !text.ends_with("_UNSPECIFIED"),
            format!("{key}: value must not be in list [0]"),
        );
        match key {
            "tolerations" => self.toleration(value),
            "apiKey" | "readOnlyApiKey" | "cert" => self.matches(key, &value["name"], DNS_LABEL),
            "tls" => self
                .require(has(value, "cert") && has(value, "key"), "tls: cert and key are required"),
            "allowedIpSourceRanges" => {
                self.require(is_ipv4_prefix(text), "not a valid IPv4 prefix")
            }
            "retentionPeriod" => {
                let seconds = text.trim_end_matches('s').parse().unwrap_or(0.0);
                self.require(
                    (86_400.0..=31_536_000.0).contains(&seconds),
                    "retention is out of range",
                );
            }
            _ => {}
        }
    }

    fn toleration(&mut self, it: &Json) {
        let exists = it["operator"] == "TOLERATION_OPERATOR_EXISTS";
        let has_key = it["key"].as_str().is_some_and(|key| !key.is_empty());
        self.require(
            !(exists && has(it, "value")),
            "value must not be set when operator is Exists [toleration.value_for_exists]",
        );
        self.require(exists || has(it, "value"), "a value is needed [toleration.value_for_equal]");
        self.require(exists || has_key, "a key is needed [toleration.key_empty_requires_exists]");
        self.require(
            !has(it, "tolerationSeconds") || it["effect"] == "TOLERATION_EFFECT_NO_EXECUTE",
            "seconds need NoExecute [toleration.seconds_only_for_noexecute]",
        );
        if has_key {
            self.matches("key", &it["key"], QUALIFIED_NAME);
        }
    }

    fn write(&mut self, kind: &str, creates: bool, it: &Json) {
        self.require(has(it, "accountId"), "account_id: value is required");
        self.require(creates || has(it, "id"), "id is required for an update");
        for key in READ_ONLY.iter().filter(|_| creates) {
            self.require(!has(it, key), format!("read-only field {key} must not be set on create"));
        }
        match kind {
            "Cluster" => {
                self.matches("name", &it["name"], "^[a-zA-Z0-9_-]{2,64}$");
                let region = if it["cloudProviderId"] == "hybrid" { UUID } else { "." };
                self.matches("cloud_provider_region_id", &it["cloudProviderRegionId"], region);
                self.require(has(&it["configuration"], "numberOfNodes"), "number_of_nodes is 0");
            }
            "HybridCloudEnvironment" => {
                self.matches("name", &it["name"], "^[a-zA-Z0-9_-]{1,64}$");
                self.matches("namespace", &it["configuration"]["namespace"], DNS_LABEL);
            }
            "Backup" => {
                self.require(has(it, "displayName"), "display_name is required");
                self.require(!(creates && has(it, "name")), "name must not be set on create");
            }
            "BackupSchedule" => {
                self.require(!creates || has(it, "displayName"), "display_name is required");
                self.matches("schedule", &it["schedule"], CRON);
            }
            "Role" => {
                self.matches("name", &it["name"], r"^[^\x00-\x1F\x7F]{4,64}$");
                self.require(
                    it["roleType"] == "ROLE_TYPE_CUSTOM",
                    "role_type must be ROLE_TYPE_CUSTOM",
                );
                self.require(has(it, "permissions"), "permissions: at least 1 item is required");
            }
            _ if has(it, "clusterIds") => {}
            _ => self.database_key(it),
        }
    }

    fn database_key(&mut self, it: &Json) {
        let rules = list(&it["accessRules"]);
        self.require(has(it, "clusterId"), "a cluster is required");
        self.matches("name", &it["name"], r"^[\w\s-]{4,128}$");
        let most = if rules.iter().any(|rule| has(rule, "globalAccess")) { 1 } else { 20 };
        self.require(rules.len() <= most, "access_rules: one global rule, or up to 20 others");
        let is_typed = |rule: &Json| {
            has(&rule["globalAccess"], "accessType") || has(&rule["collectionAccess"], "accessType")
        };
        self.require(rules.iter().all(is_typed), "access_type: value must not be in list [0]");
    }

    fn other(&mut self, method: &str, it: &Json) {
        self.require(has(it, "accountId"), "account_id: value is required");
        match method {
            "AssignUserRoles" => self.require(
                has(it, "roleIdsToAdd") || has(it, "roleIdsToDelete"),
                "at least one role must be added or deleted",
            ),
            "ListPackages" => self.require(
                it["cloudProviderId"] == "hybrid" || has(it, "cloudProviderRegionId"),
                "cloud_provider_region_id is required",
            ),
            "GetBackupSchedule" => self.require(has(it, "clusterId"), "cluster_id is required"),
            _ => {}
        }
    }
}

fn has(message: &Json, key: &str) -> bool {
    !message[key].is_null()
}

/// An address with its length, and no bits beyond that length.
fn is_ipv4_prefix(text: &str) -> bool {
    let (address, length) = text.split_once('/').unwrap_or_default();
    match (address.parse::<Ipv4Addr>(), length.parse::<u32>()) {
        (Ok(address), Ok(length @ 0..=32)) => {
            address.to_bits().checked_shl(length).unwrap_or(0) == 0
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::ACCOUNT_ID;

    fn refusal(toleration: Json) -> Option<String> {
        let configuration = json!({ "namespace": "qdrant", "tolerations": [toleration] });
        let object =
            json!({ "accountId": ACCOUNT_ID, "name": "edge", "configuration": configuration });
        let outcome = request("CreateHybridCloudEnvironment", &json!({ "environment": object }));
        outcome.err().map(|status| status.message().to_owned())
    }

    #[test]
    fn tolerations_follow_the_vendors_rules() {
        let exists = "TOLERATION_OPERATOR_EXISTS";
        assert_eq!(refusal(json!({ "operator": exists })), None);
        for (toleration, rule) in [
            (json!({ "operator": exists, "value": "" }), "value_for_exists"),
            (json!({ "key": "a" }), "value_for_equal"),
            (json!({ "value": "b" }), "key_empty_requires_exists"),
            (json!({ "operator": exists, "tolerationSeconds": "0" }), "seconds_only_for_noexecute"),
            (json!({ "operator": exists, "effect": "TOLERATION_EFFECT_UNSPECIFIED" }), "list [0]"),
        ] {
            assert!(refusal(toleration).unwrap().contains(rule), "{rule}");
        }
    }

    #[test]
    fn a_new_backup_needs_a_display_name_and_has_no_read_only_fields() {
        let backup = json!({ "accountId": ACCOUNT_ID, "clusterId": ACCOUNT_ID, "id": ACCOUNT_ID });
        let refused = request("CreateBackup", &json!({ "backup": backup })).unwrap_err();
        assert!(refused.message().contains("display_name is required"), "{refused}");
        assert!(refused.message().contains("read-only field id"), "{refused}");
    }
}
