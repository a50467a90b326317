//! `kubernetes:helm.sh/v3:Release`, which drives the real `helm`.

mod afterwards;
mod binary;
mod chart;
mod check;
mod diff;
mod download;
mod hidden;
mod live;
mod progress;
mod read;
mod schema;
mod spec;
mod state;
mod values;
mod write;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, ProviderResult, ReadPurpose,
    ReadRequest, RemoteObject, UpdateRequest,
};
use plumb_provider_sdk::{Context, Description, Package, RawResource};
use plumb_value::PropertyMap;

use self::binary::Call;
use self::chart::Charts;
use self::spec::Spec;
use self::write::Write;
use crate::Kubernetes;
use crate::cluster::ApiError;

pub(crate) fn register(package: Package<Kubernetes>) -> Package<Kubernetes> {
    let description = Description::new("helm.sh/v3:Release");
    package.raw_resource::<schema::Release>(description, Releases::default())
}

#[derive(Default)]
struct Releases {
    charts: Charts,
}

/// What one operation needs to run `helm`.
struct Helm<'a> {
    provider: &'a Kubernetes,
    charts: &'a Charts,
    cx: &'a Context,
}

impl Helm<'_> {
    /// A command that needs no cluster.
    fn call(&self, words: &[&str]) -> Call {
        let (helm, client) = (self.provider.settings.helm(), self.provider.settings.client());
        let variables = [
            ("HELM_DRIVER", helm.driver.or(Some("secret".into()))),
            ("HELM_PLUGINS", helm.plugins_path),
            ("HELM_REGISTRY_CONFIG", helm.registry_config_path),
            ("HELM_REPOSITORY_CACHE", helm.repository_cache),
            ("HELM_REPOSITORY_CONFIG", helm.repository_config_path),
            ("HELM_BURST_LIMIT", client.burst.map(|burst| burst.to_string())),
            ("HELM_QPS", client.qps.map(|qps| qps.to_string())),
        ];
        let set = variables.into_iter().filter_map(|(name, value)| Some((name, value?)));
        set.fold(Call::new(words), |call, (name, value)| call.variable(name, value))
    }

    /// A command whose first operand is the release's name, in the provider's cluster.
    async fn on_release(&self, words: &[&str], spec: Spec<'_>) -> Result<Call, Diagnostic> {
        let kubeconfig = self.provider.cluster().await?.target().to_text();
        let call = self.call(words).variable("HELM_NAMESPACE", spec.text("namespace"));
        call.operand(spec.text("name")).hidden_file("KUBECONFIG", &kubeconfig)
    }

    /// Why the cluster is out of reach, if it is and a setting `asks` to carry on regardless.
    async fn excused(&self, asks: bool) -> Option<ApiError> {
        if asks {
            self.provider.cluster().await.err().filter(ApiError::is_unreachable)
        } else {
            None
        }
    }
}

fn during(action: &str, mut problem: Diagnostic) -> Diagnostic {
    problem.message = format!("{action}: {}", problem.message);
    problem
}

fn previewed(inputs: &PropertyMap) -> RemoteObject {
    RemoteObject { outputs: state::previewed(inputs), ..RemoteObject::default() }
}

impl Releases {
    fn helm<'a>(&'a self, provider: &'a Kubernetes, cx: &'a Context) -> Helm<'a> {
        Helm { provider, charts: &self.charts, cx }
    }
}

#[async_trait]
impl RawResource<Kubernetes> for Releases {
    async fn prepare(
        &self,
        provider: &Kubernetes,
        request: CheckRequest,
        cx: &Context,
    ) -> ProviderResult<PropertyMap> {
        let helm = self.helm(provider, cx);
        if let Some(old) = request.old_inputs.as_deref().filter(|old| !old.is_empty())
            && let Some(cause) = helm.excused(provider.settings.skip_update_unreachable).await
        {
            cx.warn(format!(
                "the release stays as it is, as `skipUpdateUnreachable` asks: {cause}"
            ));
            return Ok(old.clone());
        }
        Ok(check::check(&helm, &request).await?)
    }

    async fn diff(
        &self,
        _: &Kubernetes,
        request: DiffRequest,
        cx: &Context,
    ) -> ProviderResult<Diff> {
        let (diff, installed) =
            (diff::diff(&request), Spec(&request.old_outputs).text(state::DIGEST));
        if diff.changed == Some(false)
            && !installed.is_empty()
            && chart::digest(Spec(&request.inputs)).await.is_some_and(|now| now != installed)
        {
            cx.warn(
                "the chart's files have changed but its version has not, so no upgrade is planned",
            );
        }
        Ok(diff)
    }

    async fn create(
        &self,
        provider: &Kubernetes,
        request: CreateRequest,
        cx: &Context,
    ) -> ProviderResult<RemoteObject> {
        if request.preview {
            return Ok(previewed(&request.inputs));
        }
        let (helm, spec) = (&self.helm(provider, cx), Spec(&request.inputs));
        Write { helm, spec, old: None, timeout: request.timeout }.run().await
    }

    async fn read(
        &self,
        provider: &Kubernetes,
        request: ReadRequest,
        cx: &Context,
    ) -> ProviderResult<Option<RemoteObject>> {
        let (helm, settings) = (self.helm(provider, cx), &provider.settings);
        let asks = settings.delete_unreachable || settings.skip_update_unreachable;
        match helm.excused(asks && request.purpose == ReadPurpose::Refresh).await {
            Some(cause) if settings.delete_unreachable => {
                cx.warn(format!(
                    "the release counts as gone, as `deleteUnreachable` asks: {cause}"
                ));
                Ok(None)
            }
            Some(cause) => {
                cx.warn(format!(
                    "the release was not read, as `skipUpdateUnreachable` asks: {cause}"
                ));
                let (outputs, inputs) = (&*request.outputs, &*request.inputs);
                let (outputs, inputs) = (outputs.clone(), Some(inputs.clone()));
                Ok(Some(RemoteObject {
                    id: Some(request.id),
                    outputs,
                    inputs,
                    ..Default::default()
                }))
            }
            None => read::read(&helm, &request).await.map_err(|problem| {
                during(&format!("cannot read the release `{}`", request.id), problem).into()
            }),
        }
    }

    async fn update(
        &self,
        provider: &Kubernetes,
        request: UpdateRequest,
        cx: &Context,
    ) -> ProviderResult<RemoteObject> {
        let DiffRequest { inputs, old_outputs, .. } = &request.change;
        if request.preview {
            return Ok(previewed(inputs));
        }
        let (helm, old) = (&self.helm(provider, cx), Some(Spec(old_outputs)));
        Write { helm, spec: Spec(inputs), old, timeout: request.timeout }.run().await
    }

    async fn delete(
        &self,
        provider: &Kubernetes,
        request: DeleteRequest,
        cx: &Context,
    ) -> ProviderResult<()> {
        write::uninstall(&self.helm(provider, cx), &request).await.map_err(|problem| {
            during(&format!("cannot uninstall the release `{}`", request.id), problem).into()
        })
    }
}
