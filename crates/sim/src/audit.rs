//! The invariants that hold at every instant of a run.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_model::{Cause, DeleteRequest, Operation, Settings, Step, StepOp};
use plumb_plan::{Call, ProviderCall};
use plumb_state::{JournalEntry, Ledger, OperationKind, ResourceState, Snapshot, verify};
use plumb_value::{Urn, Value};

use crate::cloud::{Cloud, Object};
use crate::program::Program;
use crate::provider::Providers;
use crate::world::{Violation, ensure};

pub struct Audit<'a> {
    pub settings: Arc<Settings>,
    pub program: &'a Program,
    pub cloud: &'a mut Cloud,
    /// What a power cut would leave.
    pub durable: Ledger,
}

pub fn manages(entry: &ResourceState, id: &str) -> bool {
    entry.id.as_deref() == Some(id) && !entry.external && !entry.pending_replacement
}

impl Audit<'_> {
    pub fn replay(&mut self, entry: &JournalEntry) -> Result<(), Violation> {
        self.durable.apply(entry).map_err(|error| Violation(error.to_string()))?;
        stays_valid(&self.durable.snapshot())?;
        self.nothing_is_lost()
    }

    pub fn checkpoint(&mut self, snapshot: &Snapshot) -> Result<(), Violation> {
        stays_valid(snapshot)?;
        self.durable = Ledger::new(snapshot.clone());
        self.nothing_is_lost()
    }

    pub fn journal_matches(&self, snapshot: &Snapshot) -> Result<(), Violation> {
        let replayed = self.durable.snapshot();
        let summary = |snapshot: &Snapshot| {
            let entries = snapshot.resources.iter().map(|entry| {
                (entry.urn.clone(), entry.id.clone(), entry.delete, entry.pending_replacement)
            });
            (entries.collect::<BTreeSet<_>>(), snapshot.pending_operations.len())
        };
        ensure(summary(&replayed) == summary(snapshot), || {
            "the journal replays to another state than the run's".into()
        })
    }

    /// Each object of ours is in the state, or named by a pending create, or was let go on request.
    pub fn nothing_is_lost(&mut self) -> Result<(), Violation> {
        let durable = &self.durable;
        let holder =
            |id: &str| durable.entries().map(|(_, entry)| entry).find(|entry| manages(entry, id));
        let unmanaged_homes: BTreeSet<String> =
            self.cloud.objects.keys().filter(|id| holder(id).is_none()).cloned().collect();
        for (id, object) in &mut self.cloud.objects {
            if let Some(entry) = holder(id) {
                (object.is_ours, object.entry) = (true, Some(Arc::clone(entry)));
                continue;
            }
            let is_pending = || {
                let mut creates = durable
                    .operations()
                    .filter(|(_, operation)| operation.kind == OperationKind::Creating);
                creates.any(|(_, operation)| {
                    operation.resource.inputs.get("name") == object.properties.get("name")
                })
            };
            if !object.is_ours || (object.entry.is_none() && is_pending()) {
                continue;
            }
            let is_read = durable
                .entries()
                .any(|(_, entry)| entry.external && entry.id.as_deref() == Some(id));
            let stays_with_home =
                object.text("home").is_some_and(|home| unmanaged_homes.contains(home));
            let is_retained = object.entry.as_ref().is_some_and(|entry| entry.retain_on_delete);
            ensure(is_read || is_retained || stays_with_home, || {
                format!("object {id} exists, and the state has lost it")
            })?;
            object.is_ours = false;
        }
        Ok(())
    }

    pub fn is_write(&self, call: &Call) -> bool {
        match call {
            Call::Provider(_, ProviderCall::Create(request)) => !request.preview,
            Call::Provider(_, ProviderCall::Update(request)) => !request.preview,
            Call::Provider(_, call) => matches!(call, ProviderCall::Delete(_)),
            _ => false,
        }
    }

    /// A write needs a durable intent, and known values.
    pub fn call_is_allowed(&self, call: &Call) -> Result<(), Violation> {
        let (kind, id, inputs) = match call {
            _ if !self.is_write(call) => return Ok(()),
            Call::Provider(_, ProviderCall::Create(request)) => {
                (OperationKind::Creating, None, &request.inputs)
            }
            Call::Provider(_, ProviderCall::Update(update)) => {
                (OperationKind::Updating, Some(&update.change.id), &update.change.inputs)
            }
            Call::Provider(_, ProviderCall::Delete(request)) => {
                (OperationKind::Deleting, Some(&request.id), &request.inputs)
            }
            _ => return Ok(()),
        };
        let may_write =
            !self.settings.preview && !matches!(self.settings.operation, Operation::Refresh);
        ensure(may_write, || "a preview or a refresh asked for a change".into())?;
        ensure(!inputs.values().any(Value::contains_unknowns), || {
            "a provider was asked to write an unknown".into()
        })?;
        let mut intents = self.durable.operations().map(|(_, operation)| operation);
        let is_durable = intents.any(|intent| {
            intent.kind == kind
                && intent.resource.id.as_ref() == id
                && intent.resource.inputs == *inputs
        });
        ensure(is_durable, || {
            format!("{} {id:?} began before its intent was durable", kind.as_str())
        })
    }

    pub fn step_is_allowed(&self, step: &Step) -> Result<(), Violation> {
        let object = step.old.as_ref().and_then(|old| self.cloud.objects.get(old.id.as_ref()?));
        let declared = |lineage| {
            self.program.declarations.iter().any(|declaration| declaration.lineage == lineage)
        };
        let is_wanted = object.and_then(|object| object.lineage).is_some_and(declared);
        let is_update = matches!(self.settings.operation, Operation::Update);
        ensure(!(step.op == StepOp::Delete && is_update && is_wanted), || {
            format!("{} is deleted, but the program has it", step.urn)
        })?;

        let touches_object = step
            .old
            .iter()
            .chain(&step.new)
            .any(|state| state.custom && !state.type_token.is_provider());
        let is_exempt =
            matches!(step.op, StepOp::Same | StepOp::Read) || step.cause == Some(Cause::Unfinished);
        ensure(is_exempt || !touches_object || self.may_be_selected(&step.urn), || {
            format!("{} was not selected", step.urn)
        })
    }

    fn may_be_selected(&self, urn: &Urn) -> bool {
        let flags = &self.settings.selection;
        let history = self
            .program
            .declarations
            .iter()
            .map(|declaration| &declaration.history)
            .find(|history| history.contains(urn));
        let is_among =
            |patterns: &[String], urn: &Urn| patterns.iter().any(|pattern| pattern == urn.as_str());
        let is_targeted =
            history.into_iter().flatten().chain([urn]).any(|name| is_among(&flags.targets, name));
        (flags.targets.is_empty() || flags.target_dependents || is_targeted)
            && !is_among(&flags.excludes, urn)
    }

    pub fn write_is_safe(&self, call: &Call, providers: &Providers) -> Result<(), Violation> {
        let (key, id) = match call {
            Call::Provider(key, ProviderCall::Update(request)) => (key, &request.change.id),
            Call::Provider(key, ProviderCall::Delete(request)) => (key, &request.id),
            _ => return Ok(()),
        };
        let Some(object) = self.cloud.objects.get(id) else { return Ok(()) };
        ensure(providers.can_see(*key, object), || {
            format!("{id} was handled by a provider of another region")
        })?;
        ensure(object.is_ours, || format!("{id} was changed, though it is not ours"))?;
        match call {
            Call::Provider(_, ProviderCall::Delete(request)) => {
                self.delete_is_safe(request, object)
            }
            _ => Ok(()),
        }
    }

    fn delete_is_safe(&self, request: &DeleteRequest, object: &Object) -> Result<(), Violation> {
        let id = &request.id;
        let holders: Vec<_> = self
            .durable
            .entries()
            .map(|(_, entry)| entry)
            .filter(|entry| manages(entry, id))
            .collect();
        let ([entry], Some(_)) = (&holders[..], &object.entry) else {
            return Err(Violation(format!(
                "{id} is deleted while {} entries hold it",
                holders.len()
            )));
        };
        ensure(!entry.retain_on_delete, || format!("{id} was to be retained"))?;
        let is_declared = self
            .program
            .declarations
            .iter()
            .any(|declaration| declaration.history.contains(&entry.urn));
        let may_be_lifted = is_declared
            && matches!(self.settings.operation, Operation::Update)
            && !self.is_protected(&entry.urn);
        ensure(
            !entry.protect || entry.delete || self.settings.ignore_protect || may_be_lifted,
            || format!("{id} is protected"),
        )?;

        // A selection may replace an object and leave its users for a later run.
        let flags = &self.settings.selection;
        if entry.delete
            && !(flags.targets.is_empty()
                && flags.excludes.is_empty()
                && !self.settings.exclude_protected)
        {
            return Ok(());
        }
        for (user_id, user) in self
            .cloud
            .objects
            .iter()
            .filter(|(_, user)| user.is_ours && user.text("peer") == Some(id))
        {
            let Some(user_entry) = &user.entry else { continue };
            let is_recorded = user_entry
                .property_dependencies
                .get("peer")
                .is_some_and(|urns| urns.contains(&entry.urn));
            let goes_otherwise = user_entry.retain_on_delete || user_entry.deleted_with.is_some();
            ensure(!is_recorded || goes_otherwise, || {
                format!("{id} is deleted before {user_id}, which uses it")
            })?;
        }
        Ok(())
    }

    fn is_protected(&self, urn: &Urn) -> bool {
        let declaration =
            self.program.declarations.iter().find(|declaration| declaration.history.contains(urn));
        let mut lineage =
            std::iter::successors(declaration, |child| self.program.get(child.parent?));
        lineage.find_map(|declaration| declaration.protect) == Some(true)
    }
}

fn stays_valid(snapshot: &Snapshot) -> Result<(), Violation> {
    verify(snapshot).map_err(|errors| Violation(format!("the state is invalid: {}", errors[0])))?;
    for entry in snapshot.resources.iter().filter(|entry| entry.custom) {
        let is_secret =
            |properties: &plumb_value::PropertyMap| properties.get("size").map(Value::is_secret);
        let leaks =
            is_secret(&entry.inputs) == Some(true) && is_secret(&entry.outputs) == Some(false);
        ensure(!leaks, || format!("{} has a secret input in its outputs, unmarked", entry.urn))?;
        let has_unknowns = entry.id.is_none()
            || entry.inputs.values().chain(entry.outputs.values()).any(Value::contains_unknowns);
        ensure(!has_unknowns, || format!("{} was stored with an unknown", entry.urn))?;
    }
    Ok(())
}
