//! The classifier's place in a run: what it needs from providers, and what its verdicts change in
//! calls, steps and the state.

mod baseline;
mod confirm;
mod explain;
mod foresee;
mod guess;
mod judge;
mod mirrors;
mod observe;
mod profile;
mod remediation;
mod write;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) use baseline::rebase;
pub(crate) use foresee::foresee_outputs;
pub(crate) use judge::Verdicts;
use plumb_classify::Flags;
use plumb_drift::Entry;
use plumb_value::Urn;

#[derive(Default)]
pub(crate) struct Drift {
    profiles: profile::Profiles,
    mirrors: mirrors::Mirrors,
    remediations: remediation::Remediations,
    /// Why each resource that this run creates, updates or replaces is so.
    changed: RefCell<BTreeMap<Urn, Option<Box<Entry>>>>,
    /// For each dependent that deleting first takes along, the inputs that are the cause.
    condemned: RefCell<BTreeMap<Urn, Flags>>,
    /// The resources whose objects a refresh found gone.
    vanished: RefCell<BTreeSet<Urn>>,
}
