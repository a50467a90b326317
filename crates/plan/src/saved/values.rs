//! Compares inputs with planned ones, in which an unknown stands for any value.

use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

/// The bridge's list of the defaults that it filled in grows as unknowns become known, and Python's
/// SDK labels an exported resource only in a preview.
const NOTES: [&str; 2] = ["__defaults", "@isPulumiResource"];

/// The places where `actual` is not what was planned. No path leads into a secret.
pub(super) fn departures(planned: &PropertyMap, actual: &PropertyMap) -> Vec<PropertyPath> {
    let mut found = Vec::new();
    compare_objects(&PropertyPath::default(), planned, actual, &mut found);
    found
}

fn compare_objects(
    path: &PropertyPath,
    planned: &PropertyMap,
    actual: &PropertyMap,
    found: &mut Vec<PropertyPath>,
) {
    for key in Value::differing_keys(planned, actual).filter(|key| !NOTES.contains(&key.as_str())) {
        let [planned, actual] = [planned, actual].map(|side| side.get(key).unwrap_or(&Value::Null));
        compare(path.join(Segment::Key(key.clone())), planned, actual, found);
    }
}

fn compare(path: PropertyPath, planned: &Value, actual: &Value, found: &mut Vec<PropertyPath>) {
    let mut inside = Vec::new();
    match (planned.reveal(), actual.reveal()) {
        // Only a preview has an actual unknown, and its update is compared in turn.
        (Value::Unknown, _) | (_, Value::Unknown) => {}
        (Value::Object(planned), Value::Object(actual)) => {
            compare_objects(&path, planned, actual, &mut inside);
        }
        (Value::Array(planned), Value::Array(actual)) if planned.len() == actual.len() => {
            for (index, (planned, actual)) in planned.iter().zip(actual).enumerate() {
                compare(path.join(Segment::Index(index)), planned, actual, &mut inside);
            }
        }
        (Value::Resource(planned), Value::Resource(actual)) if planned.urn == actual.urn => {}
        (planned, actual) if planned.equivalent(actual) => {}
        _ => inside.push(path.clone()),
    }
    if inside.is_empty() || !(planned.is_secret() || actual.is_secret()) {
        found.append(&mut inside);
    } else {
        found.push(path);
    }
}
