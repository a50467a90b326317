//! Plays the engine against one provider.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_host_tf::{Options, TerraformLauncher};
use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, InvokeRequest,
    PackageDeclaration, PackageSpec, ProviderResult, ReadPurpose, ReadRequest, RemoteObject,
    UpdateRequest,
};
use plumb_ports::{Launcher, Log, LogMessage, Monitor, Provider, RunContext, Schemas};
use plumb_schema::PackageSchema;
use plumb_testkit::{Json, Sandbox, json, tools};
use plumb_value::{PropertyMap, Urn, Value};
use tokio::sync::mpsc::UnboundedReceiver;

/// In `json`, `"?"` is an unknown and `{"secret": ..}` a secret.
pub fn properties(json: Json) -> PropertyMap {
    fn mark(value: &mut Value) {
        value.for_each_child_mut(mark);
        if value.as_str() == Some("?") {
            *value = Value::Unknown;
        } else if let Some(hidden) = value.as_object().and_then(|map| map.get("secret")) {
            *value = hidden.clone().into_secret();
        }
    }
    let mut value = plumb_value::json::from_plain(&json);
    mark(&mut value);
    value.as_object().unwrap().clone()
}

pub fn sandbox() -> Sandbox {
    Sandbox::new("plumb")
}

pub fn launcher(sandbox: &Sandbox) -> TerraformLauncher {
    let mirrors = vec![sandbox.path("mirror"), tools::terraform_mirror()];
    TerraformLauncher::new(Options {
        mirrors,
        project_dir: sandbox.project(),
        provider_logs: false,
    })
}

pub async fn resolve(sandbox: &Sandbox, parameters: &[&str]) -> Result<PackageSpec, Diagnostic> {
    let parameters = parameters.iter().map(|parameter| (*parameter).to_owned()).collect();
    let declaration = PackageDeclaration { parameters, ..PackageDeclaration::default() };
    launcher(sandbox).resolve(&declaration, &Log::channel().0).await
}

/// `Id` in the package `random` is `random:index/id:Id`.
fn token(package: &str, member: &str) -> String {
    format!("{package}:index/{}{}:{member}", member[..1].to_lowercase(), &member[1..])
}

fn urn(type_token: &str) -> Urn {
    format!("urn:pulumi:dev::demo::{type_token}::thing").parse().unwrap()
}

/// A resource as the state would hold it.
#[derive(Clone, Debug)]
pub struct Stored {
    pub urn: Urn,
    pub id: String,
    pub inputs: PropertyMap,
    pub outputs: PropertyMap,
}

impl Stored {
    pub fn text(&self, output: &str) -> &str {
        self.outputs[output].reveal().as_str().unwrap()
    }

    pub fn with(&self, object: RemoteObject) -> Stored {
        Stored {
            urn: self.urn.clone(),
            id: object.id.unwrap_or_default(),
            inputs: object.inputs.unwrap_or(self.inputs.clone()),
            outputs: object.outputs,
        }
    }
}

pub struct Harness {
    pub sandbox: Sandbox,
    pub provider: Arc<dyn Provider>,
    package: String,
    log: UnboundedReceiver<LogMessage>,
}

impl Harness {
    pub async fn real(name: &str) -> Self {
        let harness = Harness::launch(sandbox(), &tools::terraform_source(name)).await;
        harness.configure(json!({})).await.unwrap();
        harness
    }

    pub async fn launch(sandbox: Sandbox, source: &str) -> Self {
        let (sender, log) = Log::channel();
        let spec = resolve(&sandbox, &[source]).await.unwrap();
        let provider = launcher(&sandbox).launch(&spec, &sender).await.unwrap();
        Harness { sandbox, provider, package: spec.package().to_owned(), log }
    }

    pub async fn configure(&self, config: Json) -> ProviderResult<PropertyMap> {
        let urn = urn(&format!("pulumi:providers:{}", self.package));
        let inputs = Arc::new(properties(config));
        let request =
            CheckRequest { urn: urn.clone(), old_inputs: None, inputs, random_seed: [0; 32] };
        let checked = self.provider.check_config(request).await?;
        self.provider
            .configure(ConfigureRequest { urn, id: None, inputs: checked.clone().into() })
            .await?;
        Ok(checked)
    }

    /// A resource that does not exist yet, with checked inputs.
    pub async fn check(&self, member: &str, inputs: Json) -> ProviderResult<Stored> {
        let urn = urn(&token(&self.package, member));
        let inputs = self.checked(&urn, None, inputs).await?;
        Ok(Stored { urn, id: String::new(), inputs, outputs: PropertyMap::new() })
    }

    async fn checked(
        &self,
        urn: &Urn,
        old: Option<&PropertyMap>,
        inputs: Json,
    ) -> ProviderResult<PropertyMap> {
        let (old_inputs, inputs) = (old.cloned().map(Arc::new), properties(inputs).into());
        self.provider
            .check(CheckRequest { urn: urn.clone(), old_inputs, inputs, random_seed: [0xab; 32] })
            .await
    }

    pub fn creation(new: &Stored, preview: bool) -> CreateRequest {
        CreateRequest {
            urn: new.urn.clone(),
            inputs: new.inputs.clone().into(),
            timeout: 0.0,
            preview,
        }
    }

    pub async fn preview(&self, member: &str, inputs: Json) -> ProviderResult<PropertyMap> {
        let new = self.check(member, inputs).await?;
        Ok(self.provider.create(Harness::creation(&new, true)).await?.outputs)
    }

    pub async fn create(&self, member: &str, inputs: Json) -> ProviderResult<Stored> {
        let new = self.check(member, inputs).await?;
        Ok(new.with(self.provider.create(Harness::creation(&new, false)).await?))
    }

    pub async fn change(&self, old: &Stored, inputs: Json) -> DiffRequest {
        DiffRequest {
            urn: old.urn.clone(),
            id: old.id.clone(),
            old_inputs: old.inputs.clone().into(),
            old_outputs: old.outputs.clone().into(),
            inputs: self.checked(&old.urn, Some(&old.inputs), inputs).await.unwrap().into(),
            ignore_changes: Vec::new(),
        }
    }

    pub async fn diff(&self, old: &Stored, inputs: Json) -> Diff {
        self.provider.diff(self.change(old, inputs).await).await.unwrap()
    }

    /// The detailed diff as text, with `!` after a path that forces a replacement.
    pub async fn changes(&self, old: &Stored, inputs: Json) -> String {
        let diff = self.diff(old, inputs).await;
        let entries = diff.detailed.unwrap().into_iter();
        let entries: Vec<String> = entries
            .map(|(path, entry)| {
                format!("{:?} {path}{}", entry.kind, if entry.replace { "!" } else { "" })
            })
            .collect();
        assert_eq!(diff.changed, Some(!entries.is_empty()));
        entries.join(", ")
    }

    pub async fn update(&self, old: &Stored, inputs: Json) -> ProviderResult<Stored> {
        let change = self.change(old, inputs).await;
        let new = Stored { inputs: (*change.inputs).clone(), ..old.clone() };
        self.provider.diff(change.clone()).await?;
        Ok(new.with(
            self.provider.update(UpdateRequest { change, timeout: 0.0, preview: false }).await?,
        ))
    }

    pub fn deletion(old: &Stored) -> DeleteRequest {
        let Stored { urn, id, inputs, outputs } = old.clone();
        DeleteRequest { urn, id, inputs: inputs.into(), outputs: outputs.into(), timeout: 0.0 }
    }

    pub async fn delete(&self, old: &Stored) -> ProviderResult<()> {
        self.provider.delete(Harness::deletion(old)).await
    }

    pub async fn read(&self, old: &Stored, purpose: ReadPurpose) -> ProviderResult<Option<Stored>> {
        let Stored { urn, id, inputs, outputs } = old.clone();
        let request = ReadRequest {
            urn,
            id,
            purpose,
            inputs: inputs.into(),
            outputs: outputs.into(),
            timeout: 0.0,
        };
        Ok(self.provider.read(request).await?.map(|object| old.with(object)))
    }

    pub async fn refresh(&self, old: &Stored) -> Option<Stored> {
        self.read(old, ReadPurpose::Refresh).await.unwrap()
    }

    pub async fn by_id(
        &self,
        member: &str,
        id: &str,
        purpose: ReadPurpose,
    ) -> ProviderResult<Option<Stored>> {
        let urn = urn(&token(&self.package, member));
        self.read(
            &Stored { urn, id: id.into(), inputs: PropertyMap::new(), outputs: PropertyMap::new() },
            purpose,
        )
        .await
    }

    pub async fn invoke(&self, member: &str, arguments: Json) -> ProviderResult<PropertyMap> {
        self.call(token(&self.package, member), arguments).await
    }

    pub async fn call(&self, token: String, arguments: Json) -> ProviderResult<PropertyMap> {
        let arguments = properties(arguments);
        let (monitor, log) = (Monitor::channel().0, Log::channel().0);
        let context =
            RunContext { settings: Arc::default(), monitor, log, schemas: Arc::new(NoSchemas) };
        self.provider
            .invoke(InvokeRequest { token, arguments, is_method: false, preview: false }, &context)
            .await
    }

    /// Those since the last call.
    pub fn warnings(&mut self) -> Vec<Diagnostic> {
        let diagnostic = |message| {
            if let LogMessage::Diagnostic(diagnostic) = message { Some(diagnostic) } else { None }
        };
        std::iter::from_fn(|| self.log.try_recv().ok()).filter_map(diagnostic).collect()
    }
}

struct NoSchemas;

#[async_trait]
impl Schemas for NoSchemas {
    async fn schema(&self, _package: &PackageSpec) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        Err(Diagnostic::error("a Terraform provider needs no other package"))
    }
}
