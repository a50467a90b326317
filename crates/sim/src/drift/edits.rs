//! Edits to a job, in the program or by hand. Values come from a few, so that they often coincide.

use fastrand::Rng;
use plumb_value::{PropertyMap, Value};

/// Every password starts so, and nothing else does.
pub const PASSWORD: &str = "hunter";
/// A tag that only a person sets.
pub const HAND_TAG: &str = "hand";

const PROPERTIES: [&str; 9] =
    ["labels", "owner", "password", "policy", "size", "tags", "tasks", "tier", "zone"];

fn text(rng: &mut Rng, start: &str) -> Value {
    format!("{start}{}", rng.u8(..3)).into()
}

fn task(rng: &mut Rng, key: String) -> Value {
    let mut task =
        PropertyMap::from([("key".into(), key.into()), ("retries".into(), rng.i64(0..3).into())]);
    task.extend(rng.bool().then(|| ("mode".into(), text(rng, "m"))));
    task.into()
}

fn fresh(rng: &mut Rng, property: &str) -> Value {
    match property {
        "labels" => vec![text(rng, "l"), text(rng, "l")].into(),
        "owner" => text(rng, "Owner"),
        "password" => text(rng, PASSWORD),
        "policy" => format!(r#"{{"allow": [{}, 9], "deny": {}}}"#, rng.u8(..3), rng.u8(..3)).into(),
        "size" => rng.i64(0..3).into(),
        "tags" => PropertyMap::from([("t0".into(), text(rng, "v"))]).into(),
        "tasks" => vec![task(rng, "k1".into()), task(rng, "k0".into())].into(),
        "tier" if rng.bool() => "basic".into(),
        "tier" => text(rng, "tier"),
        _ => text(rng, "z"),
    }
}

pub fn first_program(rng: &mut Rng) -> PropertyMap {
    let mut program = PropertyMap::from([("name".into(), "job".into())]);
    for property in PROPERTIES {
        program.extend((rng.u8(..3) > 0).then(|| (property.into(), fresh(rng, property))));
    }
    program
}

/// Changes, adds to or removes one property, or a part of it.
pub fn edit(rng: &mut Rng, job: &mut PropertyMap, property: &str) {
    match (job.get_mut(property), rng.u8(..6)) {
        (Some(_), 0) => _ = job.remove(property),
        (Some(Value::Array(items)), 1) => rng.shuffle(items),
        (Some(Value::Array(items)), 2) if items.len() > 1 => {
            _ = items.remove(rng.usize(..items.len()))
        }
        (Some(Value::Array(items)), 3) if property == "tasks" => {
            let key = format!("k{}", rng.u32(2..));
            items.insert(rng.usize(..=items.len()), task(rng, key));
        }
        (Some(Value::Array(items)), _) if property == "tasks" => {
            let index = rng.usize(..items.len());
            let key =
                items[index].as_object().and_then(|task| task["key"].as_str()).unwrap_or_default();
            items[index] = task(rng, key.to_owned());
        }
        (Some(Value::Object(tags)), 1) => _ = tags.remove("t1"),
        (Some(Value::Object(tags)), _) => {
            _ = tags.insert(format!("t{}", rng.u8(..2)), text(rng, "v"))
        }
        _ => _ = job.insert(property.into(), fresh(rng, property)),
    }
}

pub fn any_property(rng: &mut Rng) -> &'static str {
    PROPERTIES[rng.usize(..PROPERTIES.len())]
}
