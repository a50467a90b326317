//! One configured provider, called as the engine would call it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plumb_diag::Diagnostic;
use plumb_model::{
    Aftermath, CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest,
    PackageSpec, ProviderError, ProviderResult, ProviderTraits, ReadPurpose, ReadRequest,
    RemoteObject, UpdateRequest,
};
use plumb_ports::{Launcher, Provider};
use plumb_schema::{PackageSchema, ResourceSchema};
use plumb_value::{PropertyMap, PropertyPath, Urn, Value};

use crate::secrets::{self, Secrets};

/// What all the instances of a run have in common.
pub(crate) struct Setup<'a> {
    pub launcher: &'a dyn Launcher,
    pub package: &'a PackageSpec,
    pub schema: Arc<dyn PackageSchema>,
    pub urn: Urn,
    pub config: Arc<PropertyMap>,
    pub secrets: &'a Secrets<'a>,
}

/// The resource of a case.
pub(crate) struct Subject {
    pub urn: Urn,
    pub schema: Arc<ResourceSchema>,
    /// For automatic names.
    pub seed: [u8; 32],
}

/// What a state would hold of an object.
#[derive(Clone, Default)]
pub(crate) struct Object {
    pub id: String,
    pub inputs: Arc<PropertyMap>,
    pub outputs: Arc<PropertyMap>,
}

/// What the provider would do to an object to give it some inputs.
pub(crate) struct Plan {
    pub request: DiffRequest,
    pub changes: bool,
    pub replaces: bool,
    pub paths: BTreeSet<PropertyPath>,
}

/// Starts its provider again after a crash or a cancellation, so that cleaning up still works.
pub(crate) struct Client<'a> {
    setup: &'a Setup<'a>,
    instances: Mutex<Instances>,
}

#[derive(Default)]
struct Instances {
    ready: Option<(Arc<dyn Provider>, ProviderTraits)>,
    started: Vec<Arc<dyn Provider>>,
}

impl<'a> Client<'a> {
    pub fn new(setup: &'a Setup<'a>) -> Self {
        Client { setup, instances: Mutex::default() }
    }

    fn instances(&self) -> MutexGuard<'_, Instances> {
        self.instances.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Configures a provider that has just been started, and uses it from now on.
    pub async fn adopt(
        &self,
        provider: Arc<dyn Provider>,
    ) -> ProviderResult<(Arc<dyn Provider>, ProviderTraits)> {
        self.instances().started.push(Arc::clone(&provider));
        let (urn, inputs) = (self.setup.urn.clone(), Arc::clone(&self.setup.config));
        let check =
            CheckRequest { urn: urn.clone(), old_inputs: None, inputs, random_seed: [0; 32] };
        let mut checked = provider.check_config(check).await?;
        if let Ok(own) = self.setup.schema.provider() {
            secrets::mark(&mut checked, &own.inputs, &*self.setup.schema);
        }
        self.setup.secrets.learn(&checked);
        let id = Some("00000000-0000-4000-8000-000000000000".to_owned());
        let traits =
            provider.configure(ConfigureRequest { urn, id, inputs: checked.into() }).await?;
        self.instances().ready = Some((Arc::clone(&provider), traits));
        Ok((provider, traits))
    }

    async fn ready(&self) -> ProviderResult<(Arc<dyn Provider>, ProviderTraits)> {
        let ready = self.instances().ready.clone();
        let Setup { launcher, package, secrets, .. } = self.setup;
        match ready {
            Some(ready) => Ok(ready),
            None => self.adopt(launcher.launch(package, &secrets.log).await?).await,
        }
    }

    /// A provider may refuse all calls after this, so the next call starts another.
    pub async fn cancel(&self) {
        let ready = self.instances().ready.take();
        if let Some((provider, _)) = ready {
            provider.cancel().await;
        }
    }

    pub async fn shutdown(&self) {
        let started = std::mem::take(&mut *self.instances()).started;
        for provider in started {
            provider.shutdown().await;
        }
    }

    fn watch<T>(&self, result: ProviderResult<T>) -> ProviderResult<T> {
        if let Err(ProviderError { aftermath: Aftermath::Unknown, .. }) = &result {
            self.instances().ready = None;
        }
        result
    }

    /// Marks and learns the secrets among inputs.
    pub fn inputs(&self, subject: &Subject, mut inputs: PropertyMap) -> Arc<PropertyMap> {
        secrets::mark(&mut inputs, &subject.schema.inputs, &*self.setup.schema);
        self.setup.secrets.learn(&inputs);
        Arc::new(inputs)
    }

    /// The state after the provider has answered a call about `old`.
    pub fn object(&self, subject: &Subject, old: &Object, mut new: RemoteObject) -> Object {
        secrets::mark(&mut new.outputs, &subject.schema.outputs, &*self.setup.schema);
        self.setup.secrets.learn(&new.outputs);
        Object {
            id: new.id.filter(|id| !id.is_empty()).unwrap_or_else(|| old.id.clone()),
            inputs: Arc::clone(&old.inputs),
            outputs: Arc::new(new.outputs),
        }
    }

    pub async fn supports_preview(&self) -> bool {
        self.ready().await.is_ok_and(|(_, traits)| traits.supports_preview)
    }

    pub async fn check(
        &self,
        subject: &Subject,
        old: Option<&Object>,
        inputs: &Arc<PropertyMap>,
    ) -> ProviderResult<Arc<PropertyMap>> {
        let request = CheckRequest {
            urn: subject.urn.clone(),
            old_inputs: old.map(|old| Arc::clone(&old.inputs)),
            inputs: Arc::clone(inputs),
            random_seed: subject.seed,
        };
        let checked = self.watch(self.ready().await?.0.check(request).await)?;
        Ok(self.inputs(subject, checked))
    }

    pub async fn plan(
        &self,
        subject: &Subject,
        old: &Object,
        inputs: &Arc<PropertyMap>,
    ) -> ProviderResult<Plan> {
        let request = DiffRequest {
            urn: subject.urn.clone(),
            id: old.id.clone(),
            old_inputs: Arc::clone(&old.inputs),
            old_outputs: Arc::clone(&old.outputs),
            inputs: self.check(subject, Some(old), inputs).await?,
            ignore_changes: Vec::new(),
        };
        let diff = self.watch(self.ready().await?.0.diff(request.clone()).await)?;
        Ok(Plan::new(request, diff))
    }

    /// A provider that cannot preview gives no outputs, and is not asked for them.
    pub async fn create(
        &self,
        subject: &Subject,
        inputs: &Arc<PropertyMap>,
        preview: bool,
    ) -> ProviderResult<Object> {
        let blank = Object { inputs: Arc::clone(inputs), ..Object::default() };
        let (provider, traits) = self.ready().await?;
        let (urn, inputs) = (subject.urn.clone(), Arc::clone(inputs));
        let request = CreateRequest { urn, inputs, timeout: 0.0, preview };
        if preview && !traits.supports_preview {
            return Ok(blank);
        }
        if !preview && traits.confirms_absence {
            self.watch(provider.confirm_absent(request.clone()).await)?;
        }
        Ok(self.object(subject, &blank, self.watch(provider.create(request).await)?))
    }

    pub async fn update(
        &self,
        subject: &Subject,
        plan: &Plan,
        preview: bool,
    ) -> ProviderResult<Object> {
        let change = plan.request.clone();
        let blank = Object {
            id: change.id.clone(),
            inputs: Arc::clone(&change.inputs),
            ..Object::default()
        };
        let (provider, traits) = self.ready().await?;
        if preview && !traits.supports_preview {
            return Ok(blank);
        }
        let updated = provider.update(UpdateRequest { change, timeout: 0.0, preview }).await;
        Ok(self.object(subject, &blank, self.watch(updated)?))
    }

    pub async fn refresh(&self, subject: &Subject, old: &Object) -> ProviderResult<Option<Object>> {
        self.read(subject, old, ReadPurpose::Refresh).await
    }

    pub async fn import(&self, subject: &Subject, id: String) -> ProviderResult<Option<Object>> {
        self.read(subject, &Object { id, ..Object::default() }, ReadPurpose::Import).await
    }

    async fn read(
        &self,
        subject: &Subject,
        old: &Object,
        purpose: ReadPurpose,
    ) -> ProviderResult<Option<Object>> {
        let Object { id, inputs, outputs } = old.clone();
        let urn = subject.urn.clone();
        let request = ReadRequest { urn, id, purpose, inputs, outputs, timeout: 0.0 };
        let Some(mut found) = self.watch(self.ready().await?.0.read(request).await)? else {
            return Ok(None);
        };
        let inputs = match found.inputs.take() {
            Some(inputs) => self.inputs(subject, inputs),
            None if purpose == ReadPurpose::Import => {
                return Err(Diagnostic::error("the provider gave no inputs").into());
            }
            None => Arc::clone(&old.inputs),
        };
        Ok(Some(Object { inputs, ..self.object(subject, old, found) }))
    }

    pub async fn delete(&self, subject: &Subject, object: &Object) -> ProviderResult<()> {
        let Object { id, inputs, outputs } = object.clone();
        let request = DeleteRequest { urn: subject.urn.clone(), id, inputs, outputs, timeout: 0.0 };
        self.watch(self.ready().await?.0.delete(request).await)
    }
}

impl Plan {
    /// Where the provider does not say whether anything changed, the inputs do.
    fn new(request: DiffRequest, diff: Diff) -> Plan {
        let replaces = diff.changed != Some(false) && diff.replaces();
        let mut paths = BTreeSet::new();
        if replaces || diff.changed == Some(true) {
            paths.extend(diff.detailed.into_iter().flatten().map(|(path, _)| path));
            if paths.is_empty() {
                let keys = diff.changed_keys.into_iter().chain(diff.replace_keys);
                paths.extend(keys.map(PropertyPath::key));
            }
        }
        if paths.is_empty() && diff.changed != Some(false) {
            let keys = Value::differing_keys(&request.old_inputs, &request.inputs);
            paths.extend(keys.map(PropertyPath::key));
        }
        let changes = diff.changed.unwrap_or(replaces || !paths.is_empty());
        Plan { request, changes, replaces, paths }
    }

    /// Such as "an update for `a`, `b`". It names no values, which may be secrets that nothing marks.
    pub fn describe(&self) -> String {
        let step = if self.replaces { "a replacement" } else { "an update" };
        match (self.changes, self.paths.is_empty()) {
            (false, _) => "no change".to_owned(),
            (true, true) => step.to_owned(),
            (true, false) => format!("{step} for {}", quoted(&self.paths)),
        }
    }
}

pub(crate) fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
