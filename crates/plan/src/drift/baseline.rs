//! From an entry of the state to the classifier's four values, and back.

use std::sync::Arc;

use plumb_classify::{Advance, Subject, input_view_of};
use plumb_drift::Profile;
use plumb_state::{Baseline, ResourceState};
use plumb_value::{PropertyMap, Value};

use crate::marks;

pub(super) struct Values<'a> {
    state: &'a ResourceState,
    profile: &'a Profile,
    pub applied: Arc<PropertyMap>,
    pub program: Arc<PropertyMap>,
    pub remote: PropertyMap,
    /// Only where it is known and differs from `remote`, which is seldom.
    moved_baseline: Option<PropertyMap>,
}

impl<'a> Values<'a> {
    pub fn new(state: &'a ResourceState, program: &Arc<PropertyMap>, profile: &'a Profile) -> Self {
        let Baseline { inputs, outputs } = &state.plumb.baseline;
        let mut values = Values {
            state,
            profile,
            applied: applied(state),
            program: Arc::clone(program),
            remote: PropertyMap::new(),
            moved_baseline: None,
        };
        values.remote = values.view(&state.outputs);
        let moved = outputs.as_ref().filter(|moved| !moved.is_empty());
        values.moved_baseline = moved.map(|moved| values.view(&laid_over(&state.outputs, moved)));
        // Many providers echo or prune the inputs of a read, so only a new value there counts.
        let only_in_inputs = inputs.keys().filter(|key| !state.outputs.contains_key(*key));
        for (key, value) in only_in_inputs.filter_map(|key| state.inputs.get_key_value(key)) {
            if outputs.as_ref().is_none_or(|moved| !moved.contains_key(key)) {
                values.moved_baseline.get_or_insert_with(|| values.remote.clone());
                values.remote.insert(key.clone(), value.clone());
            }
        }
        values
    }

    pub fn is_input(&self, key: &str) -> bool {
        [&self.program, &self.applied, &self.state.inputs]
            .iter()
            .any(|inputs| inputs.contains_key(key))
    }

    pub fn view(&self, outputs: &PropertyMap) -> PropertyMap {
        let (type_token, shape) = (self.state.type_token.as_str(), self.profile.shape.as_deref());
        input_view_of(type_token, outputs, shape, |key| self.is_input(key))
    }

    /// Whether an output has moved since the last apply that only a schema could call an input.
    pub fn has_unplaced_drift(&self) -> bool {
        self.state.plumb.baseline.outputs.iter().flatten().any(|(key, _)| !self.is_input(key))
    }

    pub fn subject(&self) -> Subject<'_> {
        let known = self.state.plumb.baseline.outputs.as_ref();
        let baseline = known.map(|_| self.moved_baseline.as_ref().unwrap_or(&self.remote));
        Subject { applied: &self.applied, program: &self.program, remote: &self.remote, baseline }
    }

    /// What to store beside the program's inputs and these outputs.
    pub fn stored(&self, advance: &Advance, outputs: &PropertyMap) -> Baseline {
        Baseline {
            inputs: difference(&advance.applied, &self.program),
            outputs: Some(difference(&advance.baseline, &self.view(outputs))),
        }
    }
}

/// The inputs of the last apply.
pub(super) fn applied(state: &ResourceState) -> Arc<PropertyMap> {
    match &state.plumb.baseline.inputs {
        moved if moved.is_empty() => Arc::clone(&state.inputs),
        moved => Arc::new(laid_over(&state.inputs, moved)),
    }
}

fn laid_over(values: &PropertyMap, changes: &PropertyMap) -> PropertyMap {
    let mut values = values.clone();
    for (key, value) in changes {
        match value.reveal().is_null() {
            true => values.remove(key),
            false => values.insert(key.clone(), value.clone()),
        };
    }
    values
}

/// What to lay over `current` to get `wanted`. Providers' own notes are left out.
pub(super) fn difference(wanted: &PropertyMap, current: &PropertyMap) -> PropertyMap {
    let keys = Value::differing_keys(wanted, current).filter(|key| !key.starts_with("__"));
    keys.map(|key| (key.clone(), wanted.get(key).cloned().unwrap_or_default())).collect()
}

/// Keeps the last apply in sight, now that something else has made `new` out of `old`.
pub(crate) fn rebase(old: &ResourceState, new: &mut ResourceState) {
    let Baseline { inputs, outputs } = &old.plumb.baseline;
    let inputs = match Arc::ptr_eq(&old.inputs, &new.inputs) {
        true => inputs.clone(),
        false => difference(&applied(old), &new.inputs),
    };
    let outputs = outputs.as_ref().map(|moved| match moved.is_empty() {
        true => difference(&old.outputs, &new.outputs),
        false => difference(&laid_over(&old.outputs, moved), &new.outputs),
    });
    store(new, Baseline { inputs, outputs });
}

/// An earlier value is as secret as the present one.
pub(super) fn store(state: &mut ResourceState, mut baseline: Baseline) {
    for values in [Some(&mut baseline.inputs), baseline.outputs.as_mut()].into_iter().flatten() {
        if !values.is_empty() {
            marks::copy_marks(values, &state.outputs);
            *values = marks::mark_outputs(std::mem::take(values), state);
        }
    }
    state.plumb.baseline = baseline;
}

#[cfg(test)]
mod tests {
    use plumb_value::{Urn, json};

    use super::*;

    #[test]
    fn only_a_kubernetes_object_loses_its_bookkeeping() {
        let object = json::from_plain(&serde_json::json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "resourceVersion": "7"},
        }));
        let object = Arc::new(object.as_object().unwrap().clone());
        let is_whole = |type_token: &str| {
            let mut state = ResourceState::new(Urn::root_stack("", ""), type_token.into(), true);
            state.outputs = Arc::clone(&object);
            Values::new(&state, &object, &Profile::default()).remote == *object
        };
        assert!(is_whole("other:index:Document"));
        assert!(!is_whole("kubernetes:core/v1:Pod"));
    }
}
