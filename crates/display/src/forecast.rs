//! What a preview foresaw, so that its update can say what still waits, and for what.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use plumb_model::{Step, StepOp};
use plumb_state::Link;
use plumb_value::Urn;

use crate::report::{Entry, Phase, Report};

/// The changes of a preview, without their values.
pub struct Forecast {
    changes: Vec<Change>,
    /// What the count of finished steps came to.
    pub(crate) total: usize,
    /// Made when a step first takes long enough to be asked about.
    queues: OnceLock<BTreeMap<(Urn, bool), Vec<usize>>>,
}

pub(crate) struct Change {
    pub urn: Urn,
    pub op: StepOp,
    needs: Box<[Urn]>,
}

impl Forecast {
    /// The changes that cannot start before this step has ended.
    pub(crate) fn held_up_by(&self, step: &Step) -> impl ExactSizeIterator<Item = &Change> {
        let key = (step.urn.clone(), removes(step.op));
        let queue = self.queues.get_or_init(|| self.queues()).get(&key);
        queue.map_or(&[][..], Vec::as_slice).iter().map(|at| &self.changes[*at])
    }

    /// A change waits for what it needs, and a delete for the deletes of what needs it.
    fn queues(&self) -> BTreeMap<(Urn, bool), Vec<usize>> {
        let numbered = || self.changes.iter().enumerate();
        let deletes = numbered().filter(|(_, change)| removes(change.op));
        let deletes: BTreeMap<_, _> = deletes.map(|(at, change)| (&change.urn, at)).collect();
        let mut queues = BTreeMap::<_, Vec<usize>>::new();
        for (at, change) in numbered() {
            for need in &change.needs {
                let (first, then) = match (removes(change.op), deletes.get(need)) {
                    (false, _) => ((need.clone(), false), at),
                    (true, Some(needed)) => ((change.urn.clone(), true), *needed),
                    (true, None) => continue,
                };
                queues.entry(first).or_default().push(then);
            }
        }
        queues
    }
}

impl Report {
    /// For the update that follows this preview to [expect](Self::expect).
    pub fn forecast(&self) -> Forecast {
        let is_work = |step: &&Step| {
            step.op.is_change()
                && !matches!(step.op, StepOp::Replace | StepOp::Refresh)
                && !step.urn.is_default_provider()
        };
        let changes = self.steps().filter(is_work).map(|step| {
            let state = if removes(step.op) { &step.old } else { &step.new };
            let links = state.iter().flat_map(|state| state.links());
            let mut needs: Vec<Urn> = links
                .filter(|(link, _)| !matches!(link, Link::DeletedWith | Link::ReplaceWith))
                .filter(|(_, urn)| !urn.is_root_stack() && !urn.is_default_provider())
                .map(|(_, urn)| urn.clone())
                .collect();
            needs.sort();
            needs.dedup();
            Change { urn: step.urn.clone(), op: step.op, needs: needs.into() }
        });
        Forecast { changes: changes.collect(), total: self.done, queues: OnceLock::new() }
    }

    pub fn expect(&mut self, forecast: Forecast) {
        self.forecast = Some(forecast);
    }

    /// The foreseen changes that have not begun, and that no other step has made needless.
    pub(crate) fn unstarted(&self) -> impl Iterator<Item = &Change> {
        let changes = self.forecast.iter().flat_map(|forecast| &forecast.changes);
        changes.filter(|change| !self.has_begun(change))
    }

    /// An unknown may turn out as it was, and a replacement then becomes an update or nothing.
    pub(crate) fn has_begun(&self, change: &Change) -> bool {
        let is_part = matches!(change.op, StepOp::CreateReplacement | StepOp::DeleteReplaced);
        let settles = |entry: &Entry| match entry.step.op {
            op if op == change.op => true,
            StepOp::Same | StepOp::Update => true,
            StepOp::Refresh => removes(change.op) && entry.step.new.is_none(),
            StepOp::CreateReplacement => !is_part,
            _ => false,
        };
        self.find(&change.urn, settles).is_some()
    }

    /// Whether the step has ended as the preview said.
    pub(crate) fn as_foreseen(&self) -> impl Fn(&Entry) -> bool + use<'_> {
        let changes = self.forecast.iter().flat_map(|forecast| &forecast.changes);
        let foreseen: BTreeSet<_> = changes.map(|change| (&change.urn, change.op)).collect();
        move |entry| {
            let Step { urn, op, .. } = &*entry.step;
            let op = if *op == StepOp::Replace { StepOp::CreateReplacement } else { *op };
            entry.phase == Phase::Done && foreseen.contains(&(urn, op))
        }
    }
}

fn removes(op: StepOp) -> bool {
    matches!(op, StepOp::Delete | StepOp::DeleteReplaced | StepOp::RemovePendingReplace)
}
