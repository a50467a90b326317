//! Brings the state in line with what providers say exists.

use std::cell::Cell;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use plumb_diag::Diagnostic;
use plumb_drift::Entry;
use plumb_model::{
    Aftermath, Diff, Event, Operation, ProviderResult, ReadPurpose, ReadRequest, RemoteObject,
    SourceMap, Step, StepOp,
};
use plumb_state::{Change, EntryId, ResourceState};

use crate::providers::{Handler, Instance};
use crate::replace::parse_paths;
use crate::run::{Fallible, Halt, Run};
use crate::steps::with_object;
use crate::{Found, ProviderCall, diff, drift, marks};

/// Whether there is an object to read.
pub(crate) fn is_readable(state: &ResourceState) -> bool {
    state.custom && !state.type_token.is_provider() && !state.pending_replacement
}

/// An entry as its object is now, and how that drifted from what was last applied.
#[derive(Default)]
struct Observation {
    new: Option<Arc<ResourceState>>,
    diff: Diff,
    reasons: Vec<Entry>,
}

impl Run {
    pub async fn refresh(&self) -> Fallible {
        let is_refresh = matches!(self.settings.operation, Operation::Refresh);
        let is_due = |state: &ResourceState| {
            let by_provider =
                state.refresh_before_update && matches!(self.settings.operation, Operation::Update);
            is_refresh || (is_readable(state) && (self.settings.refresh || by_provider))
        };
        let due: Vec<EntryId> = self
            .ledger()
            .entries()
            .filter(|(_, state)| is_due(state) && self.selection.selects(&state.urn))
            .map(|(id, _)| id)
            .collect();
        if !due.is_empty() {
            // Before an object that is gone takes its secrets along.
            self.secret_lines();
        }
        self.refresh_entries(due).await
    }

    pub async fn refresh_entries(&self, due: Vec<EntryId>) -> Fallible {
        let result = Cell::new(Ok(()));
        let refresh = |entry| {
            let result = &result;
            async move { result.set(self.refresh_entry(entry, None).await.and(result.get())) }
        };
        stream::iter(due).for_each_concurrent(self.parallel(), refresh).await;
        result.get()
    }

    /// `through` reads it in place of its own provider.
    pub async fn refresh_entry(&self, entry: EntryId, through: Option<Handler>) -> Fallible {
        self.proceed()?;
        let Some(old) = self.entry(entry) else { return Ok(()) };
        let step = self.start_step(Step::new(
            StepOp::Refresh,
            old.urn.clone(),
            Some(Arc::clone(&old)),
            Some(Arc::clone(&old)),
        ));
        let Observation { mut new, diff, reasons } = self
            .observe(&old, through)
            .await
            .inspect_err(|Halt| self.emit(Event::StepFailed(Arc::clone(&step))))?;
        let op = match &new {
            None => StepOp::Delete,
            Some(_) if diff.changed == Some(true) => StepOp::Update,
            Some(_) => StepOp::Same,
        };
        match &new {
            None => self.commit(vec![Change::Remove(entry)]),
            Some(new) if *new != old => self.commit(vec![Change::Set(entry, Arc::clone(new))]),
            Some(_) => new = Some(Arc::clone(&old)),
        }
        if matches!(self.settings.operation, Operation::Refresh) {
            self.count(&old.urn, op);
        }
        self.finish_step(Arc::new(Step {
            new,
            diff,
            reasons,
            refreshed_as: Some(op),
            ..(*step).clone()
        }));
        Ok(())
    }

    async fn observe(
        &self,
        old: &Arc<ResourceState>,
        through: Option<Handler>,
    ) -> Fallible<Observation> {
        let unchanged = || Ok(Observation { new: Some(Arc::clone(old)), ..Observation::default() });
        if !is_readable(old) {
            return unchanged();
        }
        let source = SourceMap::default();
        let handler = match through {
            Some(handler) => handler,
            None => self.handler_for(old, &source).await?,
        };
        let Handler::Instance(instance) = handler else { return unchanged() };
        let fail =
            |error: plumb_model::ProviderError| self.fail_on(&old.urn, &source, error.diagnostics);
        let Some(mut new) = self.read_again(instance, old).await.map_err(fail)? else {
            // An object that only waits to be deleted is not made again.
            let reasons = if old.delete { Vec::new() } else { self.note_vanished(&old.urn) };
            return Ok(Observation { reasons, ..Observation::default() });
        };
        let is_same = new.inputs == old.inputs && new.outputs == old.outputs;
        if old.external {
            let compare = || Diff { detailed: None, ..diff::compare(&old.outputs, &new.outputs) };
            let diff = if is_same { Diff::default() } else { compare() };
            return Ok(Observation { new: Some(Arc::new(new)), diff, reasons: Vec::new() });
        }
        let mut restoring = if is_same {
            Diff::default()
        } else {
            let request =
                diff::request(&new, Arc::clone(&old.inputs), &parse_paths(&old.ignore_changes));
            self.diff(&handler, request).await.map_err(fail)?
        };
        let reasons = Box::pin(self.drift_of(instance, old, &mut new, &mut restoring)).await?;
        Ok(Observation { new: Some(Arc::new(new)), diff: diff::invert(restoring), reasons })
    }

    /// The entry after reading its object; `None` if that is gone.
    pub async fn read_again(
        &self,
        instance: Instance,
        old: &ResourceState,
    ) -> ProviderResult<Option<ResourceState>> {
        let request = ReadRequest {
            urn: old.urn.clone(),
            id: old.id.clone().unwrap_or_default(),
            purpose: ReadPurpose::Refresh,
            inputs: Arc::clone(&old.inputs),
            outputs: Arc::clone(&old.outputs),
            timeout: old.custom_timeouts.read,
        };
        match self.ask(instance, ProviderCall::Read(request)).await {
            Ok(Found(object)) => Ok(object.map(|object| self.refreshed(old, object, Vec::new()))),
            Err(error) => {
                let Aftermath::Partial(partial) = error.aftermath else { return Err(error) };
                let warning =
                    format!("the object is in an unhealthy state: {}", partial.reasons.join("; "));
                self.report(Diagnostic::warning(warning).on(&old.urn));
                Ok(Some(self.refreshed(old, partial.object, partial.reasons)))
            }
        }
    }

    fn refreshed(
        &self,
        old: &ResourceState,
        mut object: RemoteObject,
        init_errors: Vec<String>,
    ) -> ResourceState {
        let mut base = ResourceState { init_errors, ..old.clone() };
        if let Some(mut inputs) = object.inputs.take().filter(|_| !old.external) {
            marks::copy_marks(&mut inputs, &old.inputs);
            self.mark_pasted(&mut inputs, old);
            base.inputs = Arc::new(inputs);
        }
        marks::copy_marks(&mut object.outputs, &old.outputs);
        self.mark_pasted(&mut object.outputs, old);
        let mut new = with_object(&base, object);
        drift::rebase(old, &mut new);
        // A provider's own notes may change with no change to the object.
        let is_own = |(key, _): &(&String, _)| !key.starts_with("__");
        if new.inputs != old.inputs
            || new.outputs.iter().filter(is_own).ne(old.outputs.iter().filter(is_own))
        {
            new.modified = Some(Arc::clone(&self.settings.started_at));
        }
        new
    }

    /// Whether the provider says that the object is gone. Not being able to tell is only a warning.
    pub async fn has_vanished(&self, state: &ResourceState) -> bool {
        if !is_readable(state) || state.external {
            return false;
        }
        let Ok(Handler::Instance(instance)) = self.handler_for(state, &SourceMap::default()).await
        else {
            return false;
        };
        match self.read_again(instance, state).await {
            Ok(found) => found.is_none(),
            Err(error) => {
                let warning = format!(
                    "could not confirm that the object still exists: {}",
                    error.diagnostics
                );
                self.report(Diagnostic::warning(warning).on(&state.urn).with_hint("run `refresh`"));
                false
            }
        }
    }
}
