//! The transforms of a run, and what each resource hands down to its children for them to see.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use plumb_proto::pulumirpc as rpc;

use super::callback::Callback;
use super::lock;

#[derive(Default)]
pub(super) struct Lineages(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    stack_transforms: Vec<Callback>,
    invoke_transforms: Vec<Callback>,
    /// By URN, for the resources that hand anything down.
    resources: BTreeMap<String, Arc<Lineage>>,
    /// The transforms of remote components, until their providers register them.
    pending: BTreeMap<Identity, Vec<Callback>>,
}

/// Parent, type and name.
type Identity = (String, String, String);

/// The engine inherits these options too, but only after transforms have run. A transform must see
/// them, or its answer would switch off a parent's `protect` or `retainOnDelete`.
#[derive(Clone, Default)]
pub(super) struct Lineage {
    /// The resource's own first, then those of its ancestors from the nearest up.
    pub transforms: Vec<Callback>,
    pub protect: Option<bool>,
    pub retain_on_delete: Option<bool>,
    pub deleted_with: String,
    pub providers: BTreeMap<String, String>,
}

impl Lineages {
    pub(super) fn add_stack_transform(&self, transform: Callback) {
        lock(&self.0).stack_transforms.push(transform);
    }

    pub(super) fn add_invoke_transform(&self, transform: Callback) {
        lock(&self.0).invoke_transforms.push(transform);
    }

    pub(super) fn stack_transforms(&self) -> Vec<Callback> {
        lock(&self.0).stack_transforms.clone()
    }

    pub(super) fn invoke_transforms(&self) -> Vec<Callback> {
        lock(&self.0).invoke_transforms.clone()
    }

    pub(super) fn of(&self, urn: &str) -> Option<Arc<Lineage>> {
        lock(&self.0).resources.get(urn).cloned()
    }

    /// The resource's own transforms. Those that a program gives a remote component pass to the
    /// registration that its provider makes, and so to its children.
    pub(super) fn own_transforms(
        &self,
        request: &rpc::RegisterResourceRequest,
        given: Vec<Callback>,
    ) -> Vec<Callback> {
        let pending = &mut lock(&self.0).pending;
        let identity = || (request.parent.clone(), request.r#type.clone(), request.name.clone());
        let mut own = given;
        if !pending.is_empty() {
            own.extend(pending.remove(&identity()).unwrap_or_default());
        }
        if request.remote && !own.is_empty() {
            pending.insert(identity(), own.clone());
        }
        own
    }

    pub(super) fn record(&self, urn: &str, lineage: Lineage) {
        if !lineage.is_empty() {
            lock(&self.0).resources.insert(urn.to_owned(), Arc::new(lineage));
        }
    }
}

impl Lineage {
    /// What `request` hands down: its own settings, and its parent's where it has none.
    pub(super) fn new(
        request: &rpc::RegisterResourceRequest,
        mut transforms: Vec<Callback>,
        parent: &Lineage,
    ) -> Self {
        transforms.extend(parent.transforms.iter().cloned());
        let mut providers = parent.providers.clone();
        providers.extend(request.providers.clone());
        let deleted_with = match request.deleted_with.as_str() {
            "" => parent.deleted_with.clone(),
            own => own.to_owned(),
        };
        Lineage {
            transforms,
            protect: request.protect.or(parent.protect),
            retain_on_delete: request.retain_on_delete.or(parent.retain_on_delete),
            deleted_with,
            providers,
        }
    }

    fn is_empty(&self) -> bool {
        self.transforms.is_empty()
            && self.protect != Some(true)
            && self.retain_on_delete != Some(true)
            && self.deleted_with.is_empty()
            && self.providers.is_empty()
    }
}
