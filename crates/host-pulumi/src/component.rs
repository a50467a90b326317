//! `Construct` and `Call`, during which a provider acts as a program.

use std::collections::BTreeMap;

use plumb_diag::Diagnostic;
use plumb_model::{
    Alias, AliasParent, ConstructRequest, Constructed, InvokeRequest, ProviderResult, Registration,
};
use plumb_ports::RunContext;
use plumb_proto::pulumirpc as rpc;
use plumb_value::{PropertyMap, Urn};

use crate::config::{ORGANIZATION, StackInfo};
use crate::connection::{Call, Effect};
use crate::dependencies::{output_dependencies, with_dependencies};
use crate::plugin::Plugin;
use crate::provider::path_texts;
use crate::server::{wire_bindings, wire_timeouts};
use crate::status;
use crate::wire::{Accepts, Encoding, WireError, decode_properties};

impl Plugin {
    pub(crate) async fn construct_component(
        &self,
        request: ConstructRequest,
        context: &RunContext,
    ) -> ProviderResult<Constructed> {
        let call = Call("Construct", Effect::Program);
        if !self.accepts().secrets {
            let package = &self.package;
            return Err(Diagnostic::error(format!("the provider `{package}` cannot build components, because it does not accept secrets")).into());
        }
        let stack = StackInfo::of(&context.settings);
        let message = rpc::ConstructRequest {
            project: context.settings.project.clone(),
            stack: context.settings.stack.clone(),
            organization: ORGANIZATION.to_owned(),
            config: stack.config,
            config_secret_keys: stack.secret_keys,
            parallel: stack.parallel,
            dry_run: request.preview,
            monitor_endpoint: self.server.address().to_owned(),
            accepts_output_values: true,
            ..describe(&request.registration, Encoding::new(self.accepts()))?
        };
        let mut client = self.connection.client();
        let reply = self
            .server
            .monitor(context, self.connection.reply(call, client.construct(message)))
            .await?;
        Ok(Constructed {
            urn: reply.urn.parse().map_err(|error| self.connection.violation(call, error))?,
            outputs: self.read_results(call, reply.state.as_deref(), &reply.state_dependencies)?,
        })
    }

    pub(crate) async fn call_method(
        &self,
        request: InvokeRequest,
        context: &RunContext,
    ) -> ProviderResult<PropertyMap> {
        let call = Call("Call", Effect::Program);
        // Methods are younger than both, and `__self__` is a reference.
        let accepts = Accepts { secrets: true, resources: true, ..self.accepts() };
        let dependencies = request
            .arguments
            .iter()
            .map(|(name, value)| (name.clone(), output_dependencies(value)));
        let stack = StackInfo::of(&context.settings);
        let message = rpc::CallRequest {
            tok: request.token,
            args: Encoding::new(accepts).properties(&request.arguments)?,
            arg_dependencies: dependency_lists(&dependencies.collect()),
            project: context.settings.project.clone(),
            stack: context.settings.stack.clone(),
            organization: ORGANIZATION.to_owned(),
            config: stack.config,
            config_secret_keys: stack.secret_keys,
            parallel: stack.parallel,
            dry_run: request.preview,
            monitor_endpoint: self.server.address().to_owned(),
            accepts_output_values: true,
        };
        let mut client = self.connection.client();
        let reply =
            self.server.monitor(context, self.connection.reply(call, client.call(message))).await?;
        status::check_failures(&reply.failures)?;
        self.read_results(call, reply.r#return.as_deref(), &reply.return_dependencies)
    }

    /// Each result that depends on resources becomes an output value that names them.
    fn read_results(
        &self,
        call: Call,
        bytes: Option<&[u8]>,
        listed: &BTreeMap<String, rpc::Urns>,
    ) -> ProviderResult<PropertyMap> {
        let mut results =
            decode_properties(bytes).map_err(|error| self.connection.violation(call, error))?;
        for (name, value) in &mut results {
            let mut urns = output_dependencies(value);
            for urn in listed.get(name).iter().flat_map(|listed| &listed.urns) {
                urns.push(urn.parse().map_err(|error| self.connection.violation(call, error))?);
            }
            urns.sort();
            urns.dedup();
            value.flatten_outputs();
            *value = with_dependencies(std::mem::take(value), urns);
        }
        Ok(results)
    }
}

/// The part of the request that describes the component.
fn describe(
    registration: &Registration,
    encoding: Encoding,
) -> Result<rpc::ConstructRequest, WireError> {
    let options = &registration.options;
    let optional = |urn: &Option<Urn>| urn.as_ref().map(Urn::to_string).unwrap_or_default();
    Ok(rpc::ConstructRequest {
        r#type: registration.type_token.to_string(),
        name: registration.name.clone(),
        inputs: encoding.properties(&registration.inputs)?,
        input_dependencies: dependency_lists(&registration.property_dependencies),
        parent: optional(&options.parent),
        dependencies: urn_texts(&options.dependencies),
        providers: (options.providers.iter())
            .map(|(package, provider)| (package.clone(), provider.to_string()))
            .collect(),
        protect: options.protect,
        retain_on_delete: options.retain_on_delete,
        delete_before_replace: options.delete_before_replace,
        deleted_with: optional(&options.deleted_with),
        replace_with: urn_texts(&options.replace_with),
        replace_on_changes: path_texts(&options.replace_on_changes),
        replacement_trigger: match &options.replacement_trigger {
            trigger if trigger.is_null() => None,
            trigger => encoding.value(trigger)?,
        },
        ignore_changes: path_texts(&options.ignore_changes),
        additional_secret_outputs: options.additional_secret_outputs.clone(),
        aliases: options.aliases.iter().map(alias).collect(),
        custom_timeouts: wire_timeouts(options.custom_timeouts),
        resource_hooks: wire_bindings(&options.hooks),
        ..rpc::ConstructRequest::default()
    })
}

fn alias(alias: &Alias) -> rpc::Alias {
    use rpc::alias::spec::Parent;
    let form = match alias {
        Alias::Urn(urn) => rpc::alias::Alias::Urn(urn.to_string()),
        Alias::Spec(spec) => rpc::alias::Alias::Spec(rpc::alias::Spec {
            name: spec.name.clone().unwrap_or_default(),
            r#type: spec.type_token.clone().unwrap_or_default(),
            stack: spec.stack.clone().unwrap_or_default(),
            project: spec.project.clone().unwrap_or_default(),
            parent: match &spec.parent {
                AliasParent::Same => None,
                AliasParent::None => Some(Parent::NoParent(true)),
                AliasParent::Urn(urn) => Some(Parent::ParentUrn(urn.to_string())),
            },
        }),
    };
    rpc::Alias { alias: Some(form) }
}

fn dependency_lists(lists: &BTreeMap<String, Vec<Urn>>) -> BTreeMap<String, rpc::Urns> {
    lists.iter().map(|(name, urns)| (name.clone(), rpc::Urns { urns: urn_texts(urns) })).collect()
}

fn urn_texts(urns: &[Urn]) -> Vec<String> {
    urns.iter().map(Urn::to_string).collect()
}
