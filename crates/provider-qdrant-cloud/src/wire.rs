//! Requests and answers in protobuf's JSON form.

use plumb_provider_sdk::{Data, Result, from_wire, to_wire};
use serde_json::Value as Json;

/// The API refuses or misreads a zero here, and the vendor's provider stores one for "unset".
const ZERO_IS_UNSET: [&str; 6] = [
    "maxLogFiles",
    "replicationFactor",
    "reservedCpuPercentage",
    "reservedMemoryPercentage",
    "tolerationSeconds",
    "writeConsistencyFactor",
];

/// Enums that are only reported, so that a value newer than this provider is no error.
const STATUSES: [&str; 7] = [
    "clusterCreationReadiness",
    "kubernetesDistribution",
    "phase",
    "roleType",
    "status",
    "subType",
    "tier",
];

/// The inputs of `data`, less empty strings: the API tells those from unset, and refuses them.
pub fn request(data: &impl Data) -> Json {
    let mut json = to_wire(data);
    prune(&mut json);
    json
}

/// The [`request`] for an object of an account.
pub fn owned_request(data: &impl Data, account: &str) -> Json {
    let mut json = request(data);
    json["accountId"] = account.into();
    json
}

fn prune(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(prune),
        Json::Object(map) => map.retain(|key, value| {
            prune(value);
            *value != "" && !(*value == 0 && ZERO_IS_UNSET.contains(&key.as_str()))
        }),
        _ => {}
    }
}

/// Applies the change from `old` to `wanted` to the object as the server has it.
///
/// An update replaces the whole object, so it must carry the settings that the schema lacks too.
pub fn revise(current: &mut Json, old: &Json, wanted: &Json) {
    let (Json::Object(fields), Json::Object(wanted)) = (&mut *current, wanted) else {
        *current = wanted.clone();
        return;
    };
    fields.retain(|key, _| wanted.contains_key(key) || old[key].is_null());
    for (key, value) in wanted {
        revise(fields.entry(key).or_insert(Json::Null), &old[key], value);
    }
}

pub fn spell_unknown_statuses(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(spell_unknown_statuses),
        Json::Object(map) => {
            for (key, value) in map.iter_mut().filter(|(key, _)| *key != "advancedOperatorSettings")
            {
                if value.is_number() && STATUSES.contains(&key.as_str()) {
                    *value = value.to_string().into();
                }
                spell_unknown_statuses(value);
            }
        }
        _ => {}
    }
}

pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(json: &Json) -> String {
    json.as_str().unwrap_or_default().to_owned()
}

/// Removes a key, if `object` is an object and has it.
pub fn take(object: &mut Json, key: &str) -> Json {
    object.as_object_mut().and_then(|map| map.remove(key)).unwrap_or_default()
}

/// The ID and the fields of a new object.
pub fn created<T: Data>(object: &Json) -> Result<(String, T)> {
    Ok((text(&object["id"]), from_wire(object)?))
}

/// Deleted clusters, schedules and backups stay readable for a while.
pub fn is_live(object: &Json) -> bool {
    object["deletedAt"].is_null()
}
