//! The classifier, through its public functions.
#![allow(clippy::unwrap_used)]

mod cases;
mod kubernetes;
mod properties;

use plumb_classify::{Flags, Guide, Subject, classify};
use plumb_drift::{Action, Entry, Profile, RuleSet};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

const TYPE: &str = "a:index:B";

fn rules(text: &str) -> RuleSet {
    RuleSet::from_mapping("a", format!("[{{type: '{TYPE}', {text}}}]").into()).unwrap()
}

/// The deepest paths at which two maps differ; lists of unequal length differ whole.
fn differences(a: &PropertyMap, b: &PropertyMap) -> Vec<PropertyPath> {
    fn walk(
        path: PropertyPath,
        a: Option<&Value>,
        b: Option<&Value>,
        found: &mut Vec<PropertyPath>,
    ) {
        let segments: Vec<Segment> = match (a.map(Value::reveal), b.map(Value::reveal)) {
            (Some(a), Some(b)) if a.equivalent(b) => return,
            (Some(Value::Object(a)), Some(Value::Object(b))) => {
                Value::differing_keys(a, b).cloned().map(Segment::Key).collect()
            }
            (Some(Value::Array(a)), Some(Value::Array(b))) if a.len() == b.len() => {
                (0..a.len()).map(Segment::Index).collect()
            }
            _ => return found.push(path),
        };
        for segment in segments {
            let [a, b] = [a, b].map(|side| segment.child_of(side?));
            walk(path.join(segment), a, b, found);
        }
    }
    let mut found = Vec::new();
    for key in Value::differing_keys(a, b) {
        walk(PropertyPath::key(key), a.get(key), b.get(key), &mut found);
    }
    found
}

fn naive_diff(old: &PropertyMap, new: &PropertyMap) -> Flags {
    differences(old, new).into_iter().map(|path| (path, Action::Update)).collect()
}

/// The entries, and whether a provider with a naive diff ends up with anything to do.
fn plan(subject: Subject, rules: &RuleSet) -> (Vec<Entry>, bool) {
    let (profile, first) = (Profile::default(), naive_diff(subject.remote, subject.program));
    let mut classified = classify(subject, &Guide::new(rules, &profile, TYPE, "b"), &first);
    let Some(revision) = classified.second_diff(true) else {
        return (classified.entries(), !first.is_empty());
    };
    let mut old = subject.remote.clone();
    old.extend(revision.old.into_iter().map(|(key, value)| (key, value.unwrap_or_default())));
    let second = naive_diff(&old, &revision.inputs);
    let changes = !second.is_empty() | !classified.review(second).is_empty();
    (classified.entries(), changes)
}
