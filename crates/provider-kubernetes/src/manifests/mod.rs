//! YAML manifests as resources: the components of `yaml/v2`, and the function that the SDKs' older
//! components call.

mod glob;
mod order;
mod sources;

use async_trait::async_trait;
use futures_util::future::join_all;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::ProviderResult;
use plumb_provider_sdk::{
    Child, Component, Context, Data, DataSource, Description, Error, Package, Parent, Registered,
    Result,
};
use plumb_value::{PropertyMap, Value};

use self::sources::Manifest;
use crate::tree::{self, at, text_at};
use crate::{Kubernetes, documents, objects};

pub(crate) fn register(package: Package<Kubernetes>) -> Package<Kubernetes> {
    package
        .component::<ConfigFile>(Description::new("yaml/v2:ConfigFile"), Manifests)
        .component::<ConfigGroup>(Description::new("yaml/v2:ConfigGroup"), Manifests)
        .data_source::<Decode>()
}

/// The objects of one YAML file, each as a resource.
#[derive(Data)]
struct ConfigFile {
    /// A path, or an HTTP address.
    file: String,
    #[field(flatten)]
    common: Common,
}

/// The objects of several YAML files, texts and values, each as a resource.
#[derive(Data)]
struct ConfigGroup {
    /// Paths, patterns such as `manifests/*.yaml`, and HTTP addresses.
    files: Vec<String>,
    /// YAML documents.
    yaml: Option<String>,
    /// Objects, as values.
    objs: Vec<Value>,
    #[field(flatten)]
    common: Common,
}

#[derive(Data)]
struct Common {
    /// What the resources' names start with. By default, the component's name.
    #[field(exact)]
    resource_prefix: Option<String>,
    /// Waits for no object to be ready.
    skip_await: Option<bool>,
    /// The objects' resources.
    #[field(output)]
    resources: Vec<Value>,
}

struct Manifests;

#[async_trait]
impl Component<Kubernetes> for Manifests {
    async fn construct(
        &self,
        provider: &Kubernetes,
        inputs: PropertyMap,
        parent: &Parent,
        cx: &Context,
    ) -> ProviderResult<PropertyMap> {
        let outputs = |resources| PropertyMap::from([("resources".to_owned(), resources)]);
        let Some(mut manifests) = sources::gather(&inputs, cx).await? else {
            cx.warn("its objects depend on a value that is not known yet, so this preview leaves them out");
            return Ok(outputs(Value::Unknown));
        };
        place(provider, &mut manifests, parent.is_preview(), cx).await?;
        let prefix = at(&inputs, &["resourcePrefix"])
            .and_then(|it| it.reveal().as_str())
            .unwrap_or(parent.name());
        let skips_await =
            at(&inputs, &["skipAwait"]).map(Value::reveal) == Some(&Value::Bool(true));
        let (mut registered, mut resources) =
            (vec![None::<Registered>; manifests.len()], Vec::new());
        for stage in order::stages(&manifests)? {
            let children = stage.iter().map(|(index, needs)| {
                let needs =
                    needs.iter().filter_map(|need| Some(registered[*need].as_ref()?.urn.clone()));
                parent.register(child(&manifests[*index], prefix, skips_await).depends_on(needs))
            });
            // Every call is waited for, so that none is dropped half done.
            for ((index, _), outcome) in stage.iter().zip(join_all(children).await) {
                resources.push(registered[*index].insert(outcome?).reference());
            }
        }
        Ok(outputs(resources.into()))
    }
}

/// Gives the default namespace to each object that needs one, since it is part of the resource's name.
async fn place(
    provider: &Kubernetes,
    manifests: &mut [Manifest],
    is_preview: bool,
    cx: &Context,
) -> ProviderResult<()> {
    manifests.iter().for_each(|manifest| provider.definitions.declare(&manifest.object));
    let default = provider.known_namespace();
    for manifest in manifests.iter_mut().filter(|manifest| manifest.namespace.is_none()) {
        let Manifest { api_version, kind, name, .. } = &*manifest;
        let scope = provider.is_namespaced(api_version, kind).await?;
        if scope == Some(false) {
            continue;
        }
        // Outside a preview, a guess would rename the resource and so delete its object.
        if scope.is_none() || default.is_none() {
            match provider.cluster().await {
                Err(error) if is_preview && error.is_unreachable() => cx.warn(format!("the namespace of {kind} {name} is a guess: {error}")),
                Err(error) => return Err(error.doing(format!("tell the namespace of {kind} {name}")).into()),
                Ok(_) => cx.info(format!("the cluster does not serve the kind {kind} yet, so {name} is taken to be namespaced")),
            }
        }
        let namespace = default.clone().unwrap_or_else(|| provider.namespace());
        tree::set(&mut manifest.object, &["metadata", "namespace"], namespace.as_str());
        manifest.namespace = Some(namespace);
    }
    Ok(())
}

fn child(manifest: &Manifest, prefix: &str, skips_await: bool) -> Child {
    let mut object = manifest.object.clone();
    if skips_await {
        tree::set(&mut object, &["metadata", "annotations", "pulumi.com/skipAwait"], "true");
    }
    let name =
        if prefix.is_empty() { manifest.id() } else { format!("{prefix}:{}", manifest.id()) };
    Child::new(objects::token_of(&manifest.api_version, &manifest.kind), name, object)
}

/// The objects in a YAML text.
#[derive(Data)]
struct Decode {
    text: String,
    /// For each namespaced object that names none.
    default_namespace: Option<String>,
    #[field(output)]
    result: Vec<Value>,
}

impl DataSource for Decode {
    type Provider = Kubernetes;

    fn describe() -> Description {
        Description::new("yaml:decode")
    }

    async fn read(self, provider: &Kubernetes, cx: &Context) -> Result<Self> {
        let mut result = Vec::new();
        for document in documents::parse("text", &self.text)
            .map_err(|problems: Diagnostics| Error::new(problems))?
        {
            let mut object = document.value.as_object().cloned().unwrap_or_default();
            let (Some(api_version), Some(kind)) =
                (text_at(&object, &["apiVersion"]), text_at(&object, &["kind"]))
            else {
                cx.warn(format!(
                    "the document at line {} is left out, since it lacks `apiVersion` or `kind`",
                    document.line
                ));
                continue;
            };
            if let Some(namespace) = self.default_namespace.as_deref().filter(|it| !it.is_empty())
                && text_at(&object, &["metadata", "namespace"]).is_none()
                && provider
                    .is_namespaced(api_version, kind)
                    .await
                    .map_err(|it| Error::new(Diagnostic::from(it)))?
                    != Some(false)
            {
                tree::set(&mut object, &["metadata", "namespace"], namespace);
            }
            result.push(object.into());
        }
        Ok(Decode { result, ..self })
    }
}
