//! The lab provider in process, called as an engine would.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest,
    ProviderResult, ReadPurpose, ReadRequest, RemoteObject, UpdateRequest,
};
use plumb_ports::{Log, Provider};
use plumb_provider_lab::Lab;
use plumb_provider_sdk::InProcess;
use plumb_value::{PropertyMap, Urn, Value};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

/// `"?"` is unknown, and `{"secret": …}` a secret.
pub fn properties(json: Json) -> PropertyMap {
    fn mark(value: &mut Value) {
        value.for_each_child_mut(mark);
        match value.as_object().and_then(|map| map.get("secret")) {
            Some(inner) => *value = inner.clone().into_secret(),
            None if value.as_str() == Some("?") => *value = Value::Unknown,
            None => {}
        }
    }
    let mut value = plumb_value::json::from_plain(&json);
    mark(&mut value);
    value.as_object().unwrap().clone()
}

pub fn complaint<T: std::fmt::Debug>(outcome: ProviderResult<T>) -> String {
    outcome.unwrap_err().diagnostics.to_string()
}

pub fn urn() -> Urn {
    Urn::new("dev", "demo", None, "lab:index:Server", "it")
}

/// The service's side, where the server `a` lives.
pub struct Remote(pub PathBuf);

impl Remote {
    pub fn at(folder: &Path) -> Self {
        Remote(folder.to_owned())
    }

    pub fn object(&self) -> Json {
        serde_json::from_slice(&fs::read(self.0.join("a.json")).unwrap()).unwrap()
    }

    pub fn edit(&self, edit: impl FnOnce(&mut Json)) {
        let mut object = self.object();
        edit(&mut object);
        fs::write(self.0.join("a.json"), object.to_string()).unwrap();
    }

    pub fn fail(&self, fault: &str) {
        fs::write(self.0.join("fault"), fault).unwrap();
    }

    /// Those since it was last asked.
    pub fn calls(&self) -> String {
        let calls = fs::read_to_string(self.0.join("calls")).unwrap_or_default();
        fs::write(self.0.join("calls"), "").unwrap();
        calls.trim().replace('\n', " ")
    }
}

pub struct Bench {
    pub provider: InProcess<Lab>,
    pub remote: Remote,
    _folder: TempDir,
}

impl Bench {
    pub async fn new() -> Self {
        let (folder, provider) = (TempDir::new().unwrap(), InProcess::new(Log::channel().0));
        let inputs = Arc::new(properties(json!({"folder": folder.path()})));
        provider.configure(ConfigureRequest { urn: urn(), id: None, inputs }).await.unwrap();
        Bench { provider, remote: Remote::at(folder.path()), _folder: folder }
    }

    /// The server is called `a` unless the inputs say.
    pub async fn check(&self, inputs: &Json) -> ProviderResult<Arc<PropertyMap>> {
        let mut inputs = properties(inputs.clone());
        inputs.entry("name".into()).or_insert("a".into());
        let request = CheckRequest {
            urn: urn(),
            old_inputs: None,
            inputs: inputs.into(),
            random_seed: [0; 32],
        };
        self.provider.check(request).await.map(Arc::new)
    }

    pub async fn creation(&self, inputs: &Json) -> CreateRequest {
        let inputs = self.check(inputs).await.unwrap();
        CreateRequest { urn: urn(), inputs, timeout: 0.0, preview: false }
    }

    pub async fn create(&self, inputs: &Json) -> ProviderResult<RemoteObject> {
        self.provider.create(self.creation(inputs).await).await
    }

    pub async fn change(&self, old: &RemoteObject, inputs: &Json) -> DiffRequest {
        DiffRequest {
            urn: urn(),
            id: "a".into(),
            old_inputs: Arc::default(),
            old_outputs: old.outputs.clone().into(),
            inputs: self.check(inputs).await.unwrap(),
            ignore_changes: Vec::new(),
        }
    }

    pub async fn diff(&self, old: &RemoteObject, inputs: &Json) -> ProviderResult<Diff> {
        self.provider.diff(self.change(old, inputs).await).await
    }

    /// The paths that would change.
    pub async fn changes(&self, old: &RemoteObject, inputs: &Json) -> String {
        let detailed = self.diff(old, inputs).await.unwrap().detailed.unwrap();
        detailed.keys().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    }

    pub async fn update(&self, old: &RemoteObject, inputs: &Json) -> RemoteObject {
        let change = self.change(old, inputs).await;
        self.provider.update(UpdateRequest { change, timeout: 0.0, preview: false }).await.unwrap()
    }

    async fn read(
        &self,
        id: &str,
        purpose: ReadPurpose,
        outputs: PropertyMap,
    ) -> ProviderResult<Option<RemoteObject>> {
        let (inputs, outputs) = (Arc::default(), outputs.into());
        let request =
            ReadRequest { urn: urn(), id: id.into(), purpose, inputs, outputs, timeout: 0.0 };
        self.provider.read(request).await
    }

    pub async fn try_refresh(&self, old: &RemoteObject) -> ProviderResult<Option<RemoteObject>> {
        self.read("a", ReadPurpose::Refresh, old.outputs.clone()).await
    }

    pub async fn refresh(&self, old: &RemoteObject) -> RemoteObject {
        self.try_refresh(old).await.unwrap().unwrap()
    }

    pub async fn import(&self, id: &str) -> ProviderResult<Option<RemoteObject>> {
        self.read(id, ReadPurpose::Import, PropertyMap::new()).await
    }

    pub async fn delete(&self, old: &RemoteObject) -> ProviderResult<()> {
        let (inputs, outputs) = (Arc::default(), old.outputs.clone().into());
        self.provider
            .delete(DeleteRequest { urn: urn(), id: "a".into(), inputs, outputs, timeout: 0.0 })
            .await
    }
}
