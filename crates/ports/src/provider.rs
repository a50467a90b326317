use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, ConfigureRequest, ConstructRequest, Constructed, CreateRequest, DeleteRequest,
    Diff, DiffRequest, InvokeRequest, MoveRequest, PackageDeclaration, PackageSpec, ProviderResult,
    ProviderTraits, ReadRequest, Recovery, RemoteObject, Settings, UpdateRequest,
};
use plumb_schema::PackageSchema;
use plumb_value::PropertyMap;

use crate::{Log, Monitor};

/// What a program, or a provider acting as one, gets for one run.
#[derive(Clone)]
pub struct RunContext {
    pub settings: Arc<Settings>,
    pub monitor: Monitor,
    pub log: Log,
    pub schemas: Arc<dyn Schemas>,
}

#[async_trait]
pub trait Schemas: Send + Sync {
    async fn schema(&self, package: &PackageSpec) -> Result<Arc<dyn PackageSchema>, Diagnostic>;
}

#[async_trait]
pub trait Launcher: Send + Sync {
    /// Turns an entry of `packages` into the spec that provider resources record.
    async fn resolve(
        &self,
        declaration: &PackageDeclaration,
        log: &Log,
    ) -> Result<PackageSpec, Diagnostic>;

    /// Starts a provider, parameterized but not configured.
    async fn launch(
        &self,
        package: &PackageSpec,
        log: &Log,
    ) -> Result<Arc<dyn Provider>, Diagnostic>;

    /// Whether the provider may be started before anything asks for it: that would download
    /// nothing, and run none of the project's code.
    fn is_at_hand(&self, _package: &PackageSpec) -> bool {
        false
    }
}

/// One provider instance. Calls overlap. It is configured at most once, and then serves both the
/// preview and the update. The first three methods work before that.
#[async_trait]
pub trait Provider: Send + Sync {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic>;

    /// A configuration includes `version`, which is the engine's, but never `__internal`.
    /// That of a default provider holds each scalar as its text.
    async fn check_config(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        Ok(Arc::unwrap_or_clone(request.inputs))
    }

    async fn diff_config(&self, _request: DiffRequest) -> ProviderResult<Diff> {
        Ok(Diff::default())
    }

    async fn configure(&self, request: ConfigureRequest) -> ProviderResult<ProviderTraits>;

    /// Adds the types of an extension package to its own. Each run asks again.
    async fn extend(&self, extension: &plumb_model::Extension) -> Result<(), Diagnostic> {
        let name = &extension.package.name;
        Err(Diagnostic::error(format!("the provider cannot take on the extension `{name}`")))
    }

    async fn check(&self, request: CheckRequest) -> ProviderResult<PropertyMap>;

    async fn diff(&self, request: DiffRequest) -> ProviderResult<Diff>;

    /// The answer to Pulumi's `GetMapping`. `None` if it is empty, or the call fails.
    async fn mapping(&self, _key: &str) -> Option<Vec<u8>> {
        None
    }

    /// What the provider knows of drift in this type of resource, if that costs no call.
    fn drift_profile(&self, _type_token: &str) -> Option<plumb_drift::Profile> {
        None
    }

    /// Fails if the object is already there. See [`ProviderTraits::confirms_absence`].
    async fn confirm_absent(&self, _request: CreateRequest) -> ProviderResult<()> {
        Ok(())
    }

    async fn create(&self, request: CreateRequest) -> ProviderResult<RemoteObject>;

    /// Looks into a create that was journalled and never answered.
    async fn recover_create(&self, _request: CreateRequest) -> ProviderResult<Recovery> {
        Ok(Recovery::Unknown)
    }

    /// `None` when the object does not exist. Failing to find out is an error, never `None`.
    async fn read(&self, request: ReadRequest) -> ProviderResult<Option<RemoteObject>>;

    /// The object under its new type, with `inputs`. `None` leaves the stored state as it is.
    async fn move_state(&self, _request: MoveRequest) -> ProviderResult<Option<RemoteObject>> {
        Ok(None)
    }

    async fn update(&self, request: UpdateRequest) -> ProviderResult<RemoteObject>;

    async fn delete(&self, request: DeleteRequest) -> ProviderResult<()>;

    /// A function, a data source or a resource's method.
    async fn invoke(
        &self,
        request: InvokeRequest,
        _context: &RunContext,
    ) -> ProviderResult<PropertyMap> {
        Err(Diagnostic::error(format!("the provider has no function `{}`", request.token)).into())
    }

    async fn construct(
        &self,
        request: ConstructRequest,
        _context: &RunContext,
    ) -> ProviderResult<Constructed> {
        Err(Diagnostic::error(format!(
            "the provider has no component `{}`",
            request.registration.type_token
        ))
        .into())
    }

    /// Asks calls in flight to end soon. They are still waited for, and their results saved.
    async fn cancel(&self) {}

    async fn shutdown(&self) {}
}
