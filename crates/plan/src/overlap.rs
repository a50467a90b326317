//! Two entries can stand for one object, such as two files at one path. Deleting the old entry then
//! destroys what this run has just made, so likely victims are read back and created again.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{Cause, Operation, SourceMap, Step, StepOp};
use plumb_state::{Change, EntryId, OperationId, ResourceState};

use crate::providers::Handler;
use crate::run::{Fallible, Run};

#[derive(Default)]
pub(crate) struct Overlaps {
    /// The operation that made each new object.
    pub creates: BTreeMap<EntryId, OperationId>,
    /// For each trait of a deleted object, the first operation that began after the last such delete.
    deletes: BTreeMap<String, OperationId>,
    /// New entries whose objects are known to be gone.
    lost: Vec<EntryId>,
}

/// What two entries for one object are likely to have in common: the type, or a name in the inputs.
fn traits_of(state: &ResourceState) -> impl Iterator<Item = &str> {
    let texts = state.inputs.values().filter_map(|value| value.reveal().as_str());
    texts.filter_map(|text| text.rsplit('/').next()).chain([state.type_token.as_str()])
}

/// The stronger signs that it takes where a provider promises that two objects are apart: within one
/// type, the ID, or the `name` (if there is one) and some other text in the inputs.
fn close_traits_of(state: &ResourceState) -> impl Iterator<Item = String> {
    let texts =
        state.inputs.iter().filter_map(|(key, value)| Some((key, value.reveal().as_str()?)));
    let name = state.inputs.get("name").and_then(|name| name.reveal().as_str()).unwrap_or_default();
    let token = &state.type_token;
    (texts.map(move |(key, text)| format!("{token}\0{name}\0{key}\0{text}")))
        .chain(state.id.iter().map(move |id| format!("{token}\0{id}")))
}

impl Run {
    /// Takes note of a delete that has just succeeded, and returns what to journal with it. The
    /// successor is read at once, so that the delete stays pending if the run is killed now.
    pub async fn after_delete(
        &self,
        entry: EntryId,
        state: &ResourceState,
        may_share_objects: bool,
    ) -> Option<Change> {
        if !matches!(self.settings.operation, Operation::Update) {
            return None;
        }
        let now = self.ledger().next_operation();
        let traits = traits_of(state).map(str::to_owned).chain(close_traits_of(state));
        self.overlaps.borrow_mut().deletes.extend(traits.map(|text| (text, now)));
        let (id, successor) = self.live(&state.urn)?;
        let is_kept = id != entry && self.registry.borrow().standing_of(id).is_some();
        if !(is_kept
            && (may_share_objects || successor.id == state.id)
            && self.has_vanished(&successor).await)
        {
            return None;
        }
        let warning =
            "deleting the old object also removed its replacement: they were the same object";
        Some(
            self.lose(
                id,
                Diagnostic::warning(warning)
                    .on(&state.urn)
                    .with_hint("set `deleteBeforeReplace: true`"),
            ),
        )
    }

    fn lose(&self, entry: EntryId, warning: Diagnostic) -> Change {
        self.report(warning);
        self.overlaps.borrow_mut().lost.push(entry);
        Change::MarkDeleted(entry)
    }

    /// Even a run that has failed records the losses; only one that may go on makes them good.
    pub async fn restore_lost(&self) -> Fallible {
        for (entry, state, is_close) in self.suspects() {
            let Ok(Handler::Instance(instance)) =
                self.handler_for(&state, &SourceMap::default()).await
            else {
                continue;
            };
            if (is_close || instance.traits.may_share_objects) && self.has_vanished(&state).await {
                let warning =
                    "deleting another resource also removed this one: they were the same object";
                let warning = Diagnostic::warning(warning)
                    .on(&state.urn)
                    .with_hint("to rename a resource, give it an alias");
                self.commit(vec![self.lose(entry, warning)]);
            }
        }
        let lost = std::mem::take(&mut self.overlaps.borrow_mut().lost);
        for (id, state) in lost.into_iter().filter_map(|id| Some((id, self.entry(id)?))) {
            let new = ResourceState { id: None, pending_replacement: false, ..(*state).clone() };
            let job = self.job_from_state(&new, Some(id)).await?;
            let step = Step::new(
                StepOp::CreateReplacement,
                new.urn.clone(),
                Some(state),
                Some(Arc::new(new)),
            );
            self.create(&job, Step { cause: Some(Cause::Unfinished), ..step }).await?;
        }
        Ok(())
    }

    /// New entries whose create began before a delete of something like them had ended, and whether
    /// the likeness is close.
    fn suspects(&self) -> Vec<(EntryId, Arc<ResourceState>, bool)> {
        let overlaps = self.overlaps.borrow();
        if overlaps.deletes.is_empty() {
            return Vec::new();
        }
        let suspect = |(entry, began): (&EntryId, &OperationId)| {
            let state = self.entry(*entry).filter(|state| !state.delete)?;
            let overlaps =
                |text: &str| overlaps.deletes.get(text).is_some_and(|ended| ended > began);
            let is_close = close_traits_of(&state).any(|text| overlaps(&text));
            (is_close || traits_of(&state).any(overlaps)).then_some((*entry, state, is_close))
        };
        overlaps.creates.iter().filter_map(suspect).collect()
    }
}
