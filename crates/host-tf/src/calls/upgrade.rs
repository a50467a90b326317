//! Stored state, brought to the provider's present schema.

use plumb_cty::Cty;
use plumb_cty::bridge::{Identity, Meta, RawState};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_proto::tfplugin6 as wire;
use plumb_value::PropertyMap;
use prost::Message;

use super::{Calls, State};
use crate::memory::lock;
use crate::plugin::Method;

impl Calls<'_> {
    /// The state in a resource's outputs, under the provider's present schema.
    pub(crate) async fn upgrade(self, outputs: &PropertyMap) -> Result<State, Diagnostics> {
        let raw = RawState::recover(self.definition, outputs).map_err(|error| {
            Diagnostic::error(format!("the stored state cannot be read: {error}")).with_hint(
                "restore an earlier state; after editing outputs by hand, remove `__pulumi_raw_state_delta` from them",
            )
        })?;
        self.require_known_version(raw.meta.schema_version)?;
        let value = self.upgrade_value(&raw).await?;
        let identity = self.upgrade_identity(Identity::read(outputs)).await?;
        Ok(State {
            value,
            meta: Meta { schema_version: self.definition.version, ..raw.meta },
            identity,
        })
    }

    pub(crate) fn require_known_version(self, stored: i64) -> Result<(), Diagnostic> {
        let present = self.definition.version;
        if stored <= present {
            return Ok(());
        }
        let message = format!(
            "the state was written by a newer provider than {}: its schema version is {stored}, not {present}",
            self.host.plugin().label
        );
        Err(Diagnostic::error(message).with_hint("go back to the newer version in `packages`"))
    }

    pub(crate) async fn upgrade_value(self, raw: &RawState) -> Result<Cty, Diagnostics> {
        let version = raw.meta.schema_version;
        let as_stored = raw.decode(self.ty()).filter(|_| version == self.definition.version);
        let digest = as_stored.as_ref().map(|value| self.digest(value));
        let current = &self.host.memory.current_states;
        let is_current = digest.is_some_and(|digest| lock(current).contains(&digest));
        match as_stored {
            Some(value) if is_current => Ok(value),
            _ => {
                let request = wire::upgrade_resource_state::Request {
                    type_name: self.definition.name.clone(),
                    version,
                    raw_state: Some(wire::RawState { json: raw.to_json().into_bytes() }),
                };
                let upgraded = self.ask_to_upgrade(request).await?;
                lock(current).extend(digest.filter(|_| as_stored.as_ref() == Some(&upgraded)));
                Ok(upgraded)
            }
        }
    }

    pub(crate) async fn ask_to_upgrade(
        self,
        request: impl Message + 'static,
    ) -> Result<Cty, Diagnostics> {
        let reply: wire::upgrade_resource_state::Response =
            self.host.plugin().call(Method::UPGRADE, request).await?;
        self.report(&reply.diagnostics)?;
        Ok(self.decode_object(&reply.upgraded_state, "upgraded the stored state to nothing")?)
    }
}
