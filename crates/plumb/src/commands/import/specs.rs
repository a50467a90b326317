//! Checks an import list, and turns it into what the engine takes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{ImportSpec, PackageSpec, Parameterization, Settings, parse_version};
use plumb_state::{ResourceState, Snapshot};
use plumb_value::{ProviderRef, TypeToken, Urn};

use super::list::{Entry, List, PLACEHOLDER};

struct Resolver<'a> {
    list: &'a List,
    existing: BTreeMap<&'a str, &'a ResourceState>,
    /// The entries that bear each name.
    named: BTreeMap<&'a str, Vec<usize>>,
}

/// The resources with their URNs, each after its parent.
pub fn resolve(
    list: &List,
    protect: bool,
    settings: &Settings,
    snapshot: &Snapshot,
) -> Result<Vec<(Urn, ImportSpec)>, Diagnostics> {
    let live = snapshot.resources.iter().filter(|resource| !resource.delete);
    let existing = live.map(|resource| (resource.urn.as_str(), &**resource)).collect();
    let mut resolver = Resolver { list, existing, named: BTreeMap::new() };
    for (index, entry) in list.resources.iter().enumerate() {
        resolver.named.entry(entry.label()).or_default().push(index);
    }
    let mut errors = Diagnostics::default();
    let mut complain = |index: usize, cause: String| {
        let label = match list.resources[index].label() {
            "" => format!("resource {}", index + 1),
            label => format!("`{label}`"),
        };
        errors.push(Diagnostic::error(format!("cannot import {label}: {cause}")));
    };
    let mut ready = VecDeque::new();
    let mut children = BTreeMap::<usize, Vec<(usize, ImportSpec)>>::new();
    for (index, entry) in list.resources.iter().enumerate() {
        match resolver.spec(entry, protect) {
            Ok((spec, Some(parent))) => children.entry(parent).or_default().push((index, spec)),
            Ok((spec, None)) => ready.push_back((index, spec)),
            Err(cause) => complain(index, cause),
        }
    }
    let (mut resolved, mut taken) = (Vec::new(), BTreeSet::new());
    while let Some((index, spec)) = ready.pop_front() {
        let Settings { stack, project, .. } = settings;
        let urn =
            Urn::new(stack, project, spec.parent.as_ref(), spec.type_token.as_str(), &spec.name);
        if !taken.insert(urn.clone()) {
            complain(index, format!("another entry also has the URN {urn}"));
        }
        for (child, spec) in children.remove(&index).unwrap_or_default() {
            ready.push_back((child, ImportSpec { parent: Some(urn.clone()), ..spec }));
        }
        resolved.push((urn, spec));
    }
    for (index, _) in children.into_values().flatten() {
        complain(index, "its parent cannot be imported, or is its own descendant".into());
    }
    if errors.is_empty() { Ok(resolved) } else { Err(errors) }
}

impl Resolver<'_> {
    /// Also returns the index of the parent, if that is in the list too.
    fn spec(&self, entry: &Entry, protect: bool) -> Result<(ImportSpec, Option<usize>), String> {
        let type_token = TypeToken::from(entry.type_token.as_str());
        check_shape(entry, &type_token)?;
        let (parent, listed_parent) = match self.named.get(entry.parent.as_str()).map(Vec::as_slice)
        {
            _ if entry.parent.is_empty() => (None, None),
            Some([index]) => (None, Some(*index)),
            Some(_) => {
                return Err(format!("several entries have its parent's name, `{}`", entry.parent));
            }
            None => (Some(self.existing("parent", &entry.parent)?.urn.clone()), None),
        };
        let spec = ImportSpec {
            name: entry.resource_name().to_owned(),
            id: (!entry.component).then(|| entry.id.clone()),
            parent,
            provider: self.provider(entry, &type_token)?,
            package: package(entry, type_token.package())?,
            protect,
            properties: entry.properties.clone(),
            type_token,
        };
        Ok((spec, listed_parent))
    }

    fn provider(&self, entry: &Entry, token: &TypeToken) -> Result<Option<ProviderRef>, String> {
        if entry.provider.is_empty() {
            return Ok(None);
        }
        let provider = self.existing("provider", &entry.provider)?;
        if provider.type_token.provided_package() != Some(token.package()) {
            return Err(format!("{} is not a provider of `{}`", provider.urn, token.package()));
        }
        Ok(Some(provider.provider_ref()))
    }

    fn existing(&self, role: &str, name: &str) -> Result<&ResourceState, String> {
        let urn = (self.list.name_table.get(name))
            .ok_or_else(|| format!("its {role} `{name}` is not in `nameTable`"))?;
        (self.existing.get(urn.as_str()).copied()).ok_or_else(|| {
            format!("its {role} {urn} is not in the stack; create it with `up` first")
        })
    }
}

fn check_shape(entry: &Entry, token: &TypeToken) -> Result<(), String> {
    let cause = match (entry.component, entry.id.as_str()) {
        _ if entry.type_token.is_empty() => "it has no type",
        _ if entry.label().is_empty() => "it has no name",
        _ if token.is_provider() => {
            "it is a provider; create it with `up`, and name it in `nameTable`"
        }
        (true, "") => return Ok(()),
        (true, _) => "it is a component, and so cannot have an ID",
        (false, "") => "it has no ID",
        (false, PLACEHOLDER) => "its ID is still the placeholder",
        _ if entry.remote => "it is marked remote, but is not a component",
        _ if !entry.type_token.contains(':') => "its type is not of the form `package:module:Name`",
        _ => return Ok(()),
    };
    Err(cause.into())
}

pub fn package(entry: &Entry, name: &str) -> Result<Option<PackageSpec>, String> {
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    let mut spec = PackageSpec {
        version: given(&entry.version).as_deref().map(parse_version).transpose()?,
        download_url: given(&entry.plugin_download_url),
        ..PackageSpec::named(name)
    };
    if let Some(base) = &entry.parameterization {
        spec.parameterization = Some(Parameterization {
            name: std::mem::replace(&mut spec.plugin, base.plugin_name.clone()),
            version: spec.version.take().ok_or("`parameterization` needs a `version` beside it")?,
            value: (STANDARD.decode(&base.value))
                .map_err(|error| format!("its parameterization is not base64: {error}"))?,
        });
        spec.version = given(&base.plugin_version).as_deref().map(parse_version).transpose()?;
    }
    Ok(Some(spec).filter(|spec| *spec != PackageSpec::named(name)))
}
