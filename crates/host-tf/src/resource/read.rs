//! Refresh, and reading objects that the stack does not manage.

use plumb_cty::Cty;
use plumb_cty::bridge::{self, Marks, Origin, RawState};
use plumb_diag::Diagnostics;
use plumb_model::{ReadPurpose, ReadRequest, RemoteObject};
use plumb_value::PropertyMap;

use super::Resource;
use crate::calls::State;

impl Resource<'_> {
    pub(crate) async fn read(
        self,
        request: &ReadRequest,
    ) -> Result<Option<RemoteObject>, Diagnostics> {
        let Some(start) = self.starting_state(request).await? else { return Ok(None) };
        let timed = self.state_with_timeout(&start, "read", request.timeout);
        let Some(mut live) = self.calls.read(timed.as_ref().unwrap_or(&start)).await? else {
            return Ok(None);
        };
        if timed.is_some() {
            self.restore_timeouts(&mut live.value, &start.value);
        }
        let mut object = self.stored(&live, &request.id, &request.inputs, Some(&request.outputs));
        self.calls.host.announce_secrets(&object.outputs);
        object.inputs = match request.purpose {
            ReadPurpose::Import => {
                let inputs = self.inputs_for(&mut live, &object.outputs).await?;
                object = self.stored(&live, &request.id, &request.inputs, Some(&object.outputs));
                Some(inputs)
            }
            ReadPurpose::Refresh => Some(self.drifted_inputs(
                &request.inputs,
                &start.value,
                &live.value,
                &object.outputs,
            )),
            ReadPurpose::External => None,
        };
        Ok(Some(object))
    }

    async fn starting_state(self, request: &ReadRequest) -> Result<Option<State>, Diagnostics> {
        let outputs = &request.outputs;
        match request.purpose {
            ReadPurpose::Import => self.calls.import(&request.id).await,
            _ if outputs.is_empty() => self.calls.import(&request.id).await,
            ReadPurpose::External if !RawState::is_in(outputs) => {
                let mut value = bridge::to_cty(self.calls.ty(), outputs, Origin::State)?;
                if let Some((index, field)) = self.calls.definition.id_field()
                    && field.ty == plumb_cty::Type::String
                {
                    value.set_field(index, Cty::String(request.id.clone()));
                }
                Ok(Some(State { value, meta: self.calls.new_meta(), identity: None }))
            }
            _ => self.calls.upgrade(outputs).await.map(Some),
        }
    }

    /// The old inputs, with the live value wherever one that the program set has changed remotely.
    /// A provider that only normalises, as from null to empty, changes nothing.
    fn drifted_inputs(
        self,
        inputs: &PropertyMap,
        old: &Cty,
        live: &Cty,
        outputs: &PropertyMap,
    ) -> PropertyMap {
        let ty = self.calls.ty();
        let mut inputs = inputs.clone();
        if old == live {
            return inputs;
        }
        let (was, is) = (old.to_config(ty, false), live.to_config(ty, false));
        let marks = Marks { like: &[outputs], texts: None };
        let mut current = bridge::to_properties(ty, &is, marks);
        for ((field, was), is) in ty.fields().iter().zip(was.items()).zip(is.items()) {
            let is_normalised = (was.is_null() || is.is_null()) && was.is_zero() && is.is_zero();
            if was != is && !is_normalised && inputs.remove(&field.property).is_some() {
                inputs.extend(current.remove_entry(&field.property));
            }
        }
        inputs
    }
}
