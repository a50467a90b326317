//! Taking over the state of a resource of another type.

use plumb_cty::bridge::{self, Identity, Marks, Meta, Parameters, RawState};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{MoveRequest, RemoteObject, TERRAFORM_PLUGIN};
use plumb_proto::tfplugin6::{self as wire, move_resource_state};

use super::Resource;
use crate::calls::{State, decode};
use crate::diagnostics;
use crate::plugin::Method;

/// The old type in Terraform's terms.
struct Source {
    provider: String,
    type_name: String,
    raw: RawState,
    identity: Option<Identity>,
}

impl Resource<'_> {
    /// `None` if the state serves as it is, or is of another package and is to be replaced.
    pub(crate) async fn move_from(
        self,
        request: &MoveRequest,
    ) -> Result<Option<RemoteObject>, Diagnostics> {
        let Some(source) = self.source(request)? else { return Ok(None) };
        let moved = match self.ask_to_move(&source).await? {
            Ok(moved) => moved,
            Err(_)
                if request.from_package.package()
                    != self.urn.type_token().split(':').next().unwrap_or_default() =>
            {
                return Ok(None);
            }
            // Many a type is an old name of another, which the provider sees no need to convert.
            Err(_) if source.raw.fits(self.calls.ty()) => return Ok(None),
            Err(cause) => {
                let (from, to) = (&source.type_name, &self.calls.definition.name);
                return Err(Diagnostic::error(format!("`{from}` cannot become `{to}`: {cause}"))
                    .with_hint("remove the alias to have it replaced; or `state delete` the old resource and import the object under the new type")
                    .into());
            }
        };
        // A move converts what it can, and counts on a read for the rest.
        let live = self.calls.read(&moved).await?.unwrap_or(moved);
        let mut object = self.stored(&live, &request.id, &request.inputs, Some(&request.outputs));
        self.calls.host.announce_secrets(&object.outputs);
        let (ty, marks) = (self.calls.ty(), Marks { like: &[&object.outputs], texts: None });
        object.inputs = Some(bridge::to_properties(ty, &live.value.to_config(ty, false), marks));
        Ok(Some(object))
    }

    fn source(self, request: &MoveRequest) -> Result<Option<Source>, Diagnostic> {
        let package = &request.from_package;
        let parameterization =
            package.parameterization.as_ref().filter(|_| package.plugin == TERRAFORM_PLUGIN);
        let Some(parameters) =
            parameterization.and_then(|stored| Parameters::decode(&stored.value).ok())
        else {
            return Ok(None);
        };
        let provider = match parameters.remote {
            Some(remote) => remote.url,
            None => format!("registry.terraform.io/hashicorp/{}", package.package()),
        };
        let token = request.from.type_token();
        let (type_name, raw) = match self.calls.host.catalog.resource_definition(token) {
            Ok(definition) => {
                (definition.name.clone(), RawState::recover(definition, &request.outputs).map(Some))
            }
            Err(_) => {
                let prefix = provider.rsplit('/').next().unwrap_or_default();
                (bridge::terraform_type(prefix, token), RawState::recover_whole(&request.outputs))
            }
        };
        let raw = raw.map_err(|error| {
            Diagnostic::error(format!("the stored state cannot be read: {error}"))
        })?;
        Ok(raw.map(|raw| Source {
            provider,
            type_name,
            raw,
            identity: Identity::read(&request.outputs),
        }))
    }

    /// The inner error is the provider's reason for refusing.
    async fn ask_to_move(self, source: &Source) -> Result<Result<State, String>, Diagnostics> {
        if !self.calls.host.catalog.capabilities.move_resource_state {
            return Ok(Err("the provider moves no state between types".into()));
        }
        let raw = |json: String| wire::RawState { json: json.into_bytes() };
        let request = move_resource_state::Request {
            source_provider_address: source.provider.clone(),
            source_type_name: source.type_name.clone(),
            source_schema_version: source.raw.meta.schema_version,
            source_state: Some(raw(source.raw.to_json())),
            target_type_name: self.calls.definition.name.clone(),
            source_private: source.raw.meta.private.clone(),
            source_identity: source.identity.as_ref().map(|identity| raw(identity.json.clone())),
            source_identity_schema_version: source
                .identity
                .as_ref()
                .map_or(0, |identity| identity.version),
        };
        let reply: move_resource_state::Response =
            self.calls.host.plugin().call(Method::MOVE, request).await?;
        if let Some(error) = reply.diagnostics.iter().find(|problem| diagnostics::is_error(problem))
        {
            return Ok(Err(diagnostics::convert(self.calls.ty(), error).message.clone()));
        }
        self.calls.report(&reply.diagnostics)?;
        if decode(self.calls.ty(), &reply.target_state).is_ok_and(|state| state.is_null()) {
            return Ok(Err("the provider gave no state for it".into()));
        }
        let meta = Meta {
            schema_version: self.calls.definition.version,
            private: reply.target_private,
            created_by_plumb: source.raw.meta.created_by_plumb,
        };
        let value = self.calls.decode_object(&reply.target_state, "moved the state to nothing")?;
        Ok(Ok(State { value, meta, identity: reply.target_identity }))
    }
}
