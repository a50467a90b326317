//! Deletes entries, dependents first. An entry leaves the state only once its object is gone.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use plumb_diag::Diagnostic;
use plumb_model::{Cause, DeleteRequest, Diff, Event, HookKind, SourceMap, Step, StepOp};
use plumb_state::{Change, EntryId, Link, OperationKind, ResourceState};
use plumb_value::Urn;

use crate::ProviderCall;
use crate::graph::Graph;
use crate::hooks::Sides;
use crate::providers::Handler;
use crate::refresh::is_readable;
use crate::run::{Fallible, Halt, Run};

pub(crate) struct Deleter<'a> {
    run: &'a Run,
    graph: &'a Graph,
    doomed: BTreeSet<EntryId>,
    /// Live entries stay in the state, marked, until they are created again.
    replacing: bool,
    /// `deletedWith`: the steps that are done when each entry is gone, and no sooner.
    riders: RefCell<BTreeMap<EntryId, Vec<(EntryId, Step)>>>,
}

impl<'a> Deleter<'a> {
    pub fn new(run: &'a Run, graph: &'a Graph, doomed: BTreeSet<EntryId>) -> Self {
        Deleter { run, graph, doomed, replacing: false, riders: RefCell::default() }
    }

    pub fn for_replacement(run: &'a Run, doomed: BTreeSet<EntryId>) -> Self {
        Deleter { replacing: true, ..Deleter::new(run, run.graph(), doomed) }
    }

    /// Deletes each entry as soon as all that refer to it are gone. A failure spares what it needs.
    pub async fn delete_all(&self) {
        let among_doomed = |links: &'a [(Link, EntryId)]| {
            links.iter().map(|(_, id)| *id).filter(|id| self.doomed.contains(id))
        };
        let mut waiting: BTreeMap<EntryId, usize> = self
            .doomed
            .iter()
            .map(|id| (*id, among_doomed(self.graph.needed_by(*id)).count()))
            .collect();
        let mut ready: VecDeque<EntryId> = self
            .graph
            .order()
            .iter()
            .rev()
            .filter(|id| waiting.get(id) == Some(&0))
            .copied()
            .collect();
        let (mut running, mut postponed) = (FuturesUnordered::new(), Vec::new());
        loop {
            while running.len() < self.run.parallel().unwrap_or(usize::MAX)
                && let Some(entry) = ready.pop_front()
            {
                let postpone = self.has_riding_users(entry);
                postponed.extend(postpone.then_some(entry));
                running.push(async move {
                    (entry, postpone || self.delete(entry, Diff::default(), None).await.is_ok())
                });
            }
            let Some((entry, done)) = running.next().await else { break };
            for needed in among_doomed(self.graph.needs(entry)).filter(|_| done) {
                let count = waiting.entry(needed).and_modify(|count| *count -= 1).or_default();
                ready.extend((*count == 0).then_some(needed));
            }
        }
        for provider in postponed.into_iter().filter(|provider| !self.has_riding_users(*provider)) {
            let _ = self.delete(provider, Diff::default(), None).await;
        }
    }

    /// Whether this is a provider of entries that still wait for the entry that they go with.
    fn has_riding_users(&self, entry: EntryId) -> bool {
        let ledger = self.run.ledger();
        self.graph
            .needed_by(entry)
            .iter()
            .any(|(link, user)| *link == Link::Provider && ledger.get(*user).is_some())
    }

    pub async fn delete(&self, entry: EntryId, diff: Diff, cause: Option<Cause>) -> Fallible {
        self.run.proceed()?;
        let Some(state) = self.run.entry(entry) else { return Ok(()) };
        let op = match (state.external, state.delete || self.replacing) {
            _ if state.pending_replacement => StepOp::RemovePendingReplace,
            (true, true) => StepOp::DiscardReplaced,
            (true, false) => StepOp::Discard,
            (false, true) => StepOp::DeleteReplaced,
            (false, false) => StepOp::Delete,
        };
        let step = Step {
            diff,
            cause,
            ..Step::new(op, self.name_of(entry, &state), Some(Arc::clone(&state)), None)
        };
        self.run.gate(&step)?;
        if let Err(Halt) = self.run_hooks(HookKind::BeforeDelete, &step).await {
            return Err(self.run.note_failed(step));
        }
        let mut riders = self.riders.borrow_mut().remove(&entry).unwrap_or_default();
        if let Some(carrier) = self.carrier(entry, &state) {
            riders.push((entry, step));
            self.riders.borrow_mut().entry(carrier).or_default().append(&mut riders);
            return Ok(());
        }
        let is_silent = self.replacing && state.pending_replacement;
        let step = (!is_silent).then(|| self.run.start_step(step));
        let mut changes = match self.delete_object(entry, &state).await {
            Ok(changes) => changes,
            Err(Halt) => {
                step.into_iter().for_each(|step| self.run.emit(Event::StepFailed(step)));
                self.riders.borrow_mut().insert(entry, riders);
                return Err(Halt);
            }
        };
        let gone = || riders.iter().map(|(rider, _)| *rider).chain([entry]);
        gone().for_each(|entry| self.count_if_alone(entry));
        changes.extend(gone().filter_map(|entry| self.departure(entry)));
        self.run.commit(changes);
        riders.iter().for_each(|(_, step)| self.run.note_step(step.clone()));
        step.iter().for_each(|step| self.run.finish_step(Arc::clone(step)));
        for step in riders.iter().map(|(_, step)| step).chain(step.as_deref()) {
            // The object is gone all the same; the failure stops what would follow.
            let _ = self.run_hooks(HookKind::AfterDelete, step).await;
        }
        Ok(())
    }

    /// They ran already for an entry whose object an earlier step deleted.
    async fn run_hooks(&self, kind: HookKind, step: &Step) -> Fallible {
        match step.old.as_ref().filter(|old| !old.pending_replacement) {
            Some(old) => self.run.run_hooks(kind, Sides::delete(old)).await,
            None => Ok(()),
        }
    }

    /// The doomed entry that this one is deleted with. If several entries could be meant, none is:
    /// a needless delete does no harm, and a missing one leaves an orphan.
    fn carrier(&self, entry: EntryId, state: &ResourceState) -> Option<EntryId> {
        if !is_readable(state) {
            return None;
        }
        let links = self.graph.needs(entry).iter().filter(|(link, _)| *link == Link::DeletedWith);
        let mut candidates: Vec<EntryId> = links.map(|(_, id)| *id).collect();
        // Replacing a resource taints those that stay with its old object.
        if candidates.len() > 1 && state.taint && state.init_errors.is_empty() {
            candidates.retain(|id| self.run.entry(*id).is_some_and(|candidate| candidate.delete));
        }
        let [carrier] = candidates[..] else { return None };
        let held = self.run.entry(carrier)?;
        let outlives_entry = held.external || self.run.other_holder(carrier, &held).is_some();
        (self.doomed.contains(&carrier) && !outlives_entry).then_some(carrier)
    }

    fn name_of(&self, entry: EntryId, state: &ResourceState) -> Urn {
        self.run.registry.borrow().former_names.get(&entry).unwrap_or(&state.urn).clone()
    }

    fn departure(&self, entry: EntryId) -> Option<Change> {
        let state = self.run.entry(entry)?;
        let stays = self.replacing && (!state.delete || state.type_token.is_provider());
        Some(if stays { Change::MarkDeleted(entry) } else { Change::Remove(entry) })
    }

    /// Half of a replacement is not counted, unless the other half is not part of this run.
    fn count_if_alone(&self, entry: EntryId) {
        let Some(state) = self.run.entry(entry).filter(|state| !state.external) else { return };
        let registry = self.run.registry.borrow();
        let has_owner = registry.standing_of(entry).is_some();
        let left_over = state.delete && !state.pending_replacement;
        let never_recreated =
            !self.replacing && !state.delete && registry.condemned.contains_key(&entry);
        if !has_owner && (left_over || never_recreated) {
            self.run.count(&state.urn, StepOp::Delete);
        }
    }

    /// Asks the provider, if there is anything to ask, and returns what to journal with the removal.
    async fn delete_object(
        &self,
        entry: EntryId,
        state: &Arc<ResourceState>,
    ) -> Fallible<Vec<Change>> {
        let run = self.run;
        if !is_readable(state) || state.external || state.retain_on_delete {
            return Ok(Vec::new());
        }
        if let Some(other) = run.other_holder(entry, state) {
            let warning = format!(
                "only the entry is dropped: `{}` holds the same object, by an import",
                other.name()
            );
            run.report(Diagnostic::warning(warning).on(&state.urn));
            return Ok(Vec::new());
        }
        if run.settings.preview {
            if let Some(note) = plumb_model::delete_note(&state.outputs) {
                run.report(Diagnostic::warning(note).on(&state.urn));
            }
            return Ok(Vec::new());
        }
        let source = SourceMap::default();
        let Handler::Instance(instance) = run.handler_for(state, &source).await? else {
            return Ok(Vec::new());
        };
        let operation = run.begin(OperationKind::Deleting, Arc::clone(state)).await?;
        let request = DeleteRequest {
            urn: self.name_of(entry, state),
            id: state.id.clone().unwrap_or_default(),
            inputs: Arc::clone(&state.inputs),
            outputs: Arc::clone(&state.outputs),
            timeout: state.custom_timeouts.delete,
        };
        if let Err(error) =
            run.attempt::<()>(instance, ProviderCall::Delete(request), Sides::delete(state)).await
        {
            run.settle_failure(operation, entry, &state.inputs, error.aftermath);
            return Err(run.fail_on(&state.urn, &source, error.diagnostics));
        }
        let loss = run.after_delete(entry, state, instance.traits.may_share_objects).await;
        Ok([Change::End(operation)].into_iter().chain(loss).collect())
    }
}
