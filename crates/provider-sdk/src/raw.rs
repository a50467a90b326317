//! Resources that take property values as they come.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, ProviderResult, ReadRequest,
    Recovery, RemoteObject, UpdateRequest,
};
use plumb_value::PropertyMap;

use crate::Context;

/// For what a typed [`Resource`](crate::Resource) cannot say: a diff that asks the outside world,
/// outputs that a preview can work out, behaviour that depends on what is secret, or tokens that
/// are not known ahead. The SDK gives it a schema, validation and masked errors; the rest is its
/// own. Values keep their secret marks and unknowns. Only Pulumi's protocol serves it.
#[async_trait]
pub trait RawResource<P: Sync>: Send + Sync + 'static {
    /// Runs after the schema's validation and defaults, even if those found fault.
    fn check(&self, _inputs: &mut PropertyMap) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Turns inputs that passed every check into those that the state keeps, as by giving the
    /// object an automatic name. It runs in previews too.
    async fn prepare(
        &self,
        _provider: &P,
        request: CheckRequest,
        _cx: &Context,
    ) -> ProviderResult<PropertyMap> {
        Ok(Arc::unwrap_or_clone(request.inputs))
    }

    async fn diff(&self, provider: &P, request: DiffRequest, cx: &Context) -> ProviderResult<Diff>;

    /// Must change nothing in a preview.
    async fn create(
        &self,
        provider: &P,
        request: CreateRequest,
        cx: &Context,
    ) -> ProviderResult<RemoteObject>;

    async fn read(
        &self,
        provider: &P,
        request: ReadRequest,
        cx: &Context,
    ) -> ProviderResult<Option<RemoteObject>>;

    /// Must change nothing in a preview.
    async fn update(
        &self,
        provider: &P,
        request: UpdateRequest,
        cx: &Context,
    ) -> ProviderResult<RemoteObject>;

    async fn delete(
        &self,
        provider: &P,
        request: DeleteRequest,
        cx: &Context,
    ) -> ProviderResult<()>;

    /// Fails if the object is already there. Only an engine in the same process asks.
    async fn confirm_absent(&self, _provider: &P, _request: CreateRequest) -> ProviderResult<()> {
        Ok(())
    }

    /// Looks into a create that was never answered. Only an engine in the same process asks.
    async fn recover(&self, _provider: &P, _request: CreateRequest) -> ProviderResult<Recovery> {
        Ok(Recovery::Unknown)
    }
}
