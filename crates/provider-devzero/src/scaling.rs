//! How a rule changes the number of a workload's replicas: by an autoscaler of DevZero's, or by KEDA.

use std::collections::BTreeMap;

use plumb_provider_sdk::{Choice, Data};

/// A horizontal autoscaler.
#[derive(Clone, Data)]
#[data(name = "HPARuleConfig")]
pub(crate) struct HpaRule {
    /// Whether it acts.
    #[field(terraform_default = false)]
    enabled: Option<bool>,
    /// The fewest replicas.
    min_replicas: Option<i32>,
    /// The most replicas.
    max_replicas: Option<i32>,
    /// The largest change in one step.
    max_replica_change_percent: Option<f32>,
    /// The least time between two reductions.
    scale_down_cooldown_seconds: Option<i32>,
    /// A formula that combines the metrics.
    composite_formula: Option<String>,
    metrics: Vec<HpaMetric>,
    fallback: Option<HpaFallback>,
    behavior: Option<HpaBehavior>,
    #[field(refused = "the server ignores it; use `hpaRule.metrics`")]
    target_utilization: Option<f32>,
    #[field(refused = "the server ignores it; use `hpaRule.metrics`")]
    target_memory_utilization: Option<f32>,
    #[field(refused = "the server ignores it; use `hpaRule.metrics`")]
    primary_metric: Option<String>,
}

/// Something that replicas are counted by.
#[derive(Clone, Data)]
#[data(name = "HPAMetricTrigger")]
struct HpaMetric {
    /// Such as `CPU`, `Memory` or `prometheus`.
    r#type: String,
    /// The share to aim at, as a decimal.
    target_utilization: Option<String>,
    /// The amount to aim at.
    target_value: Option<String>,
    /// Its weight in the composite formula.
    weight: Option<String>,
    /// Settings of the metric's source.
    metadata: BTreeMap<String, String>,
    /// The Prometheus server.
    server_address: Option<String>,
    /// The Prometheus query.
    query: Option<String>,
    /// The connector that has the source's address and credentials.
    connector_id: Option<String>,
}

/// What happens while metrics are missing.
#[derive(Clone, Data)]
#[data(name = "HPAFallback")]
struct HpaFallback {
    /// The replicas to run.
    replicas: i32,
    /// Such as `static` or `currentReplicasIfHigher`.
    behavior: Option<String>,
    /// The failures in a row after which it applies.
    failure_threshold: Option<i32>,
}

/// How fast replicas come and go.
#[derive(Clone, Data)]
#[data(name = "HPABehavior")]
struct HpaBehavior {
    scale_up: Option<HpaScalingRules>,
    scale_down: Option<HpaScalingRules>,
}

/// The limits on scaling in one direction.
#[derive(Clone, Data)]
#[data(name = "HPAScalingRules")]
struct HpaScalingRules {
    /// How long a recommendation must hold.
    stabilization_window_seconds: Option<i32>,
    select_policy: Option<SelectPolicy>,
    policies: Vec<HpaScalingPolicy>,
}

/// Which of several policies counts.
#[derive(Clone, Copy, Choice)]
#[choice(case = "PascalCase")]
enum SelectPolicy {
    Max,
    Min,
    Disabled,
}

/// The largest change in a period.
#[derive(Clone, Data)]
#[data(name = "HPAScalingPolicy")]
struct HpaScalingPolicy {
    r#type: ScalingUnit,
    /// The change.
    value: i32,
    /// The period.
    period_seconds: i32,
}

/// What a change is counted in.
#[derive(Clone, Copy, Choice)]
#[choice(case = "PascalCase")]
enum ScalingUnit {
    Pods,
    Percent,
}

/// A KEDA `ScaledObject`, which the agent keeps in place of an autoscaler of its own.
#[derive(Clone, Data)]
pub(crate) struct KedaScaledObject {
    triggers: Vec<KedaTrigger>,
    /// The fewest replicas.
    #[field(exact)]
    min_replica_count: Option<i32>,
    /// The most replicas.
    #[field(exact)]
    max_replica_count: Option<i32>,
    /// The replicas while no trigger is active.
    #[field(exact)]
    idle_replica_count: Option<i32>,
    /// The seconds between checks.
    polling_interval: Option<i32>,
    /// The seconds without activity before it is idle.
    #[field(exact)]
    cooldown_period: Option<i32>,
    /// The seconds after its creation before that count begins.
    initial_cooldown_period: Option<i32>,
    fallback: Option<KedaFallback>,
    advanced: Option<KedaAdvanced>,
}

/// One of KEDA's scalers.
#[derive(Clone, Data)]
struct KedaTrigger {
    /// Such as `prometheus` or `kafka`.
    r#type: String,
    /// The trigger's name.
    name: Option<String>,
    /// The scaler's settings.
    metadata: BTreeMap<String, String>,
    /// `Value`, `AverageValue` or `Utilization`.
    metric_type: Option<String>,
    authentication_ref: Option<KedaAuthenticationRef>,
    /// Whether values are reused between checks.
    #[field(terraform_default = false)]
    use_cached_metrics: Option<bool>,
}

/// What a scaler signs in with.
#[derive(Clone, Data)]
struct KedaAuthenticationRef {
    /// The object's name.
    name: String,
    /// `TriggerAuthentication` or `ClusterTriggerAuthentication`.
    kind: Option<String>,
}

/// What happens while a scaler fails.
#[derive(Clone, Data)]
struct KedaFallback {
    /// The failures in a row after which it applies.
    #[field(terraform_default = 0)]
    failure_threshold: Option<i32>,
    /// The replicas to run.
    #[field(terraform_default = 0)]
    replicas: Option<i32>,
    /// Such as `static`.
    behavior: Option<String>,
}

/// KEDA's advanced settings.
#[derive(Clone, Data)]
struct KedaAdvanced {
    /// Whether removing it restores the first number of replicas.
    #[field(terraform_default = false)]
    restore_to_original_replica_count: Option<bool>,
    /// The autoscaler's `behavior` as JSON, which is passed on as it is.
    advanced_behavior_json: Option<String>,
}

impl HpaRule {
    /// The server keeps a metric's address and query both as fields and in its metadata. This leaves
    /// each only where `declared` has it.
    pub fn unfold(&mut self, declared: Option<&HpaRule>) {
        for (at, metric) in self.metrics.iter_mut().enumerate() {
            let declared = declared.and_then(|rule| rule.metrics.get(at));
            for (key, field, is_field) in [
                (
                    "serverAddress",
                    &mut metric.server_address,
                    declared.is_some_and(|it| it.server_address.is_some()),
                ),
                ("query", &mut metric.query, declared.is_some_and(|it| it.query.is_some())),
            ] {
                match declared.and_then(|declared| declared.metadata.get(key)) {
                    None => drop(metric.metadata.remove(key)),
                    Some(written) if is_field => {
                        drop(metric.metadata.insert(key.to_owned(), written.clone()))
                    }
                    Some(_) => *field = None,
                }
            }
        }
    }
}
