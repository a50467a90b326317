use std::collections::{BTreeMap, BTreeSet};

use plumb_value::{ProviderRef, Urn};

use crate::{Link, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IntegrityError {
    #[error("resource {0} has no type")]
    MissingType(Urn),
    #[error("resource {0} is a component but has an ID")]
    ComponentWithId(Urn),
    #[error("duplicate resource {0}: only entries that are pending deletion may share a URN")]
    Duplicate(Urn),
    #[error("resource {resource} refers to missing {} {target}", link.noun())]
    Missing { resource: Urn, link: Link, target: Urn },
    #[error("resource {resource} comes before its {} {target}", link.noun())]
    OutOfOrder { resource: Urn, link: Link, target: Urn },
    #[error("resource {resource} refers to unknown provider {provider}")]
    UnknownProvider { resource: Urn, provider: ProviderRef },
}

impl Link {
    pub fn noun(self) -> &'static str {
        match self {
            Link::Dependency => "dependency",
            Link::PropertyDependency => "property dependency",
            Link::ReplaceWith => "`replaceWith` resource",
            Link::DeletedWith => "`deletedWith` resource",
            Link::Parent => "parent",
            Link::Provider => "provider",
        }
    }
}

/// Checks the rules that every snapshot must keep, and returns all that it breaks.
pub fn verify(snapshot: &Snapshot) -> Result<(), Vec<IntegrityError>> {
    let mut first_position = BTreeMap::new();
    for (position, resource) in snapshot.resources.iter().enumerate() {
        first_position.entry(&resource.urn).or_insert(position);
    }
    let mut errors = Vec::new();
    let mut providers = BTreeSet::new();
    let mut live = vec![false; snapshot.resources.len()];
    for (position, entry) in snapshot.resources.iter().enumerate() {
        let urn = || entry.urn.clone();
        if entry.type_token.as_str().is_empty() {
            errors.push(IntegrityError::MissingType(urn()));
        }
        if !entry.custom && entry.id.is_some() {
            errors.push(IntegrityError::ComponentWithId(urn()));
        }
        if let Some(provider) = &entry.provider
            && !entry.pending_replacement
            && !providers.contains(provider)
        {
            errors.push(IntegrityError::UnknownProvider {
                resource: urn(),
                provider: provider.clone(),
            });
        }
        for (link, target) in entry.links().filter(|(link, _)| *link != Link::Provider) {
            match first_position.get(target) {
                Some(first) if *first < position => {}
                Some(_) => errors.push(IntegrityError::OutOfOrder {
                    resource: urn(),
                    link,
                    target: target.clone(),
                }),
                None => errors.push(IntegrityError::Missing {
                    resource: urn(),
                    link,
                    target: target.clone(),
                }),
            }
        }
        if !entry.delete && std::mem::replace(&mut live[first_position[&entry.urn]], true) {
            errors.push(IntegrityError::Duplicate(urn()));
        }
        if entry.type_token.is_provider() {
            providers.insert(entry.provider_ref());
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
