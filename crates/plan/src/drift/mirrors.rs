//! Values that one resource sets on another. A bucket's optional `policy` mirrors the bucket policy
//! resource that is made after it, and that is no drift.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use plumb_drift::{Profile, Role, Shape};
use plumb_state::{Change, ResourceState};
use plumb_value::Urn;

use super::baseline;
use crate::providers::Instance;
use crate::run::Run;

/// The resources that this run wrote, and that have such values.
#[derive(Default)]
pub(super) struct Mirrors(RefCell<BTreeMap<Urn, Mirror>>);

struct Mirror {
    instance: Instance,
    profile: Arc<Profile>,
    /// A dependent was written through the same provider afterwards.
    is_stale: bool,
}

/// The properties that the program leaves to the server.
fn left_open<'a>(
    profile: &'a Profile,
    state: &'a ResourceState,
) -> impl Iterator<Item = &'a String> {
    let fields = match profile.shape.as_deref() {
        Some(Shape::Object(fields)) => Some(fields),
        _ => None,
    };
    // The protocol cannot say that a block is computed, so any may be.
    let is_block =
        |shape: &Shape| [shape, shape.item()].iter().any(|shape| matches!(shape, Shape::Object(_)));
    let defaulted = fields.into_iter().flatten().filter(move |(_, (role, shape))| {
        *role == Role::Defaulted || (*role == Role::Input && is_block(shape))
    });
    defaulted.map(|(key, _)| key).filter(|key| !state.inputs.contains_key(*key))
}

impl Mirrors {
    pub fn note_write(&self, instance: Instance, profile: &Arc<Profile>, state: &ResourceState) {
        let mut mirrors = self.0.borrow_mut();
        for urn in &state.dependencies {
            if let Some(mirror) = mirrors.get_mut(urn) {
                mirror.is_stale |= mirror.instance.key == instance.key;
            }
        }
        if left_open(profile, state).next().is_some() {
            let mirror = Mirror { instance, profile: Arc::clone(profile), is_stale: false };
            mirrors.insert(state.urn.clone(), mirror);
        }
    }
}

impl Run {
    /// Reads those resources once more at the end, for their baselines alone.
    pub async fn settle_baselines(&self) {
        let stale = self.drift.mirrors.0.take().into_iter().filter(|(_, mirror)| mirror.is_stale);
        let settle = |(urn, mirror)| self.settle_baseline(urn, mirror);
        stream::iter(stale).for_each_concurrent(self.parallel(), settle).await;
    }

    async fn settle_baseline(&self, urn: Urn, mirror: Mirror) {
        let Some((entry, state)) = self.live(&urn).filter(|_| self.proceed().is_ok()) else {
            return;
        };
        // If the read fails, `drift` lists these values, which is all the harm.
        let Ok(Some(read)) = self.read_again(mirror.instance, &state).await else { return };
        let mut changed = baseline::difference(&read.outputs, &state.outputs);
        let mut learned = state.plumb.baseline.clone();
        let Some(moved) = &mut learned.outputs else { return };
        for (key, value) in
            left_open(&mirror.profile, &state).filter_map(|key| changed.remove_entry(key))
        {
            // What was drift before this run stays so.
            moved.entry(key).or_insert(value);
        }
        if learned != state.plumb.baseline {
            let mut state = Arc::unwrap_or_clone(state);
            baseline::store(&mut state, learned);
            self.commit(vec![Change::Set(entry, Arc::new(state))]);
        }
    }
}
