use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_value::Urn;

use crate::order::{self, Placed};
use crate::{
    Change, EntryId, JournalEntry, Link, OperationId, PendingOperation, ResourceState, Snapshot,
};

/// A snapshot with journal entries applied. A run keeps its state in one and recovery replays into
/// one, so the two cannot disagree.
#[derive(Clone, Debug)]
pub struct Ledger {
    /// The base snapshot without its entries and operations.
    header: Snapshot,
    entries: Vec<Option<Slot>>,
    operations: Vec<Option<PendingOperation>>,
    finished_count: usize,
    by_urn: BTreeMap<Urn, Vec<EntryId>>,
    /// Who may refer to each URN. Built at the first rename, since most runs have none.
    referrers: Option<BTreeMap<Urn, BTreeSet<EntryId>>>,
    /// The parent that each removed URN had, which inherits its children.
    heirs: BTreeMap<Urn, Option<Urn>>,
}

#[derive(Clone, Debug)]
struct Slot {
    state: Arc<ResourceState>,
    /// The position among the entries that this run finished.
    finished: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    #[error("the journal names entry {0}, which the state does not have")]
    NoSuchEntry(usize),
    #[error("the journal ends operation {0}, which has not begun")]
    NoSuchOperation(usize),
}

impl Ledger {
    pub fn new(mut base: Snapshot) -> Self {
        let resources = std::mem::take(&mut base.resources);
        let operations = base.pending_operations.drain(..).map(Some).collect();
        let mut ledger = Ledger {
            header: base,
            entries: Vec::with_capacity(resources.len()),
            operations,
            finished_count: 0,
            by_urn: BTreeMap::new(),
            referrers: None,
            heirs: BTreeMap::new(),
        };
        resources.into_iter().for_each(|state| ledger.push(state));
        ledger
    }

    /// The number that the next [`Change::Add`] takes.
    pub fn next_entry(&self) -> EntryId {
        EntryId(self.entries.len())
    }

    /// The number that the next [`Change::Begin`] takes.
    pub fn next_operation(&self) -> OperationId {
        OperationId(self.operations.len())
    }

    pub fn get(&self, id: EntryId) -> Option<&Arc<ResourceState>> {
        Some(&self.entries.get(id.0)?.as_ref()?.state)
    }

    /// All entries by number: the base snapshot's in their order, then this run's additions.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (EntryId, &Arc<ResourceState>)> {
        self.entries
            .iter()
            .enumerate()
            .filter_map(|(index, slot)| Some((EntryId(index), &slot.as_ref()?.state)))
    }

    /// The entries with this URN, those pending deletion included.
    pub fn with_urn(
        &self,
        urn: &Urn,
    ) -> impl Iterator<Item = (EntryId, &Arc<ResourceState>)> + use<'_> {
        self.by_urn.get(urn).into_iter().flatten().filter_map(|id| Some((*id, self.get(*id)?)))
    }

    /// The entry with this URN that is not pending deletion.
    pub fn live(&self, urn: &Urn) -> Option<(EntryId, &Arc<ResourceState>)> {
        self.with_urn(urn).find(|(_, state)| !state.delete)
    }

    pub fn operations(&self) -> impl Iterator<Item = (OperationId, &PendingOperation)> {
        self.operations
            .iter()
            .enumerate()
            .filter_map(|(index, slot)| Some((OperationId(index), slot.as_ref()?)))
    }

    pub fn apply(&mut self, entry: &JournalEntry) -> Result<(), ReplayError> {
        entry.0.iter().try_for_each(|change| self.apply_change(change))
    }

    fn apply_change(&mut self, change: &Change) -> Result<(), ReplayError> {
        match change {
            Change::Begin(operation) => self.operations.push(Some(operation.clone())),
            Change::End(id) => {
                self.operations
                    .get_mut(id.0)
                    .and_then(Option::take)
                    .ok_or(ReplayError::NoSuchOperation(id.0))?;
            }
            Change::Add(state) => self.push(Arc::clone(state)),
            Change::Set(id, state) => {
                let previous = std::mem::replace(&mut self.slot(*id)?.state, Arc::clone(state));
                self.unindex(*id, &previous.urn);
                self.index(*id, state);
            }
            Change::Finish(id) => self.finish(*id)?,
            Change::Remove(id) => {
                let state = Arc::clone(&self.slot(*id)?.state);
                self.entries[id.0] = None;
                self.unindex(*id, &state.urn);
                self.heirs.insert(state.urn.clone(), state.parent.clone());
            }
            Change::MarkReplaced(id) => Arc::make_mut(&mut self.slot(*id)?.state).delete = true,
            Change::MarkDeleted(id) => {
                Arc::make_mut(&mut self.slot(*id)?.state).pending_replacement = true
            }
            Change::Rename { from, to } => self.rename(from, to)?,
        }
        Ok(())
    }

    fn slot(&mut self, id: EntryId) -> Result<&mut Slot, ReplayError> {
        self.entries.get_mut(id.0).and_then(Option::as_mut).ok_or(ReplayError::NoSuchEntry(id.0))
    }

    fn push(&mut self, state: Arc<ResourceState>) {
        self.index(self.next_entry(), &state);
        self.entries.push(Some(Slot { state, finished: None }));
    }

    fn finish(&mut self, id: EntryId) -> Result<(), ReplayError> {
        self.slot(id)?.finished = Some(self.finished_count);
        self.finished_count += 1;
        Ok(())
    }

    fn index(&mut self, id: EntryId, state: &ResourceState) {
        self.by_urn.entry(state.urn.clone()).or_insert_with(|| Vec::with_capacity(1)).push(id);
        if let Some(referrers) = &mut self.referrers {
            note_references(referrers, id, state);
        }
    }

    fn unindex(&mut self, id: EntryId, urn: &Urn) {
        if let Some(ids) = self.by_urn.get_mut(urn) {
            ids.retain(|other| *other != id);
        }
    }

    fn rename(&mut self, from: &Urn, to: &Urn) -> Result<(), ReplayError> {
        let renamed = |state: &ResourceState| {
            let follow = |urn: &Urn| if urn == from { to.clone() } else { urn.clone() };
            let mut state = ResourceState { urn: follow(&state.urn), ..state.clone() };
            state.relink(|_, urn| Some(follow(urn)));
            if state.urn == *to {
                state.type_token = to.type_token().into();
            }
            Arc::new(state)
        };
        let mut referrers = self.referrers.take().unwrap_or_else(|| {
            let mut referrers = BTreeMap::new();
            self.entries().for_each(|(id, state)| note_references(&mut referrers, id, state));
            referrers
        });
        let mut affected = referrers.remove(from).unwrap_or_default();
        self.referrers = Some(referrers);
        affected.extend(self.by_urn.get(from).into_iter().flatten());
        for id in affected {
            if let Some(state) = self.get(id) {
                self.apply_change(&Change::Set(id, renamed(state)))?;
            }
        }
        for operation in self.operations.iter_mut().flatten() {
            operation.resource = renamed(&operation.resource);
        }
        for heir in self.heirs.values_mut().flatten().filter(|heir| *heir == from) {
            *heir = to.clone();
        }
        Ok(())
    }

    /// This run's finished entries in order, then the untouched ones in their old order.
    pub fn ordered(&self) -> Vec<(EntryId, Arc<ResourceState>)> {
        let mut slots: Vec<(usize, &Slot)> = self
            .entries
            .iter()
            .enumerate()
            .filter_map(|(index, slot)| Some((index, slot.as_ref()?)))
            .collect();
        slots.sort_by_key(|(_, slot)| slot.finished.unwrap_or(usize::MAX));
        let place = |(index, slot): (usize, &Slot)| Placed {
            id: EntryId(index),
            state: self.without_dead_links(&slot.state),
            current: slot.finished.is_some(),
        };
        order::sort(slots.into_iter().map(place).collect())
    }

    pub fn snapshot(&self) -> Snapshot {
        let pending = |operation: &PendingOperation| PendingOperation {
            kind: operation.kind,
            resource: self.without_dead_links(&operation.resource),
        };
        Snapshot {
            resources: self.ordered().into_iter().map(|(_, state)| state).collect(),
            pending_operations: self.operations.iter().flatten().map(pending).collect(),
            ..self.header.clone()
        }
        .with_extensions_gathered()
    }

    /// Drops references to entries that this run removed. Children pass to the nearest ancestor.
    fn without_dead_links(&self, state: &Arc<ResourceState>) -> Arc<ResourceState> {
        let is_gone =
            |urn: &Urn| self.heirs.contains_key(urn) && self.with_urn(urn).next().is_none();
        let is_dead = |link, urn: &Urn| link != Link::Provider && is_gone(urn);
        let mut state = Arc::clone(state);
        if state.links().any(|(link, urn)| is_dead(link, urn)) {
            Arc::make_mut(&mut state).relink(|link, urn| match link {
                Link::Parent => {
                    std::iter::successors(Some(urn), |urn| self.heirs.get(*urn)?.as_ref())
                        .take(self.heirs.len() + 1)
                        .find(|ancestor| !is_gone(ancestor))
                        .cloned()
                }
                _ => (!is_dead(link, urn)).then(|| urn.clone()),
            });
        }
        state
    }
}

fn note_references(
    referrers: &mut BTreeMap<Urn, BTreeSet<EntryId>>,
    id: EntryId,
    state: &ResourceState,
) {
    for (_, target) in state.links() {
        referrers.entry(target.clone()).or_default().insert(id);
    }
}
