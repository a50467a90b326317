//! The YAML that declares what an import adopted.

use std::collections::BTreeMap;

use plumb_display::Report;
use plumb_lang_yaml::{ImportedResource, LinkedProgram, Links, write_linked};
use plumb_model::PackageSpec;
use plumb_state::ResourceState;
use plumb_value::Urn;

use crate::commands::deploy::{Deployment, Mode};
use crate::context::Context;

/// It reads the run's steps as well as the state, and so serves a preview too.
pub async fn generate(deployment: &Deployment<'_>, report: &Report, urns: &[Urn]) -> LinkedProgram {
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
    let mut links = Links::default();
    links.reserved = deployment.config_names();
    write_linked(&imported, &links)
}

/// The code reads secrets from the stack's configuration. The import has happened by now, so
/// where they cannot be put there, the user is told how.
pub async fn provide_secrets(
    context: &Context,
    deployment: &mut Deployment<'_>,
    program: &LinkedProgram,
    mode: Mode,
) {
    if mode == Mode::PreviewOnly {
        return;
    }
    if let Err(error) = deployment.store_secrets(&program.secrets).await {
        context.warn(error.diagnostics.to_string());
        return program.secrets.iter().for_each(|secret| context.report(&secret.instruction));
    }
    for secret in &program.secrets {
        context.note(format!("The stack's configuration now has the secret `{}`.", secret.key));
    }
}
