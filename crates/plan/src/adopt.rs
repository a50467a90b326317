//! Objects that exist already: the `import` option, and resources that are only read.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{Diff, Event, ReadPurpose, ReadRequest, Registered, RemoteObject, Step, StepOp};
use plumb_state::{EntryId, ResourceState};
use plumb_value::{MASK, Urn, json};

use crate::providers::{Handler, Instance};
use crate::register::{Job, answer};
use crate::run::{Fallible, Halt, Run};
use crate::steps::{succeeding, with_object};
use crate::{Found, ProviderCall, diff, marks};

const ANOTHER_OBJECT: &str = "it now names another object";

impl Run {
    async fn read_by_id(
        &self,
        job: &Job,
        instance: Instance,
        id: &str,
        purpose: ReadPurpose,
    ) -> Fallible<RemoteObject> {
        let given = if purpose == ReadPurpose::Import {
            Arc::default()
        } else {
            Arc::clone(&job.goal.inputs)
        };
        let request = ReadRequest {
            urn: job.goal.urn.clone(),
            id: id.to_owned(),
            purpose,
            inputs: Arc::clone(&given),
            outputs: given,
            timeout: job.goal.custom_timeouts.read,
        };
        match self.ask(instance, ProviderCall::Read(request)).await {
            Ok(Found(Some(object))) => Ok(RemoteObject {
                id: object.id.filter(|found| !found.is_empty()).or(Some(id.to_owned())),
                ..object
            }),
            Ok(Found(None)) => Err(self.fail(job.error(format!("resource '{id}' does not exist")))),
            Err(error) => Err(self.fail_on(&job.goal.urn, &job.source, error.diagnostics)),
        }
    }

    /// The entry for the object with this ID, with the inputs that the provider says describe it.
    pub async fn read_for_import(&self, job: &Job, id: &str) -> Fallible<ResourceState> {
        let instance = match job.handler {
            Handler::Instance(instance) => instance,
            Handler::Unconfigured => {
                let warning =
                    "the provider's configuration is not known yet, so the object cannot be read";
                self.report(Diagnostic::warning(warning).on(&job.goal.urn));
                return Ok(ResourceState { id: Some(id.to_owned()), ..job.goal.clone() });
            }
            Handler::None | Handler::Plugin(_) => {
                return Err(self.fail(job.error("a provider cannot be imported".to_owned())));
            }
        };
        let mut object = self.read_by_id(job, instance, id, ReadPurpose::Import).await?;
        let Some(mut inputs) = object.inputs.take() else {
            return Err(self.fail(job.error(format!(
                "the provider does not support importing a {}",
                job.goal.type_token
            ))));
        };
        marks::copy_marks(&mut inputs, &job.goal.inputs);
        marks::copy_marks(&mut object.outputs, &job.goal.inputs);
        Ok(with_object(&ResourceState { inputs: Arc::new(inputs), ..job.goal.clone() }, object))
    }

    /// Adopts the object, unless the old entry already holds it.
    pub async fn import_option(
        &self,
        job: &Job,
        id: &str,
        old: Option<&(EntryId, Arc<ResourceState>)>,
    ) -> Fallible<Option<Registered>> {
        let old = old.map(|(_, old)| old);
        let managed = old.filter(|old| !old.external);
        if managed.is_some_and(|old| {
            old.import_id.as_deref() == Some(id) || old.id.as_deref() == Some(id)
        }) {
            return Ok(None);
        }
        let imported = self.read_for_import(job, id).await?;
        if let Some(old) = managed.filter(|old| !old.pending_replacement) {
            // Another spelling of the same ID: replacing would delete the object just imported.
            if old.id == imported.id {
                return Ok(None);
            }
            self.require_unprotected(job, old, ANOTHER_OBJECT)?;
        }
        let change = self.compare(job, &imported).await?;
        let (changed, properties) =
            (change.diff.changed == Some(true), diff::name_properties(&change.diff));
        if change.diff.replaces() {
            let error = job.error(format!(
                "'{id}' cannot be imported: matching the program would replace it ({properties})"
            ));
            let shown = |key: &String| match imported.inputs.get(key) {
                Some(value) if value.contains_secrets() => format!("{key}: {MASK}"),
                Some(value) => format!("{key}: {}", json::to_revealed_text(value)),
                None => format!("{key} unset"),
            };
            let actual: Vec<String> = change.diff.replace_keys.iter().map(shown).collect();
            let hint = format!(
                "give those properties the values that the object has: {}",
                actual.join(", ")
            );
            return Err(self.fail(error.with_hint(hint.trim_end_matches([':', ' ']))));
        }
        if changed && self.settings.preview {
            let warning = format!(
                "the imported object differs from the program, and will be updated: {properties}"
            );
            self.report(
                Diagnostic::warning(warning).on(&job.goal.urn).at(job.source.declaration.clone()),
            );
        }
        let imported = if changed {
            imported
        } else {
            succeeding(&job.goal, &imported, Arc::clone(&change.inputs))
        };
        let entry = self.ledger().next_entry();
        let old = old.filter(|old| !old.pending_replacement).cloned();
        let op = if old.is_some() { StepOp::ImportReplacement } else { StepOp::Import };
        let planned = Some(Arc::new(imported.clone()));
        self.gate(&Step::new(op, imported.urn.clone(), old.clone(), planned))?;
        let new = self.install(job, imported, None);
        self.registry.borrow_mut().holders = None;
        self.note_adoption(Step::new(op, new.urn.clone(), old, Some(Arc::clone(&new))));
        if !changed {
            return Ok(Some(answer(&new, false)));
        }
        let adopted = Job { old: Some(entry), alias: None, ..job.clone() };
        self.update(&adopted, entry, new, change).await.map(Some)
    }

    /// Another entry with the same object. Equal IDs prove little in general, but they do when one
    /// of the two imported its object by that ID, and the other may still need it.
    pub fn other_holder(&self, entry: EntryId, state: &ResourceState) -> Option<Urn> {
        let (ledger, mut registry) = (self.ledger(), self.registry.borrow_mut());
        let object = |state: &ResourceState| Some((state.type_token.clone(), state.id.clone()?));
        let holders = registry.holders.get_or_insert_with(|| {
            let imported = ledger.entries().filter(|(_, state)| state.import_id.is_some());
            let mut holders: BTreeMap<_, _> =
                imported.filter_map(|(_, state)| Some((object(state)?, Vec::new()))).collect();
            if !holders.is_empty() {
                for (id, state) in ledger.entries() {
                    object(state)
                        .and_then(|object| holders.get_mut(&object))
                        .into_iter()
                        .for_each(|ids| ids.push(id));
                }
            }
            holders
        });
        let mut others = holders
            .get(&object(state)?)?
            .iter()
            .filter(|id| **id != entry)
            .filter_map(|id| ledger.get(*id));
        others
            .find(|other| !other.external && !other.pending_replacement)
            .map(|other| other.urn.clone())
    }

    fn note_adoption(&self, step: Step) {
        let marker = (!step.is_logical()).then(|| Step { op: StepOp::Replace, ..step.clone() });
        self.note_step(step);
        marker.into_iter().for_each(|marker| self.note_step(marker));
    }

    pub async fn read_external(&self, job: &Job, id: Option<String>) -> Fallible<Registered> {
        let old = job.old.and_then(|entry| self.entry(entry));
        let mut object = match (&job.handler, &id) {
            (Handler::Instance(instance), Some(id)) => {
                self.read_by_id(job, *instance, id, ReadPurpose::External).await?
            }
            _ if self.settings.preview => {
                RemoteObject { id: id.clone(), ..RemoteObject::default() }
            }
            _ => {
                return Err(self.fail(
                    job.error("the ID to read is unknown, which only a preview allows".to_owned()),
                ));
            }
        };
        if let Some(old) = &old {
            self.mark_pasted(&mut object.outputs, old);
        }
        let incomplete = id.is_none() || !matches!(job.handler, Handler::Instance(_));
        let outputs = marks::mark_outputs(object.outputs.clone(), &job.goal);
        let read = with_object(&job.goal, object);
        self.proceed()?;
        // A read of the object that the entry manages gives it up; of another, it replaces it.
        let is_replaced = |old: &&Arc<ResourceState>| {
            old.pending_replacement
                || (!old.external && (!old.custom || (old.id != read.id && old.id != id)))
        };
        let new = match (job.old, &old, old.as_ref().filter(is_replaced)) {
            (Some(entry), Some(old), None) => {
                let times = (old.created.clone(), old.modified.clone());
                self.keep(
                    job,
                    entry,
                    ResourceState { created: times.0, modified: times.1, ..read },
                    None,
                )
            }
            (_, _, Some(replaced)) if !replaced.pending_replacement => {
                self.require_unprotected(job, replaced, ANOTHER_OBJECT)?;
                let new = self.install(job, read, None);
                self.note_adoption(Step::new(
                    StepOp::ReadReplacement,
                    new.urn.clone(),
                    old,
                    Some(Arc::clone(&new)),
                ));
                return Ok(Registered { outputs, ..answer(&new, incomplete) });
            }
            _ => self.install(job, read, None),
        };
        let mut step =
            Step::new(StepOp::Read, new.urn.clone(), old.clone(), Some(Arc::clone(&new)));
        if let Some(old) = old.filter(|old| !incomplete && old.outputs != new.outputs) {
            step.diff = Diff { detailed: None, ..diff::compare(&old.outputs, &new.outputs) };
            self.count(&new.urn, StepOp::Read);
        }
        self.note_step(step);
        Ok(Registered { outputs, ..answer(&new, incomplete) })
    }

    /// Shows a failure on the resource's own row.
    pub fn note_failed(&self, step: Step) -> Halt {
        self.emit(Event::StepFailed(self.start_step(step)));
        Halt
    }
}
