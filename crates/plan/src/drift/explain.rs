//! The reason for a step as a whole, and which of its fields follow from other resources.

use plumb_drift::{Action, Entry, Reason, Source};
use plumb_model::{Cause, Operation, Step, StepOp};
use plumb_value::Urn;

use crate::run::Run;

fn whole(action: Action, reason: Reason, source: Source, note: &str) -> Entry {
    let mut entry = Entry::whole(action, reason);
    (entry.source, entry.note) = (source, Some(note.to_owned()));
    entry
}

fn caused(action: Action, cause: &Cause) -> Entry {
    match cause {
        Cause::Requested => whole(action, Reason::Forced, Source::Option, "--replace"),
        Cause::Tainted => whole(action, Reason::Forced, Source::Option, "tainted"),
        Cause::TriggerChanged => {
            whole(action, Reason::Forced, Source::Option, "replacementTrigger")
        }
        Cause::Unfinished => whole(
            action,
            Reason::ProviderRequested,
            Source::Observed,
            "the last operation did not finish",
        ),
        Cause::DependencyReplaced(urn) => {
            let mut entry = Entry::whole(action, Reason::DependencyReplaced);
            entry.cause = Some(urn.clone());
            entry
        }
    }
}

impl Run {
    /// Every step passes through here before anyone sees it. A second time changes nothing.
    pub fn explained(&self, mut step: Step) -> Step {
        self.trace_remediations(&mut step);
        if matches!(step.op, StepOp::Same | StepOp::Refresh) {
            return step;
        }
        self.trace_causes(&mut step);
        let is_explained = step.reasons.iter().any(|entry| entry.path.is_empty());
        if let Some(entry) =
            self.reason_for(&step).filter(|_| !is_explained || step.cause.is_some())
        {
            step.reasons.retain(|entry| !entry.path.is_empty());
            step.reasons.reserve_exact(1);
            step.reasons.insert(0, entry);
        }
        // Whoever shows the run keeps every step.
        step.reasons.shrink_to_fit();
        let replacement = || step.reasons.iter().find(|entry| entry.path.is_empty()).cloned();
        let mut changed = self.drift.changed.borrow_mut();
        match step.op {
            StepOp::Create if step.urn.is_provider() => {}
            StepOp::Create | StepOp::Update => _ = changed.insert(step.urn.clone(), None),
            StepOp::Read if step.diff.changed == Some(true) => {
                _ = changed.insert(step.urn.clone(), None)
            }
            StepOp::Replace | StepOp::CreateReplacement => {
                _ = changed.insert(step.urn.clone(), replacement().map(Box::new))
            }
            _ => {}
        }
        drop(changed);
        step
    }

    fn trace_causes(&self, step: &mut Step) {
        let (Some(new), changed) = (&step.new, self.drift.changed.borrow()) else { return };
        let is_fed = |entry: &&mut Entry| {
            !entry.remediated && matches!(entry.reason, Reason::Unknown | Reason::ConfigChanged)
        };
        for entry in step.reasons.iter_mut().filter(is_fed) {
            let sources = entry.path.root_key().and_then(|key| new.property_dependencies.get(key));
            let sources = || sources.into_iter().flatten();
            let is_replaced = |urn: &&Urn| changed.get(*urn).is_some_and(Option::is_some);
            if let Some(replaced) = sources().find(is_replaced) {
                entry.cause = Some(replaced.clone());
                if entry.action == Action::Replace {
                    entry.reason = Reason::DependencyReplaced;
                }
            } else if let Some(source) = sources().find(|urn| changed.contains_key(*urn)) {
                entry.cause = Some(source.clone());
            }
        }
    }

    fn reason_for(&self, step: &Step) -> Option<Entry> {
        let action = match step.op {
            StepOp::Create | StepOp::Import => Action::Create,
            StepOp::Update => Action::Update,
            StepOp::Delete | StepOp::Discard | StepOp::RemovePendingReplace => Action::Delete,
            StepOp::Same | StepOp::Refresh | StepOp::Read => Action::Skip,
            _ => Action::Replace,
        };
        if let Some(cause) = &step.cause {
            return Some(caused(action, cause));
        }
        let by_program = Entry::whole(action, Reason::ConfigChanged);
        let was_replaced = step.old.as_ref().is_some_and(|old| old.delete);
        Some(match step.op {
            StepOp::Create if self.drift.vanished.borrow().contains(&step.urn) => {
                Entry::whole(action, Reason::RemoteDeleted)
            }
            StepOp::Import | StepOp::ImportReplacement => {
                whole(action, Reason::ConfigChanged, Source::Option, "import")
            }
            StepOp::Read if step.old.is_none() => by_program,
            StepOp::Read if step.diff.changed == Some(true) => {
                Entry::whole(action, Reason::RemoteChanged)
            }
            StepOp::Read => return None,
            StepOp::Update if step.reasons.iter().any(|entry| !entry.is_skip()) => return None,
            StepOp::Update
                if step.old.as_ref().map(|old| &old.inputs)
                    == step.new.as_ref().map(|new| &new.inputs) =>
            {
                Entry::whole(action, Reason::ProviderRequested)
            }
            _ if step.new.is_none() && matches!(self.settings.operation, Operation::Destroy) => {
                whole(action, Reason::ConfigChanged, Source::Option, "destroy")
            }
            _ if step.new.is_none() && (action == Action::Replace || was_replaced) => {
                let replacement = self.drift.changed.borrow().get(&step.urn).cloned().flatten();
                let note = "left over from an earlier replacement";
                replacement.map(|entry| *entry).unwrap_or_else(|| {
                    whole(action, Reason::ProviderRequested, Source::Observed, note)
                })
            }
            _ => {
                let replacing = step.reasons.iter().filter(|entry| entry.action == Action::Replace);
                // The program's own edit would replace it whatever else happened.
                let Some(field) = replacing.min_by_key(|entry| (entry.reason, entry.remediated))
                else {
                    return Some(by_program);
                };
                let mut entry = Entry::whole(action, field.reason);
                (entry.cause, entry.remediated) = (field.cause.clone(), field.remediated);
                entry
            }
        })
    }
}
