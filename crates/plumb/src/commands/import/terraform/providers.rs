//! Starts a provider for each configuration that a state names.
//!
//! A state does not hold their settings. The default configuration takes them from the stack's
//! `<package>:` keys, as ever, and any other from the keys under its own name, such as `aws-west:`.

use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_host_tf::{Adopter, TerraformLauncher};
use plumb_model::{CheckRequest, ConfigureRequest, PackageSpec, Settings};
use plumb_ports::Log;
use plumb_schema::PackageSchema;
use plumb_state::ResourceState;
use plumb_tf_state::{Provider, State};
use plumb_value::{PropertyMap, TypeToken, Urn, Value};

use super::packages::Packages;
use crate::commands::config::config_text;
use crate::error::{Error, Result};

pub struct Running {
    pub adopter: Adopter,
    pub schema: Arc<dyn PackageSchema>,
    /// Its entry in the stack's state.
    pub entry: ResourceState,
    /// The settings in that entry.
    pub settings: PropertyMap,
}

/// Fills `running` in the order of the state's providers, so that the caller can stop them.
pub async fn start(
    launcher: &TerraformLauncher,
    log: &Log,
    packages: &Packages,
    state: &State,
    stack: &Settings,
    running: &mut Vec<Running>,
) -> Result {
    let mut problems = Diagnostics::default();
    for provider in &state.providers {
        let spec = &packages.specs[&provider.source];
        let mut entry = entry(provider, spec, stack)?;
        // Under both public registries' names, a provider is still one.
        if let Some(twin) = running.iter().find(|other| other.entry.urn == entry.urn) {
            entry.id.clone_from(&twin.entry.id);
        }
        let adopter = launcher.adopter(spec, log).await?;
        let schema = adopter.provider().schema().await?;
        let namespace = provider.name.as_deref().unwrap_or(spec.package());
        let settings = settings_under(namespace, stack);
        let has_settings = schema.provider().is_ok_and(|it| !it.inputs.properties.is_empty());
        let hint = format!(
            "a state holds no provider's settings; give each with `plumb config set {namespace}:NAME VALUE`"
        );
        if provider.name.is_some() && has_settings && settings.is_empty() {
            let message = format!(
                "{} has no settings, so it has only its defaults and the environment",
                provider.address
            );
            log.report(Diagnostic::warning(message).with_hint(format!(
                "{hint} before the import, or as the properties of `{namespace}` after it"
            )));
        }
        let mut started = Running { adopter, schema, entry, settings };
        if let Err(faults) = started.configure(spec, stack).await {
            problems.extend(faults);
            problems.push(
                Diagnostic::error(format!("cannot configure {}", provider.address)).with_hint(hint),
            );
        }
        running.push(started);
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

impl Running {
    async fn configure(
        &mut self,
        spec: &PackageSpec,
        stack: &Settings,
    ) -> std::result::Result<(), Diagnostics> {
        let (provider, urn) = (self.adopter.provider(), self.entry.urn.clone());
        let (inputs, random_seed) = (Arc::new(self.settings.clone()), stack.random_seed);
        let request = CheckRequest { urn: urn.clone(), old_inputs: None, inputs, random_seed };
        let mut inputs = provider.check_config(request).await.map_err(|error| error.diagnostics)?;
        let request =
            ConfigureRequest { urn, id: self.entry.id.clone(), inputs: Arc::new(inputs.clone()) };
        provider.configure(request).await.map_err(|error| error.diagnostics)?;
        spec.write_to(&mut inputs);
        self.entry.inputs = Arc::new(inputs.clone());
        inputs.remove(plumb_model::INTERNAL_KEY);
        self.entry.outputs = Arc::new(inputs);
        Ok(())
    }
}

fn entry(provider: &Provider, spec: &PackageSpec, stack: &Settings) -> Result<ResourceState> {
    let name = provider.name.clone().unwrap_or_else(|| spec.default_provider_name());
    let token = TypeToken::provider_of(spec.package());
    let urn = Urn::new(&stack.stack, &stack.project, None, token.as_str(), &name);
    let parent = provider.name.is_some().then(|| Urn::root_stack(&stack.stack, &stack.project));
    Ok(ResourceState { id: Some(random_id()?), parent, ..ResourceState::new(urn, token, true) })
}

/// Each as text, which is how a default provider's are stored.
fn settings_under(namespace: &str, stack: &Settings) -> PropertyMap {
    let setting = |(key, value): (&String, &Value)| {
        let name = key.strip_prefix(namespace)?.strip_prefix(':')?;
        Some((name.to_owned(), Value::from(config_text(value)).secret_if(value.contains_secrets())))
    };
    stack.config.iter().filter_map(setting).collect()
}

/// A version 4 UUID.
fn random_id() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|_| Error::new("the system gave no random bytes"))?;
    Ok(uuid::Builder::from_random_bytes(bytes).into_uuid().to_string())
}
