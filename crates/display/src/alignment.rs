//! Pairs the elements of two lists, so that one edit shows as one element wherever it has moved.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use plumb_value::{Value, json};

use crate::difference::Equality;

/// Comparing each edited element with each other takes quadratic time, so more go by position.
const MAX_COMPARISONS: usize = 10_000;

pub(crate) struct Alignment {
    /// The old and new places of the elements that differ. `None` is absent.
    pub pairs: Vec<(Option<usize>, Option<usize>)>,
    /// The equal elements are in another order too.
    pub reordered: bool,
}

pub(crate) fn align(old: &[Value], new: &[Value], equal: Equality) -> Alignment {
    let ends = old.iter().rev().zip(new.iter().rev());
    let common = ends.take_while(|(old, new)| equal.holds(old, new)).count();
    let (old, new) = (&old[..old.len() - common], &new[..new.len() - common]);
    // Where a secret went would tell which others it equals.
    if old.iter().chain(new).any(Value::is_secret) {
        return by_position(old, new);
    }
    let mut places = BTreeMap::<String, VecDeque<usize>>::new();
    for (index, item) in old.iter().enumerate() {
        places.entry(json::to_revealed_text(item)).or_default().push_back(index);
    }
    let (mut kept, mut added) = (Vec::new(), Vec::new());
    for (index, item) in new.iter().enumerate() {
        let twins = places.get_mut(&json::to_revealed_text(item));
        match twins.and_then(|twins| twins.pop_front_if(|twin| equal.holds(&old[*twin], item))) {
            Some(twin) => kept.push(twin),
            None => added.push(index),
        }
    }
    let mut removed: BTreeSet<usize> = places.into_values().flatten().collect();
    if added.is_empty() && removed.is_empty() {
        return by_position(old, new);
    }
    let edited = pair_edited(old, new, &removed, &added);
    edited.values().for_each(|index| _ = removed.remove(index));
    let mut pairs = Vec::new();
    for index in added {
        let in_place = || removed.remove(&index).then_some(index);
        pairs.push((edited.get(&index).copied().or_else(in_place), Some(index)));
    }
    pairs.extend(removed.into_iter().map(|index| (Some(index), None)));
    pairs.sort_by_key(|(old, new)| (new.or(*old), new.is_some()));
    Alignment { pairs, reordered: !kept.is_sorted() }
}

fn by_position(old: &[Value], new: &[Value]) -> Alignment {
    let within = |index, items: &[Value]| (index < items.len()).then_some(index);
    let pairs = (0..old.len().max(new.len())).map(|index| (within(index, old), within(index, new)));
    Alignment { pairs: pairs.collect(), reordered: false }
}

/// For each added object, the removed one that it was, if they share at least half of their fields.
fn pair_edited(
    old: &[Value],
    new: &[Value],
    removed: &BTreeSet<usize>,
    added: &[usize],
) -> BTreeMap<usize, usize> {
    let mut candidates = Vec::new();
    for from in removed.iter().take_while(|_| removed.len() * added.len() <= MAX_COMPARISONS) {
        for to in added {
            let Some((old, new)) = old[*from].as_object().zip(new[*to].as_object()) else {
                continue;
            };
            let differing = Value::differing_keys(old, new).count();
            if differing * 2 <= old.len().max(new.len()) {
                candidates.push((differing, from.abs_diff(*to), *from, *to));
            }
        }
    }
    candidates.sort_unstable();
    let (mut edited, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (_, _, from, to) in candidates {
        if !edited.contains_key(&to) && taken.insert(from) {
            edited.insert(to, from);
        }
    }
    edited
}
