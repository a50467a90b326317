//! Which kinds the server has, and where.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{ApiError, Client, segment};

#[derive(Clone, Debug)]
pub(crate) struct Kind {
    pub api_version: String,
    pub is_namespaced: bool,
    plural: String,
}

/// The kinds of each API version that has been asked about.
pub(super) type Catalogue = tokio::sync::Mutex<BTreeMap<String, BTreeMap<String, Kind>>>;

impl Kind {
    /// `namespace` is not used for a kind that has none.
    pub fn path(&self, namespace: &str, name: &str) -> String {
        let (root, plural, name) =
            (root_of(&self.api_version), segment(&self.plural), segment(name));
        match self.is_namespaced {
            true => format!("{root}/namespaces/{}/{plural}/{name}", segment(namespace)),
            false => format!("{root}/{plural}/{name}"),
        }
    }
}

fn root_of(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", segment(group), segment(version)),
        None => format!("/api/{}", segment(api_version)),
    }
}

impl Client {
    /// A kind that was missing is asked for again, since a CRD may have brought it.
    pub async fn kind(&self, api_version: &str, name: &str) -> Result<Option<Kind>, ApiError> {
        let mut catalogue = self.catalogue.lock().await;
        if let Some(kind) = catalogue.get(api_version).and_then(|kinds| kinds.get(name)) {
            return Ok(Some(kind.clone()));
        }
        let list = self.find(&root_of(api_version)).await?.unwrap_or_default();
        let entry = |resource: &Json| {
            let plural = resource["name"].as_str().filter(|name| !name.contains('/'))?.to_owned();
            let is_namespaced = resource["namespaced"] == true;
            let kind = Kind { api_version: api_version.to_owned(), is_namespaced, plural };
            Some((resource["kind"].as_str()?.to_owned(), kind))
        };
        let kinds = catalogue.entry(api_version.to_owned()).or_default();
        *kinds = list["resources"].as_array().into_iter().flatten().filter_map(entry).collect();
        Ok(kinds.get(name).cloned())
    }

    /// An object outlives the version that made it, so any other of its group will do.
    pub async fn kind_in_any_version(
        &self,
        api_version: &str,
        name: &str,
    ) -> Result<Option<Kind>, ApiError> {
        let (None, Some((group, _))) =
            (self.kind(api_version, name).await?, api_version.split_once('/'))
        else {
            return self.kind(api_version, name).await;
        };
        let group = self.find(&format!("/apis/{}", segment(group))).await?.unwrap_or_default();
        for version in group["versions"].as_array().into_iter().flatten() {
            if let Some(kind) =
                self.kind(version["groupVersion"].as_str().unwrap_or(api_version), name).await?
            {
                return Ok(Some(kind));
            }
        }
        Ok(None)
    }
}
