//! The providers by themselves, for what a whole run reaches only by a kill or a race.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod commands;
mod files;
mod stacks;

use std::path::PathBuf;
use std::sync::Arc;

use plumb_builtin::HostProvider;
use plumb_diag::SourceFile;
use plumb_model::{
    CheckRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, ProviderResult, ReadPurpose,
    ReadRequest, RemoteObject, UpdateRequest,
};
use plumb_ports::{Log, Provider};
use plumb_value::{PropertyMap, Urn, Value};
use tempfile::TempDir;

/// Properties from YAML, in which `{secret: …}` marks a secret and `?` is unknown.
fn properties(yaml: &str) -> Arc<PropertyMap> {
    fn mark(value: &mut Value) {
        value.for_each_child_mut(mark);
        if let Some(inner) = value.as_object().and_then(|map| map.get("secret")) {
            *value = inner.clone().into_secret();
        } else if value.as_str() == Some("?") {
            *value = Value::Unknown;
        }
    }
    let mut value =
        plumb_yaml::parse(&SourceFile::new("test", format!("{{{yaml}}}"))).unwrap().to_value();
    mark(&mut value);
    Arc::new(value.as_object().unwrap().clone())
}

fn secret(text: &str) -> Value {
    Value::from(text).into_secret()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: ProviderResult<T>, expected: &str) {
    let text = result.unwrap_err().diagnostics.to_string();
    assert!(text.contains(expected), "expected `{expected}` in:\n{text}");
}

/// Calls a provider about resources of one type.
struct Subject {
    provider: Box<dyn Provider>,
    urn: Urn,
    folder: TempDir,
}

impl Subject {
    fn host(name: &str) -> Self {
        Subject::new(&format!("host:index:{name}"), |folder| {
            Box::new(HostProvider::new(folder, Log::channel().0))
        })
    }

    fn new(token: &str, provider: impl FnOnce(PathBuf) -> Box<dyn Provider>) -> Self {
        let folder = TempDir::new().unwrap();
        Subject {
            provider: provider(folder.path().into()),
            urn: Urn::new("dev", "demo", None, token, "it"),
            folder,
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    async fn check(&self, inputs: &str) -> ProviderResult<PropertyMap> {
        let request = CheckRequest {
            urn: self.urn.clone(),
            old_inputs: None,
            inputs: properties(inputs),
            random_seed: [0; 32],
        };
        self.provider.check(request).await
    }

    fn creation(&self, inputs: &str) -> CreateRequest {
        CreateRequest {
            urn: self.urn.clone(),
            inputs: properties(inputs),
            timeout: 0.0,
            preview: false,
        }
    }

    async fn create(&self, inputs: &str) -> ProviderResult<RemoteObject> {
        self.provider.create(self.creation(inputs)).await
    }

    async fn preview(&self, inputs: &str) -> PropertyMap {
        self.provider
            .create(CreateRequest { preview: true, ..self.creation(inputs) })
            .await
            .unwrap()
            .outputs
    }

    fn change(&self, old: &RemoteObject, inputs: &str) -> DiffRequest {
        let recorded = Arc::new(old.outputs.clone());
        DiffRequest {
            urn: self.urn.clone(),
            id: "id".into(),
            old_inputs: recorded.clone(),
            old_outputs: recorded,
            inputs: properties(inputs),
            ignore_changes: Vec::new(),
        }
    }

    async fn diff(&self, old: &RemoteObject, inputs: &str) -> Diff {
        self.provider.diff(self.change(old, inputs)).await.unwrap()
    }

    async fn update(&self, old: &RemoteObject, inputs: &str) -> ProviderResult<RemoteObject> {
        self.provider
            .update(UpdateRequest {
                change: self.change(old, inputs),
                timeout: 0.0,
                preview: false,
            })
            .await
    }

    async fn read(
        &self,
        purpose: ReadPurpose,
        id: &str,
        recorded: &PropertyMap,
    ) -> ProviderResult<Option<RemoteObject>> {
        let recorded = Arc::new(recorded.clone());
        let request = ReadRequest {
            urn: self.urn.clone(),
            id: id.into(),
            purpose,
            inputs: recorded.clone(),
            outputs: recorded,
            timeout: 0.0,
        };
        self.provider.read(request).await
    }

    async fn refresh(&self, old: &RemoteObject) -> Option<RemoteObject> {
        self.read(ReadPurpose::Refresh, "id", &old.outputs).await.unwrap()
    }

    async fn delete(&self, old: &RemoteObject) -> ProviderResult<()> {
        let recorded = Arc::new(old.outputs.clone());
        let request = DeleteRequest {
            urn: self.urn.clone(),
            id: "id".into(),
            inputs: recorded.clone(),
            outputs: recorded,
            timeout: 0.0,
        };
        self.provider.delete(request).await
    }
}
