//! Provider resources: default ones, configured instances, and moves from one to another.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, ConfigureRequest, Diff, DiffRequest, INTERNAL_KEY, PackageSpec, ProviderResult,
    ProviderTraits, Registration, ResourceKind, SourceMap,
};
use plumb_state::{Change, ResourceState};
use plumb_value::{PropertyMap, ProviderRef, TypeToken, Urn, Value, json};

use crate::run::{Fallible, Run};
use crate::sync::Memo;
use crate::{Call, ProviderCall, ProviderKey, Reply};

pub(crate) struct Providers {
    defaults: Memo<String, Fallible<ProviderRef>>,
    instances: Memo<Configuration, Fallible<Instance>>,
    /// Whether moving from one provider to another replaces a resource, by their IDs.
    moves: Memo<(Arc<str>, Arc<str>), Fallible<bool>>,
}

/// A provider's ID and one version of its inputs, told apart by address.
#[derive(Clone)]
struct Configuration(ProviderRef, Arc<PropertyMap>);

#[derive(Clone, Copy)]
pub(crate) struct Instance {
    pub key: ProviderKey,
    pub traits: ProviderTraits,
}

/// Who answers for a resource.
#[derive(Clone)]
pub(crate) enum Handler {
    /// A component: nobody does.
    None,
    /// A provider resource, which its own plugin checks and compares.
    Plugin(Arc<PackageSpec>),
    Instance(Instance),
    /// In a preview: a provider whose configuration is not known yet.
    Unconfigured,
}

impl Providers {
    pub fn new() -> Self {
        Providers { defaults: Memo::new(), instances: Memo::new(), moves: Memo::new() }
    }
}

impl Run {
    pub fn ask<T: TryFrom<Reply>>(
        &self,
        instance: Instance,
        call: ProviderCall,
    ) -> impl Future<Output = ProviderResult<T>> + use<T> {
        self.outside.call(Call::Provider(instance.key, call))
    }

    pub fn provider_entry(&self, reference: &ProviderRef) -> Option<Arc<ResourceState>> {
        let ledger = self.ledger();
        let mut entries = ledger.with_urn(&reference.urn).map(|(_, state)| state);
        entries.find(|state| state.id.as_deref() == Some(&reference.id)).cloned()
    }

    pub async fn handler_for(
        &self,
        state: &ResourceState,
        source: &SourceMap,
    ) -> Fallible<Handler> {
        if state.type_token.is_provider() {
            return Ok(Handler::Plugin(Arc::new(self.package_of(state, source)?)));
        }
        let Some(reference) = state.provider.as_ref().filter(|_| state.custom) else {
            return Ok(Handler::None);
        };
        let Some(provider) = self.provider_entry(reference) else {
            let error = Diagnostic::error(format!("unknown provider '{reference}'"));
            return Err(self.fail_on(&state.urn, source, error.into()));
        };
        let span =
            self.registry.borrow().get(&provider.urn).and_then(|declared| declared.span.clone());
        let declared = SourceMap { declaration: span, properties: Vec::new() };
        self.extend(self.configure(&provider, &declared).await?, state, source).await
    }

    pub fn package_of(
        &self,
        provider: &ResourceState,
        source: &SourceMap,
    ) -> Fallible<PackageSpec> {
        PackageSpec::read_from(
            provider.type_token.provided_package().unwrap_or_default(),
            &provider.inputs,
        )
        .map_err(|cause| self.fail_on(&provider.urn, source, Diagnostic::error(cause).into()))
    }

    /// The instance for a provider entry, configured at first use.
    pub async fn configure(
        &self,
        provider: &ResourceState,
        source: &SourceMap,
    ) -> Fallible<Handler> {
        if provider.inputs.values().any(Value::contains_unknowns) {
            return Ok(Handler::Unconfigured);
        }
        let configure = || async {
            let (key, package) =
                (self.outside.new_provider_key(), self.package_of(provider, source)?);
            let inputs = Arc::new(without_internal(&provider.inputs));
            let request =
                ConfigureRequest { urn: provider.urn.clone(), id: provider.id.clone(), inputs };
            match self.outside.call(Call::Configure(key, package, request)).await {
                Ok(traits) => Ok(Instance { key, traits }),
                Err(error) => Err(self.fail_on(&provider.urn, source, error.diagnostics)),
            }
        };
        let configuration = Configuration(provider.provider_ref(), Arc::clone(&provider.inputs));
        self.providers.instances.get_or(&configuration, configure).await.map(Handler::Instance)
    }

    pub async fn check_config(
        &self,
        package: &PackageSpec,
        request: CheckRequest,
    ) -> ProviderResult<PropertyMap> {
        let given = request.inputs;
        let request = CheckRequest {
            old_inputs: request.old_inputs.map(|inputs| Arc::new(without_internal(&inputs))),
            inputs: Arc::new(without_internal(&given)),
            ..request
        };
        let mut checked: PropertyMap =
            self.outside.call(Call::CheckConfig(package.clone(), request)).await?;
        for key in ["version", INTERNAL_KEY] {
            match given.get(key) {
                Some(value) => checked.insert(key.to_owned(), value.clone()),
                None if key == INTERNAL_KEY => checked.remove(key),
                None => None,
            };
        }
        Ok(checked)
    }

    pub async fn diff_config(
        &self,
        package: &PackageSpec,
        request: DiffRequest,
    ) -> ProviderResult<Diff> {
        let old_inputs = Arc::new(without_internal(&request.old_inputs));
        let inputs = Arc::new(without_internal(&request.inputs));
        // Early releases stored no outputs for providers.
        let old_outputs = if request.old_outputs.is_empty() {
            Arc::clone(&old_inputs)
        } else {
            request.old_outputs
        };
        let request = DiffRequest { old_inputs, old_outputs, inputs, ..request };
        let diff: Diff =
            self.outside.call(Call::DiffConfig(package.clone(), request.clone())).await?;
        Ok(crate::diff::settle(diff, &request.old_inputs, &request.inputs))
    }

    /// Whether an object made through one provider must be replaced to belong to the other.
    pub async fn move_replaces(&self, old: &ProviderRef, new: &ProviderRef) -> Fallible<bool> {
        if old.id == new.id {
            return Ok(false);
        }
        let compare = || async {
            let (Some(from), Some(to)) = (self.provider_entry(old), self.provider_entry(new))
            else {
                return Ok(true);
            };
            if from.type_token != to.type_token {
                return Ok(true);
            }
            let source = SourceMap::default();
            let request = DiffRequest {
                urn: to.urn.clone(),
                ..crate::diff::request(&from, Arc::clone(&to.inputs), &[])
            };
            let diff = self.diff_config(&self.package_of(&to, &source)?, request).await;
            diff.map(|diff| diff.replaces())
                .map_err(|error| self.fail_on(&to.urn, &source, error.diagnostics))
        };
        self.providers.moves.get_or(&(Arc::clone(&old.id), Arc::clone(&new.id)), compare).await
    }

    /// The plugin for a package: the one asked for, else the project's, else any of that name.
    pub fn package_spec<'a>(
        &'a self,
        package: &str,
        requested: Option<&'a PackageSpec>,
    ) -> Cow<'a, PackageSpec> {
        let bare = PackageSpec::named(package);
        let chosen =
            requested.filter(|spec| **spec != bare).or(self.settings.packages.get(package));
        chosen.map_or(Cow::Owned(bare), Cow::Borrowed)
    }

    /// The provider of resources that name none, registered at first use.
    pub async fn default_provider(
        &self,
        package: &str,
        requested: Option<&PackageSpec>,
        source: &SourceMap,
    ) -> Fallible<ProviderRef> {
        // Not kept, since all of a program's resources may be waiting here.
        let spec = || self.package_spec(package, requested);
        let key = self.default_provider_key(&spec(), source)?;
        let register = || async {
            let spec = spec().into_owned();
            let (type_token, name) =
                (TypeToken::provider_of(spec.package()), spec.default_provider_name());
            let mut registration = Registration::new(type_token, name, ResourceKind::Custom);
            registration.inputs = self.package_config(spec.package());
            registration.options.package = Some(spec);
            let registered = Box::pin(self.register(Box::new(registration))).await?;
            Ok(ProviderRef::new(registered.urn, registered.id.as_deref()))
        };
        self.providers.defaults.get_or(&key, register).await
    }

    fn default_provider_key(&self, spec: &PackageSpec, source: &SourceMap) -> Fallible<String> {
        let package = spec.package();
        if self.default_providers_disabled(package) {
            let error =
                Diagnostic::error(format!("the default provider for '{package}' is disabled"))
                    .at(source.declaration.clone())
                    .with_hint(
                        "give it a `provider` option, or change `pulumi:disable-default-providers`",
                    );
            return Err(self.fail(error));
        }
        Ok(format!("{package}:{}", spec.default_provider_name()))
    }

    fn default_providers_disabled(&self, package: &str) -> bool {
        let listed =
            match self.settings.config.get("pulumi:disable-default-providers").map(Value::reveal) {
                Some(Value::String(text)) => {
                    serde_json::from_str(text).map(|list| json::from_plain(&list)).ok()
                }
                other => other.cloned(),
            };
        let names = listed.as_ref().and_then(Value::as_array).unwrap_or_default();
        package != "pulumi"
            && names.iter().filter_map(Value::as_str).any(|name| name == "*" || name == package)
    }

    /// `<package>:*` from the stack's configuration, each value as text, as Pulumi stores it.
    /// The providers of dynamic resources get all of it, under its full keys.
    fn package_config(&self, package: &str) -> PropertyMap {
        let is_dynamic = matches!(package, "pulumi-nodejs" | "pulumi-python");
        let prefix = if is_dynamic { String::new() } else { format!("{package}:") };
        let own = self
            .settings
            .config
            .iter()
            .filter_map(|(key, value)| Some((key.strip_prefix(&prefix)?, value)));
        let as_text = |value: &Value| match value.reveal() {
            Value::String(text) => Value::from(text.as_str()),
            other => Value::from(json::to_revealed_text(other)),
        };
        own.filter(|_| package != "pulumi")
            .map(|(name, value)| {
                (name.to_owned(), as_text(value).secret_if(value.contains_secrets()))
            })
            .collect()
    }

    /// A provider's ID: a version 4 UUID.
    pub fn new_provider_id(&self, urn: &Urn) -> String {
        let seed = self.seed("provider", urn);
        let bytes = std::array::from_fn(|index| seed[index]);
        uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
    }

    /// States from before providers were resources get default ones.
    pub fn add_missing_providers(&self) {
        let lacks_provider = |state: &ResourceState| {
            state.custom && state.provider.is_none() && !state.type_token.is_provider()
        };
        let orphans: Vec<_> = self
            .ledger()
            .entries()
            .filter(|(_, state)| lacks_provider(state))
            .map(|(id, state)| (id, state.clone()))
            .collect();
        let mut added = BTreeMap::new();
        for (id, state) in orphans {
            let package = state.type_token.package();
            let reference = added
                .entry(package.to_owned())
                .or_insert_with(|| self.ensure_bare_provider(package));
            let state = ResourceState { provider: Some(reference.clone()), ..(*state).clone() };
            self.commit(vec![Change::Set(id, Arc::new(state))]);
        }
    }

    fn ensure_bare_provider(&self, package: &str) -> ProviderRef {
        let type_token = TypeToken::provider_of(package);
        let urn = Urn::new(
            &self.settings.stack,
            &self.settings.project,
            None,
            type_token.as_str(),
            "default",
        );
        if let Some((_, existing)) = self.ledger().live(&urn) {
            return existing.provider_ref();
        }
        let inputs = Arc::new(self.package_config(package));
        let id = Some(self.new_provider_id(&urn));
        let state = ResourceState {
            id,
            outputs: Arc::clone(&inputs),
            inputs,
            ..ResourceState::new(urn, type_token, true)
        };
        let reference = state.provider_ref();
        self.commit(vec![Change::Add(Arc::new(state))]);
        reference
    }
}

pub(crate) fn without_internal(inputs: &PropertyMap) -> PropertyMap {
    inputs
        .iter()
        .filter(|(key, _)| *key != INTERNAL_KEY)
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

impl Configuration {
    fn key(&self) -> (&str, *const PropertyMap) {
        (&self.0.id, Arc::as_ptr(&self.1))
    }
}

impl PartialEq for Configuration {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Configuration {}

impl PartialOrd for Configuration {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Configuration {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.key().cmp(&other.key())
    }
}
