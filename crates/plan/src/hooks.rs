//! Runs the program's hooks around steps, and tries a failed call again when they ask for it.

use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{
    Aftermath, HookBindings, HookCall, HookKind, Operation, ProviderError, ProviderResult, Step,
};
use plumb_state::ResourceState;
use plumb_value::Urn;

use crate::identity::Standing;
use crate::providers::Instance;
use crate::run::{Fallible, Run};
use crate::steps::has_id;
use crate::{Answer, Errand, ProviderCall, Reply};

/// As in Pulumi.
const MOST_ATTEMPTS: usize = 100;

/// The entries before and after a step.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a> {
    old: Option<&'a Arc<ResourceState>>,
    new: Option<&'a Arc<ResourceState>>,
}

impl<'a> Sides<'a> {
    pub fn create(new: &'a Arc<ResourceState>) -> Self {
        Sides { old: None, new: Some(new) }
    }

    pub fn update(old: &'a Arc<ResourceState>, new: &'a Arc<ResourceState>) -> Self {
        Sides { old: Some(old), new: Some(new) }
    }

    pub fn delete(old: &'a Arc<ResourceState>) -> Self {
        Sides { old: Some(old), new: None }
    }

    fn calls(self, kind: HookKind) -> Vec<HookCall> {
        let bindings = self.new.or(self.old).map(|state| HookBindings::of(state));
        let names = bindings.iter().flat_map(|bindings| bindings.names(kind));
        names.map(|name| HookCall::new(name, kind, self.old.cloned(), self.new.cloned())).collect()
    }
}

impl Run {
    /// Runs the hooks in order, up to the first that fails.
    pub async fn run_hooks(&self, kind: HookKind, sides: Sides<'_>) -> Fallible {
        for call in sides.calls(kind) {
            Box::pin(self.run_hook(call)).await?;
        }
        Ok(())
    }

    /// A component is done only when its outputs arrive, so its hooks wait for them.
    pub async fn run_after_hooks(&self, step: &Arc<Step>, kind: HookKind) {
        let Some(new) = &step.new else { return };
        let old = step.old.as_ref().filter(|_| kind == HookKind::AfterUpdate);
        if new.custom {
            // The step stands; the failure has been reported, and stops what would follow.
            let _ = self.run_hooks(kind, Sides { old, new: Some(new) }).await;
        } else if !HookBindings::of(new).is_empty() {
            self.registry.borrow_mut().awaiting_outputs.insert(new.urn.clone(), old.cloned());
        }
    }

    pub async fn run_component_hooks(&self, new: &Arc<ResourceState>) {
        let Some(old) = self.registry.borrow_mut().awaiting_outputs.remove(&new.urn) else {
            return;
        };
        let kind = if old.is_some() { HookKind::AfterUpdate } else { HookKind::AfterCreate };
        let _ = self.run_hooks(kind, Sides { old: old.as_ref(), new: Some(new) }).await;
    }

    async fn run_hook(&self, call: HookCall) -> Fallible<bool> {
        let urn = call.new.as_ref().or(call.old.as_ref()).map(|state| state.urn.clone());
        match self.outside.send_on(Errand::RunHook(call)).await {
            Ok(answer) => Ok(matches!(answer, Answer::Retry(true))),
            Err(errors) => {
                let on_resource = |error: Diagnostic| urn.iter().fold(error, Diagnostic::on);
                self.refuse_all(errors.into_iter().map(on_resource)).map(|()| false)
            }
        }
    }

    /// Makes a call that changes an object, for as long as it fails and an error hook says to.
    pub async fn attempt<T: TryFrom<Reply>>(
        &self,
        instance: Instance,
        call: ProviderCall,
        sides: Sides<'_>,
    ) -> ProviderResult<T> {
        let hooks = sides.calls(HookKind::OnError);
        if hooks.is_empty() || self.settings.preview {
            return self.ask(instance, call).await;
        }
        let (mut errors, mut partial) = (Vec::new(), None);
        loop {
            let mut error = match self.ask(instance, call.clone()).await {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            // What an earlier attempt left is still there.
            match &error.aftermath {
                Aftermath::Partial(_) => partial = Some(error.aftermath.clone()),
                Aftermath::Unchanged => {
                    error.aftermath = partial.clone().unwrap_or(error.aftermath)
                }
                Aftermath::Unknown => {}
            }
            let messages = error.diagnostics.0.iter().map(|error| error.message.as_str());
            errors.insert(0, messages.collect::<Vec<_>>().join("\n"));
            if !Box::pin(self.should_retry(&hooks, &errors, &error)).await {
                return Err(error);
            }
        }
    }

    async fn should_retry(
        &self,
        hooks: &[HookCall],
        errors: &[String],
        error: &ProviderError,
    ) -> bool {
        let mut asker = None;
        for hook in hooks {
            let mut call = hook.clone();
            call.errors = errors.to_vec();
            match self.run_hook(call).await {
                Ok(retry) => asker = asker.or(retry.then_some(hook)),
                Err(_) => return false,
            }
        }
        let Some(call) = asker.filter(|_| self.proceed().is_ok()) else { return false };
        let obstacle = match &error.aftermath {
            _ if errors.len() >= MOST_ATTEMPTS => {
                Some(format!("maximum number of error hook retries ({MOST_ATTEMPTS}) reached"))
            }
            Aftermath::Unknown => Some("not retried, since its outcome is unknown".to_owned()),
            Aftermath::Partial(partial) if call.old.is_none() && has_id(&partial.object) => Some(
                "not retried, since the object exists and would get a twin; the next `up` finishes it"
                    .to_owned(),
            ),
            _ => None,
        };
        let retries = obstacle.is_none();
        let note = obstacle.unwrap_or_else(|| {
            let (operation, count) = (call.operation(), errors.len());
            format!("retrying {operation} due to on-error hook request ({count}/{MOST_ATTEMPTS})")
        });
        let state = call.new.iter().chain(&call.old).take(1);
        self.report(state.fold(Diagnostic::warning(note), |note, state| note.on(&state.urn)));
        retries
    }

    /// The hooks of each entry that may yet be deleted in this run.
    fn hooks_of_the_leaving(&self) -> Vec<(Urn, HookBindings)> {
        let (ledger, registry) = (self.ledger(), self.registry.borrow());
        let may_go = ledger.entries().filter(|(entry, state)| {
            self.only_updates_providers()
                || state.delete
                || registry.standing_of(*entry) != Some(Standing::Done)
        });
        let hooks = may_go.map(|(_, state)| (state.urn.clone(), HookBindings::of(state)));
        hooks.filter(|(_, hooks)| !hooks.is_empty()).collect()
    }

    pub fn needs_program_for_deletes(&self) -> bool {
        !matches!(self.settings.operation, Operation::Refresh)
            && self.hooks_of_the_leaving().iter().any(|(_, hooks)| {
                hooks.on_delete().chain(hooks.names(HookKind::OnError)).next().is_some()
            })
    }

    /// Hooks are functions of the program, so deleting without it would skip them.
    pub fn require_program_for_hooks(&self) -> Fallible {
        self.refuse_all(self.hooks_of_the_leaving().into_iter().filter_map(|(urn, hooks)| {
            let names = hooks.on_delete().cloned().collect::<Vec<_>>().join(", ");
            let message = format!("it has delete hooks ({names}), and the program is not running");
            (!names.is_empty() && self.selection.selects(&urn))
                .then(|| Diagnostic::error(message).on(&urn).with_hint("add `--run-program`"))
        }))
    }
}
