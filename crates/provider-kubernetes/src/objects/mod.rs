//! Objects of any kind, through server-side apply.

mod builtin;
mod check;
mod compare;
mod definitions;
mod delete;
mod diff;
mod identity;
mod immutable;
mod ownership;
mod preview;
mod read;
mod remote;
mod spelling;
mod stored;
mod successors;
mod wait;
mod write;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use plumb_model::{
    CheckRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, ProviderResult, ReadRequest,
    RemoteObject, UpdateRequest,
};
use plumb_provider_sdk::{Context, RawResource};
use plumb_value::{PropertyMap, Urn};

pub(crate) use self::builtin::{add_to_schema, group_of, token_of};
pub(crate) use self::definitions::{Definitions, defined_by};
use self::successors::Successors;
use self::write::Write;
use crate::Kubernetes;

#[derive(Default)]
pub(crate) struct Objects {
    /// The resources that have been diffed, so that a create of one is a replacement.
    deployed: Mutex<BTreeSet<Urn>>,
    successors: Successors,
}

impl Objects {
    fn deployed(&self) -> MutexGuard<'_, BTreeSet<Urn>> {
        self.deployed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl RawResource<Kubernetes> for Objects {
    async fn prepare(
        &self,
        provider: &Kubernetes,
        request: CheckRequest,
        cx: &Context,
    ) -> ProviderResult<PropertyMap> {
        check::manifest(provider, request, cx).await
    }

    async fn diff(
        &self,
        provider: &Kubernetes,
        request: DiffRequest,
        _: &Context,
    ) -> ProviderResult<Diff> {
        self.deployed().insert(request.urn.clone());
        diff::diff(provider, &request).await
    }

    async fn create(
        &self,
        provider: &Kubernetes,
        request: CreateRequest,
        cx: &Context,
    ) -> ProviderResult<RemoteObject> {
        let write = Write::creating(provider, &request, cx)?;
        if request.preview {
            let may_replace = self.deployed().contains(&request.urn);
            return write.preview(&PropertyMap::new(), may_replace).await;
        }
        let is_upsert = write.may_take_over() && !write.notes.class.is_patch;
        let object = write.run().await?;
        if is_upsert {
            self.successors.note(&object.outputs);
        }
        Ok(object)
    }

    async fn read(
        &self,
        provider: &Kubernetes,
        request: ReadRequest,
        cx: &Context,
    ) -> ProviderResult<Option<RemoteObject>> {
        read::read(provider, request, cx).await
    }

    async fn update(
        &self,
        provider: &Kubernetes,
        request: UpdateRequest,
        cx: &Context,
    ) -> ProviderResult<RemoteObject> {
        let write = Write::updating(provider, &request, cx)?;
        if request.preview {
            write.preview(&request.change.old_outputs, false).await
        } else {
            write.run().await
        }
    }

    async fn delete(
        &self,
        provider: &Kubernetes,
        request: DeleteRequest,
        cx: &Context,
    ) -> ProviderResult<()> {
        let is_taken = self.successors.has_taken(&request.outputs);
        delete::delete(provider, request, is_taken, cx).await
    }
}
