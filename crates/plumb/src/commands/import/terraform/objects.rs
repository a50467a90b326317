//! Has the providers turn a state's objects into resources. They read and change nothing remote.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_host_tf::StateInstance;
use plumb_model::Settings;
use plumb_state::ResourceState;
use plumb_tf_state::{Object, Secrets, State};
use plumb_value::{PropertyMap, Urn, Value};

use super::providers::Running;
use crate::context::Context;
use crate::error::{Error, Result};

const AT_ONCE: usize = 8;

pub struct Converted {
    /// One for each object, without dependencies.
    pub resources: Vec<ResourceState>,
    pub outputs: PropertyMap,
}

pub async fn convert(
    context: &Context,
    state: &State,
    providers: &[Running],
    stack: &Settings,
) -> Result<Converted> {
    let unaided = state.objects.iter().map(|object| (object, None));
    let mut resources = convert_all(unaided, providers, stack).await?;
    let mut outputs = outputs(state)?;
    // Only now is it known which values the providers' schemas call sensitive.
    let mut secrets = Secrets::default();
    resources.iter().for_each(|resource| secrets.learn(&resource.outputs));
    providers.iter().for_each(|provider| secrets.learn(&provider.entry.inputs));
    // A sensitive structure may be a whole resource, most of which is no secret.
    secrets.learn(
        &outputs.clone().into_iter().filter(|(_, it)| it.reveal().as_str().is_some()).collect(),
    );
    let is_exposed = |index: &usize| secrets.are_exposed_in(&resources[*index].outputs);
    let exposed: Vec<usize> = (0..resources.len()).filter(is_exposed).collect();
    let aided = exposed.iter().map(|index| (&state.objects[*index], Some(&secrets)));
    for (index, resource) in exposed.iter().zip(convert_all(aided, providers, stack).await?) {
        resources[*index] = resource;
    }
    for (name, value) in &mut outputs {
        let is_exposed = secrets.are_exposed_in(&[(name.clone(), value.clone())].into());
        *value = std::mem::take(value).secret_if(is_exposed);
    }
    let values = resources.iter().flat_map(|it| it.outputs.values()).chain(outputs.values());
    values.for_each(|value| context.secrets().learn(value));
    Ok(Converted { resources, outputs })
}

async fn convert_all<'a>(
    objects: impl Iterator<Item = (&'a Object, Option<&'a Secrets>)>,
    providers: &[Running],
    stack: &Settings,
) -> Result<Vec<ResourceState>> {
    let convert = async |(object, secrets): (&Object, Option<&Secrets>)| {
        let converted = convert_one(object, secrets, &providers[object.provider], stack).await;
        converted.map_err(|mut problems| {
            for problem in problems.iter_mut() {
                problem.message = format!("cannot adopt {}: {}", object.address, problem.message);
                problem.span.clone_from(&object.span);
            }
            problems
        })
    };
    let outcomes: Vec<_> = stream::iter(objects).map(convert).buffered(AT_ONCE).collect().await;
    let (mut resources, mut problems) = (Vec::new(), Diagnostics::default());
    for outcome in outcomes {
        match outcome {
            Ok(resource) => resources.push(resource),
            Err(faults) => problems.extend(faults),
        }
    }
    if problems.is_empty() { Ok(resources) } else { Err(problems.into()) }
}

async fn convert_one(
    object: &Object,
    secrets: Option<&Secrets>,
    provider: &Running,
    stack: &Settings,
) -> std::result::Result<ResourceState, Diagnostics> {
    let token = provider.adopter.resource_token(&object.type_name).ok_or_else(|| {
        let (name, version) =
            (provider.schema.name(), provider.schema.version().unwrap_or_default());
        Diagnostic::error(format!("the provider {name} {version} has no such resource type"))
            .with_hint("name the version that Terraform used in the project's `packages`")
    })?;
    let mut instance = StateInstance::default();
    instance.schema_version = object.schema_version;
    instance.attributes.clone_from(&object.attributes);
    instance.flat_attributes.clone_from(&object.flat_attributes);
    instance.private.clone_from(&object.private);
    instance.sensitive_paths.clone_from(&object.sensitive_paths);
    instance.sensitive_paths.extend(secrets.into_iter().flat_map(|it| it.paths_in(object)));
    if let Some((json, version)) = &object.identity {
        (instance.identity, instance.identity_schema_version) = (Some(json.clone()), *version);
    }
    let urn = Urn::new(&stack.stack, &stack.project, None, token, &object.name);
    let adopted = provider.adopter.adopt(&urn, &instance).await?;
    Ok(ResourceState {
        id: adopted.id,
        inputs: Arc::new(adopted.inputs.unwrap_or_default()),
        outputs: Arc::new(adopted.outputs),
        parent: Some(Urn::root_stack(&stack.stack, &stack.project)),
        provider: Some(provider.entry.provider_ref()),
        taint: object.is_tainted && !object.is_deposed,
        delete: object.is_deposed,
        retain_on_delete: object.skips_destroy,
        ..ResourceState::new(urn, token.into(), true)
    })
}

fn outputs(state: &State) -> Result<PropertyMap> {
    let mut outputs = PropertyMap::new();
    for output in &state.outputs {
        let mut value = plumb_yaml::json_value(&output.json).ok_or_else(|| {
            Error::new(format!(
                "the output `{}` repeats a key, or is nested more than 128 levels deep",
                output.name
            ))
        })?;
        drop_null_keys(&mut value);
        if !value.is_null() {
            outputs.insert(output.name.clone(), value.secret_if(output.is_sensitive));
        }
    }
    Ok(outputs)
}

/// A program cannot say them.
fn drop_null_keys(value: &mut Value) {
    if let Value::Object(map) = value {
        map.retain(|_, item| !item.is_null());
    }
    value.for_each_child_mut(drop_null_keys);
}
