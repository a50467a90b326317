//! Carries out same, create and update steps, and records what came of them.

use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{
    Aftermath, Cause, CreateRequest, DiffRequest, Event, HookBindings, HookKind, Partial,
    ProviderError, Registered, RemoteObject, Step, StepOp, UpdateRequest,
};
use plumb_state::{Change, EntryId, Link, OperationId, OperationKind, ResourceState};
use plumb_value::PropertyMap;

use crate::decide::Comparison;
use crate::hooks::Sides;
use crate::identity::Origin;
use crate::providers::{Handler, Instance, without_internal};
use crate::register::{Job, answer};
use crate::run::{Fallible, Halt, Run};
use crate::{ProviderCall, drift, marks, recover};

/// `state` with what a provider said of its object.
pub(crate) fn with_object(state: &ResourceState, object: RemoteObject) -> ResourceState {
    let mut new = ResourceState {
        id: object.id.filter(|id| !id.is_empty()).or_else(|| state.id.clone()),
        outputs: Arc::new(marks::storable(marks::mark_outputs(object.outputs, state))),
        refresh_before_update: object.refresh_before_update,
        ..state.clone()
    };
    drift::rebase(state, &mut new);
    new
}

pub(crate) fn half_done(state: &ResourceState, partial: Partial) -> ResourceState {
    let mut state = with_object(state, partial.object);
    state.taint |= partial.taint;
    state.init_errors = partial.reasons;
    if state.init_errors.is_empty() {
        state.init_errors.push("the last operation did not finish".to_owned());
    }
    state
}

/// The goal, standing for the same object as `old`.
pub(crate) fn succeeding(
    goal: &ResourceState,
    old: &ResourceState,
    inputs: Arc<PropertyMap>,
) -> ResourceState {
    let mut new = ResourceState {
        id: old.id.clone(),
        inputs,
        refresh_before_update: old.refresh_before_update,
        created: old.created.clone(),
        modified: old.modified.clone(),
        source_position: old.source_position.clone(),
        extra: old.extra.clone(),
        ..goal.clone()
    };
    HookBindings::of(goal).store_in(&mut new);
    new.set_extension(goal.extension().as_deref());
    new.outputs = marks::remark_outputs(&old.outputs, &new);
    new
}

fn object_with(outputs: PropertyMap) -> RemoteObject {
    RemoteObject { outputs, ..RemoteObject::default() }
}

pub(crate) fn create_request(state: &ResourceState, preview: bool) -> CreateRequest {
    CreateRequest {
        urn: state.urn.clone(),
        inputs: Arc::clone(&state.inputs),
        timeout: state.custom_timeouts.create,
        preview,
    }
}

impl Run {
    pub fn same(
        &self,
        job: &Job,
        entry: EntryId,
        old: Arc<ResourceState>,
        comparison: Comparison,
    ) -> Fallible<Registered> {
        self.proceed()?;
        let mut new = succeeding(&job.goal, &old, comparison.inputs);
        let reasons = self.carry_over(job, &mut new, *comparison.verdicts);
        let new = self.keep(job, entry, new, None);
        if self.registry.borrow().created.get(&entry) != Some(&Origin::Recovery) {
            let step = Step::new(StepOp::Same, new.urn.clone(), Some(old), Some(Arc::clone(&new)));
            self.note_step(Step { reasons, ..step });
        }
        Ok(answer(&new, false))
    }

    /// Stores new content for the job's old entry.
    pub fn keep(
        &self,
        job: &Job,
        entry: EntryId,
        mut new: ResourceState,
        ended: Option<OperationId>,
    ) -> Arc<ResourceState> {
        // The import ID outlives its option for as long as it guards an object that two entries hold.
        if let Some(stored) =
            self.entry(entry).filter(|stored| stored.import_id.is_some() && new.import_id.is_none())
            && !new.external
            && self.other_holder(entry, &stored).is_some()
        {
            new.import_id.clone_from(&stored.import_id);
        }
        let mut changes: Vec<Change> =
            ended.map(Change::End).into_iter().chain(job.rename()).collect();
        let state = self
            .entry(entry)
            .filter(|stored| **stored == new && Arc::ptr_eq(&stored.inputs, &new.inputs));
        let state = state.unwrap_or_else(|| {
            let state = Arc::new(new);
            changes.push(Change::Set(entry, Arc::clone(&state)));
            state
        });
        changes.push(Change::Finish(entry));
        self.commit(changes);
        state
    }

    /// Makes the object that `step.new` describes, in place of the job's old entry if it has one.
    pub async fn create(&self, job: &Job, step: Step) -> Fallible<Registered> {
        self.gate(&step)?;
        let Some(planned) = step.new.clone() else { return Err(Halt) };
        let profile = self.profile_for(job).await?;
        let step = self.start_step(step);
        let failed = |_: &Halt| self.emit(Event::StepFailed(Arc::clone(&step)));
        self.run_hooks(HookKind::BeforeCreate, Sides::create(&planned))
            .await
            .inspect_err(failed)?;
        let (mut new, mut ended) = ((*planned).clone(), None);
        let object = match &job.handler {
            Handler::None | Handler::Unconfigured => Ok(RemoteObject::default()),
            Handler::Plugin(_) => {
                new.id = Some(self.new_provider_id(&new.urn));
                self.configure(&new, &job.source)
                    .await
                    .map(|_| object_with(without_internal(&new.inputs)))
            }
            Handler::Instance(instance) if self.settings.preview => {
                self.preview_create(job, *instance, &new).await
            }
            Handler::Instance(instance) => {
                self.create_object(job, *instance, &planned).await.map(|(operation, object)| {
                    ended = Some(operation);
                    object
                })
            }
        };
        let object = object.inspect_err(failed)?;
        let unstorable =
            object.outputs.values().any(marks::holds_sealed).then(|| object.outputs.clone());
        let mut new = with_object(&new, object);
        let write = self.record_write(job, profile, None, &mut new);
        let new = self.install(job, new, ended);
        if let Some(write) = write {
            Box::pin(self.conclude_write(write, &new)).await;
        }
        if let Some(key) = marks::secret_output_in_id(&new) {
            let warning = format!(
                "the resource's ID holds the secret output `{key}`, and IDs are stored in the clear"
            );
            self.report(
                Diagnostic::warning(warning)
                    .on(&new.urn)
                    .with_hint("use a resource type that is made for secrets"),
            );
        }
        let step = Arc::new(Step { new: Some(Arc::clone(&new)), ..(*step).clone() });
        self.finish_step(Arc::clone(&step));
        self.run_after_hooks(&step, HookKind::AfterCreate).await;
        let registered =
            answer(&new, self.settings.preview && new.custom && !new.type_token.is_provider());
        Ok(Registered { outputs: unstorable.unwrap_or(registered.outputs), ..registered })
    }

    async fn preview_create(
        &self,
        job: &Job,
        instance: Instance,
        new: &ResourceState,
    ) -> Fallible<RemoteObject> {
        if !instance.traits.supports_preview {
            return Ok(object_with((*new.inputs).clone()));
        }
        let object = self.ask(instance, ProviderCall::Create(create_request(new, true))).await;
        object.map_err(|error| self.fail_on(&new.urn, &job.source, error.diagnostics))
    }

    async fn create_object(
        &self,
        job: &Job,
        instance: Instance,
        new: &Arc<ResourceState>,
    ) -> Fallible<(OperationId, RemoteObject)> {
        let fail = |error: ProviderError| self.fail_on(&new.urn, &job.source, error.diagnostics);
        if instance.traits.confirms_absence {
            self.ask::<()>(instance, ProviderCall::ConfirmAbsent(create_request(new, false)))
                .await
                .map_err(fail)?;
        }
        let mut intent = (**new).clone();
        // Recovery must know which entry the new object replaces.
        intent.aliases.extend(job.alias.clone());
        intent.plumb.automatic_name = recover::automatic_name(&job.goal, &new.inputs);
        let operation = self.begin(OperationKind::Creating, Arc::new(intent)).await?;
        let call = ProviderCall::Create(create_request(new, false));
        let error = match self.attempt::<RemoteObject>(instance, call, Sides::create(new)).await {
            Ok(object) if has_id(&object) => return Ok((operation, object)),
            Ok(_) => {
                return Err(fail(
                    Diagnostic::error("the provider returned an empty ID from a create").into(),
                ));
            }
            Err(error) => error,
        };
        match &error.aftermath {
            Aftermath::Unknown => {}
            Aftermath::Partial(partial) if has_id(&partial.object) => {
                self.install(job, half_done(new, (**partial).clone()), Some(operation));
            }
            Aftermath::Partial(_) | Aftermath::Unchanged => {
                self.commit(vec![Change::End(operation)])
            }
        }
        Err(fail(error))
    }

    /// Adds the entry of a new object and retires the one that it replaces, in one stroke.
    pub fn install(
        &self,
        job: &Job,
        mut new: ResourceState,
        ended: Option<OperationId>,
    ) -> Arc<ResourceState> {
        let mut changes: Vec<Change> = ended.map(Change::End).into_iter().collect();
        if let Some((entry, old)) = job.old.and_then(|entry| Some((entry, self.entry(entry)?))) {
            // A provider stays until the end, since entries that it does not manage may name it.
            if old.pending_replacement && !old.type_token.is_provider() {
                changes.push(Change::Remove(entry));
            } else {
                changes.push(Change::MarkReplaced(entry));
                self.taint_followers(entry, &mut changes);
                self.registry
                    .borrow_mut()
                    .former_names
                    .extend(job.alias.clone().map(|alias| (entry, alias)));
            }
            // An old object of another type must still be deleted as what it is.
            changes.extend(
                job.rename()
                    .filter(|_| old.type_token == new.type_token || old.pending_replacement),
            );
            self.registry.borrow_mut().note_replaced(&new.urn);
        }
        new.created = Some(Arc::clone(&self.settings.started_at));
        new.modified.clone_from(&new.created);
        let (entry, new) = (self.ledger().next_entry(), Arc::new(new));
        changes.push(Change::Add(Arc::clone(&new)));
        let origin = if self.registry.borrow().get(&new.urn).is_some() {
            Origin::Program
        } else {
            Origin::Recovery
        };
        // A recovered entry belongs to the old program, and stays behind the old entries it uses.
        changes.extend((origin == Origin::Program).then_some(Change::Finish(entry)));
        self.commit(changes);
        let mut registry = self.registry.borrow_mut();
        registry.created.insert(entry, origin);
        self.overlaps.borrow_mut().creates.extend(ended.map(|operation| (entry, operation)));
        if origin == Origin::Program {
            registry.own(entry, &new.urn);
        }
        new
    }

    /// Whatever is to be replaced along with this entry must be, even if this run never gets there.
    fn taint_followers(&self, leader: EntryId, changes: &mut Vec<Change>) {
        let Some(urn) = self.entry(leader).map(|state| state.urn.clone()) else { return };
        let ledger = self.ledger();
        let mut registry = self.registry.borrow_mut();
        let by_program = registry.standing_of(leader).is_some();
        let followers: Vec<EntryId> = if by_program {
            let links = self.graph().needed_by(leader).iter();
            links
                .filter(|(link, _)| matches!(link, Link::DeletedWith | Link::ReplaceWith))
                .map(|(_, entry)| *entry)
                .collect()
        } else {
            ledger.entries().map(|(entry, _)| entry).collect()
        };
        for (entry, state) in
            followers.into_iter().filter_map(|entry| Some((entry, ledger.get(entry)?)))
        {
            let follows = state
                .replace_with
                .iter()
                .chain(&state.deleted_with)
                .any(|followed| *followed == urn);
            if follows
                && !(state.taint || state.delete || state.pending_replacement || state.external)
            {
                changes.push(Change::Set(
                    entry,
                    Arc::new(ResourceState { taint: true, ..(**state).clone() }),
                ));
                if by_program {
                    registry.following.insert(entry);
                }
            }
        }
    }

    pub async fn update(
        &self,
        job: &Job,
        entry: EntryId,
        old: Arc<ResourceState>,
        mut change: Comparison,
    ) -> Fallible<Registered> {
        let mut new = succeeding(&job.goal, &old, Arc::clone(&change.inputs));
        new.modified = Some(Arc::clone(&self.settings.started_at));
        let new = Arc::new(new);
        let mut step = Step::new(
            StepOp::Update,
            new.urn.clone(),
            Some(Arc::clone(&old)),
            Some(Arc::clone(&new)),
        );
        step.cause = (!old.init_errors.is_empty()).then_some(Cause::Unfinished);
        (step.diff, step.reasons) = (change.diff, std::mem::take(&mut change.verdicts.reasons));
        self.gate(&step)?;
        let step = self.start_step(step);
        let failed = |_: &Halt| self.emit(Event::StepFailed(Arc::clone(&step)));
        self.run_hooks(HookKind::BeforeUpdate, Sides::update(&old, &new))
            .await
            .inspect_err(failed)?;
        let stable = || old.outputs.iter().filter(|(key, _)| step.diff.stable_keys.contains(key));
        let guessed = || {
            object_with(
                stable()
                    .chain(&*new.inputs)
                    .map(|(key, value)| (key.clone(), value.clone()))
                    .collect(),
            )
        };
        let mut read = None;
        let updated = match &job.handler {
            Handler::None => Ok((None, object_with((*new.outputs).clone()))),
            Handler::Plugin(_) => self
                .configure(&new, &job.source)
                .await
                .map(|_| (None, object_with(without_internal(&new.inputs)))),
            Handler::Instance(instance)
                if !self.settings.preview || instance.traits.supports_preview =>
            {
                let request =
                    self.update_request(job, *instance, &old, &new.inputs, &change.verdicts);
                let request = Box::pin(request).await.inspect_err(failed)?;
                read = request.1;
                self.update_object(job, *instance, entry, (&old, &new), request.0).await
            }
            Handler::Instance(_) | Handler::Unconfigured => Ok((None, guessed())),
        };
        let (ended, mut object) = updated.inspect_err(failed)?;
        if self.settings.preview {
            drift::foresee_outputs(&step, &mut object.outputs);
        }
        self.mark_pasted(&mut object.outputs, &new);
        let mut new = with_object(&new, object);
        let before = (read.as_ref().unwrap_or(&old), &*change.verdicts);
        let write = self.record_write(job, None, Some(before), &mut new);
        let new = self.keep(job, entry, new, ended);
        if let Some(write) = write {
            Box::pin(self.conclude_write(write, &new)).await;
        }
        let step = Arc::new(Step { new: Some(Arc::clone(&new)), ..(*step).clone() });
        self.finish_step(Arc::clone(&step));
        self.run_after_hooks(&step, HookKind::AfterUpdate).await;
        Ok(answer(&new, self.settings.preview && new.custom && !new.type_token.is_provider()))
    }

    async fn update_object(
        &self,
        job: &Job,
        instance: Instance,
        entry: EntryId,
        (old, new): (&Arc<ResourceState>, &Arc<ResourceState>),
        change: DiffRequest,
    ) -> Fallible<(Option<OperationId>, RemoteObject)> {
        let preview = self.settings.preview;
        // The intent names the entry as it is stored, which an alias has not renamed yet.
        let intent = || Arc::new(ResourceState { urn: old.urn.clone(), ..(**new).clone() });
        let operation =
            if preview { None } else { Some(self.begin(OperationKind::Updating, intent()).await?) };
        let request = UpdateRequest { change, timeout: new.custom_timeouts.update, preview };
        let error = match self
            .attempt(instance, ProviderCall::Update(request), Sides::update(old, new))
            .await
        {
            Ok(object) => return Ok((operation, object)),
            Err(error) => error,
        };
        if let Some(operation) = operation {
            self.settle_failure(operation, entry, &new.inputs, error.aftermath);
        }
        Err(self.fail_on(&new.urn, &job.source, error.diagnostics))
    }

    /// Records what a failed update or delete left. The old inputs stay, so the change is tried again.
    pub fn settle_failure(
        &self,
        operation: OperationId,
        entry: EntryId,
        sent: &PropertyMap,
        aftermath: Aftermath,
    ) {
        let mut changes = vec![Change::End(operation)];
        match (aftermath, self.entry(entry)) {
            (Aftermath::Unknown, _) => return,
            (Aftermath::Partial(mut partial), Some(stored)) => {
                marks::copy_marks(&mut partial.object.outputs, sent);
                changes.push(Change::Set(entry, Arc::new(half_done(&stored, *partial))));
            }
            _ => {}
        }
        self.commit(changes);
    }
}

pub(crate) fn has_id(object: &RemoteObject) -> bool {
    object.id.as_ref().is_some_and(|id| !id.is_empty())
}
