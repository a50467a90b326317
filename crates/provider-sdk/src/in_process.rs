//! A provider in the terms of plumb's engine, which are also those of Pulumi's protocol.

mod typed;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffKind, DiffRequest,
    InvokeRequest, ProviderResult, ProviderTraits, ReadPurpose, ReadRequest, Recovery,
    RemoteObject, UpdateRequest, set_delete_note,
};
use plumb_ports::{Log, RunContext};
use plumb_schema::{JsonSchema, PackageSchema};
use plumb_value::{PropertyMap, PropertyPath, Urn, Value};

use self::typed::{diagnosed, diff, diff_of, previewed, previewed_create, read, record, written};
use crate::lifecycle::{
    Change, Managed, Session, Target, anticipated, fill_defaults, marked, plain, validate,
};
use crate::model::Structure;
use crate::{Context, Description, Protocol, Provider};

/// Settings that are the engine's.
const ENGINE_SETTINGS: [&str; 4] =
    ["version", "pluginDownloadURL", "parameterization", "__internal"];

/// Serves a provider to an engine in the same process.
pub struct InProcess<P> {
    pub(crate) session: Session<P>,
    pub(crate) log: Log,
    schema: OnceLock<Result<Arc<JsonSchema>, String>>,
}

impl<P: Provider> InProcess<P> {
    /// It sees no environment variables unless it is [given some](Self::with_environment).
    pub fn new(log: Log) -> Self {
        InProcess { session: Session::new(Protocol::Pulumi), log, schema: OnceLock::new() }
    }

    /// One that needs no configuring.
    pub fn configured(provider: P, log: Log) -> Self {
        let this = InProcess::new(log);
        _ = this.session.provider.set(provider);
        this
    }

    pub fn with_environment(
        mut self,
        variable: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.session.environment = Box::new(variable);
        self
    }

    /// Calls a data source. With an unknown argument it calls nothing, and its outputs are unknown.
    pub async fn look_up(
        &self,
        token: &str,
        arguments: &PropertyMap,
    ) -> ProviderResult<PropertyMap> {
        let (member, cx) =
            (self.session.data_source(token)?, self.session.context(&self.log, None, None));
        let root = member.root(Protocol::Pulumi);
        cx.warn_if_deprecated(token, &member.description);
        let found = match arguments.values().any(Value::contains_unknowns) {
            true => anticipated(root, &plain(arguments)),
            false => {
                self.session.look_up(token, arguments, &cx).await.map_err(|it| cx.masked(it))?
            }
        };
        Ok(marked(root, found, &[arguments]))
    }

    /// What a resource's fields say that matters to drift.
    pub fn drift_shape(&self, token: &str) -> Option<plumb_drift::Shape> {
        Some(crate::lifecycle::shape(listed(&self.session.resource(token).ok()?)?.1))
    }

    fn begin<'a>(
        &'a self,
        urn: &'a Urn,
        timeout: f64,
        seen: &[&PropertyMap],
    ) -> Result<(Target<'a, P>, Context), Diagnostic> {
        let target = self.session.resource(urn.type_token())?;
        let usual = listed(&target).and_then(|(description, _)| description.timeout);
        let asked = Duration::try_from_secs_f64(timeout).ok().filter(|limit| !limit.is_zero());
        let cx = self.session.context(&self.log, Some(urn), asked.or(usual));
        seen.iter().for_each(|properties| cx.learn_properties(properties));
        Ok((target, cx))
    }
}

fn listed<'a, P>(target: &Target<'a, P>) -> Option<(&'a Description, &'a Structure)> {
    match target {
        Target::Typed(managed) => Some((managed.description, managed.root)),
        Target::Raw(_, listed) => *listed,
    }
}

/// Leaves the warning about a delete where plumb's plans find it.
fn noted(listed: Option<(&Description, &Structure)>, mut object: RemoteObject) -> RemoteObject {
    let note = listed.and_then(|(it, root)| it.delete_note(root, &object.outputs));
    set_delete_note(&mut object.outputs, note);
    object
}

fn own_settings(inputs: &PropertyMap) -> PropertyMap {
    let mut settings = inputs.clone();
    settings.retain(|key, _| !ENGINE_SETTINGS.contains(&key.as_str()));
    settings
}

#[async_trait]
impl<P: Provider> plumb_ports::Provider for InProcess<P> {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        let parse = || JsonSchema::parse(crate::document::schema_of(&self.session)).map(Arc::new);
        Ok(self.schema.get_or_init(parse).clone().map_err(Diagnostic::error)?)
    }

    /// Settings from the environment stay out of the result, and so out of the state.
    async fn check_config(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let cx = self.session.context(&self.log, Some(&request.urn), None);
        cx.weigh(self.session.check_settings(&own_settings(&request.inputs), false).1)?;
        let given = Arc::unwrap_or_clone(request.inputs).into();
        let mut settings = marked(&self.session.settings, given, &[]);
        settings.values().for_each(|value| cx.learn(value));
        cx.weigh(P::check_config(&request.urn, &mut settings).into_iter().collect())?;
        Ok(settings)
    }

    async fn diff_config(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let change = |key: &String| Change {
            path: PropertyPath::key(key),
            kind: DiffKind::Update,
            replaces: self.session.settings.by_name(key).is_some_and(|field| field.replace),
        };
        let differing = Value::differing_keys(&request.old_inputs, &request.inputs);
        let changes: Vec<Change> =
            differing.filter(|key| *key != "__internal").map(change).collect();
        Ok(P::diff_config(&request, Diff { detailed: None, ..diff_of(&changes) }))
    }

    async fn configure(&self, request: ConfigureRequest) -> ProviderResult<ProviderTraits> {
        let cx = self.session.context(&self.log, None, None);
        let configured = self.session.configure(&own_settings(&request.inputs), &cx).await;
        configured.map_err(|error| cx.masked(error))?;
        Ok(ProviderTraits { supports_preview: true, ..ProviderTraits::default() })
    }

    async fn check(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let urn = request.urn.clone();
        let (target, cx) = self.begin(&urn, 0.0, &[&request.inputs])?;
        let (token, mut inputs) = (urn.type_token(), Arc::unwrap_or_clone(request.inputs));
        let mut problems = Diagnostics::default();
        if let Some((description, root)) = listed(&target) {
            cx.warn_if_deprecated(token, description);
            fill_defaults(root, &mut inputs);
            let checked = Value::Object(inputs);
            problems = validate(root, token, &checked);
            inputs = marked(root, checked, &[]);
        }
        let Target::Raw(raw, _) = target else { return cx.weigh(problems).map(|()| inputs) };
        problems.extend(raw.check(&mut inputs));
        cx.weigh(problems)?;
        let Ok(provider) = self.session.provider() else { return Ok(inputs) };
        let request = CheckRequest { urn: urn.clone(), inputs: inputs.into(), ..request };
        raw.prepare(provider, request, &cx).await.map_err(|error| cx.masked(error))
    }

    async fn diff(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let urn = request.urn.clone();
        let (target, cx) = self.begin(&urn, 0.0, &[&request.inputs, &request.old_outputs])?;
        let outcome = match target {
            Target::Typed(managed) => {
                diff(&Managed { ignore_changes: &request.ignore_changes, ..managed }, &request, &cx)
            }
            Target::Raw(raw, _) => raw.diff(self.session.provider()?, request, &cx).await,
        };
        outcome.map_err(|error| cx.masked(error))
    }

    async fn mapping(&self, key: &str) -> Option<Vec<u8>> {
        (key == plumb_drift::MAPPING_KEY).then(|| crate::document::rules_of(&self.session).into())
    }

    async fn confirm_absent(&self, request: CreateRequest) -> ProviderResult<()> {
        match self.session.resource(request.urn.clone().type_token())? {
            Target::Raw(raw, _) => raw.confirm_absent(self.session.provider()?, request).await,
            Target::Typed(_) => Ok(()),
        }
    }

    async fn create(&self, request: CreateRequest) -> ProviderResult<RemoteObject> {
        let (urn, inputs) = (request.urn.clone(), Arc::clone(&request.inputs));
        let (target, cx) = self.begin(&urn, request.timeout, &[&inputs])?;
        let listed = listed(&target);
        let outcome = match target {
            Target::Typed(managed) if request.preview => Ok(previewed_create(&managed, &inputs)),
            Target::Typed(managed) => {
                written(managed.create(&plain(&inputs), &cx).await, managed.root, &inputs)
            }
            Target::Raw(raw, _) => raw.create(self.session.provider()?, request, &cx).await,
        };
        outcome.map(|object| noted(listed, object)).map_err(|error| cx.masked(error))
    }

    async fn recover_create(&self, request: CreateRequest) -> ProviderResult<Recovery> {
        match self.session.resource(request.urn.clone().type_token())? {
            Target::Raw(raw, _) => raw.recover(self.session.provider()?, request).await,
            Target::Typed(_) => Ok(Recovery::Unknown),
        }
    }

    async fn read(&self, request: ReadRequest) -> ProviderResult<Option<RemoteObject>> {
        let urn = request.urn.clone();
        let (target, mut cx) =
            self.begin(&urn, request.timeout, &[&request.inputs, &request.outputs])?;
        cx.is_import = request.purpose != ReadPurpose::Refresh;
        let listed = listed(&target);
        let outcome = match target {
            Target::Typed(managed) => read(&managed, &request, &cx).await,
            Target::Raw(raw, _) => raw.read(self.session.provider()?, request, &cx).await,
        };
        outcome
            .and_then(|found| found.map(|object| diagnosed(noted(listed, object), &cx)).transpose())
            .map_err(|error| cx.masked(error))
    }

    async fn update(&self, mut request: UpdateRequest) -> ProviderResult<RemoteObject> {
        let held = typed::take_held(&mut request.change.ignore_changes);
        let DiffRequest { urn, id, inputs, old_outputs, mut ignore_changes, .. } =
            request.change.clone();
        ignore_changes.extend(held);
        let (mut target, cx) = self.begin(&urn, request.timeout, &[&inputs, &old_outputs])?;
        let listed = listed(&target);
        if let Target::Typed(managed) = &mut target {
            managed.ignore_changes = &ignore_changes;
        }
        let outcome = match target {
            Target::Typed(managed) if request.preview => {
                let planned = managed.plan(&record(&id, &old_outputs), &plain(&inputs));
                planned.map(|planned| previewed(managed.root, planned.state, &inputs))
            }
            Target::Typed(managed) => {
                let updated =
                    managed.update(&record(&id, &old_outputs), &plain(&inputs), &cx).await;
                written(updated, managed.root, &inputs)
            }
            Target::Raw(raw, _) => raw.update(self.session.provider()?, request, &cx).await,
        };
        outcome.map(|object| noted(listed, object)).map_err(|error| cx.masked(error))
    }

    async fn delete(&self, request: DeleteRequest) -> ProviderResult<()> {
        let urn = request.urn.clone();
        let (target, cx) =
            self.begin(&urn, request.timeout, &[&request.inputs, &request.outputs])?;
        let note = listed(&target).and_then(|(it, root)| it.delete_note(root, &request.outputs));
        note.into_iter().for_each(|note| cx.warn(note));
        let outcome = match target {
            Target::Typed(managed) => managed
                .delete(&record(&request.id, &request.outputs), &cx)
                .await
                .map_err(Into::into),
            Target::Raw(raw, _) => raw.delete(self.session.provider()?, request, &cx).await,
        };
        outcome.map_err(|error| cx.masked(error))
    }

    async fn invoke(&self, request: InvokeRequest, _: &RunContext) -> ProviderResult<PropertyMap> {
        self.look_up(&request.token, &request.arguments).await
    }

    async fn cancel(&self) {
        self.session.cancelled.cancel();
    }
}
