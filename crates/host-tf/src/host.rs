//! One provider process as the engine's [`Provider`].

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use plumb_cty::Cty;
use plumb_cty::bridge::{self, Origin, SecretTexts};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_drift::Profile;
use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, InvokeRequest,
    MoveRequest, ProviderResult, ProviderTraits, ReadRequest, Recovery, RemoteObject,
    UpdateRequest,
};
use plumb_ports::{Log, LogMessage, Provider, RunContext};
use plumb_proto::tfplugin6::stop_provider;
use plumb_schema::PackageSchema;
use plumb_value::{PropertyMap, Urn};

use crate::calls::Calls;
use crate::catalog::Catalog;
use crate::ephemeral::Leases;
use crate::memory::Memory;
use crate::offerings::Offerings;
use crate::plugin::{Method, Plugin};
use crate::processes::Processes;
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
    processes: Processes,
    pub catalog: Arc<Catalog>,
    pub memory: Memory,
    pub leases: Leases,
    pub log: Log,
    footprint: Footprint,
    config: OnceLock<Cty>,
    /// A provider may copy its configuration into resources, as with default tags.
    config_secrets: OnceLock<SecretTexts>,
    is_stopped: AtomicBool,
}

impl Host {
    pub(crate) fn new(
        processes: Processes,
        catalog: Arc<Catalog>,
        footprint: Footprint,
        log: Log,
    ) -> Self {
        Host {
            processes,
            catalog,
            memory: Memory::default(),
            leases: Leases::default(),
            log,
            footprint,
            config: OnceLock::new(),
            config_secrets: OnceLock::new(),
            is_stopped: AtomicBool::new(false),
        }
    }

    pub(crate) fn plugin(&self) -> Arc<Plugin> {
        self.processes.current()
    }

    /// `None` until it is configured.
    pub(crate) fn config(&self) -> Option<&Cty> {
        self.config.get()
    }

    /// Has a new process, configured alike, take over from `stale`.
    pub(crate) async fn restart(&self, stale: &Arc<Plugin>) -> Result<(), Diagnostics> {
        let definition = self.catalog.configuration().map_err(Diagnostic::error)?;
        let _turn = self.processes.take_turn().await;
        if !Arc::ptr_eq(stale, &self.plugin()) {
            return Ok(());
        }
        let fresh = self.processes.recipe.start().await?;
        if !self.catalog.capabilities.get_provider_schema_optional {
            Offerings::fetch(&fresh).await?;
        }
        if let Some(config) = self.config() {
            Calls { host: self, definition, urn: None }.configure(&fresh, config).await?;
        }
        self.processes.hand_over_to(fresh);
        Ok(())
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

    pub(crate) fn resource<'a>(&'a self, urn: &'a Urn) -> Result<Resource<'a>, Diagnostic> {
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

fn is_same_configuration(calls: Calls, old: &PropertyMap, new: &PropertyMap) -> bool {
    ENGINE_KEYS.iter().all(|key| old.get(*key) == new.get(*key))
        && provider_config(calls, old).is_ok_and(|old| provider_config(calls, new) == Ok(old))
}

#[async_trait]
impl Provider for Host {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        Ok(self.catalog.clone())
    }

    fn drift_profile(&self, type_token: &str) -> Option<Profile> {
        let definition = self.catalog.resource_definition(type_token).ok()?;
        Some(Profile::with_shape(definition.ty.drift_shape()).with_exact_state())
    }

    async fn check_config(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let calls = self.configuration(&request.urn)?;
        let mut inputs = Arc::unwrap_or_clone(request.inputs);
        bridge::mark_sensitive(calls.ty(), &mut inputs);
        self.announce_secrets(&inputs);
        let config = provider_config(calls, &inputs)?;
        // What is stored has passed, and asking again costs the AWS provider seconds.
        if !request.old_inputs.is_some_and(|old| is_same_configuration(calls, &old, &inputs)) {
            calls.report(&calls.validate(&config).await?)?;
        }
        Ok(inputs)
    }

    /// Terraform never replaces a resource because its provider's configuration changed.
    async fn diff_config(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let calls = self.configuration(&request.urn)?;
        let is_same = is_same_configuration(calls, &request.old_inputs, &request.inputs);
        Ok(Diff { changed: is_same.then_some(false), ..Diff::default() })
    }

    async fn configure(&self, request: ConfigureRequest) -> ProviderResult<ProviderTraits> {
        let calls = self.configuration(&request.urn)?;
        self.config_secrets.set(self.secrets_with(&request.inputs)).ok();
        let config = provider_config(calls, &request.inputs)?;
        calls.configure(&self.plugin(), &config).await?;
        self.config.set(config).ok();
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

    async fn move_state(&self, request: MoveRequest) -> ProviderResult<Option<RemoteObject>> {
        Ok(self.resource(&request.to)?.move_from(&request).await?)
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
        Ok(self.call(request).await?)
    }

    async fn cancel(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        for plugin in self.processes.all() {
            let stopping =
                plugin.call::<_, stop_provider::Response>(Method::STOP, stop_provider::Request {});
            // If the process is gone, the calls in flight report that.
            if let Some(reply) = stopping.await.ok().filter(|reply| !reply.error.is_empty()) {
                let (label, cause) = (&plugin.label, reply.error);
                self.log.report(Diagnostic::warning(format!(
                    "the Terraform provider {label} cannot stop: {cause}"
                )));
            }
        }
    }

    async fn shutdown(&self) {
        let plugins = self.processes.all();
        self.leases.close().await;
        for plugin in plugins {
            plugin.shutdown().await;
        }
    }
}
