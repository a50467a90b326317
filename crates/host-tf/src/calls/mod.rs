//! The protocol's calls for one type, in values and diagnostics instead of bytes.

mod change;
mod upgrade;

use plumb_cty::bridge::{Definition, Kind, Meta};
use plumb_cty::{Cty, Error, Type, json, msgpack};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_proto::tfplugin6 as wire;
use plumb_value::Urn;

use crate::deferral::{MAY_DEFER, Patience};
use crate::diagnostics;
use crate::host::Host;
use crate::memory::{Digest, lock};
use crate::plugin::{Method, Plugin};
pub(crate) use change::{Applied, Plan};

/// Providers switch features on by this.
const TERRAFORM_VERSION: &str = "1.13.0";

/// A read or an import cannot wait, so it allows no deferral.
const CAPABILITIES: Option<wire::ClientCapabilities> =
    Some(wire::ClientCapabilities { deferral_allowed: false, write_only_attributes_allowed: true });

pub(crate) fn encode(ty: &Type, value: &Cty) -> wire::DynamicValue {
    wire::DynamicValue { msgpack: msgpack::encode(ty, value), json: Vec::new() }
}

/// A value that is missing is null.
pub(crate) fn decode(ty: &Type, value: &Option<wire::DynamicValue>) -> Result<Cty, Error> {
    match value {
        Some(value) if !value.msgpack.is_empty() => msgpack::decode(ty, &value.msgpack),
        Some(value) if !value.json.is_empty() => json::decode(ty, &value.json),
        _ => Ok(Cty::Null),
    }
}

/// An object in the provider's terms. A null value is no object.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub value: Cty,
    pub meta: Meta,
    pub identity: Option<wire::ResourceIdentityData>,
}

#[derive(Clone, Copy)]
pub(crate) struct Calls<'a> {
    pub host: &'a Host,
    pub definition: &'a Definition,
    /// The resource that warnings are about.
    pub urn: Option<&'a Urn>,
}

impl<'a> Calls<'a> {
    pub(crate) fn ty(self) -> &'a Type {
        &self.definition.ty
    }

    pub(crate) fn warn(self, mut warning: Diagnostic) {
        warning.resource = self.urn.cloned();
        self.host.log.report(warning);
    }

    /// Shows the warnings and returns the errors.
    pub(crate) fn report(self, reported: &[wire::Diagnostic]) -> Result<(), Diagnostics> {
        let converted =
            reported.iter().map(|diagnostic| diagnostics::convert(self.ty(), diagnostic));
        let (errors, warnings): (Vec<_>, Vec<_>) = converted.partition(Diagnostic::is_error);
        warnings.into_iter().for_each(|warning| self.warn(warning));
        if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
    }

    /// What the provider has to say about a configuration.
    pub(crate) async fn validate(self, config: &Cty) -> Result<Vec<wire::Diagnostic>, Diagnostic> {
        let config = encode(self.ty(), config);
        let request = Digest::of(&self.definition.token, &config.msgpack);
        let memory = &self.host.memory;
        if lock(&memory.faultless).contains(&request) {
            return Ok(Vec::new());
        }
        let answer = lock(&memory.validations).entry(request).or_default().clone();
        let verdict = answer.get_or_try_init(|| self.ask_to_validate(Some(config))).await?;
        if verdict.is_empty() {
            lock(&memory.faultless).insert(request);
            lock(&memory.validations).remove(&request);
        }
        Ok(verdict.clone())
    }

    async fn ask_to_validate(
        self,
        config: Option<wire::DynamicValue>,
    ) -> Result<Vec<wire::Diagnostic>, Diagnostic> {
        let (plugin, type_name) = (self.host.plugin(), self.definition.name.clone());
        Ok(match self.definition.kind {
            Kind::Provider => {
                use wire::validate_provider_config::{Request, Response};
                plugin
                    .call::<_, Response>(Method::VALIDATE_PROVIDER, Request { config })
                    .await?
                    .diagnostics
            }
            Kind::Resource => {
                use wire::validate_resource_config::{Request, Response};
                let request = Request { type_name, config, client_capabilities: CAPABILITIES };
                plugin.call::<_, Response>(Method::VALIDATE_RESOURCE, request).await?.diagnostics
            }
            Kind::DataSource => {
                use wire::validate_data_resource_config::{Request, Response};
                plugin
                    .call::<_, Response>(Method::VALIDATE_DATA, Request { type_name, config })
                    .await?
                    .diagnostics
            }
        })
    }

    pub(crate) async fn configure(self, plugin: &Plugin, config: &Cty) -> Result<(), Diagnostics> {
        use wire::configure_provider::{Request, Response};
        let request = Request {
            terraform_version: TERRAFORM_VERSION.into(),
            config: Some(encode(self.ty(), config)),
            client_capabilities: CAPABILITIES,
        };
        let reply: Response = plugin.call(Method::CONFIGURE, request).await?;
        self.report(&reply.diagnostics)
    }

    /// `None` if the object is gone.
    pub(crate) async fn read(self, state: &State) -> Result<Option<State>, Diagnostics> {
        use wire::read_resource::{Request, Response};
        let request = Request {
            type_name: self.definition.name.clone(),
            current_state: Some(encode(self.ty(), &state.value)),
            private: state.meta.private.clone(),
            provider_meta: self.host.catalog.provider_meta.clone(),
            client_capabilities: CAPABILITIES,
            current_identity: state.identity.clone(),
        };
        let reply: Response = self.host.plugin().call(Method::READ, request).await?;
        self.report(&reply.diagnostics)?;
        self.refuse_deferral(&reply.deferred)?;
        // Only an explicit null says that the object is gone.
        if reply
            .new_state
            .as_ref()
            .is_none_or(|state| state.msgpack.is_empty() && state.json.is_empty())
        {
            return Err(self.host.plugin().fault("answered a read with no state").into());
        }
        let value = self.decode_settled(&reply.new_state)?;
        if value.is_null() {
            return Ok(None);
        }
        lock(&self.host.memory.current_states).insert(self.digest(&value));
        let meta = Meta { private: reply.private, ..state.meta.clone() };
        Ok(Some(State { value, meta, identity: reply.new_identity }))
    }

    /// A stub for [`Self::read`] to fill in. `None` if the provider knows no such object.
    pub(crate) async fn import(self, id: &str) -> Result<Option<State>, Diagnostics> {
        use wire::import_resource_state::{Request, Response};
        let name = &self.definition.name;
        let (type_name, client_capabilities) = (name.clone(), CAPABILITIES);
        let plugin = self.host.plugin();
        let reply: Response = match self.identity_in(id)? {
            None => {
                let request = Request { type_name, id: id.to_owned(), client_capabilities };
                plugin.call(Method::IMPORT, request).await?
            }
            identity => {
                let request = wire::ImportByIdentity { type_name, client_capabilities, identity };
                plugin.call(Method::IMPORT, request).await?
            }
        };
        self.report(&reply.diagnostics)?;
        self.refuse_deferral(&reply.deferred)?;
        let mut found = reply.imported_resources;
        // Objects of other types that come along are resources of their own.
        found.retain(|object| object.type_name == *name);
        if found.len() > 1 {
            let message = format!("the ID `{id}` stands for {} objects", found.len());
            return Err(Diagnostic::error(message).with_hint("give the ID of just one").into());
        }
        let Some(object) = found.pop() else { return Ok(None) };
        let value = self.decode_settled(&object.state)?;
        let meta = Meta { private: object.private, ..self.new_meta() };
        Ok((!value.is_null()).then_some(State { value, meta, identity: object.identity }))
    }

    /// `None` if the provider defers it.
    pub(crate) async fn read_data(
        self,
        config: &Cty,
        patience: Patience,
    ) -> Result<Option<Cty>, Diagnostics> {
        use wire::read_data_source::{Request, Response};
        let request = Request {
            type_name: self.definition.name.clone(),
            config: Some(encode(self.ty(), config)),
            provider_meta: self.host.catalog.provider_meta.clone(),
            client_capabilities: MAY_DEFER,
        };
        let Some((reply, _)) = self.ask::<Response>(Method::READ_DATA, request, patience).await?
        else {
            return Ok(None);
        };
        self.report(&reply.diagnostics)?;
        let fault = format!("read nothing for `{}`", self.definition.name);
        Ok(Some(self.decode_object(&reply.state, &fault)?))
    }

    /// For an object that enters the state now.
    pub(crate) fn new_meta(self) -> Meta {
        Meta {
            schema_version: self.definition.version,
            private: Vec::new(),
            created_by_plumb: true,
        }
    }

    fn digest(self, state: &Cty) -> Digest {
        Digest::of(&self.definition.token, &msgpack::encode(self.ty(), state))
    }

    fn decode(self, value: &Option<wire::DynamicValue>) -> Result<Cty, Diagnostic> {
        let name = &self.definition.name;
        decode(self.ty(), value).map_err(|error| {
            self.host
                .plugin()
                .fault(&format!("sent a `{name}` that does not fit its schema: {error}"))
        })
    }

    fn decode_settled(self, value: &Option<wire::DynamicValue>) -> Result<Cty, Diagnostic> {
        let mut value = self.decode(value)?;
        if value.is_unknown() {
            return Err(self.host.plugin().fault("sent an unknown value in place of an object"));
        }
        value.settle(self.ty());
        Ok(value)
    }

    /// `if_null` completes a sentence about the provider.
    pub(crate) fn decode_object(
        self,
        value: &Option<wire::DynamicValue>,
        if_null: &str,
    ) -> Result<Cty, Diagnostic> {
        match self.decode_settled(value)? {
            Cty::Null => Err(self.host.plugin().fault(if_null)),
            object => Ok(object),
        }
    }

    fn refuse_deferral(self, deferred: &Option<wire::Deferred>) -> Result<(), Diagnostic> {
        match deferred {
            Some(_) => {
                Err(self.host.plugin().fault("deferred its answer, which it was told not to do"))
            }
            None => Ok(()),
        }
    }
}
