//! The YAML that declares what an import adopted.

use std::collections::BTreeMap;

use plumb_display::Report;
use plumb_lang_yaml::{ImportedProgram, ImportedResource, write_imported};
use plumb_model::PackageSpec;
use plumb_state::ResourceState;
use plumb_value::Urn;

use crate::commands::deploy::Deployment;

/// It reads the run's steps as well as the state, and so serves a preview too.
pub async fn generate(
    deployment: &Deployment<'_>,
    report: &Report,
    urns: &[Urn],
) -> ImportedProgram {
    let stored =
        deployment.snapshot.resources.iter().filter(|state| !state.delete).map(|state| &**state);
    let states: BTreeMap<&Urn, &ResourceState> = (stored
        .chain(report.steps().filter_map(|step| step.new.as_deref())))
    .map(|state| (&state.urn, state))
    .collect();
    let package_of = |state: &ResourceState| {
        let provider = states.get(&state.provider.as_ref()?.urn)?;
        PackageSpec::read_from(provider.type_token.provided_package()?, &provider.inputs).ok()
    };
    let schemas = deployment.engine.schemas();
    let mut imported = Vec::new();
    for state in urns.iter().filter_map(|urn| states.get(urn).copied()) {
        // With no schema, the code lists every input.
        let schema = match package_of(state) {
            Some(package) => schemas.schema(&package).await.ok(),
            None => None,
        };
        imported.push(ImportedResource { state, schema });
    }
    write_imported(&imported)
}
