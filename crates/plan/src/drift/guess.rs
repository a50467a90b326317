//! Inputs that look removed while a provider's configuration is unknown. No check has run then, so
//! each may be the user's edit or a default that the last check filled in.

use plumb_drift::{Action, Entry, Reason};
use plumb_schema::ResourceSchema;
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, PropertyPath, Segment, Urn, Value};

use crate::run::Run;

/// Where a bridged provider lists the properties of an object that it filled in.
const DEFAULTS_KEY: &str = "__defaults";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Origin {
    Program,
    /// The next check will fill it in again.
    Default,
}

impl Run {
    /// Leaves as the user's edit only the removals that are known to be that.
    pub(super) async fn doubt_removals(
        &self,
        old: &ResourceState,
        provider: &Urn,
        reasons: &mut [Entry],
    ) {
        let mut schema = None;
        for entry in reasons.iter_mut().filter(|entry| entry.new.is_none() && !entry.is_skip()) {
            let path = entry.path.property_path();
            let mut origin = by_inputs(&old.inputs, &path);
            if let (None, [Segment::Key(key)], Some(value)) = (origin, &path.0[..], &entry.old) {
                if schema.is_none() {
                    let package = self.schema_for(old).await;
                    schema =
                        Some(package.and_then(|it| it.resource(old.type_token.as_str()).ok()?));
                }
                origin = schema.iter().flatten().find_map(|schema| by_schema(schema, key, value));
            }
            if origin == Some(Origin::Program) {
                continue;
            }
            (entry.reason, entry.cause) = (Reason::Unknown, Some(provider.clone()));
            // Some providers fill in every switch and text that the program leaves out.
            let is_blank =
                path.0.len() == 1 && [Some(false.into()), Some("".into())].contains(&entry.old);
            if entry.action == Action::Update && (origin.is_some() || is_blank) {
                entry.action = Action::Skip;
            }
        }
    }
}

fn by_inputs(inputs: &PropertyMap, path: &PropertyPath) -> Option<Origin> {
    let mut origin = None;
    for (depth, segment) in path.0.iter().enumerate() {
        let Segment::Key(key) = segment else {
            // No default adds to a list that the program sets.
            origin = origin.or((depth + 1 == path.0.len()).then_some(Origin::Program));
            continue;
        };
        let list = PropertyPath(path.0[..depth].to_vec()).join(Segment::Key(DEFAULTS_KEY.into()));
        let Some(list) = list.get(inputs) else { continue };
        let Some(names) = list.reveal().as_array() else { continue };
        if names.iter().any(|name| name.reveal().as_str() == Some(key)) {
            return Some(Origin::Default);
        }
        origin = Some(Origin::Program);
    }
    origin
}

/// A value that equals its default stays, whoever wrote it. With no default in the schema, the
/// provider may still have one.
fn by_schema(schema: &ResourceSchema, key: &str, value: &Value) -> Option<Origin> {
    let property = schema.inputs.properties.get(key)?;
    let default =
        property.default.as_ref().filter(|_| property.default_from_environment.is_empty())?;
    Some(if default.equivalent(value.reveal()) { Origin::Default } else { Origin::Program })
}

#[cfg(test)]
mod tests {
    use plumb_value::json;

    use super::*;

    #[test]
    fn the_stored_inputs_tell_who_set_a_value_only_if_they_list_their_defaults() {
        let origin = |inputs: &str, path: &str| {
            let inputs = json::from_plain(&inputs.parse().unwrap());
            by_inputs(inputs.as_object().unwrap(), &path.parse().unwrap())
        };
        let listed = r#"{"__defaults": ["name"], "name": "a-1", "public": false, "tags": {"a": ""},
            "rules": [{"__defaults": ["port"], "port": 80, "open": false}]}"#;
        for path in ["name", "rules[0].port"] {
            assert_eq!(origin(listed, path), Some(Origin::Default), "{path}");
        }
        for path in ["public", "tags.a", "rules[0].open", "rules[0]"] {
            assert_eq!(origin(listed, path), Some(Origin::Program), "{path}");
        }
        let plain = r#"{"public": false, "rules": [{"port": 80}]}"#;
        assert_eq!(["public", "rules[0].port"].map(|path| origin(plain, path)), [None, None]);
        assert_eq!(origin(plain, "rules[0]"), Some(Origin::Program));
    }
}
