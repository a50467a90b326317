//! The definitions of extension packages, which resources name by reference.
//!
//! A checkpoint holds them once, beside its resources. A journal has only entries, so a new
//! definition rides on its provider's entry until the two are folded together.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use crate::{ExtraFields, ResourceState, Snapshot};

const DEFINITIONS: &str = "extensions";
const REFERENCE: &str = "extensionRef";

impl ResourceState {
    /// The reference of the extension package that its type belongs to.
    pub fn extension(&self) -> Option<String> {
        let reference = serde_json::from_str::<String>(self.extra.get(REFERENCE)?).ok();
        reference.filter(|reference| !reference.is_empty())
    }

    pub fn set_extension(&mut self, reference: Option<&str>) {
        match reference {
            Some(text) => self.extra.insert(REFERENCE.into(), Json::from(text).to_string().into()),
            None => self.extra.remove(REFERENCE),
        };
    }

    /// Has a provider's entry carry a definition into the next snapshot.
    pub fn carry_extension(&mut self, reference: &str, definition: Json) {
        let mut carried = definitions(&self.extra);
        carried.insert(reference.to_owned(), definition);
        store(&mut self.extra, carried);
    }
}

impl Snapshot {
    /// The definitions by their references.
    pub fn extensions(&self) -> Map<String, Json> {
        definitions(&self.extra)
    }

    /// Takes over the definitions that entries carry, and drops those that no resource uses.
    pub(crate) fn with_extensions_gathered(mut self) -> Self {
        let mut all = self.extensions();
        for state in self.resources.iter_mut().filter(|it| it.extra.contains_key(DEFINITIONS)) {
            all.extend(definitions(&state.extra));
            Arc::make_mut(state).extra.remove(DEFINITIONS);
        }
        if !all.is_empty() {
            let pending = self.pending_operations.iter().map(|operation| &operation.resource);
            let users = self.resources.iter().chain(pending);
            let used: BTreeSet<_> = users.filter_map(|state| state.extension()).collect();
            all.retain(|reference, _| used.contains(reference));
            store(&mut self.extra, all);
        }
        self
    }
}

fn definitions(extra: &ExtraFields) -> Map<String, Json> {
    extra.get(DEFINITIONS).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

fn store(extra: &mut ExtraFields, definitions: Map<String, Json>) {
    match definitions.is_empty() {
        true => extra.remove(DEFINITIONS),
        false => extra.insert(DEFINITIONS.into(), Json::Object(definitions).to_string().into()),
    };
}
