//! What a policy's definition supplies to a cluster, and what it refuses.

use serde_json::{Value as Json, json};

use crate::http::{Outcome, Refusal};
use crate::shapes::has_field;
use crate::workspace::text;

/// Beneath these, the rest of a path is one key, dots and all.
const MAPS: [&str; 3] = ["spark_conf", "spark_env_vars", "custom_tags"];
const LONGEST_PATH: usize = 8;

/// A value in the request is never overridden.
pub(crate) fn apply(definition: &str, spec: &mut Json) -> Outcome<()> {
    let Ok(Json::Object(elements)) = serde_json::from_str(definition) else {
        return Err(Refusal::invalid("The policy's definition is not a JSON object"));
    };
    let (wants_defaults, mut problems) = (spec["apply_policy_default_values"] == true, Vec::new());
    for (path, element) in &elements {
        let path: Vec<_> = match path.split_once('.') {
            Some((map, key)) if MAPS.contains(&map) => vec![map, key],
            _ => path.splitn(LONGEST_PATH, '.').collect(),
        };
        // Others, such as `dbus_per_hour`, are about what the service computes.
        if !has_field("ClusterSpec", path[0]) {
            continue;
        }
        let given = values_at(spec, &path);
        let subject =
            if MAPS.contains(&path[0]) { path.join(", ") } else { path.join(".") + ", the value" };
        for value in &given {
            let problem = |demand| {
                format!("Validation failed for {subject} must {demand} (is \"{}\")", text(value))
            };
            problems.extend(unmet_demand(element, value).map(problem));
        }
        let supplied = match element["type"].as_str() {
            Some("fixed") => &element["value"],
            Some("forbidden") => &Json::Null,
            _ if wants_defaults => &element["defaultValue"],
            _ => &Json::Null,
        };
        if given.is_empty() && !supplied.is_null() && !path.contains(&"*") {
            put(
                spec,
                &path,
                if MAPS.contains(&path[0]) { text(supplied).into() } else { supplied.clone() },
            );
        }
    }
    match problems.is_empty() {
        true => Ok(()),
        false => {
            Err(Refusal::invalid(format!("Cluster validation error: {}", problems.join("; "))))
        }
    }
}

/// `*` stands for every element of a list.
fn values_at<'a>(value: &'a Json, path: &[&str]) -> Vec<&'a Json> {
    let [step, rest @ ..] = path else { return vec![value] };
    let children = match (value, step.parse::<usize>()) {
        (Json::Array(items), _) if *step == "*" => items.iter().collect(),
        (Json::Array(items), Ok(index)) => Vec::from_iter(items.get(index)),
        _ => Vec::from_iter(value.get(step)),
    };
    children.into_iter().flat_map(|child| values_at(child, rest)).collect()
}

fn put(place: &mut Json, path: &[&str], value: Json) {
    let [step, rest @ ..] = path else { return *place = value };
    let index = step.parse::<usize>().ok();
    if place.is_null() {
        *place = if index == Some(0) { json!([]) } else { json!({}) };
    }
    match (place, index) {
        (Json::Object(map), _) => put(map.entry(*step).or_insert(Json::Null), rest, value),
        (Json::Array(items), Some(index)) if index <= items.len() => {
            items.resize(items.len().max(index + 1), Json::Null);
            put(&mut items[index], rest, value);
        }
        _ => {}
    }
}

/// Completes "must", if the value does not do.
fn unmet_demand(element: &Json, value: &Json) -> Option<String> {
    let written = text(value);
    let is_listed =
        || element["values"].as_array().is_some_and(|all| all.iter().any(|it| text(it) == written));
    let (is_met, demand) = match element["type"].as_str()? {
        "fixed" => (text(&element["value"]) == written, format!("be {}", text(&element["value"]))),
        "forbidden" => (false, "not be present".to_owned()),
        "allowlist" => (is_listed(), format!("be one of {}", element["values"])),
        "blocklist" => (!is_listed(), format!("not be one of {}", element["values"])),
        "regex" => {
            let pattern = text(&element["pattern"]);
            let regex = regex_lite::Regex::new(&format!("^(?:{pattern})$"));
            (regex.is_ok_and(|regex| regex.is_match(&written)), format!("match {pattern}"))
        }
        "range" => {
            let least = element["minValue"].as_f64().unwrap_or(f64::NEG_INFINITY);
            let most = element["maxValue"].as_f64().unwrap_or(f64::INFINITY);
            (
                written.parse().is_ok_and(|it| (least..=most).contains(&it)),
                format!("be from {least} to {most}"),
            )
        }
        _ => return None,
    };
    (!is_met).then_some(demand)
}
