//! The calls about one managed resource.

use plumb_cty::Cty;
use plumb_diag::Diagnostic;
use plumb_model::ProviderResult;
use plumb_proto::tfplugin6::{
    self as rpc, apply_resource_change as apply, import_resource_state as import,
    plan_resource_change as plan, read_resource as read, upgrade_resource_state as upgrade,
    validate_resource_config as validate,
};
use plumb_value::Value;

use super::convert::Layout;
use super::supplied::leave_open;
use super::{Call, TerraformServer, attribute, check};
use crate::lifecycle::{Failure, Managed, Memory, Record, Target, anticipated, reconcile};
use crate::model::into_map;
use crate::{Context, Provider};

/// A resource type with the form of its Terraform objects.
struct Subject<'a, P> {
    managed: Managed<'a, P>,
    layout: Layout<'a>,
}

impl<P: Provider> TerraformServer<P> {
    fn subject<'a>(&'a self, name: &'a str) -> Result<Subject<'a, P>, Diagnostic> {
        let Target::Typed(managed) = self.session.resource(name)? else {
            return Err(Diagnostic::error(format!("`{name}` needs Pulumi's protocol")));
        };
        Ok(Subject { layout: Layout::resource(managed.root, managed.description), managed })
    }

    fn conclude(
        &self,
        name: &str,
        call: Call,
        outcome: ProviderResult<()>,
    ) -> Vec<rpc::Diagnostic> {
        let root = match self.session.resource(name) {
            Ok(Target::Typed(managed)) => Some(managed.root),
            _ => None,
        };
        call.finish(outcome, root)
    }

    pub(super) fn validate(&self, request: validate::Request) -> validate::Response {
        let (call, name) = (self.begin(), &request.type_name);
        let outcome =
            self.subject(name).map_err(Into::into).and_then(|Subject { managed, layout }| {
                call.cx.warn_if_deprecated(name, managed.description);
                let config = layout.decode(request.config.as_ref())?;
                layout.check_timeouts(&config)?;
                check(&layout, name, &config, true, &call.cx).map(drop)
            });
        validate::Response { diagnostics: self.conclude(name, call, outcome) }
    }

    pub(super) fn upgrade(&self, request: upgrade::Request) -> upgrade::Response {
        let (call, name, mut upgraded_state) = (self.begin(), &request.type_name, None);
        let outcome = self.subject(name).and_then(|Subject { managed, layout }| {
            let unfit = |cause| Diagnostic::error(format!("the stored state of `{name}` {cause}"));
            if request.version > managed.description.state_version {
                return Err(unfit("comes from a newer release of the provider".to_owned()));
            }
            let text = request.raw_state.as_ref().map(|raw| &raw.json[..]).unwrap_or_default();
            let state = plumb_cty::json::decode(&layout.ty, text);
            upgraded_state =
                layout.encode(&state.map_err(|it| unfit(format!("does not fit: {it}")))?);
            Ok(())
        });
        let diagnostics = self.conclude(name, call, outcome.map_err(Into::into));
        upgrade::Response { upgraded_state, diagnostics }
    }

    pub(super) async fn read(&self, request: read::Request) -> read::Response {
        let read::Request { type_name, current_state, private, .. } = request;
        let (mut call, mut new_state) = (self.begin(), current_state.clone());
        let outcome = async {
            let subject = self.subject(&type_name)?;
            let current = subject.layout.decode(current_state.as_ref())?;
            // While its configuration is unknown, the provider cannot look.
            if current.is_null() || self.session.provider().is_err() {
                return Ok(());
            }
            subject.limit(&current, "read", &mut call.cx);
            let found = subject.managed.read(subject.record(&current, &private), &call.cx).await?;
            let found = found.map_or(Cty::Null, |found| subject.object(&found, &current));
            new_state = subject.layout.encode(&found);
            Ok(())
        };
        let outcome = outcome.await;
        let diagnostics = self.conclude(&type_name, call, outcome);
        read::Response { new_state, private, diagnostics, ..Default::default() }
    }

    pub(super) fn plan(&self, request: plan::Request) -> plan::Response {
        let mut reply = plan::Response {
            planned_private: request.prior_private.clone(),
            legacy_type_system: true,
            ..Default::default()
        };
        let (call, name) = (self.begin(), &request.type_name);
        let outcome = self.subject(name).map_err(Into::into);
        let outcome = outcome.and_then(|subject| subject.plan(&request, &mut reply, &call.cx));
        plan::Response { diagnostics: self.conclude(name, call, outcome), ..reply }
    }

    pub(super) async fn apply(&self, request: apply::Request) -> apply::Response {
        let mut reply = apply::Response {
            new_state: request.prior_state.clone(),
            private: request.planned_private.clone(),
            legacy_type_system: true,
            ..Default::default()
        };
        let (mut call, name) = (self.begin(), &request.type_name);
        let outcome = async { self.subject(name)?.apply(&request, &mut reply, &mut call.cx).await };
        let outcome = outcome.await;
        apply::Response { diagnostics: self.conclude(name, call, outcome), ..reply }
    }

    pub(super) async fn import(&self, request: import::Request) -> import::Response {
        let (mut call, mut reply) = (self.begin(), import::Response::default());
        let import::Request { type_name, id, .. } = &request;
        call.cx.is_import = true;
        let outcome = async {
            let subject = self.subject(type_name)?;
            let found = subject.managed.import(id, &Value::Null, &call.cx).await?;
            let missing =
                || Diagnostic::error(format!("there is no `{type_name}` with the ID `{id}`"));
            reply.imported_resources.push(import::ImportedResource {
                type_name: type_name.clone(),
                state: subject
                    .layout
                    .encode(&subject.object(&found.ok_or_else(missing)?.0, &Cty::Null)),
                ..Default::default()
            });
            Ok(())
        };
        let outcome = outcome.await;
        import::Response { diagnostics: self.conclude(type_name, call, outcome), ..reply }
    }
}

impl<P: Provider> Subject<'_, P> {
    fn record(&self, state: &Cty, private: &[u8]) -> Record {
        let (id, memory) = (self.layout.id(state), Memory::parse(private));
        Record { id, state: self.layout.value(state), memory }
    }

    /// With the `timeouts` of `like`.
    fn object(&self, record: &Record, like: &Cty) -> Cty {
        self.layout.complete(self.layout.cty(&record.state), Cty::String(record.id.clone()), like)
    }

    fn limit(&self, object: &Cty, operation: &str, cx: &mut Context) {
        let timeout = self.layout.timeout(object, operation).or(self.managed.description.timeout);
        cx.timeout = timeout.unwrap_or(cx.timeout);
    }

    fn plan(
        &self,
        request: &plan::Request,
        reply: &mut plan::Response,
        cx: &Context,
    ) -> ProviderResult<()> {
        let Subject { managed, layout } = self;
        let prior = layout.decode(request.prior_state.as_ref())?;
        if layout.decode(request.proposed_new_state.as_ref())?.is_null() {
            let note =
                managed.description.delete_note(managed.root, &into_map(layout.value(&prior)));
            note.into_iter().for_each(|note| cx.warn(note));
            reply.planned_state = layout.encode(&Cty::Null);
            return Ok(());
        }
        let config = layout.decode(request.config.as_ref())?;
        let inputs = check(layout, managed.name, &config, false, cx)?;
        let (planned, id) = if prior.is_null() {
            let mut state = anticipated(managed.root, &inputs);
            leave_open(managed.root, managed.description, &mut state);
            (layout.cty(&state), Cty::Unknown)
        } else {
            let old = self.record(&prior, &request.prior_private);
            let planned = managed.plan(&old, &inputs)?;
            planned.warnings.iter().for_each(|warning| cx.warn(warning));
            let replacing = planned.changes.iter().filter(|change| change.replaces);
            reply.requires_replace =
                replacing.filter_map(|it| attribute(managed.root, &it.path)).collect();
            reply.requires_replace.dedup();
            let state = if planned.changes.is_empty() { prior } else { layout.cty(&planned.state) };
            (state, Cty::String(old.id))
        };
        reply.planned_state = layout.encode(&layout.complete(planned, id, &config));
        Ok(())
    }

    async fn apply(
        &self,
        request: &apply::Request,
        reply: &mut apply::Response,
        cx: &mut Context,
    ) -> ProviderResult<()> {
        let Subject { managed, layout } = self;
        let prior = layout.decode(request.prior_state.as_ref())?;
        let planned = layout.decode(request.planned_state.as_ref())?;
        let old = self.record(&prior, &request.planned_private);
        if planned.is_null() {
            self.limit(&prior, "delete", cx);
            managed.delete(&old, cx).await?;
            (reply.new_state, reply.private) = (layout.encode(&planned), Vec::new());
            return Ok(());
        }
        let config = layout.decode(request.config.as_ref())?;
        let inputs = check(layout, managed.name, &config, false, cx)?;
        self.limit(&config, if prior.is_null() { "create" } else { "update" }, cx);
        let written = match prior.is_null() {
            true => managed.create(&inputs, cx).await,
            // Only the `timeouts` differ.
            false if managed.changes(&old, &inputs).is_empty() => Ok(old),
            false => managed.update(&old, &inputs, cx).await,
        };
        let (left, outcome) = match written {
            Ok(record) => (Some(record), Ok(())),
            Err(Failure { error, left }) => (left.map(|left| *left), Err(error)),
        };
        if let Some(mut record) = left {
            // Other resources have been planned with the plan's spelling.
            record.state = reconcile(managed.root, &record.state, &layout.value(&planned));
            reply.new_state = layout.encode(&self.object(&record, &config));
            reply.private = record.memory.map(|it| it.to_text().into_bytes()).unwrap_or_default();
        }
        outcome
    }
}
