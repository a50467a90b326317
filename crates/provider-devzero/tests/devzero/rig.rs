//! The provider in this process, driven as an engine would drive it.

use std::sync::Arc;

use plumb_fake_devzero::Fake;
use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest,
    ProviderResult, ReadPurpose, ReadRequest, RemoteObject, UpdateRequest,
};
use plumb_ports::{Log, Provider};
use plumb_provider_devzero::DevZero;
use plumb_provider_sdk::InProcess;
use plumb_value::{PropertyMap, Urn, Value, json};
use serde_json::{Value as Json, json};

pub struct Rig {
    pub fake: Fake,
    pub provider: InProcess<DevZero>,
}

/// A resource as a state would hold it.
#[derive(Clone, Debug)]
pub struct Held {
    urn: Urn,
    pub id: String,
    pub inputs: Arc<PropertyMap>,
    pub outputs: Arc<PropertyMap>,
}

pub fn properties(object: &Json) -> PropertyMap {
    object
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| (key.clone(), json::from_plain(value)))
        .collect()
}

pub fn plain(properties: &PropertyMap) -> Json {
    let shown = properties.iter().filter(|(key, _)| !key.starts_with("__"));
    let shown = shown.map(|(key, value)| (key.clone(), value.clone()));
    json::to_revealed_text(&Value::Object(shown.collect())).parse().unwrap()
}

pub fn words<T: std::fmt::Debug>(result: ProviderResult<T>) -> String {
    let diagnostics = result.unwrap_err().diagnostics;
    let paths = diagnostics.iter().filter_map(|error| Some(error.path.as_ref()?.to_string()));
    format!("{diagnostics} {}", paths.collect::<Vec<_>>().join(" "))
}

fn urn(kind: &str) -> Urn {
    Urn::new("dev", "demo", None, &format!("devzero:resources:{kind}"), "it")
}

impl Rig {
    pub async fn start() -> Rig {
        let rig = Rig::unconfigured();
        rig.configure(json!({})).await.unwrap();
        rig
    }

    pub fn unconfigured() -> Rig {
        let fake = Fake::start().unwrap();
        let all = fake.variables();
        let variables =
            move |name: &str| Some(all.iter().find(|(known, _)| *known == name)?.1.clone());
        Rig { provider: InProcess::new(Log::channel().0).with_environment(variables), fake }
    }

    pub async fn configure(&self, settings: Json) -> ProviderResult<()> {
        let urn = Urn::new("dev", "demo", None, "pulumi:providers:devzero", "default");
        let request = ConfigureRequest { urn, id: None, inputs: Arc::new(properties(&settings)) };
        self.provider.configure(request).await.map(drop)
    }

    /// The methods that were called since this was last asked.
    pub fn calls(&self) -> Vec<String> {
        self.fake.take_calls().into_iter().map(|(method, _)| method).collect()
    }

    pub async fn cluster(&self) -> String {
        self.create("Cluster", json!({"name": "main"})).await.unwrap().id
    }

    async fn checked(
        &self,
        urn: Urn,
        old: Option<&Held>,
        inputs: &Json,
    ) -> ProviderResult<Arc<PropertyMap>> {
        let (old_inputs, inputs) =
            (old.map(|old| old.inputs.clone()), Arc::new(properties(inputs)));
        self.provider
            .check(CheckRequest { urn, old_inputs, inputs, random_seed: [0; 32] })
            .await
            .map(Arc::new)
    }

    pub async fn check(&self, kind: &str, inputs: Json) -> ProviderResult<Json> {
        self.checked(urn(kind), None, &inputs).await.map(|inputs| plain(&inputs))
    }

    pub async fn create(&self, kind: &str, inputs: Json) -> ProviderResult<Held> {
        let (urn, inputs) = (urn(kind), self.checked(urn(kind), None, &inputs).await?);
        let request = CreateRequest {
            urn: urn.clone(),
            inputs: inputs.clone(),
            timeout: 0.0,
            preview: false,
        };
        let RemoteObject { id, outputs, .. } = self.provider.create(request).await?;
        Ok(Held { urn, id: id.unwrap(), inputs, outputs: Arc::new(outputs) })
    }

    async fn change(&self, old: &Held, inputs: &Json) -> ProviderResult<DiffRequest> {
        Ok(DiffRequest {
            inputs: self.checked(old.urn.clone(), Some(old), inputs).await?,
            urn: old.urn.clone(),
            id: old.id.clone(),
            old_inputs: old.inputs.clone(),
            old_outputs: old.outputs.clone(),
            ignore_changes: Vec::new(),
        })
    }

    pub async fn diff(&self, old: &Held, inputs: &Json) -> Diff {
        self.provider.diff(self.change(old, inputs).await.unwrap()).await.unwrap()
    }

    pub async fn update(&self, old: &Held, inputs: Json) -> ProviderResult<Held> {
        let change = self.change(old, &inputs).await?;
        let inputs = change.inputs.clone();
        let object =
            self.provider.update(UpdateRequest { change, timeout: 0.0, preview: false }).await?;
        Ok(Held { inputs, outputs: Arc::new(object.outputs), ..old.clone() })
    }

    async fn read(&self, old: Held, purpose: ReadPurpose) -> ProviderResult<Option<Held>> {
        let Held { urn, id, inputs, outputs } = old.clone();
        let found = self
            .provider
            .read(ReadRequest { urn, id, purpose, inputs, outputs, timeout: 0.0 })
            .await?;
        Ok(found.map(|object| Held {
            inputs: object.inputs.map_or(old.inputs, Arc::new),
            outputs: Arc::new(object.outputs),
            ..old
        }))
    }

    pub async fn refresh(&self, old: &Held) -> ProviderResult<Option<Held>> {
        self.read(old.clone(), ReadPurpose::Refresh).await
    }

    pub async fn import(&self, kind: &str, id: &str) -> ProviderResult<Option<Held>> {
        let (inputs, outputs) = Default::default();
        self.read(Held { urn: urn(kind), id: id.to_owned(), inputs, outputs }, ReadPurpose::Import)
            .await
    }

    pub async fn delete(&self, old: &Held) -> ProviderResult<()> {
        let Held { urn, id, inputs, outputs } = old.clone();
        self.provider.delete(DeleteRequest { urn, id, inputs, outputs, timeout: 0.0 }).await
    }

    /// Neither a plan nor a refreshed one shows a change. Returns the refreshed resource.
    pub async fn assert_settled(&self, held: &Held, inputs: &Json) -> Held {
        let refreshed = self.refresh(held).await.unwrap().unwrap();
        for held in [held, &refreshed] {
            let diff = self.diff(held, inputs).await;
            assert_eq!(
                diff.changed,
                Some(false),
                "{diff:?} of {inputs} against {}",
                plain(&held.outputs)
            );
        }
        refreshed
    }
}
