//! Create, update and delete.

use plumb_cty::bridge::{self, Origin};
use plumb_cty::{Cty, plan};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{
    Aftermath, CreateRequest, DeleteRequest, DiffRequest, Partial, ProviderError, ProviderResult,
    RemoteObject, UpdateRequest,
};
use plumb_value::PropertyMap;

use super::Resource;
use crate::calls::{Applied, Plan, State};
use crate::deferral::Patience;

impl Resource<'_> {
    pub(crate) async fn create(self, request: &CreateRequest) -> ProviderResult<RemoteObject> {
        let config =
            bridge::to_cty(self.calls.ty(), &self.whole_inputs(&request.inputs), Origin::State)?;
        let timed = self.with_timeout(&config, "create", request.timeout);
        let nothing = State { meta: self.calls.new_meta(), ..State::default() };
        let plans = &self.calls.host.memory.create_plans;
        let kept = plans.take(self.urn);
        if request.preview {
            let plan = self.calls.try_to_plan(&nothing, &config, &[], None, Patience::Wait).await?;
            let Some(plan) = plan else { return Ok(RemoteObject::default()) };
            if config.is_wholly_known() && plan::only_repeats(&config, &plan.planned) {
                plans.keep(self.urn, plan.answer);
            }
            return Ok(self.foreseen(&plan.planned, &request.inputs, None));
        }
        let sent = timed.as_ref().unwrap_or(&config);
        let plan = self.calls.plan(&nothing, sent, &[], kept).await?;
        let mut applied = self.apply(&nothing, sent, Some(plan)).await?;
        if timed.is_some() {
            self.restore_timeouts(&mut applied.state.value, &config);
        }
        let object = self.stored(&applied.state, "", &request.inputs, None);
        conclude(&nothing, applied, Partial { object, reasons: Vec::new(), taint: true })
    }

    pub(crate) async fn update(self, request: &UpdateRequest) -> ProviderResult<RemoteObject> {
        let change = &request.change;
        let (prior, config) = self.prior_and_config(change).await?;
        let timed = self.with_timeout(&config, "update", request.timeout);
        let kept = self.calls.host.memory.update_plans.take(self.urn);
        let patience = Patience::in_preview(request.preview);
        let plan =
            self.calls.try_to_plan(&prior, &config, &change.ignore_changes, kept, patience).await?;
        let Some(mut plan) = plan else { return Ok(RemoteObject::default()) };
        if request.preview {
            let marks = self.lasting_secrets(change, &prior.value, &plan.planned);
            return Ok(self.foreseen(&plan.planned, &change.inputs, Some(&marks)));
        }
        if plan.planned == prior.value && plan.replace.is_empty() {
            let marks = self.lasting_secrets(change, &prior.value, &prior.value);
            return Ok(self.stored(&prior, "", &change.inputs, Some(&marks)));
        }
        if let Some(timed) = &timed {
            plan = self.calls.plan(&prior, timed, &change.ignore_changes, None).await?;
        }
        if let Some(path) = plan.replace.first() {
            let error = Diagnostic::error(format!("`{path}` cannot be updated in place after all"));
            return Err(error
                .for_path(path.clone())
                .with_hint("run `up` again to plan the replacement")
                .into());
        }
        let mut applied = self.apply(&prior, timed.as_ref().unwrap_or(&config), Some(plan)).await?;
        if timed.is_some() {
            self.restore_timeouts(&mut applied.state.value, &config);
        }
        // After a failure the object may still hold the old inputs, and with them their secrets.
        let marks = match applied.errors.is_empty() {
            true => &self.lasting_secrets(change, &prior.value, &applied.state.value),
            false => &*change.old_outputs,
        };
        let object = self.stored(&applied.state, &change.id, &change.inputs, Some(marks));
        conclude(
            &prior,
            applied,
            Partial {
                object,
                reasons: vec!["the last update failed part-way".into()],
                taint: false,
            },
        )
    }

    pub(crate) async fn delete(self, request: &DeleteRequest) -> ProviderResult<()> {
        let stored = self.calls.upgrade(&request.outputs).await?;
        let timed = self.state_with_timeout(&stored, "delete", request.timeout);
        let prior = timed.as_ref().unwrap_or(&stored);
        let plan = match self.calls.host.catalog.capabilities.plan_destroy {
            true => Some(self.calls.plan(prior, &Cty::Null, &[], None).await?),
            false => None,
        };
        let mut applied = self.apply(prior, &Cty::Null, plan).await?;
        if applied.errors.is_empty() {
            return Ok(());
        }
        self.restore_timeouts(&mut applied.state.value, &stored.value);
        let object =
            self.stored(&applied.state, &request.id, &request.inputs, Some(&request.outputs));
        conclude(&stored, applied, Partial { object, ..Partial::default() }).map(drop)
    }

    /// The secret outputs that the provider computed and that stay as they are. They may repeat
    /// an input that is now gone.
    fn lasting_secrets(self, change: &DiffRequest, old: &Cty, new: &Cty) -> PropertyMap {
        let fields = self.calls.ty().fields().iter().zip(old.items().iter().zip(new.items()));
        fields
            .filter(|(field, (old, new))| {
                old == new && !change.inputs.contains_key(&field.property)
            })
            .filter_map(|(field, _)| change.old_outputs.get_key_value(&field.property))
            .filter(|(_, output)| output.contains_secrets())
            .map(|(key, output)| (key.clone(), output.clone()))
            .collect()
    }

    async fn apply(
        self,
        prior: &State,
        config: &Cty,
        plan: Option<Plan>,
    ) -> ProviderResult<Applied> {
        if !config.is_wholly_known() {
            return Err(
                Diagnostic::error("some inputs are still unknown, so nothing was applied").into()
            );
        }
        if self.calls.host.is_stopped() {
            return Err(Diagnostic::error("the run was cancelled before this change began").into());
        }
        let applying = self.calls.apply(prior, config, plan).await;
        applying.map_err(|error| ProviderError {
            diagnostics: Diagnostics::from(error),
            aftermath: Aftermath::Unknown,
        })
    }
}

/// New state that comes with an error is saved. An error with no state leaves things as they were.
fn conclude(prior: &State, applied: Applied, outcome: Partial) -> ProviderResult<RemoteObject> {
    let Applied { state, errors } = applied;
    if errors.is_empty() {
        return Ok(outcome.object);
    }
    let is_news =
        !state.value.is_null() && (state.value != prior.value || state.meta != prior.meta);
    let aftermath =
        if is_news { Aftermath::Partial(Box::new(outcome)) } else { Aftermath::Unchanged };
    Err(ProviderError { diagnostics: errors, aftermath })
}
