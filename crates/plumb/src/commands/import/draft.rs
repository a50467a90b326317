//! Drafts an import list from the creates of a preview.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_model::{PackageSpec, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::Urn;

use super::list::{BasePlugin, Entry, List, PLACEHOLDER};

#[derive(Default)]
struct Draft<'a> {
    list: List,
    labels: BTreeMap<&'a Urn, String>,
    taken: BTreeSet<String>,
    packages: BTreeMap<&'a Urn, PackageSpec>,
}

/// `steps` has each resource after its parent and its provider. A provider cannot be imported, so
/// the list names it as one that the stack must have by then.
pub fn from_steps<'a>(steps: impl Iterator<Item = &'a Step>) -> List {
    let mut draft = Draft::default();
    for (op, state) in steps.filter_map(|step| Some((step.op, step.new.as_deref()?))) {
        if let Some(package) = state.type_token.provided_package() {
            let spec = PackageSpec::read_from(package, &state.inputs).ok();
            draft.packages.extend(spec.map(|spec| (&state.urn, spec)));
        } else if op == StepOp::Create && !state.urn.is_root_stack() {
            draft.add(state);
        }
    }
    draft.list
}

impl<'a> Draft<'a> {
    fn add(&mut self, state: &'a ResourceState) {
        let provider = state.provider.as_ref().map(|provider| &provider.urn);
        let name = self.label(&state.urn);
        let mut entry = Entry {
            type_token: state.type_token.to_string(),
            id: if state.custom { PLACEHOLDER.into() } else { String::new() },
            parent: self.refer(state.parent.as_ref().filter(|urn| !urn.is_root_stack())),
            provider: self.refer(provider.filter(|urn| !urn.is_default_provider())),
            component: !state.custom,
            remote: !state.custom && provider.is_some(),
            logical_name: if name == state.urn.name() { "" } else { state.urn.name() }.into(),
            name,
            ..Entry::default()
        };
        if let Some(package) = provider.and_then(|urn| self.packages.get(urn)) {
            entry.version = package.package_version().map(ToString::to_string).unwrap_or_default();
            entry.plugin_download_url = package.download_url.clone().unwrap_or_default();
            entry.parameterization =
                package.parameterization.as_ref().map(|parameters| BasePlugin {
                    plugin_name: package.plugin.clone(),
                    plugin_version: package.version.iter().map(ToString::to_string).collect(),
                    value: STANDARD.encode(&parameters.value),
                });
        }
        self.list.resources.push(entry);
    }

    /// The label of an earlier entry, or else of a line in the name table.
    fn refer(&mut self, urn: Option<&'a Urn>) -> String {
        let Some(urn) = urn else { return String::new() };
        if let Some(label) = self.labels.get(urn) {
            return label.clone();
        }
        let label = self.label(urn);
        self.list.name_table.insert(label.clone(), urn.to_string());
        label
    }

    fn label(&mut self, urn: &'a Urn) -> String {
        let mut label = urn.name().to_owned();
        while !self.taken.insert(label.clone()) {
            label += &format!("-{}", self.taken.len());
        }
        self.labels.insert(urn, label.clone());
        label
    }
}
