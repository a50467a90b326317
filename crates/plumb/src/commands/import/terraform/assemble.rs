//! Joins converted objects into a stack's state and the program that declares it.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use plumb_lang_yaml::{ImportedResource, LinkedProgram, Links, Piece, ResourceLinks, write_linked};
use plumb_state::{ResourceState, Snapshot};
use plumb_tf_state::{Object, References, Scope, State};
use plumb_value::{PropertyPath, ROOT_STACK_TYPE, Urn};

use super::objects::Converted;
use super::providers::Running;
use crate::commands::deploy::Deployment;
use crate::error::{Error, Result};

/// A resource keeps its dependency on every instance of a block, unless it refers to some and there
/// are more than this: two blocks of a thousand would otherwise have a million between them.
const MOST_SIBLINGS: usize = 16;

pub struct Adoption {
    pub snapshot: Snapshot,
    pub program: LinkedProgram,
}

pub fn assemble(
    deployment: &Deployment<'_>,
    state: &State,
    providers: &[Running],
    Converted { mut resources, outputs }: Converted,
    protect: bool,
) -> Result<Adoption> {
    let urns: Vec<Urn> = resources.iter().map(|resource| resource.urn.clone()).collect();
    let (mut references, mut links) = (References::default(), Links::default());
    for (index, (object, resource)) in state.objects.iter().zip(&mut resources).enumerate() {
        let own = link(object, resource, &references, &urns);
        // The first `up` is to replace or delete the others.
        resource.protect = protect && !resource.taint && !resource.delete;
        if !resource.delete {
            let schema = providers[object.provider].schema.resource(resource.type_token.as_str());
            let schema = schema.map_err(Error::new)?.ok_or_else(Error::internal)?;
            let inputs = (&*resource.inputs, &schema.inputs);
            let scope = Scope::Dependencies(&object.dependencies);
            let mut outputs = (*resource.outputs).clone();
            outputs.extend(resource.id.as_deref().map(|id| ("id".into(), id.into())));
            references.add((index, &resource.urn), scope, inputs, &outputs, &own.expressions);
            links.resources.insert(resource.urn.clone(), own);
        }
    }
    links.output_expressions = references.find(&outputs, Scope::All).0;
    (links.outputs, links.reserved) = (outputs, deployment.config_names());
    let program = write(state, providers, &resources, &mut links);

    let stack = &deployment.settings;
    let mut root = ResourceState::new(
        Urn::root_stack(&stack.stack, &stack.project),
        ROOT_STACK_TYPE.into(),
        false,
    );
    root.outputs = Arc::new(links.outputs);
    let mut seen = BTreeSet::new();
    let entries =
        providers.iter().map(|it| it.entry.clone()).filter(|it| seen.insert(it.urn.clone()));
    let now: Arc<str> = Timestamp::now().to_string().into();
    let stamp = |entry| {
        Arc::new(ResourceState { created: Some(now.clone()), modified: Some(now.clone()), ..entry })
    };
    let resources = [root].into_iter().chain(entries).chain(resources).map(stamp).collect();
    Ok(Adoption { snapshot: Snapshot { resources, ..deployment.snapshot.clone() }, program })
}

/// Gives `resource` the dependencies that the engine would find in the program.
fn link(
    object: &Object,
    resource: &mut ResourceState,
    references: &References,
    urns: &[Urn],
) -> ResourceLinks {
    let (expressions, referred) =
        references.find(&resource.inputs, Scope::Dependencies(&object.dependencies));
    for (path, pieces) in &expressions {
        let needed =
            resource.property_dependencies.entry(path.root_key().unwrap_or_default().into());
        let needed = needed.or_default();
        for piece in pieces {
            if let Piece::Output { urn, .. } = piece
                && !needed.contains(urn)
            {
                needed.push(urn.clone());
            }
        }
    }
    let is_covered = |group: &[usize]| {
        group.len() > MOST_SIBLINGS && referred.iter().any(|it| group.binary_search(it).is_ok())
    };
    let groups = object.dependencies.iter().filter(|group| !is_covered(group));
    let others = groups.flat_map(|group| group.iter()).filter(|index| !referred.contains(index));
    let mut links = ResourceLinks::default();
    links.depends_on = others.map(|index| urns[*index].clone()).collect();
    let referred = referred.iter().map(|index| urns[*index].clone());
    resource.dependencies = referred.chain(links.depends_on.iter().cloned()).collect();
    (links.expressions, links.creates_first) = (expressions, object.creates_first);
    links
}

fn write(
    state: &State,
    providers: &[Running],
    resources: &[ResourceState],
    links: &mut Links,
) -> LinkedProgram {
    let mut explicit = Vec::new();
    for provider in providers.iter().filter(|it| !it.entry.urn.is_default_provider()) {
        let urn = &provider.entry.urn;
        let from_config = |key: &String| {
            (PropertyPath::key(key), vec![Piece::Config(format!("{}:{key}", urn.name()))])
        };
        links.resources.entry(urn.clone()).or_default().expressions =
            provider.settings.keys().map(from_config).collect();
        let inputs = Arc::new(provider.settings.clone());
        explicit.push((ResourceState { inputs, ..provider.entry.clone() }, provider));
    }
    let objects = resources.iter().zip(&state.objects).filter(|(resource, _)| !resource.delete);
    let declared: Vec<_> = (explicit.iter().map(|(entry, provider)| (entry, *provider)))
        .chain(objects.map(|(resource, object)| (resource, &providers[object.provider])))
        .map(|(state, provider)| ImportedResource { state, schema: Some(provider.schema.clone()) })
        .collect();
    write_linked(&declared, links)
}
