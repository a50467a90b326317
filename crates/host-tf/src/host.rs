//! One provider process as the engine's [`Provider`].

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use plumb_cty::Cty;
use plumb_cty::bridge::{self, Marks, Origin, SecretTexts};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, InvokeRequest,
    ProviderResult, ProviderTraits, ReadRequest, Recovery, RemoteObject, UpdateRequest,
};
use plumb_ports::{Log, LogMessage, Provider, RunContext};
use plumb_proto::tfplugin6::stop_provider;
use plumb_schema::PackageSchema;
use plumb_value::{PropertyMap, Urn, Value};

use crate::calls::Calls;
use crate::catalog::Catalog;
use crate::memory::Memory;
use crate::plugin::{Method, Plugin};
use crate::resource::Resource;

/// Inputs of a provider resource that are meant for the engine.
const ENGINE_KEYS: [&str; 2] = ["version", "pluginDownloadURL"];

/// What a provider's resources amount to outside the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Footprint {
    Nothing,
    /// Files, which a second create overwrites.
    Files,
    Unknown,
}

impl Footprint {
    /// For HashiCorp's provider of this name.
    pub(crate) fn of(name: &str) -> Self {
        match name {
            "random" | "tls" | "time" | "null" => Footprint::Nothing,
            "local" => Footprint::Files,
            _ => Footprint::Unknown,
        }
    }
}

pub(crate) struct Host {
    pub plugin: Plugin,
    pub catalog: Arc<Catalog>,
    pub memory: Memory,
    pub log: Log,
    footprint: Footprint,
    /// A provider may copy its configuration into resources, as with default tags.
    config_secrets: OnceLock<SecretTexts>,
    is_stopped: AtomicBool,
}

impl Host {
    pub(crate) fn new(
        plugin: Plugin,
        catalog: Arc<Catalog>,
        footprint: Footprint,
        log: Log,
    ) -> Self {
        Host {
            plugin,
            catalog,
            memory: Memory::default(),
            log,
            footprint,
            config_secrets: OnceLock::new(),
            is_stopped: AtomicBool::new(false),
        }
    }

    /// A stop reaches only the calls in flight, so no change may begin after it.
    pub(crate) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    /// The secrets that a reply to `inputs` might repeat.
    pub(crate) fn secrets_with(&self, inputs: &PropertyMap) -> SecretTexts {
        let mut texts = self.config_secrets.get().cloned().unwrap_or_default();
        texts.learn(inputs);
        texts
    }

    /// Has the engine mask these from now on, since providers quote values in their messages.
    pub(crate) fn announce_secrets(&self, properties: &PropertyMap) {
        for value in properties.values().filter(|value| value.contains_secrets()) {
            self.log.send(LogMessage::Secret(value.clone()));
        }
    }

    fn resource<'a>(&'a self, urn: &'a Urn) -> Result<Resource<'a>, Diagnostic> {
        let definition = self.catalog.resource_definition(urn.type_token())?;
        Ok(Resource { urn, calls: Calls { host: self, definition, urn: Some(urn) } })
    }

    fn configuration<'a>(&'a self, urn: &'a Urn) -> Result<Calls<'a>, Diagnostic> {
        let definition = self.catalog.configuration().map_err(Diagnostic::error)?;
        Ok(Calls { host: self, definition, urn: Some(urn) })
    }
}

fn provider_config(calls: Calls, inputs: &PropertyMap) -> Result<Cty, Diagnostics> {
    let mut own = inputs.clone();
    own.retain(|key, _| !ENGINE_KEYS.contains(&key.as_str()));
    bridge::to_cty(calls.ty(), &own, Origin::Configuration)
}

#[async_trait]
impl Provider for Host {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        Ok(self.catalog.clone())
    }

    async fn check_config(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let calls = self.configuration(&request.urn)?;
        let mut inputs = Arc::unwrap_or_clone(request.inputs);
        bridge::mark_sensitive(calls.ty(), &mut inputs);
        self.announce_secrets(&inputs);
        calls.report(&calls.validate(&provider_config(calls, &inputs)?).await?)?;
        Ok(inputs)
    }

    /// Terraform never replaces a resource because its provider's configuration changed.
    async fn diff_config(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let calls = self.configuration(&request.urn)?;
        let (old, new) = (&request.old_inputs, &request.inputs);
        let is_same = ENGINE_KEYS.iter().all(|key| old.get(*key) == new.get(*key))
            && provider_config(calls, old).is_ok_and(|old| provider_config(calls, new) == Ok(old));
        Ok(Diff { changed: is_same.then_some(false), ..Diff::default() })
    }

    async fn configure(&self, request: ConfigureRequest) -> ProviderResult<ProviderTraits> {
        let calls = self.configuration(&request.urn)?;
        self.config_secrets.set(self.secrets_with(&request.inputs)).ok();
        calls.configure(&provider_config(calls, &request.inputs)?).await?;
        Ok(ProviderTraits {
            supports_preview: true,
            confirms_absence: false,
            may_share_objects: true,
        })
    }

    async fn check(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        Ok(self.resource(&request.urn)?.check(&request).await?)
    }

    async fn diff(&self, request: DiffRequest) -> ProviderResult<Diff> {
        Ok(self.resource(&request.urn)?.diff(&request).await?)
    }

    async fn create(&self, request: CreateRequest) -> ProviderResult<RemoteObject> {
        self.resource(&request.urn)?.create(&request).await
    }

    async fn recover_create(&self, _request: CreateRequest) -> ProviderResult<Recovery> {
        Ok(match self.footprint {
            Footprint::Nothing => Recovery::Absent,
            Footprint::Files => Recovery::Repeatable,
            Footprint::Unknown => Recovery::Unknown,
        })
    }

    async fn read(&self, request: ReadRequest) -> ProviderResult<Option<RemoteObject>> {
        Ok(self.resource(&request.urn)?.read(&request).await?)
    }

    async fn update(&self, request: UpdateRequest) -> ProviderResult<RemoteObject> {
        self.resource(&request.change.urn)?.update(&request).await
    }

    async fn delete(&self, request: DeleteRequest) -> ProviderResult<()> {
        self.resource(&request.urn)?.delete(&request).await
    }

    async fn invoke(
        &self,
        request: InvokeRequest,
        _context: &RunContext,
    ) -> ProviderResult<PropertyMap> {
        let definition = self.catalog.data_source_definition(&request.token)?;
        let calls = Calls { host: self, definition, urn: None };
        let mut arguments = request.arguments;
        bridge::mark_sensitive(calls.ty(), &mut arguments);
        self.announce_secrets(&arguments);
        let config = bridge::to_cty(calls.ty(), &arguments, Origin::Program)?;
        calls.report(&calls.validate(&config).await?)?;
        if !config.is_wholly_known() {
            return Ok(calls
                .ty()
                .fields()
                .iter()
                .map(|field| (field.property.clone(), Value::Unknown))
                .collect());
        }
        let result = calls.read_data(&config).await?;
        let marks = Marks { like: &[&arguments], texts: Some(&self.secrets_with(&arguments)) };
        let result = bridge::to_properties(calls.ty(), &result, marks);
        self.announce_secrets(&result);
        Ok(result)
    }

    async fn cancel(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        let stopping =
            self.plugin.call::<_, stop_provider::Response>(Method::STOP, stop_provider::Request {});
        // If the process is gone, the calls in flight report that.
        if let Some(reply) = stopping.await.ok().filter(|reply| !reply.error.is_empty()) {
            let label = &self.plugin.label;
            self.log.report(Diagnostic::warning(format!(
                "the Terraform provider {label} cannot stop: {}",
                reply.error
            )));
        }
    }

    async fn shutdown(&self) {
        self.plugin.shutdown().await;
    }
}
