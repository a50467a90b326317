//! Resources as a pack's library takes them.

use plumb_diag::Diagnostic;
use plumb_host_pulumi::values;
use plumb_model::Inspected;
use plumb_proto::pulumirpc as rpc;
use plumb_state::{CustomTimeouts, ResourceState};
use plumb_value::{PropertyMap, Urn};
use tonic::codegen::Bytes;

/// Node's library cannot do without a property bag, even an empty one.
pub(crate) fn encode(properties: &PropertyMap) -> Result<Option<Bytes>, Diagnostic> {
    Ok(Some(values::encode(properties)?.unwrap_or_default()))
}

/// A name that starts with `__` is a provider's or the engine's own business.
pub(crate) fn is_internal(key: &str) -> bool {
    key.starts_with("__")
}

pub(crate) fn visible(properties: &PropertyMap) -> PropertyMap {
    let visible = properties.iter().filter(|(key, _)| !is_internal(key));
    visible.map(|(key, value)| (key.clone(), value.clone())).collect()
}

pub(crate) fn for_resource(
    resource: &Inspected,
    inputs: &PropertyMap,
) -> Result<rpc::AnalyzeRequest, Diagnostic> {
    let urn = &resource.state.urn;
    Ok(rpc::AnalyzeRequest {
        r#type: urn.type_token().into(),
        properties: encode(&visible(inputs))?,
        urn: urn.to_string(),
        name: urn.name().into(),
        options: Some(options(resource)),
        provider: resource.provider.as_deref().map(provider).transpose()?,
    })
}

pub(crate) fn for_stack(resources: &[Inspected]) -> Result<rpc::AnalyzeStackRequest, Diagnostic> {
    let one = |resource: &Inspected| {
        let state = &resource.state;
        let rpc::AnalyzeRequest { r#type, properties, urn, name, options, provider } =
            for_resource(resource, &state.outputs)?;
        let by_property = state.property_dependencies.iter();
        let by_property =
            by_property.map(|(key, urns)| (key.clone(), rpc::Urns { urns: texts(urns) }));
        Ok(rpc::AnalyzerResource {
            r#type,
            properties,
            urn,
            name,
            options,
            provider,
            parent: parent(state),
            dependencies: texts(&state.dependencies),
            property_dependencies: by_property.collect(),
        })
    };
    Ok(rpc::AnalyzeStackRequest {
        resources: resources.iter().map(one).collect::<Result<_, Diagnostic>>()?,
    })
}

fn texts(urns: &[Urn]) -> Vec<String> {
    urns.iter().map(Urn::to_string).collect()
}

fn parent(state: &ResourceState) -> String {
    state.parent.as_ref().map(Urn::to_string).unwrap_or_default()
}

fn options(resource: &Inspected) -> rpc::AnalyzerResourceOptions {
    let state = &resource.state;
    let CustomTimeouts { create, update, delete, read } = state.custom_timeouts;
    let mut aliases = texts(&state.aliases);
    aliases.extend(
        resource.alias.iter().filter(|urn| !state.aliases.contains(urn)).map(Urn::to_string),
    );
    rpc::AnalyzerResourceOptions {
        protect: state.protect,
        ignore_changes: state.ignore_changes.clone(),
        delete_before_replace: resource.delete_before_replace.unwrap_or_default(),
        delete_before_replace_defined: resource.delete_before_replace.is_some(),
        additional_secret_outputs: state.additional_secret_outputs.clone(),
        aliases,
        custom_timeouts: Some(rpc::analyzer_resource_options::CustomTimeouts {
            create,
            update,
            delete,
            read,
        }),
        parent: parent(state),
    }
}

fn provider(state: &ResourceState) -> Result<rpc::AnalyzerProviderResource, Diagnostic> {
    Ok(rpc::AnalyzerProviderResource {
        r#type: state.urn.type_token().into(),
        properties: encode(&visible(&state.inputs))?,
        urn: state.urn.to_string(),
        name: state.urn.name().into(),
    })
}
