//! The protocol's calls for one type, in values and diagnostics instead of bytes.

use plumb_cty::bridge::{Definition, Identity, Kind, Meta, RawState};
use plumb_cty::plan::{self, Breach};
use plumb_cty::{Cty, Error, Type, json, msgpack};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_proto::tfplugin6 as wire;
use plumb_value::{PropertyMap, PropertyPath, Urn};
use prost::Message;

use crate::deferral::{MAY_DEFER, Patience};
use crate::diagnostics;
use crate::host::Host;
use crate::memory::{Digest, KeptPlan, lock};
use crate::plugin::{Method, Plugin};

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

pub(crate) struct Plan {
    pub planned: Cty,
    /// What forces a replacement.
    pub replace: Vec<PropertyPath>,
    pub answer: KeptPlan,
}

/// An apply that the provider answered. It may have changed the object and failed all the same.
pub(crate) struct Applied {
    pub state: State,
    pub errors: Diagnostics,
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
        let answer = lock(&self.host.memory.validations).entry(request).or_default().clone();
        answer.get_or_try_init(|| self.ask_to_validate(Some(config))).await.cloned()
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

    /// Plans from `prior` to `config`, either of which may be null. The provider is not asked if
    /// `kept` answered the very same request.
    pub(crate) async fn plan(
        self,
        prior: &State,
        config: &Cty,
        ignored: &[PropertyPath],
        kept: Option<KeptPlan>,
    ) -> Result<Plan, Diagnostics> {
        let plan = self.try_to_plan(prior, config, ignored, kept, Patience::Insist).await?;
        plan.ok_or_else(|| self.host.plugin().fault("made no plan").into())
    }

    /// `None` if the provider defers it.
    pub(crate) async fn try_to_plan(
        self,
        prior: &State,
        config: &Cty,
        ignored: &[PropertyPath],
        kept: Option<KeptPlan>,
        patience: Patience,
    ) -> Result<Option<Plan>, Diagnostics> {
        let ty = self.ty();
        let request = wire::plan_resource_change::Request {
            type_name: self.definition.name.clone(),
            prior_state: Some(encode(ty, &prior.value)),
            proposed_new_state: Some(encode(ty, &plan::proposed_new(ty, &prior.value, config))),
            config: Some(encode(ty, config)),
            prior_private: prior.meta.private.clone(),
            provider_meta: self.host.catalog.provider_meta.clone(),
            client_capabilities: MAY_DEFER,
            prior_identity: prior.identity.clone(),
        };
        let digest = Digest::of(&self.definition.token, &request.encode_to_vec());
        let reply = match kept.filter(|kept| kept.request == digest) {
            Some(kept) => kept.reply,
            None => match self.ask(Method::PLAN, request, patience).await? {
                Some((reply, _)) => reply,
                None => return Ok(None),
            },
        };
        self.report(&reply.diagnostics)?;
        let mut planned = self.decode(&reply.planned_state)?;
        if planned.is_null() != config.is_null() || planned.is_unknown() {
            return Err(self
                .host
                .plugin()
                .fault("made a plan that is not for this operation")
                .into());
        }
        if !reply.legacy_type_system {
            self.blame(
                "made an invalid plan",
                plan::check_planned(ty, &prior.value, config, &planned),
            )?;
        }
        planned.normalize(ty);
        let mut replace = Vec::new();
        if !prior.value.is_null() && !planned.is_null() {
            if reply.legacy_type_system {
                plan::ignore_changes(ty, &prior.value, &mut planned, ignored, true);
            }
            let claimed: Vec<_> = reply.requires_replace.iter().map(diagnostics::steps).collect();
            replace =
                plan::replace_paths(ty, &prior.value, &planned, &claimed).map_err(|error| {
                    self.host.plugin().fault(&format!("asks for a replacement, but {error}"))
                })?;
        }
        Ok(Some(Plan { planned, replace, answer: KeptPlan { request: digest, reply } }))
    }

    /// An error here leaves the outcome unknown. With no plan, this is a delete.
    pub(crate) async fn apply(
        self,
        prior: &State,
        config: &Cty,
        plan: Option<Plan>,
    ) -> Result<Applied, Diagnostic> {
        use wire::apply_resource_change::{Request, Response};
        let ty = self.ty();
        let (planned, planned_private, planned_identity) = match plan {
            Some(Plan { planned, answer, .. }) => {
                (planned, answer.reply.planned_private, answer.reply.planned_identity)
            }
            None => (Cty::Null, prior.meta.private.clone(), None),
        };
        let request = Request {
            type_name: self.definition.name.clone(),
            prior_state: Some(encode(ty, &prior.value)),
            planned_state: Some(encode(ty, &planned)),
            config: Some(encode(ty, config)),
            planned_private,
            provider_meta: self.host.catalog.provider_meta.clone(),
            planned_identity,
        };
        let reply: Response = self.host.plugin().call(Method::APPLY, request).await?;
        let mut errors = self.report(&reply.diagnostics).err().unwrap_or_default();
        let mut value = self.decode(&reply.new_state)?;
        if value.is_unknown() || (errors.is_empty() && value.is_null() && !planned.is_null()) {
            return Err(self.host.plugin().fault("reported success, but no object"));
        }
        if errors.is_empty() && !value.is_wholly_known() {
            errors.push(self.host.plugin().fault("left values unknown after applying"));
        }
        value.settle(ty);
        if errors.is_empty() && planned.is_null() && !value.is_null() {
            errors.push(self.host.plugin().fault("still reports the object after deleting it"));
        }
        if errors.is_empty() && !reply.legacy_type_system {
            errors = self
                .blame("departed from its plan", plan::check_applied(ty, &planned, &value))
                .err()
                .unwrap_or_default();
        }
        let meta = Meta { private: reply.private, ..prior.meta.clone() };
        let identity = reply.new_identity.or_else(|| prior.identity.clone());
        Ok(Applied { state: State { value, meta, identity }, errors })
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

    fn blame(self, what: &str, breaches: Vec<Breach>) -> Result<(), Diagnostics> {
        let error = |Breach { path, problem }| {
            self.host.plugin().fault(&format!("{what} for `{path}`: {problem}")).for_path(path)
        };
        if breaches.is_empty() { Ok(()) } else { Err(breaches.into_iter().map(error).collect()) }
    }
}
