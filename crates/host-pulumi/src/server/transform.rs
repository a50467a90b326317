//! Lets a program's transforms rewrite a request, before the engine hears of it.

use plumb_proto::pulumirpc as rpc;
use plumb_value::{OutputValue, PropertyMap, Value};
use prost::bytes::Bytes;

use super::callback::Callback;
use super::lineage::Lineage;
use super::packages::package_of;
use super::registration::{self, text};
use super::session::Shared;
use crate::dependencies::with_dependencies;
use crate::wire;

impl Shared {
    /// Applies the resource's transforms, then its ancestors', then the stack's. Returns what the
    /// resource hands down.
    pub(super) async fn transform_resource(
        &self,
        request: &mut rpc::RegisterResourceRequest,
        from_node: bool,
    ) -> Result<Lineage, String> {
        let given = request.transforms.iter().map(|given| self.channels.open(given, from_node));
        let own = self.lineages.own_transforms(request, given.collect::<Result<_, _>>()?);
        let parent = self.lineages.of(&request.parent).unwrap_or_default();
        let lineage = Lineage::new(request, own.clone(), &parent);
        let stack = self.lineages.stack_transforms();
        if lineage.transforms.is_empty() && stack.is_empty() {
            return Ok(lineage);
        }

        let mut inputs = transformable_inputs(request)?;
        let mut message = rpc::TransformRequest {
            r#type: request.r#type.clone(),
            name: request.name.clone(),
            custom: request.custom,
            parent: request.parent.clone(),
            properties: None,
            options: Some(options_of(request, &lineage)),
        };
        for transform in lineage.transforms.iter().chain(&stack) {
            message.properties = encode(transform, &mut inputs)?;
            let reply: rpc::TransformResponse = transform.call(&message).await.map_err(failed)?;
            if let Some(properties) = reply.properties {
                inputs = wire::decode_properties(Some(&properties)).map_err(failed)?;
            }
            if let (Some(mut new), Some(old)) = (reply.options, &mut message.options) {
                // An explicit `false` would overrule a provider that needs the delete to come first.
                if transform.in_node && old.delete_before_replace.is_none() {
                    new.delete_before_replace = new.delete_before_replace.filter(|first| *first);
                }
                *old = new;
            }
        }
        request.object = wire::Encoding::lossless().properties(&inputs).map_err(text)?;
        set_options(request, message.options.unwrap_or_default());
        Ok(Lineage::new(request, own, &parent))
    }

    pub(super) async fn transform_invoke(
        &self,
        request: &mut rpc::ResourceInvokeRequest,
    ) -> Result<(), String> {
        for transform in self.lineages.invoke_transforms() {
            let arguments = wire::decode_properties(request.args.as_deref()).map_err(text)?;
            let message = rpc::TransformInvokeRequest {
                token: request.tok.clone(),
                args: transform.encoding().properties(&arguments).map_err(text)?,
                options: Some(rpc::TransformInvokeOptions {
                    provider: request.provider.clone(),
                    plugin_download_url: request.plugin_download_url.clone(),
                    version: request.version.clone(),
                    plugin_checksums: request.plugin_checksums.clone(),
                }),
            };
            let reply: rpc::TransformInvokeResponse =
                transform.call(&message).await.map_err(failed)?;
            request.args = reply.args.or(request.args.take());
            if let Some(options) = reply.options {
                request.provider = options.provider;
                request.plugin_download_url = options.plugin_download_url;
                request.version = options.version;
                request.plugin_checksums = options.plugin_checksums;
            }
        }
        Ok(())
    }
}

fn failed(cause: impl std::fmt::Display) -> String {
    format!("a transform failed: {cause}")
}

/// As under Pulumi, inputs arrive as outputs with their dependencies only where the resource has
/// transforms of its own. Those then decide what each input depends on.
fn transformable_inputs(request: &mut rpc::RegisterResourceRequest) -> Result<PropertyMap, String> {
    let mut inputs = wire::decode_properties(request.object.as_deref()).map_err(text)?;
    if !request.transforms.is_empty() {
        for (name, listed) in &mut request.property_dependencies {
            let urns = registration::parse_all(&std::mem::take(&mut listed.urns))?;
            if let Some(value) = inputs.get_mut(name) {
                *value = with_dependencies(std::mem::take(value), urns);
            }
        }
    }
    Ok(inputs)
}

fn encode(transform: &Callback, inputs: &mut PropertyMap) -> Result<Option<Bytes>, String> {
    inputs.values_mut().for_each(wrap_in_outputs);
    transform.encoding().properties(inputs).map_err(text)
}

/// The libraries keep a value secret or unknown through a transform only if it is an output.
fn wrap_in_outputs(value: &mut Value) {
    match value {
        Value::Secret(_) | Value::Unknown => {
            let output = OutputValue { value: std::mem::take(value), dependencies: Vec::new() };
            *value = Value::Output(Box::new(output));
        }
        Value::Output(output) => {
            if !matches!(output.value, Value::Secret(_)) {
                output.value.for_each_child_mut(wrap_in_outputs);
            }
        }
        _ => value.for_each_child_mut(wrap_in_outputs),
    }
}

fn options_of(
    request: &rpc::RegisterResourceRequest,
    lineage: &Lineage,
) -> rpc::CallbackResourceOptions {
    let by_urn = |urn: &String| rpc::Alias { alias: Some(rpc::alias::Alias::Urn(urn.clone())) };
    let inherited_provider = (request.provider.is_empty() && (request.custom || request.remote))
        .then(|| lineage.providers.get(&package_of(&request.r#type)))
        .flatten()
        .filter(|_| !request.r#type.starts_with("pulumi:providers:"));
    rpc::CallbackResourceOptions {
        depends_on: request.dependencies.clone(),
        protect: lineage.protect,
        ignore_changes: request.ignore_changes.clone(),
        replace_on_changes: request.replace_on_changes.clone(),
        version: request.version.clone(),
        aliases: request.alias_urns.iter().map(by_urn).chain(request.aliases.clone()).collect(),
        provider: inherited_provider.unwrap_or(&request.provider).clone(),
        custom_timeouts: request.custom_timeouts.clone(),
        plugin_download_url: request.plugin_download_url.clone(),
        retain_on_delete: lineage.retain_on_delete,
        deleted_with: lineage.deleted_with.clone(),
        delete_before_replace: registration::delete_before_replace(request),
        additional_secret_outputs: request.additional_secret_outputs.clone(),
        providers: request.providers.clone(),
        plugin_checksums: request.plugin_checksums.clone(),
        hooks: request.hooks.clone(),
        import: request.import_id.clone(),
        hide_diff: request.hide_diffs.clone(),
        replace_with: request.replace_with.clone(),
        replacement_trigger: request.replacement_trigger.clone(),
        parent: String::new(),
    }
}

fn set_options(request: &mut rpc::RegisterResourceRequest, options: rpc::CallbackResourceOptions) {
    request.dependencies = options.depends_on;
    request.protect = options.protect;
    request.ignore_changes = options.ignore_changes;
    request.replace_on_changes = options.replace_on_changes;
    request.version = options.version;
    request.alias_urns.clear();
    request.aliases = options.aliases;
    request.provider = options.provider;
    request.custom_timeouts = options.custom_timeouts;
    request.plugin_download_url = options.plugin_download_url;
    request.retain_on_delete = options.retain_on_delete;
    request.deleted_with = options.deleted_with;
    request.delete_before_replace = options.delete_before_replace == Some(true);
    request.delete_before_replace_defined = options.delete_before_replace.is_some();
    request.additional_secret_outputs = options.additional_secret_outputs;
    request.providers = options.providers;
    request.plugin_checksums = options.plugin_checksums;
    request.hooks = options.hooks;
    request.import_id = options.import;
    request.hide_diffs = options.hide_diff;
    request.replace_with = options.replace_with;
    request.replacement_trigger = options.replacement_trigger;
}
