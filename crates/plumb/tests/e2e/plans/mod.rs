//! Reasons, renames, saved plans and the limits of a preview.

mod guide;
mod limits;
mod reasons;
mod renames;
mod saved;

use plumb_testkit::Json;

/// The first step of the resource `name` in the JSON of a plan.
#[track_caller]
fn step<'a>(plan: &'a Json, name: &str) -> &'a Json {
    let is_wanted = |step: &&Json| {
        step["op"] != "refresh" && step["urn"].as_str().unwrap().ends_with(&format!("::{name}"))
    };
    let found = plan["steps"].as_array().unwrap().iter().find(is_wanted);
    found.unwrap_or_else(|| panic!("no step for {name} in {plan:#}"))
}

/// The entries of a step's fields, as `path action reason`.
fn field_reasons(step: &Json) -> Vec<String> {
    let entries = step["reasons"].as_array().unwrap().iter().filter(|entry| entry["path"] != "");
    let line = |entry: &Json| {
        ["path", "action", "reason"].map(|key| entry[key].as_str().unwrap()).join(" ")
    };
    entries.map(line).collect()
}
