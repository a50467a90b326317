//! Fields whose names on the wire no published `.proto` file confirms.
//!
//! The server skips a field that it does not know, so each of these is looked for in its answer.

use plumb_provider_sdk::{Context, Error, Resource, Result, from_wire};
use serde_json::Value as Json;

use crate::DevZero;
use crate::api::id_of;

/// A final `*` stands for any ending, and a first one for any start.
const UNCONFIRMED: [&str; 14] = [
    "*ceilingpercent",
    "*floorpercent",
    "*userss",
    "allowinplacememorylimitdecrease",
    "connectorid",
    "disabled",
    "imageversion",
    "initiallimit",
    "initialrequest",
    "jvm*",
    "kedascaledobject",
    "kindfilternotin",
    "lookbackperiodseconds",
    "workloadnamesnotin",
];

/// Zero turns it off, so the server must tell that from nothing.
const ZERO_COUNTS: &str = "jvmCpuStartupFloorMillicores";

/// Maps, whose keys are the user's.
const FREE_FORM: [&str; 6] =
    ["labels", "matchLabels", "metadata", "metaData", "tags", "freeFormTags"];

fn is_unconfirmed(field: &str) -> bool {
    let field = field.to_lowercase();
    UNCONFIRMED.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => field.starts_with(start) && field.ends_with(end),
        None => field == *pattern,
    })
}

fn is_zero(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Bool(flag) => !flag,
        Json::Number(number) => number.as_f64() == Some(0.0),
        Json::String(text) => text.is_empty() || text == "0",
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.values().all(is_zero),
    }
}

fn find_dropped(sent: &Json, kept: &Json, path: &str, doubtful: bool, dropped: &mut Vec<String>) {
    match sent {
        _ if doubtful && kept.is_null() && (!is_zero(sent) || path.ends_with(ZERO_COUNTS)) => {
            dropped.push(format!("`{}`", path.trim_start_matches('.')));
        }
        Json::Object(fields) => {
            for (name, value) in
                fields.iter().filter(|(name, _)| doubtful || !FREE_FORM.contains(&name.as_str()))
            {
                let doubtful = doubtful || is_unconfirmed(name);
                find_dropped(value, &kept[name], &format!("{path}.{name}"), doubtful, dropped);
            }
        }
        Json::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                find_dropped(item, &kept[at], &format!("{path}[{at}]"), doubtful, dropped);
            }
        }
        _ => {}
    }
}

/// Fails if the server's copy lacks such a field that was sent.
pub(crate) fn confirm(sent: &Json, kept: &Json) -> Result<()> {
    let mut dropped = Vec::new();
    find_dropped(sent, kept, "", false, &mut dropped);
    if dropped.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("the server did not keep {}", dropped.join(", ")))
        .with_hint("it may not know the field under that name; leave it out"))
}

/// The ID and the object that a write answered with. They are saved even if a field was dropped.
pub(crate) fn written<R: Resource<Provider = DevZero>>(
    sent: &Json,
    kept: &Json,
    id_key: &str,
    cx: &Context,
) -> Result<(String, R)> {
    let (id, object) = (id_of(kept, id_key)?, from_wire(kept)?);
    cx.save(&id, &object);
    confirm(sent, kept).map(|()| (id, object))
}
