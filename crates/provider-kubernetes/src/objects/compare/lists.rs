//! Lists: as one value, or element by element where the server keys them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use plumb_model::DiffKind;
use plumb_value::json::to_revealed_text;
use plumb_value::{Segment, Value};

use super::{Grounds, Place, Sides, Walk, Whole, items};
use crate::objects::ownership::{ListType, Owners};
use crate::tree::{child, is_unknown};

impl Walk {
    pub(super) fn list(&mut self, sides: Sides, mut place: Place) {
        let (wanted, applied, live) =
            (items(Some(sides.wanted)), items(sides.applied), items(sides.live));
        let list_type = place.owners.list_type();
        if !matches!(list_type, ListType::Atomic) {
            return self.keyed_list(sides, &list_type, &place);
        }
        if place.whole == Whole::No {
            place.whole = if place.is_ours() { Whole::Ours } else { Whole::Other };
        }
        // Admission may have added elements, as it adds tolerations to a pod.
        let is_settled = place.whole == Whole::Ours && sides.was_applied();
        if wanted.len() != live.len() {
            if !is_settled {
                self.note_value(sides.live, Grounds::Differs);
            }
            return;
        }
        let (start, is_aligned) = (self.changes.len(), applied.len() == wanted.len());
        for (index, (wanted, live)) in wanted.iter().zip(live).enumerate() {
            let sides = Sides { wanted, applied: applied.get(index), live: Some(live) };
            let place = Place { owners: Owners::default(), ..place };
            self.within(Segment::Index(index), |walk| walk.value(sides, place));
        }
        if !is_aligned
            && !applied.is_empty()
            && place.whole == Whole::Ours
            && self.changes.len() == start
        {
            self.note_value(sides.live, Grounds::Differs);
        }
    }

    fn keyed_list(&mut self, sides: Sides, list_type: &ListType, place: &Place) {
        let (wanted, applied, live) =
            (items(Some(sides.wanted)), items(sides.applied), items(sides.live));
        let (mut positions, mut as_applied) =
            (pair(wanted, live, list_type), vec![None; live.len()]);
        for (index, position) in pair(applied, live, list_type).into_iter().enumerate() {
            position.into_iter().for_each(|position| as_applied[position] = Some(&applied[index]));
        }
        let owners = |index: usize| place.owners.element(list_type, &live[index]);
        let mut is_wanted = vec![false; live.len()];
        positions.iter().flatten().for_each(|index| is_wanted[*index] = true);
        let is_dropped = |index: &usize| {
            !is_wanted[*index] && as_applied[*index].is_some() && owners(*index).is_ours()
        };
        let mut dropped: BTreeSet<usize> = (0..live.len()).filter(is_dropped).collect();
        // A new element in the place of a dropped one is an edit of its key.
        for (index, position) in positions.iter_mut().enumerate() {
            *position = position.or_else(|| dropped.take(&index));
        }
        let is_in_order = matches!(list_type, ListType::Set) || positions.is_sorted();
        if positions.contains(&None) || !dropped.is_empty() || !is_in_order {
            dropped.extend(positions.into_iter().flatten());
            let found: Vec<_> = dropped.into_iter().map(|index| live[index].clone()).collect();
            let grounds =
                if wanted.iter().any(is_unknown) { Grounds::Unknown } else { Grounds::Differs };
            return self.note(DiffKind::Update, Some(found.into()), grounds);
        }
        for (index, position) in positions.into_iter().flatten().enumerate() {
            let applied = as_applied[position];
            let sides = Sides { wanted: &wanted[index], applied, live: Some(&live[position]) };
            let place = Place { owners: owners(position), ..*place };
            self.within_each(Segment::Index(index), Segment::Index(position), |walk| {
                walk.value(sides, place)
            });
        }
    }
}

/// For each of `elements`, the index of the one in `others` that has its key.
fn pair(elements: &[Value], others: &[Value], list_type: &ListType) -> Vec<Option<usize>> {
    let key = |element: &Value| match list_type {
        ListType::Keyed(keys) => keys.iter().map(|key| key_text(element, key)).collect(),
        _ => vec![Some(to_revealed_text(element))],
    };
    let mut unpaired: BTreeMap<Vec<Option<String>>, VecDeque<usize>> = BTreeMap::new();
    others
        .iter()
        .enumerate()
        .for_each(|(index, other)| unpaired.entry(key(other)).or_default().push_back(index));
    let keys: Vec<_> = elements.iter().map(key).collect();
    let mut pairs: Vec<_> = keys.iter().map(|key| unpaired.get_mut(key)?.pop_front()).collect();
    // The server gives a default to a key field that was left out.
    for (key, pair) in keys.iter().zip(&mut pairs) {
        if pair.is_none() && key.contains(&None) && key.iter().any(Option::is_some) {
            let fits = |other: &[Option<String>]| {
                key.iter().zip(other).all(|(own, other)| own.is_none() || own == other)
            };
            *pair = unpaired
                .iter_mut()
                .filter(|(other, _)| fits(other))
                .find_map(|(_, rest)| rest.pop_front());
        }
    }
    pairs
}

fn key_text(element: &Value, key: &str) -> Option<String> {
    let default = || (key == "protocol").then(|| "\"TCP\"".to_owned());
    child(element, key).map(to_revealed_text).or_else(default)
}
