//! What holds for any values. A failure names its seed.

use fastrand::Rng;
use plumb_classify::{Guide, Subject, Written, advance};
use plumb_drift::{Entry, FieldPath, Part, Profile, Reason, RuleSet};
use plumb_value::{PropertyMap, PropertyPath, Value};

use crate::{TYPE, differences, naive_diff, plan, rules};

const SEEDS: u64 = 1500;
const KEYS: [&str; 3] = ["a", "b", "c"];

fn value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 3 } else { 6 }) {
        0 => rng.bool().into(),
        1 => rng.i64(0..3).into(),
        2 => ["", "plum", "pear"][rng.usize(..3)].into(),
        3 => (0..rng.usize(1..4)).map(|_| value(rng, depth - 1)).collect::<Vec<_>>().into(),
        _ => object(rng, depth - 1).into(),
    }
}

/// Never empty, since an empty collection is rightly taken for an absent one.
fn object(rng: &mut Rng, depth: u8) -> PropertyMap {
    (0..rng.usize(1..4)).map(|_| (KEYS[rng.usize(..3)].to_owned(), value(rng, depth))).collect()
}

fn mutate(rng: &mut Rng, target: &mut Value) {
    let key = KEYS[rng.usize(..3)];
    match (&mut *target, rng.u8(..5)) {
        (Value::Object(map), 0) if map.len() > 1 => _ = map.remove(key),
        (Value::Object(map), _) => match map.get_mut(key) {
            Some(item) => mutate(rng, item),
            None => _ = map.insert(key.to_owned(), value(rng, 1)),
        },
        (Value::Array(items), 0) => rng.shuffle(items),
        (Value::Array(items), 1) => items.push(value(rng, 1)),
        (Value::Array(items), _) => {
            let index = rng.usize(..items.len());
            mutate(rng, &mut items[index]);
        }
        _ => *target = value(rng, 1),
    }
}

fn mutated(rng: &mut Rng, map: &PropertyMap) -> PropertyMap {
    let mut value = Value::Object(map.clone());
    (0..rng.usize(..4)).for_each(|_| mutate(rng, &mut value));
    value.as_object().unwrap().clone()
}

struct Case {
    applied: PropertyMap,
    program: PropertyMap,
    baseline: PropertyMap,
    remote: PropertyMap,
    rules: RuleSet,
}

impl Case {
    fn subject(&self) -> Subject<'_> {
        Subject {
            applied: &self.applied,
            program: &self.program,
            remote: &self.remote,
            baseline: Some(&self.baseline),
        }
    }
}

fn for_all(kinds: &[&str], check: impl Fn(&mut Rng, Case) -> bool) {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let applied = object(rng, 3);
        let (program, baseline) = (mutated(rng, &applied), mutated(rng, &applied));
        let rule = |kind: &&str| {
            format!("{kind}: [{{path: '{}'}}]", ["", "a", "b.c", "*[*]"][rng.usize(..4)])
        };
        let text = kinds.iter().map(rule).collect::<Vec<_>>().join(", ");
        let case = Case {
            remote: mutated(rng, &baseline),
            rules: rules(&text),
            applied,
            program,
            baseline,
        };
        let shown = format!("{text}\n{:?}", case.subject());
        assert!(check(rng, case), "seed {seed}: {shown}");
    }
}

/// An element of a list without order may be anywhere in it.
fn touches(entry: &Entry, path: &PropertyPath) -> bool {
    let ordered = entry.path.0.iter().take_while(|part| !matches!(part, Part::Element { .. }));
    let own = FieldPath(ordered.cloned().collect()).property_path();
    own.contains(path) || path.contains(&own)
}

const ALL_BUT_KEYS: [&str; 3] =
    ["ignore_remote_additions", "backend_defaults", "ignore_remote_changes"];

#[test]
fn every_difference_has_an_entry_and_every_change_a_reason() {
    for_all(&ALL_BUT_KEYS, |_, case| {
        let (entries, changes) = plan(case.subject(), &case.rules);
        let is_explained = |path: &PropertyPath| entries.iter().any(|entry| touches(entry, path));
        differences(&case.remote, &case.program).iter().all(is_explained)
            && changes == entries.iter().any(|entry| !entry.is_skip())
            && entries.iter().all(|entry| entry.reason != Reason::ProviderRequested)
    });
}

#[test]
fn no_rule_hides_a_change_in_the_program() {
    for_all(&ALL_BUT_KEYS, |_, case| {
        let (entries, _) = plan(case.subject(), &case.rules);
        differences(&case.applied, &case.program).iter().all(|path| {
            let is_accounted_for = |entry: &Entry| {
                let is_order = entry.note.as_deref() == Some("the order does not count");
                !entry.is_skip() || entry.reason == Reason::RemoteAlreadySet || is_order
            };
            path.get(&case.remote) == path.get(&case.program)
                || entries.iter().any(|entry| touches(entry, path) && is_accounted_for(entry))
        })
    });
}

#[test]
fn an_edit_by_hand_to_a_declared_value_is_never_skipped() {
    for_all(&ALL_BUT_KEYS[..2], |_, case| {
        let subject = Subject { program: &case.applied, ..case.subject() };
        let (entries, _) = plan(subject, &case.rules);
        let is_declared = |path: &&PropertyPath| {
            let declared = path.get(&case.applied);
            declared.as_ref().is_some_and(|value| value.as_object().is_none())
                && declared != path.get(&case.remote)
        };
        let edits = differences(&case.baseline, &case.remote);
        edits
            .iter()
            .filter(is_declared)
            .all(|path| entries.iter().any(|entry| touches(entry, path) && !entry.is_skip()))
    });
}

#[test]
fn whatever_a_create_returns_the_second_plan_is_empty() {
    for_all(&["keyed_lists"], |rng, case| {
        let (none, profile, remote) =
            (PropertyMap::new(), Profile::default(), mutated(rng, &case.program));
        let guide = Guide::new(&case.rules, &profile, TYPE, "b");
        let create =
            Subject { applied: &none, program: &case.program, remote: &none, baseline: None };
        let next = advance(
            create,
            &guide,
            &naive_diff(&none, &case.program),
            Written { remote: &remote, reply: None },
        );
        let second = Subject {
            applied: &next.applied,
            program: &case.program,
            remote: &remote,
            baseline: Some(&next.baseline),
        };
        !plan(second, &case.rules).1
    });
}

#[test]
fn the_order_of_a_keyed_list_never_counts() {
    let keyed = rules("keyed_lists: [{path: list, key: id}]");
    for_all(&[], |rng, case| {
        let element = |(id, mut map): (i64, PropertyMap)| {
            map.insert("id".into(), id.into());
            Value::from(map)
        };
        let mut items: Vec<Value> =
            (0..).zip([case.applied, case.program, case.remote]).map(element).collect();
        let [applied, program, remote, baseline] = [(); 4].map(|()| {
            rng.shuffle(&mut items);
            PropertyMap::from([("list".to_owned(), items.clone().into())])
        });
        !plan(
            Subject {
                applied: &applied,
                program: &program,
                remote: &remote,
                baseline: Some(&baseline),
            },
            &keyed,
        )
        .1
    });
}

#[test]
fn a_secret_changes_no_verdict_and_shows_neither_keys_nor_values() {
    for_all(&ALL_BUT_KEYS, |_, mut case| {
        let (_, changes) = plan(case.subject(), &case.rules);
        for map in [&mut case.applied, &mut case.program] {
            for key in KEYS {
                map.entry(key.to_owned()).and_modify(|value| *value = value.clone().into_secret());
            }
        }
        let (entries, secret_changes) = plan(case.subject(), &case.rules);
        let is_declared = |entry: &&Entry| {
            [&case.applied, &case.program]
                .iter()
                .any(|map| map.contains_key(entry.path.root_key().unwrap()))
        };
        let is_hidden = |entry: &Entry| {
            entry.path.0.len() == 1
                && [&entry.old, &entry.new, &entry.remote]
                    .into_iter()
                    .flatten()
                    .all(Value::is_secret)
        };
        changes == secret_changes && entries.iter().filter(is_declared).all(is_hidden)
    });
}
