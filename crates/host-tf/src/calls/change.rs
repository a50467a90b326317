//! Planning and applying, and holding the provider to its word.

use plumb_cty::Cty;
use plumb_cty::bridge::Meta;
use plumb_cty::plan::{self, Breach};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_proto::tfplugin6 as wire;
use plumb_value::PropertyPath;
use prost::Message;

use super::{Calls, State, encode};
use crate::deferral::{MAY_DEFER, Patience};
use crate::diagnostics;
use crate::memory::{Digest, KeptPlan};
use crate::plugin::Method;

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

impl Calls<'_> {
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

    fn blame(self, what: &str, breaches: Vec<Breach>) -> Result<(), Diagnostics> {
        let error = |Breach { path, problem }| {
            self.host.plugin().fault(&format!("{what} for `{path}`: {problem}")).for_path(path)
        };
        if breaches.is_empty() { Ok(()) } else { Err(breaches.into_iter().map(error).collect()) }
    }
}
