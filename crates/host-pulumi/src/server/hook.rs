//! Hooks: functions of the program that the engine calls around a resource's steps.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_model::{HookBindings, HookCall, HookKind};
use plumb_ports::{Hook, HookDefinition};
use plumb_proto::pulumirpc as rpc;
use plumb_state::{CustomTimeouts, ResourceState};
use plumb_value::{PropertyMap, Urn};
use tonic::Status;

use super::callback::Callback;
use super::registration::text;
use super::session::{Session, Shared};

struct RemoteHook {
    callback: Callback,
    run: Arc<Shared>,
}

impl Session {
    pub(super) fn define_hook(
        &self,
        request: rpc::RegisterHookRequest,
        on_error: bool,
    ) -> Result<(), Status> {
        let subject = format!("the hook `{}`", request.name);
        let callback = self.run.channels.open(&request.callback.unwrap_or_default(), false);
        let callback = callback.map_err(|cause| self.turn_away(&subject, &cause, None))?;
        let hook = RemoteHook { callback, run: self.run.clone() };
        let mut definition = HookDefinition::new(request.name, Arc::new(hook));
        definition.on_error = on_error;
        definition.runs_in_preview = request.on_dry_run;
        definition.ignore_errors = request.ignore_errors;
        let defined = self.context.monitor.define_hook(definition);
        defined.map_err(|refused| self.turn_away(&subject, &text(refused), None))
    }
}

#[async_trait]
impl Hook for RemoteHook {
    async fn run(&self, call: HookCall) -> Result<bool, String> {
        let request = self.describe(&call)?;
        let reply: rpc::HookResponse = match call.kind {
            HookKind::OnError => self.callback.call(&for_error_hook(request, &call)).await?,
            _ => self.callback.call(&request).await?,
        };
        if reply.error.is_empty() { Ok(reply.retry) } else { Err(reply.error) }
    }
}

impl RemoteHook {
    fn describe(&self, call: &HookCall) -> Result<rpc::ResourceHookRequest, String> {
        let (old, new) = (call.old.as_deref(), call.new.as_deref());
        let resource = new.or(old).ok_or("it was called for no resource")?;
        let encoding = self.callback.encoding();
        let encode = |properties: Option<&PropertyMap>| match properties {
            Some(properties) => encoding.properties(properties).map_err(text),
            None => Ok(None),
        };
        let id = [new.filter(|_| call.kind.is_after()), old]
            .into_iter()
            .flatten()
            .find_map(|state| Some(self.run.secret_ids.reveal(state.id.clone()?, &state.outputs)));
        Ok(rpc::ResourceHookRequest {
            urn: resource.urn.to_string(),
            id: id.unwrap_or_default(),
            name: resource.urn.name().to_owned(),
            r#type: resource.type_token.to_string(),
            new_inputs: encode(new.map(|state| &*state.inputs))?,
            old_inputs: encode(old.map(|state| &*state.inputs))?,
            new_outputs: encode(new.filter(|_| call.kind.is_after()).map(|state| &*state.outputs))?,
            old_outputs: encode(old.map(|state| &*state.outputs))?,
            old_options: old.map(|state| self.options(state)).transpose()?,
            new_options: new.map(|state| self.options(state)).transpose()?,
        })
    }

    /// Those that the state records.
    fn options(&self, state: &ResourceState) -> Result<rpc::CallbackResourceOptions, String> {
        let texts = |urns: &[Urn]| urns.iter().map(Urn::to_string).collect();
        let optional = |urn: &Option<Urn>| urn.as_ref().map(Urn::to_string).unwrap_or_default();
        Ok(rpc::CallbackResourceOptions {
            depends_on: texts(&state.dependencies),
            protect: Some(state.protect),
            ignore_changes: state.ignore_changes.clone(),
            replace_on_changes: state.replace_on_changes.clone(),
            provider: state.provider.as_ref().map(ToString::to_string).unwrap_or_default(),
            custom_timeouts: wire_timeouts(state.custom_timeouts),
            retain_on_delete: Some(state.retain_on_delete),
            deleted_with: optional(&state.deleted_with),
            additional_secret_outputs: state.additional_secret_outputs.clone(),
            hooks: wire_bindings(&HookBindings::of(state)),
            import: state.import_id.clone().unwrap_or_default(),
            hide_diff: state.hide_diff.clone(),
            replace_with: texts(&state.replace_with),
            replacement_trigger: match &state.replacement_trigger {
                trigger if trigger.is_null() => None,
                trigger => self.callback.encoding().value(trigger).map_err(text)?,
            },
            parent: optional(&state.parent),
            ..rpc::CallbackResourceOptions::default()
        })
    }
}

fn for_error_hook(request: rpc::ResourceHookRequest, call: &HookCall) -> rpc::ErrorHookRequest {
    rpc::ErrorHookRequest {
        urn: request.urn,
        id: request.id,
        name: request.name,
        r#type: request.r#type,
        new_inputs: request.new_inputs,
        old_inputs: request.old_inputs,
        old_outputs: request.old_outputs,
        failed_operation: call.operation().to_owned(),
        errors: call.errors.clone(),
        old_options: request.old_options,
        new_options: request.new_options,
    }
}

fn lists(binding: &mut rpc::ResourceHooksBinding) -> [(HookKind, &mut Vec<String>); 7] {
    [
        (HookKind::BeforeCreate, &mut binding.before_create),
        (HookKind::AfterCreate, &mut binding.after_create),
        (HookKind::BeforeUpdate, &mut binding.before_update),
        (HookKind::AfterUpdate, &mut binding.after_update),
        (HookKind::BeforeDelete, &mut binding.before_delete),
        (HookKind::AfterDelete, &mut binding.after_delete),
        (HookKind::OnError, &mut binding.on_error),
    ]
}

pub(super) fn bindings(given: Option<&rpc::ResourceHooksBinding>) -> HookBindings {
    let mut bindings = HookBindings::default();
    for (kind, names) in lists(&mut given.cloned().unwrap_or_default()) {
        bindings.bind(kind, std::mem::take(names));
    }
    bindings
}

pub(crate) fn wire_bindings(bindings: &HookBindings) -> Option<rpc::ResourceHooksBinding> {
    let mut binding = rpc::ResourceHooksBinding::default();
    for (kind, names) in lists(&mut binding) {
        *names = bindings.names(kind).to_vec();
    }
    (!bindings.is_empty()).then_some(binding)
}

pub(crate) fn wire_timeouts(timeouts: CustomTimeouts) -> Option<rpc::CustomTimeouts> {
    let duration =
        |seconds: f64| if seconds == 0.0 { String::new() } else { format!("{seconds}s") };
    (timeouts != CustomTimeouts::default()).then(|| rpc::CustomTimeouts {
        create: duration(timeouts.create),
        update: duration(timeouts.update),
        delete: duration(timeouts.delete),
        read: duration(timeouts.read),
    })
}
