//! Settles the operations that an earlier run began and never finished.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{
    Aftermath, Cause, Event, Operation, ProviderResult, ReadPurpose, ReadRequest, Recovery,
    RemoteObject, ResourceOptions, SourceMap, Step, StepOp,
};
use plumb_state::{
    Change, EntryId, Link, OperationId, OperationKind, PendingOperation, PlumbRecord, ResourceState,
};
use plumb_value::{PropertyMap, Urn};

use crate::providers::{Handler, Instance};
use crate::refresh::is_readable;
use crate::register::Job;
use crate::run::{Fallible, Halt, Run};
use crate::steps::{create_request, half_done, has_id, with_object};
use crate::{Found, ProviderCall, marks};

/// Pulumi's automatic names end in at least this many random hex digits.
const RANDOM_DIGITS: usize = 7;

/// The input in which the provider made up a name: the resource's own, and a random ending.
pub(crate) fn automatic_name(goal: &ResourceState, checked: &PropertyMap) -> Option<String> {
    let is_random = |name: &str| {
        let ending = name.strip_prefix(goal.urn.name()).map(str::as_bytes).unwrap_or_default();
        ending
            .last_chunk::<RANDOM_DIGITS>()
            .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    let mut made_up = checked.iter().filter(|(key, _)| !goal.inputs.contains_key(*key));
    made_up.find(|(_, value)| value.as_str().is_some_and(is_random)).map(|(key, _)| key.clone())
}

impl Run {
    pub async fn recover(&self) -> Fallible {
        let pending: Vec<_> =
            self.ledger().operations().map(|(id, operation)| (id, operation.clone())).collect();
        let creating = |urn: &&Urn| {
            pending
                .iter()
                .any(|(_, op)| op.kind == OperationKind::Creating && op.resource.urn == **urn)
        };
        let told = &self.settings.pending_creates;
        if let Some(stray) = told.import.keys().chain(&told.clear).find(|urn| !creating(urn)) {
            return Err(
                self.fail(Diagnostic::error(format!("there is no pending create for '{stray}'")))
            );
        }
        let mut result = Ok(());
        for (id, PendingOperation { kind, resource }) in pending {
            if self.is_cancelled() {
                return Err(Halt);
            }
            result = result.and(match kind {
                OperationKind::Creating => self.recover_create(id, &resource).await,
                OperationKind::Updating | OperationKind::Deleting => {
                    self.recover_change(id, kind, &resource.urn).await
                }
                OperationKind::Reading | OperationKind::Importing => {
                    self.commit(vec![Change::End(id)]);
                    Ok(())
                }
            });
        }
        result
    }

    /// A job for an entry that no registration describes.
    pub async fn job_from_state(
        &self,
        state: &ResourceState,
        old: Option<EntryId>,
    ) -> Fallible<Job> {
        let source = SourceMap::default();
        let handler = self.handler_for(state, &source).await?;
        Ok(Job {
            goal: state.clone(),
            old,
            alias: None,
            handler,
            options: ResourceOptions::default(),
            source,
        })
    }

    fn announce(&self, urn: &Urn, doing: &str, what_now: &str) {
        self.report(
            Diagnostic::warning(format!(
                "an earlier run was interrupted while {doing} `{}`; {what_now}",
                urn.name()
            ))
            .on(urn),
        );
    }

    /// Reads all that the operation may have changed. An update is then made again.
    async fn recover_change(
        &self,
        operation: OperationId,
        kind: OperationKind,
        urn: &Urn,
    ) -> Fallible {
        self.announce(urn, kind.as_str(), "reading it to see how that ended");
        let mut changes = vec![Change::End(operation)];
        for (entry, old) in self.affected_by(kind, urn) {
            let Handler::Instance(instance) = self.handler_for(&old, &SourceMap::default()).await?
            else {
                continue;
            };
            let mut new = match self.read_again(instance, &old).await {
                Ok(Some(new)) => new,
                Ok(None) => {
                    // A live entry keeps its place, as after any delete that was to be followed by a create.
                    changes.push(if old.delete {
                        Change::Remove(entry)
                    } else {
                        Change::MarkDeleted(entry)
                    });
                    continue;
                }
                Err(error) if kind == OperationKind::Deleting => {
                    return Err(self.fail_on(&old.urn, &SourceMap::default(), error.diagnostics));
                }
                // Making the update again settles it just as well.
                Err(_) => (*old).clone(),
            };
            new.init_errors.clone_from(&old.init_errors);
            if kind == OperationKind::Updating && new.init_errors.is_empty() {
                new.init_errors.push("an update was interrupted".to_owned());
            }
            changes.push(Change::Set(entry, Arc::new(new)));
        }
        self.commit(changes);
        Ok(())
    }

    /// For a delete: every entry of that URN, and whatever is deleted with one of them.
    fn affected_by(&self, kind: OperationKind, urn: &Urn) -> Vec<(EntryId, Arc<ResourceState>)> {
        let mut affected = match kind {
            OperationKind::Deleting => self.ledger().ordered(),
            _ => self.live(urn).into_iter().collect(),
        };
        let mut urns = BTreeSet::from([urn.clone()]);
        affected.retain(|(_, state)| {
            if state.deleted_with.as_ref().is_some_and(|carrier| urns.contains(carrier)) {
                urns.insert(state.urn.clone());
            }
            urns.contains(&state.urn) && is_readable(state) && !state.external
        });
        affected
    }

    async fn recover_create(&self, operation: OperationId, intent: &ResourceState) -> Fallible {
        let (urn, told) = (&intent.urn, &self.settings.pending_creates);
        let forget = |what_now| {
            self.announce(urn, "creating", what_now);
            self.commit(vec![Change::End(operation)]);
            Ok(())
        };
        let told_id = told.import.get(urn);
        if told_id.is_none() && (told.clear_rest || told.clear.contains(urn)) {
            return forget("taking it as not created, as you asked");
        }
        if !is_readable(intent) {
            return forget("it has no object, so nothing was lost");
        }
        if intent.provider.as_ref().is_none_or(|provider| self.provider_entry(provider).is_none()) {
            return self.leave_pending(urn);
        }
        let mut goal = ResourceState { id: None, plumb: PlumbRecord::default(), ..intent.clone() };
        goal.relink(|link, target| {
            (link == Link::Provider || self.ledger().live(target).is_some()).then(|| target.clone())
        });
        let former_urns = std::mem::take(&mut goal.aliases);
        let old = [urn]
            .into_iter()
            .chain(&former_urns)
            .find_map(|name| Some((self.ledger().live(name)?.0, name.clone())));
        let (old, old_urn) = old.unzip();
        let job = Job {
            alias: old_urn.filter(|old_urn| old_urn != urn),
            ..self.job_from_state(&goal, old).await?
        };
        let Handler::Instance(instance) = job.handler else { return self.leave_pending(urn) };
        let recovery = match told_id {
            Some(id) => match self.look_up_or_assume(instance, &goal, id).await {
                Ok(Some(object)) => Recovery::Adopt(object),
                Ok(None) => {
                    return Err(self.fail(job.error(format!("resource '{id}' does not exist"))));
                }
                Err(error) => return Err(self.fail_on(urn, &job.source, error.diagnostics)),
            },
            None => self.investigate(instance, intent).await?,
        };
        let may_create = matches!(self.settings.operation, Operation::Update | Operation::Destroy);
        match recovery {
            Recovery::Adopt(object) => {
                self.announce(urn, "creating", "the object exists, and is adopted");
                self.adopt(&job, operation, object);
                Ok(())
            }
            Recovery::Absent => forget("nothing was left behind, so it can be created again"),
            Recovery::Repeatable if may_create && self.settings.preview => {
                forget("it will be created again")
            }
            Recovery::Repeatable if may_create => {
                self.announce(urn, "creating", "creating it again");
                self.repeat_create(&job, instance, operation).await
            }
            Recovery::Repeatable => {
                self.announce(urn, "creating", "the next `up` creates it again");
                Ok(())
            }
            Recovery::Unknown => self.leave_pending(urn),
        }
    }

    async fn investigate(&self, instance: Instance, intent: &ResourceState) -> Fallible<Recovery> {
        let recovery =
            self.ask(instance, ProviderCall::RecoverCreate(create_request(intent, false))).await;
        let recovery = recovery
            .map_err(|error| self.fail_on(&intent.urn, &SourceMap::default(), error.diagnostics))?;
        let name =
            intent.plumb.automatic_name.as_ref().and_then(|key| intent.inputs.get(key)?.as_str());
        let (Recovery::Unknown, Some(name)) = (&recovery, name) else { return Ok(recovery) };
        // A provider that echoes whatever it is asked to read proves nothing; one that found the
        // object returns its name.
        let is_ours = |object: &RemoteObject| {
            object.outputs.values().any(|value| value.reveal().as_str() == Some(name))
        };
        Ok(match self.look_up(instance, intent, name).await {
            Ok(Some(object)) if is_ours(&object) => Recovery::Adopt(object),
            _ => Recovery::Repeatable,
        })
    }

    async fn look_up(
        &self,
        instance: Instance,
        state: &ResourceState,
        id: &str,
    ) -> ProviderResult<Option<RemoteObject>> {
        let request = ReadRequest {
            urn: state.urn.clone(),
            id: id.to_owned(),
            purpose: ReadPurpose::Import,
            inputs: Arc::default(),
            outputs: Arc::default(),
            timeout: state.custom_timeouts.read,
        };
        let Found(found) = self.ask(instance, ProviderCall::Read(request)).await?;
        // The journalled inputs stay: they are what the object was made from.
        Ok(found.map(|object| RemoteObject {
            id: object.id.or(Some(id.to_owned())),
            inputs: None,
            ..object
        }))
    }

    /// Not every provider can import, but any can refresh an entry made of the ID and the inputs.
    async fn look_up_or_assume(
        &self,
        instance: Instance,
        state: &ResourceState,
        id: &str,
    ) -> ProviderResult<Option<RemoteObject>> {
        let error = match self.look_up(instance, state, id).await {
            Err(error) => error,
            found => return found,
        };
        let assumed = ResourceState {
            id: Some(id.to_owned()),
            outputs: Arc::clone(&state.inputs),
            ..state.clone()
        };
        let read = self.read_again(instance, &assumed).await.map_err(|_| error)?;
        Ok(read.map(|read| RemoteObject {
            id: read.id,
            outputs: Arc::unwrap_or_clone(read.outputs),
            ..RemoteObject::default()
        }))
    }

    fn adopt(&self, job: &Job, operation: OperationId, mut object: RemoteObject) {
        let mut state = job.goal.clone();
        if let Some(mut inputs) = object.inputs.take() {
            marks::copy_marks(&mut inputs, &state.inputs);
            state.inputs = Arc::new(inputs);
        }
        let new = self.install(job, with_object(&state, object), Some(operation));
        self.note_step(Step {
            cause: Some(Cause::Unfinished),
            ..Step::new(StepOp::Import, new.urn.clone(), None, Some(new))
        });
    }

    /// The old intent is still durable, and covers this attempt too.
    async fn repeat_create(
        &self,
        job: &Job,
        instance: Instance,
        operation: OperationId,
    ) -> Fallible {
        let goal = &job.goal;
        let step = Step::new(StepOp::Create, goal.urn.clone(), None, Some(Arc::new(goal.clone())));
        let step = self.start_step(Step { cause: Some(Cause::Unfinished), ..step });
        let error = match self
            .ask::<RemoteObject>(instance, ProviderCall::Create(create_request(goal, false)))
            .await
        {
            Ok(object) if has_id(&object) => {
                let mut new = with_object(goal, object);
                // This is what the create returned, so it is the baseline for drift.
                new.plumb.baseline.outputs = Some(Default::default());
                let new = self.install(job, new, Some(operation));
                self.finish_step(Arc::new(Step { new: Some(new), ..(*step).clone() }));
                return Ok(());
            }
            Ok(_) => Diagnostic::error("the provider returned an empty ID from a create").into(),
            Err(error) => error,
        };
        self.emit(Event::StepFailed(step));
        self.fail_on(&goal.urn, &job.source, error.diagnostics);
        match error.aftermath {
            Aftermath::Partial(partial) if has_id(&partial.object) => {
                self.install(job, half_done(goal, *partial), Some(operation));
            }
            // The name may have been refused because the first attempt took it.
            _ => _ = self.leave_pending(&goal.urn),
        }
        Err(Halt)
    }

    fn leave_pending(&self, urn: &Urn) -> Fallible {
        let message = format!(
            "an earlier run was interrupted while creating `{}`, and the object may or may not exist",
            urn.name()
        );
        let hint = format!(
            "if it exists, run `plumb refresh --import-pending-creates '{urn}' --import-pending-creates <id>`\n\
             if it does not, run `plumb refresh --clear-pending-creates`"
        );
        if matches!(self.settings.operation, Operation::Refresh) {
            self.report(Diagnostic::warning(message).on(urn).with_hint(hint));
            return Ok(());
        }
        Err(self.fail(Diagnostic::error(message).on(urn).with_hint(hint)))
    }
}
