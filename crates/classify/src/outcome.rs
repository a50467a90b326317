//! What a write teaches about the server, and what it must not be allowed to teach.

use plumb_drift::{Action, Reason};
use plumb_value::Value;

use crate::finding::Verdict;
use crate::table::{Facts, Row, Scope};
use crate::values::{Likeness, Sides, given, identical, is_void, same};

/// A way in which the object is not what the program asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortfall {
    /// The write changed nothing. It stays in the plan.
    Ignored,
    /// The value is still there.
    NotRemoved,
    NotReturned,
    Rewritten,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// The program's value does not count as applied.
    pub stays_pending: bool,
    /// The object's value must not pass for the server's own doing.
    pub stays_drift: bool,
    pub shortfall: Option<Shortfall>,
}

const ACCEPTED: Outcome = Outcome { stays_pending: false, stays_drift: false, shortfall: None };
const DRIFT: Outcome = Outcome { stays_drift: true, ..ACCEPTED };

/// `echoed` says that the provider answered the write with what it was sent, and then read this back.
pub(crate) fn assess(
    sides: Sides,
    facts: &Facts,
    row: Option<&Row>,
    scope: &Scope,
    likeness: Likeness,
    echoed: bool,
) -> Outcome {
    let [applied, program, remote, baseline, after] = sides;
    if same(after, program) {
        return ACCEPTED;
    }
    let moved = !same(after, remote);
    let is_flagged = facts.flagged != Action::Skip;
    let was_sent = is_flagged && row.is_some_and(|row| matches!(row.verdict, Verdict::Open(..)));
    let is_excused = scope.remote_changes.is_some() || scope.under_ignore_changes;
    let accepted = |shortfall: Option<Shortfall>| Outcome {
        shortfall: shortfall.filter(|_| !is_excused),
        ..ACCEPTED
    };
    let was_drift = match facts.remote_is_baseline {
        Some(is_baseline) => !is_baseline,
        None => row.is_some_and(|row| row.is_protected),
    };
    if !facts.is_set {
        let was_unwanted =
            facts.edited || row.is_some_and(|row| row.reason == Reason::RemoteAddition);
        return match moved {
            false if facts.edited || was_sent => {
                accepted(was_unwanted.then_some(Shortfall::NotRemoved))
            }
            false if was_drift => DRIFT,
            _ => ACCEPTED,
        };
    }
    let shortfall = match is_void(after) {
        _ if likeness.keeps(after, program) || scope.is_write_only => None,
        true => Some(Shortfall::NotReturned),
        false => Some(Shortfall::Rewritten),
    };
    let is_stuck =
        was_sent && !moved && !is_void(after) && !likeness.resembles(after, program) && !is_excused;
    let ignored = Outcome { shortfall: Some(Shortfall::Ignored), ..DRIFT };
    if facts.edited {
        let is_news = is_void(applied) || likeness.keeps(baseline, applied);
        return if is_stuck {
            Outcome { stays_pending: true, ..ignored }
        } else {
            accepted(shortfall.filter(|_| is_news))
        };
    }
    if is_stuck && facts.remote_is_baseline.is_some() && !echoed {
        ignored
    } else if was_sent {
        accepted(shortfall.filter(|_| !same(after, baseline)))
    } else if was_drift || moved {
        // Nobody wrote this value now, so a new one is someone's edit that the update left alone.
        DRIFT
    } else {
        ACCEPTED
    }
}

/// Whether a list's elements can be followed through a write by their index: each declared value
/// is in its place, or is one that the write left as it was.
pub(crate) fn stays_in_place(sides: Sides, likeness: Likeness) -> bool {
    let [applied, program, remote, _, after] = sides;
    match (given(program), given(after)) {
        (Some(Value::Object(map)), Some(Value::Object(_))) => map.keys().all(|key| {
            stays_in_place(sides.map(|side| given(side)?.as_object()?.get(key)), likeness)
        }),
        (Some(Value::Array(items)), Some(Value::Array(others))) if items.len() == others.len() => {
            (0..items.len()).all(|index| {
                stays_in_place(sides.map(|side| given(side)?.as_array()?.get(index)), likeness)
            })
        }
        _ => {
            is_void(after)
                || likeness.resembles(after, program)
                || (identical(applied, program) && same(after, remote))
        }
    }
}
