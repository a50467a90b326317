//! Puts entries after those that they refer to.
//!
//! A run that stops early, or skips resources, leaves entries that describe two versions of the
//! program. Their references can point forwards, and can even form a cycle.

use std::sync::Arc;

use plumb_value::Urn;

use crate::{EntryId, Link, ResourceState};

/// An entry, and whether this run wrote it. A cycle is broken at one that it did not.
pub(crate) struct Placed {
    pub id: EntryId,
    pub state: Arc<ResourceState>,
    pub current: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Waiting,
    Open,
    Done,
}

/// An entry being visited, with the references that it still has to follow, the current one last.
struct Frame {
    entry: usize,
    remaining: Vec<(Link, Urn)>,
}

/// A stable topological sort: entries already in order stay as they are.
pub(crate) fn sort(mut entries: Vec<Placed>) -> Vec<(EntryId, Arc<ResourceState>)> {
    let mut by_urn: Vec<usize> = (0..entries.len()).collect();
    by_urn.sort_by_key(|index| &entries[*index].state.urn);
    let mut visits = vec![Visit::Waiting; entries.len()];
    let mut sorted = Vec::with_capacity(entries.len());
    let mut stack: Vec<Frame> = Vec::new();
    for start in 0..entries.len() {
        while visits[start] != Visit::Done {
            let Some(frame) = stack.last_mut() else {
                stack.push(open(start, &entries, &mut visits));
                continue;
            };
            let Some((link, urn)) = frame.remaining.last() else {
                visits[frame.entry] = Visit::Done;
                sorted.push((entries[frame.entry].id, Arc::clone(&entries[frame.entry].state)));
                stack.pop();
                continue;
            };
            let provider =
                entries[frame.entry].state.provider.as_ref().filter(|_| *link == Link::Provider);
            let urn_at = |index: &usize| &entries[*index].state.urn;
            let from_first = &by_urn[by_urn.partition_point(|index| urn_at(index) < urn)..];
            let candidates = || {
                let same_urn = from_first.iter().copied().take_while(|index| urn_at(index) == urn);
                same_urn.filter(|index| {
                    provider
                        .is_none_or(|provider| entries[*index].state.provider_ref() == *provider)
                })
            };
            let with_visit = |visit| candidates().find(|index| visits[*index] == visit);
            // Only the order records which of several entries with one URN is meant: the live one for
            // an entry of this run, and for an old entry any that stood before it.
            let referrer = &entries[frame.entry];
            let is_meant = |other: &Placed| match referrer.current {
                true => !other.state.delete,
                false => !other.current && other.id < referrer.id,
            };
            if let Some(next) = candidates()
                .find(|index| visits[*index] == Visit::Waiting && is_meant(&entries[*index]))
            {
                stack.push(open(next, &entries, &mut visits));
                continue;
            }
            match (with_visit(Visit::Done), with_visit(Visit::Waiting), with_visit(Visit::Open)) {
                (None, Some(next), _) => stack.push(open(next, &entries, &mut visits)),
                (None, None, Some(closing)) => {
                    break_cycle(closing, &mut stack, &mut entries, &mut visits)
                }
                _ => drop(frame.remaining.pop()),
            }
        }
    }
    sorted
}

fn open(entry: usize, entries: &[Placed], visits: &mut [Visit]) -> Frame {
    visits[entry] = Visit::Open;
    let mut remaining: Vec<_> =
        entries[entry].state.links().map(|(link, urn)| (link, urn.clone())).collect();
    remaining.reverse();
    Frame { entry, remaining }
}

/// Drops the least binding reference of the cycle that starts at `closing`, and resumes there.
fn break_cycle(
    closing: usize,
    stack: &mut Vec<Frame>,
    entries: &mut [Placed],
    visits: &mut [Visit],
) {
    let first = stack.iter().position(|frame| frame.entry == closing).unwrap_or_default();
    let weakest = (first..stack.len()).min_by_key(|depth| {
        let frame = &stack[*depth];
        let link = frame.remaining.last().map(|(link, _)| *link);
        let entry = &entries[frame.entry];
        (link == Some(Link::Provider), entry.current, !entry.state.delete, link)
    });
    for abandoned in stack.drain(weakest.unwrap_or(first) + 1..) {
        visits[abandoned.entry] = Visit::Waiting;
    }
    if let Some(frame) = stack.last_mut()
        && let Some((dropped, target)) = frame.remaining.pop()
    {
        Arc::make_mut(&mut entries[frame.entry].state)
            .relink(|link, urn| (link != dropped || *urn != target).then(|| urn.clone()));
    }
}
