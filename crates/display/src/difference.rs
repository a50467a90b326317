//! Works out which values a step changes, as a flat list of paths.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use plumb_drift::{FieldPath, Part};
use plumb_model::{Diff, DiffKind, PropertyDiff};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use crate::alignment::align;
use crate::sides::Sides;

/// One value before and after. `None` is absent.
#[derive(Clone)]
pub(crate) struct Difference<'a> {
    pub path: FieldPath,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    pub effect: Effect,
    /// Why it differs, ready for the end of its line.
    pub comment: Option<Rc<str>>,
}

impl<'a> Difference<'a> {
    pub fn new(
        path: FieldPath,
        old: Option<&'a Value>,
        new: Option<&'a Value>,
        effect: Effect,
    ) -> Self {
        Difference { path, old, new, effect, comment: None }
    }

    fn child(&self, part: Part, old: Option<&'a Value>, new: Option<&'a Value>) -> Self {
        let path = FieldPath(self.path.0.iter().cloned().chain([part]).collect());
        Difference { path, old, new, effect: self.effect, comment: self.comment.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Unchanged, and listed only to show what surrounds the changes.
    None,
    Changes,
    Replaces,
    /// Beside its other differences, the elements of this list are in another order.
    Reorders,
}

/// Names that start with `__` are a provider's or the engine's bookkeeping.
pub(crate) fn is_internal(key: &str) -> bool {
    key.starts_with("__")
}

/// What an update or a replacement changes: the provider's account, else the inputs' difference.
pub(crate) fn planned<'a>(diff: &Diff, sides: &'a Sides) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    for (path, property) in whole_lists(visible_details(diff, sides), sides) {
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
        compare_flagged(Difference::new((&path).into(), old, new, effect), &mut found);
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
        compare_flagged(Difference::new(top_level(key), old, new, effect), &mut found);
    }
    found
}

/// Every difference between two sets of properties.
pub(crate) fn between<'a>(old: &'a PropertyMap, new: &'a PropertyMap) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    let whole = Difference::new(FieldPath::default(), None, None, Effect::Changes);
    compare_objects(&whole, old, new, Equality::Loose, &mut found);
    found
}

/// Every difference between two documents, in which a null is not the same as nothing.
pub(crate) fn within<'a>(old: &'a Value, new: &'a Value) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    let whole = Difference::new(FieldPath::default(), Some(old), Some(new), Effect::Changes);
    compare(whole, Equality::Exact, &mut found);
    found
}

fn top_level(key: &str) -> FieldPath {
    FieldPath(vec![Part::Key(key.to_owned())])
}

/// A provider that goes by position flags every element after one that was added or removed. Such
/// a list is compared whole instead.
fn whole_lists(
    details: BTreeMap<PropertyPath, PropertyDiff>,
    sides: &Sides,
) -> BTreeMap<PropertyPath, PropertyDiff> {
    let mut merged = BTreeMap::<_, PropertyDiff>::new();
    for (path, property) in details {
        let lists = (0..path.0.len()).filter(|at| matches!(path.0[*at], Segment::Index(_)));
        let resized = lists.map(|at| PropertyPath(path.0[..at].to_vec())).find(|list| {
            let length = |side| lookup(side, list)?.as_array().map(<[_]>::len);
            length(&sides.old_inputs)
                .zip(length(&sides.new_inputs))
                .is_some_and(|(old, new)| old != new)
        });
        let whole = PropertyDiff { kind: DiffKind::Update, input_diff: true, ..property };
        let (path, entry) = resized.map_or((path, property), |list| (list, whole));
        merged.entry(path).or_insert(entry).replace |= property.replace;
    }
    merged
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
        .map(|(key, value)| Difference::new(top_level(key), Some(value), Some(value), Effect::None))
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

pub(crate) fn are_equivalent(old: Option<&Value>, new: Option<&Value>) -> bool {
    old.unwrap_or(&Value::Null).equivalent(new.unwrap_or(&Value::Null))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Equality {
    /// As between properties: a null key equals an absent one.
    Loose,
    Exact,
}

impl Equality {
    pub fn holds(self, old: &Value, new: &Value) -> bool {
        if self == Equality::Exact { old == new } else { old.equivalent(new) }
    }
}

/// A path that was flagged is listed even if we see no difference there.
pub(crate) fn compare_flagged<'a>(whole: Difference<'a>, found: &mut Vec<Difference<'a>>) {
    if are_equivalent(whole.old, whole.new) {
        found.push(whole)
    } else {
        compare(whole, Equality::Loose, found)
    }
}

fn compare<'a>(whole: Difference<'a>, equal: Equality, found: &mut Vec<Difference<'a>>) {
    match (whole.old, whole.new) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            compare_objects(&whole, old, new, equal, found);
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            compare_arrays(&whole, old, new, equal, found);
        }
        (Some(old), Some(new)) if equal.holds(old, new) => {}
        _ => found.push(whole),
    }
}

fn compare_objects<'a>(
    whole: &Difference<'a>,
    old: &'a PropertyMap,
    new: &'a PropertyMap,
    equal: Equality,
    found: &mut Vec<Difference<'a>>,
) {
    for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (old.get(key), new.get(key));
        if equal == Equality::Exact || !are_equivalent(old, new) {
            compare(whole.child(Part::Key(key.clone()), old, new), equal, found);
        }
    }
}

fn compare_arrays<'a>(
    whole: &Difference<'a>,
    old: &'a [Value],
    new: &'a [Value],
    equal: Equality,
    found: &mut Vec<Difference<'a>>,
) {
    let alignment = align(old, new, equal);
    for (from, to) in alignment.pairs {
        let part = Part::Index(to.or(from).unwrap_or_default());
        compare(whole.child(part, from.map(|at| &old[at]), to.map(|at| &new[at])), equal, found);
    }
    if alignment.reordered {
        found.push(Difference { effect: Effect::Reorders, ..whole.clone() });
    }
}
