//! The engine's part of a diff: comparing inputs, `replaceOnChanges`, and drift.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_model::{Diff, DiffKind, DiffRequest, PropertyDiff};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

/// In `replaceOnChanges`, this stands for having half failed.
pub(crate) const INIT_ERROR_PATH: &str = "#initerror";

pub(crate) fn request(
    old: &ResourceState,
    inputs: Arc<PropertyMap>,
    ignore_changes: &[PropertyPath],
) -> DiffRequest {
    DiffRequest {
        urn: old.urn.clone(),
        id: old.id.clone().unwrap_or_default(),
        old_inputs: Arc::clone(&old.inputs),
        old_outputs: Arc::clone(&old.outputs),
        inputs,
        ignore_changes: ignore_changes.to_vec(),
    }
}

/// Compares the inputs where the provider did not say whether anything changed.
pub(crate) fn settle(diff: Diff, old: &PropertyMap, new: &PropertyMap) -> Diff {
    match diff.changed {
        Some(true) => diff,
        Some(false) => Diff {
            changed: Some(false),
            delete_before_replace: diff.delete_before_replace,
            ..Diff::default()
        },
        None if diff.replaces() => Diff { changed: Some(true), ..diff },
        None => Diff { delete_before_replace: diff.delete_before_replace, ..compare(old, new) },
    }
}

pub(crate) fn compare(old: &PropertyMap, new: &PropertyMap) -> Diff {
    let mut detailed = BTreeMap::new();
    let changed_keys: BTreeSet<&String> = Value::differing_keys(old, new).collect();
    for key in &changed_keys {
        compare_values(PropertyPath::key(*key), old.get(*key), new.get(*key), &mut detailed);
    }
    Diff {
        changed: Some(!changed_keys.is_empty()),
        changed_keys: changed_keys.into_iter().cloned().collect(),
        detailed: Some(detailed).filter(|detailed| !detailed.is_empty()),
        ..Diff::default()
    }
}

/// Secrets are compared whole, since even their keys are hidden.
fn compare_values(
    path: PropertyPath,
    old: Option<&Value>,
    new: Option<&Value>,
    detailed: &mut BTreeMap<PropertyPath, PropertyDiff>,
) {
    let kind = match (old, new) {
        (Some(old), Some(new)) if old.equivalent(new) => return,
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in Value::differing_keys(old, new) {
                compare_values(
                    path.join(Segment::Key(key.clone())),
                    old.get(key),
                    new.get(key),
                    detailed,
                );
            }
            return;
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            for index in 0..old.len().max(new.len()) {
                compare_values(
                    path.join(Segment::Index(index)),
                    old.get(index),
                    new.get(index),
                    detailed,
                );
            }
            return;
        }
        (None | Some(Value::Null), Some(_)) => DiffKind::Add,
        (_, None | Some(Value::Null)) => DiffKind::Delete,
        _ => DiffKind::Update,
    };
    detailed.insert(path, PropertyDiff { kind, replace: false, input_diff: true });
}

pub(crate) fn apply_replace_on_changes(
    diff: &mut Diff,
    paths: &[PropertyPath],
    old: &ResourceState,
    inputs: &PropertyMap,
) {
    let init_error = PropertyPath::key(INIT_ERROR_PATH);
    if !old.init_errors.is_empty() && paths.iter().any(|path| path.contains(&init_error)) {
        diff.changed = Some(true);
        diff.replace_keys.push(INIT_ERROR_PATH.to_owned());
    }
    if paths.is_empty() || diff.changed != Some(true) {
        return;
    }
    // A provider's diff can be coarser than the option's path; the inputs then tell.
    let by_inputs = compare(&old.inputs, inputs).detailed.unwrap_or_default();
    let inputs_differ_at = |path: &PropertyPath| {
        by_inputs.keys().any(|changed| path.contains(changed))
            || !path
                .get(&old.inputs)
                .unwrap_or_default()
                .equivalent(&path.get(inputs).unwrap_or_default())
    };
    let forces = |changed: &PropertyPath| {
        paths.iter().any(|path| {
            path.contains(changed) || (changed.contains(path) && inputs_differ_at(path))
        })
    };
    let mut keys: BTreeSet<String> = diff.replace_keys.drain(..).collect();
    match &mut diff.detailed {
        Some(detailed) if !detailed.is_empty() => {
            for (path, property) in detailed.iter_mut().filter(|(path, _)| forces(path)) {
                property.replace = true;
                keys.extend(path.root_key().map(str::to_owned));
            }
        }
        _ if diff.changed_keys.is_empty() => {
            keys.extend(
                by_inputs
                    .keys()
                    .filter(|path| forces(path))
                    .filter_map(|path| path.root_key().map(str::to_owned)),
            );
        }
        _ => keys.extend(
            diff.changed_keys.iter().filter(|key| forces(&PropertyPath::key(*key))).cloned(),
        ),
    }
    diff.replace_keys = keys.into_iter().collect();
}

/// Turns "what would restore the old inputs" into "what drifted from them".
pub(crate) fn invert(mut diff: Diff) -> Diff {
    diff.replace_keys.clear();
    for property in diff.detailed.iter_mut().flat_map(BTreeMap::values_mut) {
        property.replace = false;
        property.kind = match property.kind {
            DiffKind::Add => DiffKind::Delete,
            DiffKind::Delete => DiffKind::Add,
            DiffKind::Update => DiffKind::Update,
        };
    }
    diff
}

/// The properties that force a replacement, or else those that change, for a message.
pub(crate) fn name_properties(diff: &Diff) -> String {
    let replacing = diff.replaces();
    let keys = if replacing { &diff.replace_keys } else { &diff.changed_keys };
    let detailed =
        diff.detailed.iter().flatten().filter(|(_, property)| property.replace || !replacing);
    let names: BTreeSet<&str> = keys
        .iter()
        .map(String::as_str)
        .chain(detailed.filter_map(|(path, _)| path.root_key()))
        .collect();
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
