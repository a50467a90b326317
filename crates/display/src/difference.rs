//! Works out which values a step changes, as a flat list of paths.

use std::collections::{BTreeMap, BTreeSet};

use plumb_model::{Diff, DiffKind, PropertyDiff};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use crate::sides::Sides;

/// One value before and after. `None` is absent.
pub(crate) struct Difference<'a> {
    pub path: PropertyPath,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Unchanged, and listed only to show what surrounds the changes.
    None,
    Changes,
    Replaces,
}

/// Names that start with `__` are a provider's or the engine's bookkeeping.
pub(crate) fn is_internal(key: &str) -> bool {
    key.starts_with("__")
}

/// What an update or a replacement changes: the provider's account, else the inputs' difference.
pub(crate) fn planned<'a>(diff: &Diff, sides: &'a Sides) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    for (path, property) in visible_details(diff, sides) {
        let old = if property.input_diff { &sides.old_inputs } else { &sides.old_outputs };
        // A provider need not echo its inputs.
        let old = lookup(old, &path).or_else(|| lookup(&sides.old_inputs, &path));
        let new = lookup(&sides.new_inputs, &path);
        // Where the program says nothing, the new value is the provider's own.
        let computed = || lookup(&sides.new_outputs, &path).or(Some(&Value::Unknown));
        let (old, new) = match property.kind {
            DiffKind::Add => (None, new.or_else(computed)),
            DiffKind::Delete => (old, None),
            DiffKind::Update if lookup(&sides.old_inputs, &path).is_some() => (old, new),
            DiffKind::Update => (old, new.or_else(computed)),
        };
        let effect = if property.replace { Effect::Replaces } else { Effect::Changes };
        compare_flagged(Difference { path, old, new, effect }, &mut found);
    }
    if found.is_empty() {
        return by_keys(diff, sides);
    }
    found
}

/// The provider's detailed diff, with everything inside one secret merged into one entry.
pub(crate) fn visible_details(diff: &Diff, sides: &Sides) -> BTreeMap<PropertyPath, PropertyDiff> {
    let mut details = BTreeMap::<_, PropertyDiff>::new();
    for (path, property) in diff.detailed.iter().flatten() {
        let visible = sides.visible_part(path);
        let kind = if visible == *path { property.kind } else { DiffKind::Update };
        details.entry(visible).or_insert(PropertyDiff { kind, ..*property }).replace |=
            property.replace;
    }
    details
}

fn by_keys<'a>(diff: &Diff, sides: &'a Sides) -> Vec<Difference<'a>> {
    let named: BTreeSet<&String> = diff.changed_keys.iter().chain(&diff.replace_keys).collect();
    let keys = match diff.changed_keys.is_empty() {
        true => Value::differing_keys(&sides.old_inputs, &sides.new_inputs).chain(named).collect(),
        false => named,
    };
    let mut found = Vec::new();
    for key in keys {
        let (mut old, new) = (sides.old_inputs.get(key), sides.new_inputs.get(key));
        if are_equivalent(old, new) {
            old = sides.old_outputs.get(key).or(old);
        }
        let effect =
            if diff.replace_keys.contains(key) { Effect::Replaces } else { Effect::Changes };
        compare_flagged(Difference { path: PropertyPath::key(key), old, new, effect }, &mut found);
    }
    found
}

/// Every difference between two sets of properties.
pub(crate) fn between<'a>(old: &'a PropertyMap, new: &'a PropertyMap) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    compare_objects(&PropertyPath::default(), old, new, Effect::Changes, &mut found);
    found
}

/// Adds the properties that no difference touches.
pub(crate) fn with_context<'a>(
    mut differences: Vec<Difference<'a>>,
    properties: &'a PropertyMap,
) -> Vec<Difference<'a>> {
    let touched: BTreeSet<&str> =
        differences.iter().filter_map(|difference| difference.path.root_key()).collect();
    let rest: Vec<_> = (properties.iter())
        .filter(|(key, _)| !touched.contains(key.as_str()))
        .map(|(key, value)| Difference {
            path: PropertyPath::key(key),
            old: Some(value),
            new: Some(value),
            effect: Effect::None,
        })
        .collect();
    differences.extend(rest);
    differences.sort_by(|a, b| a.path.root_key().cmp(&b.path.root_key()));
    differences
}

/// The value here, or the unknown that stands in for it and all around it.
fn lookup<'a>(properties: &'a PropertyMap, path: &PropertyPath) -> Option<&'a Value> {
    let root = properties.get(path.root_key()?)?;
    path.0[1..].iter().try_fold(root, |value, segment| match value {
        Value::Unknown => Some(value),
        _ => segment.child_of(value),
    })
}

fn are_equivalent(old: Option<&Value>, new: Option<&Value>) -> bool {
    old.unwrap_or(&Value::Null).equivalent(new.unwrap_or(&Value::Null))
}

/// A path that the provider flagged is listed even if we see no difference there.
fn compare_flagged<'a>(whole: Difference<'a>, found: &mut Vec<Difference<'a>>) {
    if are_equivalent(whole.old, whole.new) { found.push(whole) } else { compare(whole, found) }
}

fn compare<'a>(whole: Difference<'a>, found: &mut Vec<Difference<'a>>) {
    match (whole.old, whole.new) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            compare_objects(&whole.path, old, new, whole.effect, found);
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            compare_arrays(&whole.path, old, new, whole.effect, found);
        }
        (old, new) if are_equivalent(old, new) => {}
        _ => found.push(whole),
    }
}

fn compare_objects<'a>(
    path: &PropertyPath,
    old: &'a PropertyMap,
    new: &'a PropertyMap,
    effect: Effect,
    found: &mut Vec<Difference<'a>>,
) {
    for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let path = path.join(Segment::Key(key.clone()));
        compare(Difference { path, old: old.get(key), new: new.get(key), effect }, found);
    }
}

/// Pairs elements by position once the common end is set aside, so that one insertion or removal
/// shows as one element.
fn compare_arrays<'a>(
    path: &PropertyPath,
    old: &'a [Value],
    new: &'a [Value],
    effect: Effect,
    found: &mut Vec<Difference<'a>>,
) {
    let ends = old.iter().rev().zip(new.iter().rev());
    let common = ends.take_while(|(old, new)| old.equivalent(new)).count();
    let (old, new) = (&old[..old.len() - common], &new[..new.len() - common]);
    for index in 0..old.len().max(new.len()) {
        let path = path.join(Segment::Index(index));
        let element = Difference { path, old: old.get(index), new: new.get(index), effect };
        // Unlike a null key, a null element is something.
        if element.old.and(element.new).is_some() {
            compare(element, found);
        } else {
            found.push(element);
        }
    }
}
