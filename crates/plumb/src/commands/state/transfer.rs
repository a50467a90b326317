//! What a move does to the two snapshots.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_checkpoint::rewrite_urns;
use plumb_state::{Link, ResourceState, Snapshot};
use plumb_store::StackRef;
use plumb_value::{ProviderRef, ROOT_STACK_TYPE, Urn};

use crate::error::{Error, Result};

/// The named resources and their descendants. Providers and the root stack never move.
pub fn selection(source: &Snapshot, named: &BTreeSet<Urn>, include_parents: bool) -> BTreeSet<Urn> {
    let stays = |urn: &Urn| urn.is_root_stack() || urn.is_provider();
    let mut urns = named.clone();
    if include_parents {
        for state in source.resources.iter().rev() {
            if urns.contains(&state.urn) {
                urns.extend(state.parent.clone().filter(|parent| !stays(parent)));
            }
        }
    }
    for state in &source.resources {
        if state.parent.as_ref().is_some_and(|parent| urns.contains(parent)) {
            urns.insert(state.urn.clone());
        }
    }
    urns.retain(|urn| !stays(urn));
    urns
}

/// The moving entries, with copies of the providers that they use.
pub fn cargo(source: &Snapshot, moving: &BTreeSet<Urn>) -> Result<Snapshot> {
    if let Some(operation) =
        source.pending_operations.iter().find(|operation| moving.contains(&operation.resource.urn))
    {
        return Err(Error::new(format!(
            "{} was interrupted while {}",
            operation.resource.urn,
            operation.kind.as_str()
        ))
        .with_hint("run `plumb refresh` on the source stack first"));
    }
    let moved = || source.resources.iter().filter(|state| moving.contains(&state.urn));
    let providers: BTreeSet<&ProviderRef> =
        moved().filter_map(|state| state.provider.as_ref()).collect();
    let travels = |state: &&Arc<ResourceState>| {
        moving.contains(&state.urn)
            || (state.type_token.is_provider() && providers.contains(&state.provider_ref()))
    };
    let resources: Vec<_> = source.resources.iter().filter(travels).cloned().collect();
    for state in &resources {
        if let Some(field) =
            ["extensionRef", "snippetID"].iter().find(|field| state.extra.contains_key(**field))
        {
            return Err(Error::new(format!(
                "cannot move {}: its `{field}` refers to data of its stack",
                state.urn
            ))
            .with_hint("move it with `pulumi state move`"));
        }
    }
    Ok(Snapshot {
        resources,
        secrets_provider: source.secrets_provider.clone(),
        ..Snapshot::default()
    })
}

/// A line for each link of `resources` to something that will be in the other stack.
pub fn broken_links<'a>(
    resources: impl Iterator<Item = &'a Arc<ResourceState>>,
    is_elsewhere: impl Fn(&Urn) -> bool,
) -> String {
    let mut lines = String::new();
    for state in resources {
        let urn = &state.urn;
        for (link, target) in state.links().filter(|(_, target)| is_elsewhere(target)) {
            let relation = match link {
                Link::Dependency => "has a dependency on",
                Link::DeletedWith => "is marked as deleted with",
                Link::ReplaceWith => "is marked as replace with",
                Link::PropertyDependency | Link::Parent | Link::Provider => continue,
            };
            lines += &format!("  - {urn} {relation} {target}\n");
        }
        for (property, targets) in &state.property_dependencies {
            for target in targets.iter().filter(|target| is_elsewhere(target)) {
                lines += &format!("  - {urn} ({property}) has a property dependency on {target}\n");
            }
        }
    }
    lines
}

/// Adds the cargo to the destination, under its root stack, which is made if there is none.
pub fn deliver(mut cargo: Snapshot, destination: &mut Snapshot, name: &StackRef) -> Result {
    let root = destination.root().map(|root| root.urn.clone()).unwrap_or_else(|| {
        let urn = Urn::root_stack(name.name(), name.project());
        destination
            .resources
            .insert(0, Arc::new(ResourceState::new(urn.clone(), ROOT_STACK_TYPE.into(), false)));
        urn
    });
    readdress(&mut cargo, &root, name);
    let mut present: BTreeMap<Urn, Arc<ResourceState>> = BTreeMap::new();
    for state in destination.resources.iter().filter(|state| !state.delete) {
        present.insert(state.urn.clone(), Arc::clone(state));
    }
    let mut stand_ins: BTreeMap<ProviderRef, ProviderRef> = BTreeMap::new();
    for mut state in cargo.resources {
        if let Some(stand_in) = state.provider.as_ref().and_then(|provider| stand_ins.get(provider))
        {
            Arc::make_mut(&mut state).provider = Some(stand_in.clone());
        }
        let is_provider = state.type_token.is_provider();
        match present.get(&state.urn) {
            Some(twin) if is_provider && (twin.id == state.id || twin.inputs == state.inputs) => {
                stand_ins.insert(state.provider_ref(), twin.provider_ref());
            }
            Some(_) if !state.delete => {
                let kind = if is_provider { "provider" } else { "resource" };
                return Err(Error::new(format!(
                    "{kind} {} already exists in destination stack",
                    state.urn
                ))
                .with_hint("give one of the two another name with `plumb state rename`"));
            }
            _ => {
                if !state.delete {
                    present.insert(state.urn.clone(), Arc::clone(&state));
                }
                destination.resources.push(state);
            }
        }
    }
    Ok(())
}

/// Cuts the links to what stays behind, and gives each entry its URN in the destination.
fn readdress(cargo: &mut Snapshot, root: &Urn, name: &StackRef) {
    let mut names: BTreeMap<Urn, Urn> = BTreeMap::new();
    for state in cargo.resources.iter_mut().map(Arc::make_mut) {
        state.relink(|link, urn| match link {
            _ if link == Link::Provider || names.contains_key(urn) => Some(urn.clone()),
            // A default provider has no parent, and gets none.
            Link::Parent => Some(root.clone()),
            _ => None,
        });
        state.aliases.clear();
        let parent = state.parent.as_ref().and_then(|parent| names.get(parent));
        let urn =
            Urn::new(name.name(), name.project(), parent, state.urn.type_token(), state.urn.name());
        names.insert(state.urn.clone(), urn);
    }
    rewrite_urns(cargo, &names);
}
