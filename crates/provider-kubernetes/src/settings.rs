//! The provider's configuration.

use std::str::FromStr;

use plumb_diag::Diagnostic;
use plumb_provider_sdk::{Data, Error, Result};
use plumb_value::{PropertyMap, PropertyPath, Urn, Value};

use crate::cluster::is_inline;
use crate::tree::{at, text_at};

/// The cluster to manage, and how.
#[derive(Data, Default)]
pub struct Settings {
    /// A kubeconfig, or the path of one. By default, the files of `KUBECONFIG`, or `~/.kube/config`.
    pub(crate) kubeconfig: Option<Value>,
    /// The kubeconfig's context to use, in place of its current one.
    pub(crate) context: Option<String>,
    /// The kubeconfig's cluster to use, in place of the context's.
    pub(crate) cluster: Option<String>,
    /// The namespace of whatever names none. By default, the context's.
    pub(crate) namespace: Option<String>,
    /// While this stays the same, no other setting replaces the provider and its resources.
    pub(crate) cluster_identifier: Option<String>,
    /// Takes the objects of an unreachable cluster for deleted.
    #[field(env = "PULUMI_K8S_DELETE_UNREACHABLE", default = false)]
    pub(crate) delete_unreachable: bool,
    /// Leaves the resources of an unreachable cluster as they are.
    #[field(env = "PULUMI_K8S_SKIP_UPDATE_UNREACHABLE", default = false)]
    pub(crate) skip_update_unreachable: bool,
    /// Updates a ConfigMap whose data changes, instead of replacing it.
    #[field(env = "PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE", default = false)]
    pub(crate) enable_config_map_mutable: bool,
    /// Updates a Secret whose data changes, instead of replacing it.
    #[field(env = "PULUMI_K8S_ENABLE_SECRET_MUTABLE", default = false)]
    pub(crate) enable_secret_mutable: bool,
    /// Takes fields over from their other managers.
    #[field(env = "PULUMI_K8S_ENABLE_PATCH_FORCE", default = false)]
    pub(crate) enable_patch_force: bool,
    /// Lets a create take over an object that already exists.
    #[field(env = "PULUMI_K8S_UPSERT_EXISTING_OBJECTS", default = false)]
    pub(crate) upsert_existing_objects: bool,
    /// Must be true: there is no client-side apply.
    #[field(env = "PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY", default = true)]
    pub(crate) enable_server_side_apply: bool,
    /// Hides the server's warnings about deprecated APIs.
    #[field(env = "PULUMI_K8S_SUPPRESS_DEPRECATION_WARNINGS", default = false)]
    pub(crate) suppress_deprecation_warnings: bool,
    /// Has no effect, since releases run their hooks.
    #[field(env = "PULUMI_K8S_SUPPRESS_HELM_HOOK_WARNINGS", default = false)]
    pub(crate) suppress_helm_hook_warnings: bool,
    /// Refuses the default provider, and one without `kubeconfig` and `context`.
    #[field(default = false)]
    pub(crate) strict_mode: bool,
    pub(crate) helm_release_settings: Option<HelmReleaseSettings>,
    pub(crate) kube_client_settings: Option<KubeClientSettings>,
    #[field(refused = "this provider only deploys to a cluster; use Pulumi's to render files")]
    pub(crate) render_yaml_to_directory: Option<String>,
    /// Must be false, since it belongs to `renderYamlToDirectory`.
    #[field(default = false)]
    pub(crate) always_render: bool,
}

/// Where Helm keeps releases and its own files.
#[derive(Data, Clone, Default)]
pub(crate) struct HelmReleaseSettings {
    /// `secret`, `configmap`, `memory` or `sql`. Or `PULUMI_K8S_HELM_DRIVER`.
    pub driver: Option<String>,
    /// Or `PULUMI_K8S_HELM_PLUGINS_PATH`.
    pub plugins_path: Option<String>,
    /// Or `PULUMI_K8S_HELM_REGISTRY_CONFIG_PATH`.
    pub registry_config_path: Option<String>,
    /// Or `PULUMI_K8S_HELM_REPOSITORY_CACHE`.
    pub repository_cache: Option<String>,
    /// Or `PULUMI_K8S_HELM_REPOSITORY_CONFIG_PATH`.
    pub repository_config_path: Option<String>,
}

/// Limits on requests to the API server.
#[derive(Data, Clone, Copy, Default)]
pub(crate) struct KubeClientSettings {
    /// Requests that may go at once before `qps` applies; 120 if unset. Or `PULUMI_K8S_CLIENT_BURST`.
    pub burst: Option<u32>,
    /// Requests a second. If unset, the server sets the pace. Or `PULUMI_K8S_CLIENT_QPS`.
    pub qps: Option<f64>,
    /// Seconds for one request; 32 if unset. Or `PULUMI_K8S_CLIENT_TIMEOUT`.
    pub timeout: Option<u32>,
}

impl Settings {
    /// Fills the nested settings from their variables.
    pub(crate) fn with_environment(mut self) -> Result<Self> {
        let helm = self.helm_release_settings.get_or_insert_default();
        inherit(&mut helm.driver, "PULUMI_K8S_HELM_DRIVER")?;
        inherit(&mut helm.plugins_path, "PULUMI_K8S_HELM_PLUGINS_PATH")?;
        inherit(&mut helm.registry_config_path, "PULUMI_K8S_HELM_REGISTRY_CONFIG_PATH")?;
        inherit(&mut helm.repository_cache, "PULUMI_K8S_HELM_REPOSITORY_CACHE")?;
        inherit(&mut helm.repository_config_path, "PULUMI_K8S_HELM_REPOSITORY_CONFIG_PATH")?;
        let client = self.kube_client_settings.get_or_insert_default();
        inherit(&mut client.burst, "PULUMI_K8S_CLIENT_BURST")?;
        inherit(&mut client.qps, "PULUMI_K8S_CLIENT_QPS")?;
        inherit(&mut client.timeout, "PULUMI_K8S_CLIENT_TIMEOUT")?;
        if !self.enable_server_side_apply {
            return Err(Error::new("`enableServerSideApply` is false, but this provider has no client-side apply")
                .with_hint("remove the setting; objects that were applied client-side are taken over at their next update"));
        }
        if self.always_render {
            return Err(Error::new(
                "`alwaysRender` needs `renderYamlToDirectory`, which this provider lacks",
            ));
        }
        Ok(self)
    }

    pub(crate) fn helm(&self) -> HelmReleaseSettings {
        self.helm_release_settings.clone().unwrap_or_default()
    }

    pub(crate) fn client(&self) -> KubeClientSettings {
        self.kube_client_settings.unwrap_or_default()
    }
}

/// A kubeconfig holds credentials, so the state keeps it secret. A path stays readable.
pub(crate) fn hide_kubeconfig(settings: &mut PropertyMap) {
    if let Some(kubeconfig) = settings.get_mut("kubeconfig") {
        let is_whole =
            kubeconfig.as_object().is_some() || kubeconfig.as_str().is_some_and(is_inline);
        *kubeconfig = std::mem::take(kubeconfig).secret_if(is_whole);
    }
}

pub(crate) fn strict_mode_problems(urn: &Urn, settings: &PropertyMap) -> Vec<Diagnostic> {
    let is_strict = at(settings, &["strictMode"]).map(Value::reveal) == Some(&Value::Bool(true))
        || text_at(settings, &["strictMode"]) == Some("true");
    if !is_strict {
        return Vec::new();
    } else if urn.is_default_provider() {
        let problem = Diagnostic::error("`strictMode` forbids the default provider");
        return vec![
            problem.with_hint("give each resource a provider with `kubeconfig` and `context`"),
        ];
    }
    let is_missing =
        |key: &&str| at(settings, &[key]).is_none_or(|it| it.reveal().as_str() == Some(""));
    let problem = |key| {
        Diagnostic::error(format!("`strictMode` needs the setting `{key}`"))
            .for_path(PropertyPath::key(key))
    };
    ["kubeconfig", "context"].into_iter().filter(is_missing).map(problem).collect()
}

/// A variable that is set and not empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn inherit<T: FromStr>(setting: &mut Option<T>, name: &str) -> Result<()> {
    if let (None, Some(text)) = (&setting, variable(name)) {
        let unreadable = |_| Error::new(format!("{name} is `{text}`, which is not a valid number"));
        *setting = Some(text.parse().map_err(unreadable)?);
    }
    Ok(())
}
