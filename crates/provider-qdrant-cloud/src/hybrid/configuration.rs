//! How the vendor's components are installed in a hybrid environment.

use plumb_provider_sdk::{Check, Choice, Data, Document};
use serde_json::Value as Json;

use crate::kubernetes::{KeyValue, Toleration};
use crate::wire;

const SETTINGS: &str = "advancedOperatorSettings";

#[derive(Clone, Data)]
#[data(blocks, check = Self::check)]
pub struct EnvironmentConfiguration {
    /// The Kubernetes namespace of the components.
    #[field(replace, min = 1, max = 253)]
    namespace: String,
    /// The proxy for HTTP.
    #[field(defaulted)]
    http_proxy_url: Option<String>,
    /// The proxy for HTTPS.
    #[field(defaulted)]
    https_proxy_url: Option<String>,
    /// Hosts that are reached without a proxy.
    #[field(defaulted, exact, set)]
    no_proxy_configs: Vec<String>,
    /// Where images come from.
    #[field(defaulted)]
    container_registry_url: Option<String>,
    /// Where Helm charts come from.
    #[field(defaulted)]
    chart_repository_url: Option<String>,
    /// The Kubernetes secret with the registry's credentials.
    #[field(defaulted)]
    registry_secret_name: Option<String>,
    /// Further certificate authorities to trust.
    #[field(defaulted)]
    ca_certificates: Option<String>,
    /// The default storage class of databases.
    #[field(defaulted)]
    database_storage_class: Option<String>,
    /// The default storage class of snapshots.
    #[field(defaulted)]
    snapshot_storage_class: Option<String>,
    /// The default volume snapshot class.
    #[field(defaulted)]
    volume_snapshot_storage_class: Option<String>,
    /// How much the components log.
    #[field(defaulted)]
    log_level: Option<EnvironmentLogLevel>,
    /// The operator's settings, as a YAML or JSON mapping.
    #[field(defaulted)]
    advanced_operator_settings: Option<Document>,
    /// Labels that a node must have to run the components.
    #[field(defaulted, exact, set, max = 10, pulumi = "nodeSelectors")]
    node_selector: Vec<KeyValue>,
    /// Taints that the components tolerate.
    #[field(defaulted, exact, set)]
    tolerations: Vec<Toleration>,
    /// Labels of the components.
    #[field(defaulted, exact, set, max = 10)]
    control_plane_labels: Vec<KeyValue>,
    /// When the configuration last changed.
    #[field(output)]
    last_modified_at: String,
}

/// The operator's settings are text here, and a `Struct` in the API.
impl EnvironmentConfiguration {
    fn check(&self, check: &mut Check) {
        let is_mapping = self.settings().is_none_or(|settings| settings.is_object());
        check.require(is_mapping, &["advanced_operator_settings"], "must hold a mapping");
    }

    fn settings(&self) -> Option<Json> {
        let value = self.advanced_operator_settings.as_ref()?.parse()?;
        let json: Json = serde_json::from_str(&plumb_value::json::to_revealed_text(&value)).ok()?;
        (!json.is_null()).then_some(json)
    }

    pub fn reshape_request(&self, request: &mut Json) {
        wire::take(request, SETTINGS);
        if let Some(settings) = self.settings() {
            request[SETTINGS] = settings;
        }
    }

    pub fn reshape_answer(answer: &mut Json) {
        let mut settings = wire::take(answer, SETTINGS);
        if settings.is_object() {
            restore_integers(&mut settings);
            settings.sort_all_objects();
            answer[SETTINGS] = format!("{settings:#}\n").into();
        }
    }
}

/// A `Struct` has only doubles.
fn restore_integers(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(restore_integers),
        Json::Object(map) => map.values_mut().for_each(restore_integers),
        _ => {
            if let Some(whole) = json.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 9e15) {
                *json = (whole as i64).into();
            }
        }
    }
}

#[derive(Clone, Copy, Choice)]
#[choice(
    case = "SCREAMING_SNAKE_CASE",
    prefix = "HYBRID_CLOUD_ENVIRONMENT_CONFIGURATION_LOG_LEVEL_"
)]
enum EnvironmentLogLevel {
    Debug = 1,
    Info = 2,
    Warn = 3,
    Error = 4,
}
