//! What one provider process has already answered, so that it is not asked again.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aws_lc_rs::digest::{Context, SHA256};
use plumb_cty::bridge::WriteOnly;
use plumb_proto::tfplugin6 as wire;
use plumb_value::Urn;
use tokio::sync::OnceCell;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stands for a request, at a fraction of its size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest([u8; 32]);

impl Digest {
    pub(crate) fn of(token: &str, request: &[u8]) -> Self {
        let mut context = Context::new(&SHA256);
        [token.as_bytes(), b"\0", request].into_iter().for_each(|part| context.update(part));
        let mut digest = [0; 32];
        digest.copy_from_slice(context.finish().as_ref());
        Digest(digest)
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    /// Validation depends on the configuration alone, so resources share its answers.
    pub validations: Mutex<HashMap<Digest, Arc<OnceCell<Vec<wire::Diagnostic>>>>>,
    /// Configurations that drew no comment, as nearly all do, leave `validations` for this.
    pub faultless: Mutex<HashSet<Digest>>,
    /// States that the provider has just read, or that its upgrade left as they were.
    pub current_states: Mutex<HashSet<Digest>>,
    /// From the preview of a create, for the create itself.
    pub create_plans: Plans,
    /// From a diff, for the update that follows it.
    pub update_plans: Plans,
    /// From a resource's last check.
    pub write_only: Mutex<HashMap<Urn, WriteOnly>>,
}

/// A plan may hold a value made for its resource, so it serves that resource only, and only once.
#[derive(Default)]
pub(crate) struct Plans(Mutex<HashMap<Urn, Box<KeptPlan>>>);

pub(crate) struct KeptPlan {
    pub request: Digest,
    pub reply: wire::plan_resource_change::Response,
}

impl Plans {
    pub(crate) fn keep(&self, urn: &Urn, plan: KeptPlan) {
        lock(&self.0).insert(urn.clone(), Box::new(plan));
    }

    pub(crate) fn take(&self, urn: &Urn) -> Option<KeptPlan> {
        lock(&self.0).remove(urn).map(|plan| *plan)
    }
}
