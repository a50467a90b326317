//! The requests about one object.

use plumb_value::PropertyMap;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::identity::{Address, NAMESPACE};
use super::ownership::Managers;
use super::spelling;
use crate::Kubernetes;
use crate::cluster::{Answer, ApiError, Cause, Client, Kind, segment};
use crate::tree;

pub(super) struct Remote<'a> {
    pub client: &'a Client,
    /// With a namespace exactly if its kind has them.
    pub address: Address,
    pub api_version: String,
    path: String,
}

#[derive(Clone, Copy)]
pub(super) struct Apply<'a> {
    pub managers: Managers<'a>,
    pub is_forced: bool,
    pub is_dry_run: bool,
}

impl<'a> Remote<'a> {
    /// `None` if the cluster does not serve the kind in this version.
    pub async fn locate(
        provider: &'a Kubernetes,
        address: &Address,
    ) -> Result<Option<Self>, ApiError> {
        let client = provider.cluster().await?;
        let kind = client.kind(&address.class.api_version, &address.class.kind).await?;
        Ok(kind.map(|kind| Remote::new(provider, client, address, kind)))
    }

    /// The object as it is now, if there is one, in whatever version the cluster still serves.
    pub async fn find(
        provider: &'a Kubernetes,
        address: &Address,
    ) -> Result<Option<(Self, Json)>, ApiError> {
        let client = provider.cluster().await?;
        let kind =
            client.kind_in_any_version(&address.class.api_version, &address.class.kind).await?;
        let Some(remote) = kind.map(|kind| Remote::new(provider, client, address, kind)) else {
            return Ok(None);
        };
        Ok(remote.get().await?.map(|live| (remote, live)))
    }

    fn new(provider: &Kubernetes, client: &'a Client, address: &Address, kind: Kind) -> Self {
        let namespace = || address.namespace.clone().unwrap_or_else(|| provider.namespace());
        let address = Address { namespace: kind.is_namespaced.then(namespace), ..address.clone() };
        let path = kind.path(address.namespace.as_deref().unwrap_or_default(), &address.name);
        Remote { client, address, api_version: kind.api_version, path }
    }

    pub async fn get(&self) -> Result<Option<Json>, ApiError> {
        self.client.find(&self.path).await
    }

    /// A conflict only with managers that we outrank is forced.
    pub async fn apply(
        &self,
        mut manifest: PropertyMap,
        how: Apply<'_>,
    ) -> Result<Answer, ApiError> {
        if self.address.namespace.is_none() {
            tree::remove(&mut manifest, NAMESPACE);
        }
        let (body, manager) = (spelling::to_wire(manifest), segment(how.managers.name).to_string());
        let dry_run = if how.is_dry_run { "&dryRun=All" } else { "" };
        let mut force = how.is_forced;
        loop {
            let path = format!(
                "{}?fieldManager={manager}&fieldValidation=Strict&force={force}{dry_run}",
                self.path
            );
            let error = match self
                .client
                .send(Method::PATCH, &path, Some(("application/apply-patch+yaml", &body)))
                .await
            {
                Err(error) if !force => error,
                outcome => return outcome,
            };
            let conflicts = conflicts(&error);
            if conflicts.is_empty() {
                return Err(error);
            } else if !conflicts.iter().all(|(_, owner)| how.managers.outrank(owner)) {
                return Err(contested(&conflicts));
            }
            force = true;
        }
    }

    /// Fails with a 409 if the object has changed since `live` was read.
    pub async fn set_managers(&self, live: &Json, entries: Json) -> Result<(), ApiError> {
        let version = &live["metadata"]["resourceVersion"];
        let patch =
            json!({"metadata": {"managedFields": entries, "resourceVersion": version}}).to_string();
        self.client
            .send(Method::PATCH, &self.path, Some(("application/merge-patch+json", &patch)))
            .await
            .map(drop)
    }

    pub async fn delete(&self, options: &Json) -> Result<Answer, ApiError> {
        self.client
            .send(Method::DELETE, &self.path, Some(("application/json", &options.to_string())))
            .await
    }
}

/// Each contested field, with its manager.
fn conflicts(error: &ApiError) -> Vec<(&str, &str)> {
    let causes = error.status["details"]["causes"].as_array().into_iter().flatten();
    let conflicts = causes.filter(|cause| cause["reason"] == "FieldManagerConflict").map(|cause| {
        let message = cause["message"].as_str().unwrap_or_default();
        (cause["field"].as_str().unwrap_or_default(), message.split('"').nth(1).unwrap_or(message))
    });
    conflicts.collect()
}

fn contested(conflicts: &[(&str, &str)]) -> ApiError {
    let line = |(field, owner): &(&str, &str)| {
        format!("\n  {} is owned by `{owner}`", field.trim_start_matches('.'))
    };
    let message = format!(
        "it conflicts with other field managers:{}",
        conflicts.iter().map(line).collect::<String>()
    );
    ApiError::new(Cause::Answer(409), message).with_hint(
        "to take the fields over, set the annotation `pulumi.com/patchForce` to \"true\"; \
         to leave them, drop them from the program or list them in `ignoreChanges`",
    )
}
