//! The engine's operations on one resource, in terms of the protocol's calls.

mod apply;
mod check;
mod describe;
mod diff;
mod import;
mod moves;
mod read;
mod timeouts;

use std::borrow::Cow;

use plumb_cty::bridge::{self, Marks, Origin, SecretTexts};
use plumb_cty::{Cty, plan};
use plumb_diag::Diagnostics;
use plumb_model::{DiffRequest, RemoteObject};
use plumb_value::{MASK, PropertyMap, Urn, Value};

use crate::calls::{Calls, State};
use crate::memory::lock;

#[derive(Clone, Copy)]
pub(crate) struct Resource<'a> {
    pub urn: &'a Urn,
    pub calls: Calls<'a>,
}

impl Resource<'_> {
    /// Checked inputs, with the write-only values that the check took out of them.
    fn whole_inputs(self, inputs: &PropertyMap) -> Cow<'_, PropertyMap> {
        match lock(&self.calls.host.memory.write_only).get(self.urn) {
            Some(values) => Cow::Owned(values.put_back(inputs.clone())),
            None => Cow::Borrowed(inputs),
        }
    }

    /// The prior state and the configuration for a change to an existing object.
    async fn prior_and_config(self, change: &DiffRequest) -> Result<(State, Cty), Diagnostics> {
        let ty = self.calls.ty();
        let mut config = bridge::to_cty(ty, &self.whole_inputs(&change.inputs), Origin::State)?;
        let prior = self.calls.upgrade(&change.old_outputs).await?;
        plan::ignore_changes(ty, &prior.value, &mut config, &change.ignore_changes, false);
        plan::keep_dynamic_types(&prior.value, &mut config);
        Ok((prior, config))
    }

    /// What a preview shows: the planned outputs, with unknowns where they are.
    fn foreseen(
        self,
        planned: &Cty,
        inputs: &PropertyMap,
        outputs: Option<&PropertyMap>,
    ) -> RemoteObject {
        let texts = self.calls.host.secrets_with(&self.whole_inputs(inputs));
        let marks = Marks { like: &[inputs, outputs.unwrap_or(inputs)], texts: Some(&texts) };
        let mut outputs = bridge::to_properties(self.calls.ty(), planned, marks);
        // In a preview, a missing output counts as unknown.
        for field in self.calls.ty().fields().iter().filter(|field| !field.write_only) {
            if !outputs.contains_key(&field.property) {
                outputs.insert(field.property.clone(), Value::Null);
            }
        }
        RemoteObject { outputs, ..RemoteObject::default() }
    }

    /// What the state is to hold. Marks carry over from `inputs`, and from `outputs` if given.
    pub(crate) fn stored(
        self,
        state: &State,
        old_id: &str,
        inputs: &PropertyMap,
        outputs: Option<&PropertyMap>,
    ) -> RemoteObject {
        let inputs = &*self.whole_inputs(inputs);
        let texts = self.calls.host.secrets_with(inputs);
        let marks = Marks { like: &[inputs, outputs.unwrap_or(inputs)], texts: Some(&texts) };
        let identity =
            state.identity.as_ref().and_then(|identity| self.calls.storable_identity(identity));
        let outputs = bridge::store_with_identity(
            self.calls.ty(),
            &state.value,
            &state.meta,
            identity.as_ref(),
            marks,
        );
        let id = self.calls.definition.id(&state.value);
        let id = if id == old_id { id } else { self.public_id(id, inputs, &outputs) };
        RemoteObject { id: Some(id), outputs, ..RemoteObject::default() }
    }

    /// An ID is stored in the clear, so a secret input in it is masked. The provider never sees
    /// that form: its own ID is among the outputs.
    fn public_id(self, id: String, inputs: &PropertyMap, outputs: &PropertyMap) -> String {
        let Some((_, field)) = self.calls.definition.id_field() else { return id };
        if field.sensitive {
            return MASK.to_owned();
        }
        if !outputs.get(&field.property).is_some_and(Value::is_secret) {
            return id;
        }
        let mut own = SecretTexts::default();
        own.learn(inputs);
        own.mask(&id)
    }
}
