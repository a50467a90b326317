//! From the monitor's requests to the engine's. An error says what is wrong with the request.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use plumb_model::{
    Alias, AliasParent, AliasSpec, Invocation, PackageSpec, Registration, ResourceKind,
    ResourceOptions, parse_duration,
};
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::alias::spec::Parent;
use plumb_state::CustomTimeouts;
use plumb_value::{OutputValue, PropertyMap, ProviderRef, Value, signature};
use prost::bytes::Bytes;

use super::hook;
use super::packages::{Packages, package_of, plugin_choice};
use crate::dependencies::output_dependencies;
use crate::wire::{self, Accepts, Encoding};

pub(super) fn resource(
    request: &rpc::RegisterResourceRequest,
    packages: &Packages,
) -> Result<Registration, String> {
    if !request.state_migrations.is_empty() {
        return Err("plumb does not support state migrations".to_owned());
    }
    let kind = match (request.remote, request.custom) {
        (true, _) => ResourceKind::RemoteComponent,
        (false, true) => ResourceKind::Custom,
        (false, false) => ResourceKind::Component,
    };
    let mut registration = Registration::new(request.r#type.as_str(), &request.name, kind);
    registration.options = options(request)?;
    registration.options.package = packages.choose(&request.r#type, plugin_choice!(request))?;
    registration.options.extension = packages.extension(&request.package_ref);
    if !request.env_var_mappings.is_empty() {
        if !registration.type_token.is_provider() {
            return Err("`envVarMappings` is only for providers".to_owned());
        }
        let unversioned = || PackageSpec::named(package_of(&request.r#type));
        let package = registration.options.package.get_or_insert_with(unversioned);
        package.environment_mappings.clone_from(&request.env_var_mappings);
    }

    registration.inputs = wire::decode_properties(request.object.as_deref()).map_err(text)?;
    for (name, value) in &mut registration.inputs {
        let mut urns = match request.property_dependencies.get(name) {
            Some(listed) => parse_all(&listed.urns)?,
            // Old libraries do not say which input a dependency belongs to.
            None if request.property_dependencies.is_empty() && !request.remote => {
                registration.options.dependencies.clone()
            }
            None => Vec::new(),
        };
        urns.extend(output_dependencies(value));
        urns.sort();
        urns.dedup();
        registration.property_dependencies.insert(name.clone(), urns);
        if !request.remote {
            value.flatten_outputs();
        }
    }
    Ok(registration)
}

pub(super) fn read(
    request: &rpc::ReadResourceRequest,
    packages: &Packages,
) -> Result<Registration, String> {
    let id = Some(request.id.clone()).filter(|id| !signature::is_unknown(id));
    let mut registration =
        Registration::new(request.r#type.as_str(), &request.name, ResourceKind::External { id });
    registration.inputs = plain_properties(request.properties.as_deref())?;
    registration.options = ResourceOptions {
        parent: parse_optional(&request.parent)?,
        dependencies: parse_all(&request.dependencies)?,
        provider: parse_optional(&request.provider)?,
        package: packages.choose(&request.r#type, plugin_choice!(request))?,
        extension: packages.extension(&request.package_ref),
        additional_secret_outputs: request.additional_secret_outputs.clone(),
        ..ResourceOptions::default()
    };
    Ok(registration)
}

pub(super) fn function(
    request: &rpc::ResourceInvokeRequest,
    packages: &Packages,
) -> Result<Invocation, String> {
    Ok(Invocation {
        token: request.tok.clone(),
        arguments: plain_properties(request.args.as_deref())?,
        provider: parse_optional(&request.provider)?,
        parent: parse_optional(&request.parent)?,
        package: packages.choose(&request.tok, plugin_choice!(request))?,
        extension: packages.extension(&request.package_ref),
        ..Invocation::default()
    })
}

pub(super) fn existence(
    request: &rpc::ExistsResourceRequest,
    packages: &Packages,
) -> Result<Invocation, String> {
    if request.id.is_empty() {
        return Err("the ID is empty".to_owned());
    }
    // Here alone the libraries leave out the ID of a provider that a preview has not created.
    let name_unknown = |given: ProviderRef| match given.id.is_empty() {
        true => ProviderRef::new(given.urn, None),
        false => given,
    };
    Ok(Invocation {
        token: request.r#type.clone(),
        exists: Some(request.id.clone()),
        arguments: plain_properties(request.properties.as_deref())?,
        provider: parse_optional(&request.provider)?.map(name_unknown),
        parent: parse_optional(&request.parent)?,
        package: packages.choose(&request.r#type, plugin_choice!(request))?,
        extension: packages.extension(&request.package_ref),
        ..Invocation::default()
    })
}

pub(super) fn method(
    request: &rpc::ResourceCallRequest,
    packages: &Packages,
) -> Result<Invocation, String> {
    let mut arguments = wire::decode_properties(request.args.as_deref()).map_err(text)?;
    // An invocation has no other place for the dependencies of its arguments.
    for (name, listed) in &request.arg_dependencies {
        let needs_wrapper = |value: &&mut Value| {
            !listed.urns.is_empty()
                && value
                    .find(&|part| matches!(part, Value::Output(_) | Value::Resource(_)))
                    .is_none()
        };
        if let Some(value) = arguments.get_mut(name).filter(needs_wrapper) {
            let dependencies = parse_all(&listed.urns)?;
            *value =
                Value::Output(Box::new(OutputValue { value: std::mem::take(value), dependencies }));
        }
    }
    Ok(Invocation {
        token: request.tok.clone(),
        arguments,
        provider: parse_optional(&request.provider)?,
        package: packages.choose(&request.tok, plugin_choice!(request))?,
        extension: packages.extension(&request.package_ref),
        is_method: true,
        ..Invocation::default()
    })
}

pub(super) fn plain_properties(bytes: Option<&[u8]>) -> Result<PropertyMap, String> {
    let mut properties = wire::decode_properties(bytes).map_err(text)?;
    properties.values_mut().for_each(Value::flatten_outputs);
    Ok(properties)
}

pub(super) fn encode(accepts: Accepts, properties: &PropertyMap) -> Result<Option<Bytes>, String> {
    Encoding::new(accepts).properties(properties).map_err(text)
}

fn options(request: &rpc::RegisterResourceRequest) -> Result<ResourceOptions, String> {
    let mut replacement_trigger =
        wire::decode_value(request.replacement_trigger.as_deref()).map_err(text)?;
    replacement_trigger.flatten_outputs();
    let urn_aliases =
        request.alias_urns.iter().map(|urn| urn.parse().map(Alias::Urn).map_err(text));
    let aliases = request.aliases.iter().map(alias);
    let providers = request
        .providers
        .iter()
        .map(|(package, provider)| Ok((package.clone(), provider.parse().map_err(text)?)));
    Ok(ResourceOptions {
        parent: parse_optional(&request.parent)?,
        dependencies: parse_all(&request.dependencies)?,
        provider: parse_optional(&request.provider)?,
        providers: providers.collect::<Result<BTreeMap<_, _>, String>>()?,
        protect: request.protect,
        retain_on_delete: request.retain_on_delete,
        delete_before_replace: delete_before_replace(request),
        deleted_with: parse_optional(&request.deleted_with)?,
        replace_with: parse_all(&request.replace_with)?,
        replace_on_changes: parse_all(&request.replace_on_changes)?,
        replacement_trigger,
        ignore_changes: parse_all(&request.ignore_changes)?,
        hide_diffs: parse_all(&request.hide_diffs)?,
        additional_secret_outputs: request.additional_secret_outputs.clone(),
        aliases: urn_aliases.chain(aliases).collect::<Result<_, _>>()?,
        hooks: hook::bindings(request.hooks.as_ref()),
        import_id: non_empty(&request.import_id),
        custom_timeouts: request
            .custom_timeouts
            .as_ref()
            .map(timeouts)
            .transpose()?
            .unwrap_or_default(),
        ..ResourceOptions::default()
    })
}

pub(super) fn delete_before_replace(request: &rpc::RegisterResourceRequest) -> Option<bool> {
    (request.delete_before_replace || request.delete_before_replace_defined)
        .then_some(request.delete_before_replace)
}

fn timeouts(given: &rpc::CustomTimeouts) -> Result<CustomTimeouts, String> {
    let seconds = |text: &str| if text.is_empty() { Ok(0.0) } else { parse_duration(text) };
    Ok(CustomTimeouts {
        create: seconds(&given.create)?,
        update: seconds(&given.update)?,
        delete: seconds(&given.delete)?,
        read: seconds(&given.read)?,
    })
}

/// Old Node libraries send "no parent" and "the same parent" the wrong way round.
pub(super) fn correct_aliases(request: &mut rpc::RegisterResourceRequest, from_node: bool) {
    if !from_node || request.alias_specs {
        return;
    }
    for given in &mut request.aliases {
        if let Some(rpc::alias::Alias::Spec(spec)) = &mut given.alias {
            spec.parent = match spec.parent.take() {
                Some(Parent::ParentUrn(urn)) if !urn.is_empty() => Some(Parent::ParentUrn(urn)),
                Some(Parent::ParentUrn(_)) | None => Some(Parent::NoParent(true)),
                Some(Parent::NoParent(_)) => None,
            };
        }
    }
}

fn alias(given: &rpc::Alias) -> Result<Alias, String> {
    let spec = match &given.alias {
        Some(rpc::alias::Alias::Spec(spec)) => spec,
        Some(rpc::alias::Alias::Urn(urn)) => return urn.parse().map(Alias::Urn).map_err(text),
        None => return Err("an alias is empty".to_owned()),
    };
    let parent = match &spec.parent {
        Some(Parent::ParentUrn(urn)) if !urn.is_empty() => {
            AliasParent::Urn(urn.parse().map_err(text)?)
        }
        Some(Parent::NoParent(true)) => AliasParent::None,
        _ => AliasParent::Same,
    };
    Ok(Alias::Spec(AliasSpec {
        name: non_empty(&spec.name),
        type_token: non_empty(&spec.r#type),
        stack: non_empty(&spec.stack),
        project: non_empty(&spec.project),
        parent,
    }))
}

fn parse_optional<T: FromStr<Err: Display>>(given: &str) -> Result<Option<T>, String> {
    (!given.is_empty()).then(|| given.parse().map_err(text)).transpose()
}

pub(super) fn parse_all<T: FromStr<Err: Display>>(given: &[String]) -> Result<Vec<T>, String> {
    given.iter().map(|item| item.parse().map_err(text)).collect()
}

fn non_empty(given: &str) -> Option<String> {
    (!given.is_empty()).then(|| given.to_owned())
}

pub(super) fn text(error: impl Display) -> String {
    error.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parent_of(parent: Option<Parent>, from_node: bool, alias_specs: bool) -> AliasParent {
        let spec = rpc::alias::Alias::Spec(rpc::alias::Spec { parent, ..Default::default() });
        let mut request = rpc::RegisterResourceRequest {
            aliases: vec![rpc::Alias { alias: Some(spec) }],
            alias_specs,
            ..Default::default()
        };
        correct_aliases(&mut request, from_node);
        match options(&request).unwrap().aliases.remove(0) {
            Alias::Spec(spec) => spec.parent,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn only_old_node_libraries_have_their_alias_parents_swapped() {
        let (empty, none) =
            (|| Some(Parent::ParentUrn(String::new())), || Some(Parent::NoParent(true)));
        assert_eq!(parent_of(empty(), false, false), AliasParent::Same);
        assert_eq!(parent_of(none(), true, true), AliasParent::None);
        assert_eq!(parent_of(empty(), true, false), AliasParent::None);
        assert_eq!(parent_of(none(), true, false), AliasParent::Same);
    }

    #[test]
    fn delete_before_replace_has_three_states() {
        let read = |delete_before_replace, delete_before_replace_defined| {
            let request = rpc::RegisterResourceRequest {
                delete_before_replace,
                delete_before_replace_defined,
                ..Default::default()
            };
            options(&request).unwrap().delete_before_replace
        };
        assert_eq!(
            [read(false, false), read(false, true), read(true, false)],
            [None, Some(false), Some(true)]
        );
    }
}
