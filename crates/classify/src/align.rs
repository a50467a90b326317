//! Finds each element of a list on every side, when its place says nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use plumb_value::{Value, json};

use crate::values::{Side, given, is_void};

/// One element's index on each side.
pub(crate) type Slot = [Option<usize>; 5];

type Lists<'a> = [&'a [Value]; 5];

/// The program's elements come first, in its order. Each later side is matched with the first of
/// the sides named beside it that has the element.
const MATCHING: [(Side, &[Side]); 5] = [
    (Side::Program, &[]),
    (Side::Applied, &[Side::Program]),
    (Side::Baseline, &[Side::Applied, Side::Program]),
    (Side::Remote, &[Side::Baseline, Side::Applied, Side::Program]),
    (Side::After, &[Side::Program, Side::Remote, Side::Baseline, Side::Applied]),
];

/// A field that more elements share does not tell them apart.
const MOST_CANDIDATES: usize = 32;

pub(crate) fn by_index(lists: &Lists) -> Vec<Slot> {
    let length = lists.iter().map(|list| list.len()).max().unwrap_or_default();
    (0..length).map(|index| lists.map(|list| (index < list.len()).then_some(index))).collect()
}

/// `None` if some element lacks the key, or shares it.
pub(crate) fn by_key(lists: &Lists, key: &str) -> Option<Vec<Slot>> {
    let (mut slots, mut places) = (Vec::<Slot>::new(), BTreeMap::new());
    for (side, _) in MATCHING {
        for (index, item) in lists[side as usize].iter().enumerate() {
            let value = key_of(item, key).filter(|value| !value.contains_unknowns())?;
            let place = *places.entry(json::to_revealed_text(value)).or_insert(slots.len());
            if place == slots.len() {
                slots.push(Slot::default());
            }
            if slots[place][side as usize].replace(index).is_some() {
                return None;
            }
        }
    }
    Some(slots)
}

pub(crate) fn key_of<'a>(item: &'a Value, key: &str) -> Option<&'a Value> {
    item.reveal().as_object()?.get(key).filter(|value| !value.reveal().is_null())
}

/// Equal elements pair first, and then the objects that share the most fields. Among those, the
/// model with the fewest other fields wins: a server's defaults can make a stranger look as close.
pub(crate) fn by_content(lists: &Lists) -> Vec<Slot> {
    let mut slots: Vec<Slot> = Vec::new();
    for (side, models) in MATCHING {
        let model = |slot: &Slot| {
            models.iter().find_map(|side| Some(&lists[*side as usize][slot[*side as usize]?]))
        };
        let models: Vec<&Value> =
            slots.iter().map(|slot| model(slot).unwrap_or(&Value::Null)).collect();
        let mut places = pair(lists[side as usize], &models);
        match side {
            Side::Baseline => pair_rewritten(&mut places, &slots, Side::Applied),
            Side::After => pair_rewritten(&mut places, &slots, Side::Program),
            _ => {}
        }
        for (index, place) in places.into_iter().enumerate() {
            let place = place.unwrap_or_else(|| {
                slots.push(Slot::default());
                slots.len() - 1
            });
            slots[place][side as usize] = Some(index);
        }
    }
    slots
}

/// A server that returns as many strangers as it was `sent` elements that are missing has rewritten those.
fn pair_rewritten(places: &mut [Option<usize>], slots: &[Slot], sent: Side) {
    let taken: BTreeSet<usize> = places.iter().flatten().copied().collect();
    let is_missing =
        |place: &usize| slots[*place][sent as usize].is_some() && !taken.contains(place);
    let missing: Vec<usize> = (0..slots.len()).filter(is_missing).collect();
    let strangers: Vec<_> = places.iter_mut().filter(|place| place.is_none()).collect();
    if strangers.len() == missing.len() {
        strangers.into_iter().zip(missing).for_each(|(stranger, place)| *stranger = Some(place));
    }
}

/// For each item, the place of its model.
fn pair(items: &[Value], models: &[&Value]) -> Vec<Option<usize>> {
    let mut equal: BTreeMap<String, VecDeque<usize>> = BTreeMap::new();
    for (place, model) in models.iter().enumerate() {
        equal.entry(json::to_revealed_text(model)).or_default().push_back(place);
    }
    let find = |item: &Value| equal.get_mut(&json::to_revealed_text(item))?.pop_front();
    let mut places: Vec<Option<usize>> = items.iter().map(find).collect();
    let mut taken = vec![false; models.len()];
    places.iter().flatten().for_each(|place| taken[*place] = true);

    let mut holders: BTreeMap<(&str, String), Vec<usize>> = BTreeMap::new();
    let mut sizes = vec![0_usize; models.len()];
    for (place, model) in models.iter().enumerate().filter(|(place, _)| !taken[*place]) {
        for field in traits(model) {
            holders.entry(field).or_default().push(place);
            sizes[place] += 1;
        }
    }
    let mut candidates = Vec::new();
    for (index, item) in items.iter().enumerate().filter(|(index, _)| places[*index].is_none()) {
        let mut shared: BTreeMap<usize, usize> = BTreeMap::new();
        for holders in traits(item).filter_map(|field| holders.get(&field)) {
            if holders.len() <= MOST_CANDIDATES {
                holders.iter().for_each(|place| *shared.entry(*place).or_default() += 1);
            }
        }
        candidates.extend(
            shared.into_iter().map(|(place, count)| (Reverse(count), sizes[place], index, place)),
        );
    }
    candidates.sort_unstable();
    for (_, _, index, place) in candidates {
        if places[index].is_none() && !std::mem::replace(&mut taken[place], true) {
            places[index] = Some(place);
        }
    }
    places
}

fn traits(item: &Value) -> impl Iterator<Item = (&str, String)> {
    let fields = given(Some(item)).and_then(Value::as_object).into_iter().flatten();
    fields
        .filter(|(_, value)| !is_void(Some(value)) && !value.contains_unknowns())
        .map(|(key, value)| (key.as_str(), json::to_revealed_text(value)))
}
