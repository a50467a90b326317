//! The `host` package: files, directories, commands and passwords on this machine.

mod command;
mod directory;
mod disk;
mod file;
mod password;
mod resources;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_drift::Profile;
use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest,
    ProviderResult, ProviderTraits, ReadRequest, Recovery, RemoteObject, UpdateRequest,
};
use plumb_ports::{Log, Provider};
use plumb_provider_sdk::InProcess;
use plumb_schema::PackageSchema;
use plumb_value::PropertyMap;

use self::resources::Host;

pub const HOST_PACKAGE: &str = "host";

/// The SDK's provider, with what only a provider inside the engine can promise.
pub struct HostProvider {
    served: InProcess<Host>,
    log: Log,
}

impl HostProvider {
    /// Relative paths start at `project_dir`.
    pub fn new(project_dir: impl Into<PathBuf>, log: Log) -> Self {
        HostProvider {
            served: InProcess::configured(Host::new(project_dir.into()), log.clone()),
            log,
        }
    }
}

#[async_trait]
impl Provider for HostProvider {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        self.served.schema().await
    }

    async fn check_config(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        // A project called `host` shares the namespace, and its keys are its own.
        let is_stray = |key: &&String| *key != "version" && request.urn.project() != HOST_PACKAGE;
        for key in request.inputs.keys().filter(is_stray) {
            self.log.report(Diagnostic::warning(format!(
                "`host:{key}` has no effect: the host provider has no settings"
            )));
        }
        Ok(Arc::unwrap_or_clone(request.inputs))
    }

    async fn configure(&self, _request: ConfigureRequest) -> ProviderResult<ProviderTraits> {
        Ok(ProviderTraits {
            supports_preview: true,
            confirms_absence: true,
            may_share_objects: false,
        })
    }

    /// The outputs repeat the inputs exactly, and every byte of a file or a command counts.
    fn drift_profile(&self, type_token: &str) -> Option<Profile> {
        Some(Profile::with_shape(self.served.drift_shape(type_token)?).with_exact_state())
    }

    async fn check(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        self.served.check(request).await
    }

    async fn diff(&self, request: DiffRequest) -> ProviderResult<Diff> {
        self.served.diff(request).await
    }

    async fn confirm_absent(&self, request: CreateRequest) -> ProviderResult<()> {
        self.served.confirm_absent(request).await
    }

    async fn create(&self, request: CreateRequest) -> ProviderResult<RemoteObject> {
        self.served.create(request).await
    }

    async fn recover_create(&self, request: CreateRequest) -> ProviderResult<Recovery> {
        self.served.recover_create(request).await
    }

    async fn read(&self, request: ReadRequest) -> ProviderResult<Option<RemoteObject>> {
        self.served.read(request).await
    }

    async fn update(&self, request: UpdateRequest) -> ProviderResult<RemoteObject> {
        self.served.update(request).await
    }

    async fn delete(&self, request: DeleteRequest) -> ProviderResult<()> {
        self.served.delete(request).await
    }
}
