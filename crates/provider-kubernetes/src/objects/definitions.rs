//! What this run knows of custom kinds that the cluster may not have yet.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use plumb_value::PropertyMap;

use super::builtin::{self, group_of};
use crate::Kubernetes;
use crate::cluster::ApiError;
use crate::tree::text_at;

/// The CRDs of the program, by group and kind.
#[derive(Default)]
pub(crate) struct Definitions(Mutex<BTreeMap<(String, String), Definition>>);

#[derive(Clone, Copy, Default)]
struct Definition {
    is_namespaced: bool,
    /// A preview has planned to create or change it, so the server's copy proves nothing.
    is_planned: bool,
}

/// The group and the kind that an object defines, if it is a CRD.
pub(crate) fn defined_by(object: &PropertyMap) -> Option<(String, String)> {
    text_at(object, &["kind"]).filter(|kind| *kind == "CustomResourceDefinition")?;
    let text = |keys| text_at(object, keys).map(String::from);
    text(&["spec", "group"]).zip(text(&["spec", "names", "kind"]))
}

impl Definitions {
    fn all(&self) -> MutexGuard<'_, BTreeMap<(String, String), Definition>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, api_version: &str, kind: &str) -> Option<Definition> {
        self.all().get(&(group_of(api_version).to_owned(), kind.to_owned())).copied()
    }

    pub fn declare(&self, object: &PropertyMap) {
        if let Some(key) = defined_by(object) {
            let is_namespaced = text_at(object, &["spec", "scope"]) != Some("Cluster");
            self.all().entry(key).or_default().is_namespaced = is_namespaced;
        }
    }

    pub(super) fn plan(&self, object: &PropertyMap) {
        if let Some(key) = defined_by(object) {
            self.all().entry(key).or_default().is_planned = true;
        }
    }

    pub(super) fn is_planned(&self, api_version: &str, kind: &str) -> bool {
        self.get(api_version, kind).is_some_and(|definition| definition.is_planned)
    }
}

impl Kubernetes {
    /// `None` if nothing says: the kind is not served yet, or the cluster is unreachable.
    pub(crate) async fn is_namespaced(
        &self,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<bool>, ApiError> {
        let declared = || Some(self.definitions.get(api_version, kind)?.is_namespaced);
        if let Some(known) = builtin::is_namespaced(api_version, kind).or_else(declared) {
            return Ok(Some(known));
        }
        match async { self.cluster().await?.kind(api_version, kind).await }.await {
            Ok(found) => Ok(found.map(|kind| kind.is_namespaced)),
            Err(error) if error.is_unreachable() => Ok(None),
            Err(error) => Err(error.doing(format!("look up the kind {kind} of {api_version}"))),
        }
    }
}
