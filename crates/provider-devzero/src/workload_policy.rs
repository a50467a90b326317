//! Policies on how workloads are resized.

use plumb_provider_sdk::{
    Check, Choice, Context, Data, Description, Resource, Result, from_wire, to_wire,
};
use serde_json::json;

use crate::DevZero;
use crate::api::present;
use crate::triggers::{ActionTrigger, DetectionTrigger};
use crate::unconfirmed::written;

/// How the workloads that its targets pick are resized.
#[derive(Clone, Data)]
#[data(check = Self::check)]
pub(crate) struct WorkloadPolicy {
    /// The policy's name.
    name: String,
    /// What it is for.
    #[field(terraform_default = "")]
    description: Option<String>,
    #[field(terraform_default = vec![ActionTrigger::OnSchedule])]
    action_triggers: Vec<ActionTrigger>,
    /// When `on_schedule` acts, in UTC.
    #[field(terraform_default = "*/15 * * * *")]
    cron_schedule: Option<String>,
    #[field(terraform_default = vec![DetectionTrigger::Creation, DetectionTrigger::Update])]
    detection_triggers: Vec<DetectionTrigger>,
    /// How far back usage counts.
    #[field(default = 86400)]
    loopback_period_seconds: Option<i32>,
    /// How long after a start usage does not count.
    startup_period_seconds: Option<i64>,
    cpu_vertical_scaling: Option<VerticalScaling>,
    memory_vertical_scaling: Option<VerticalScaling>,
    gpu_vertical_scaling: Option<GpuVerticalScaling>,
    gpu_vram_vertical_scaling: Option<GpuVerticalScaling>,
    horizontal_scaling: Option<HorizontalScaling>,
    /// Whether pods may be moved while they run.
    #[field(terraform_default = false)]
    live_migration_enabled: Option<bool>,
    /// The scheduler plugins to turn on.
    scheduler_plugins: Vec<String>,
    /// When nodes are packed more tightly, as a cron expression.
    #[field(terraform_default = "*/15 * * * *")]
    defragmentation_schedule: Option<String>,
    /// The smallest change that is worth applying.
    #[field(pulumi_default = 0.2, terraform_default = 0.1)]
    min_change_percent: Option<f32>,
    /// The samples that a recommendation needs.
    #[field(default = 15)]
    min_data_points: Option<i32>,
    /// The most variation at which usage counts as stable.
    #[field(terraform_default = 0.3)]
    stability_cv_max: Option<f32>,
    /// The band around the horizontal target within which nothing is resized.
    #[field(terraform_default = 0.5)]
    hysteresis_vs_target: Option<f32>,
    /// The departure from the last recommendation that makes a new one.
    #[field(terraform_default = 0.5)]
    drift_delta_percent: Option<f32>,
    /// The samples that the vertical window needs.
    #[field(pulumi_default = 30, terraform_default = 15)]
    min_vpa_window_data_points: Option<i32>,
    /// The least time between two changes.
    #[field(pulumi_default = 300, terraform_default = 30)]
    cooldown_minutes: Option<i32>,
    /// Whether requests rise to cover peaks.
    #[field(terraform_default = false)]
    enable_pmax_protection: Option<bool>,
    /// The ratio of peak to recommendation above which they do.
    #[field(default = 3.0)]
    pmax_ratio_threshold: Option<f32>,
    /// Whether pods are resized without a restart.
    enable_in_place_vertical_scaling: Option<bool>,
    /// Whether such a resize may lower a memory limit.
    allow_in_place_memory_limit_decrease: Option<bool>,
    /// Whether DevZero keeps a disruption budget for each workload.
    pdb_enabled: Option<bool>,
    #[field(flatten)]
    bounds: Bounds,
    #[field(flatten)]
    jvm: Jvm,
}

#[derive(Clone, Data)]
struct Bounds {
    /// The lowest CPU request, as a percentage of the first.
    cpu_floor_percent: Option<i64>,
    /// The highest CPU request, as a percentage of the first.
    cpu_ceiling_percent: Option<i64>,
    /// The lowest CPU limit, as a percentage of the first.
    cpu_limit_floor_percent: Option<i64>,
    /// The highest CPU limit, as a percentage of the first.
    cpu_limit_ceiling_percent: Option<i64>,
    /// The lowest memory request, as a percentage of the first.
    memory_floor_percent: Option<i64>,
    /// The highest memory request, as a percentage of the first.
    memory_ceiling_percent: Option<i64>,
    /// The lowest memory limit, as a percentage of the first.
    memory_limit_floor_percent: Option<i64>,
    /// The highest memory limit, as a percentage of the first.
    memory_limit_ceiling_percent: Option<i64>,
}

#[derive(Clone, Data)]
struct Jvm {
    /// Whether the heaps of Java workloads are sized.
    jvm_heap_optimization_enabled: Option<bool>,
    /// The percentile of heap usage to size for.
    jvm_heap_target_percentile: Option<f32>,
    /// What that usage is multiplied by.
    jvm_heap_headroom_multiplier: Option<f32>,
    /// Memory beside the heap, as a share of it.
    jvm_non_heap_overhead_percent: Option<f32>,
    /// Further memory beside the heap.
    jvm_non_heap_overhead_bytes: Option<i64>,
    /// The smallest heap.
    jvm_min_heap_bytes: Option<i64>,
    /// The largest heap.
    jvm_max_heap_bytes: Option<i64>,
    /// Whether the JVM sizes its heap from the container's limit.
    jvm_prefer_container_support: Option<bool>,
    /// The least CPU that a starting JVM gets. Zero turns that off.
    #[field(exact)]
    jvm_cpu_startup_floor_millicores: Option<i64>,
}

/// How CPU or memory is resized.
#[derive(Clone, Data)]
struct VerticalScaling {
    /// Whether it is.
    #[field(terraform_default = true)]
    enabled: Option<bool>,
    #[field(flatten)]
    tuning: VerticalTuning,
}

/// How GPUs or their memory are resized.
#[derive(Clone, Data)]
struct GpuVerticalScaling {
    /// Whether they are.
    #[field(terraform_default = false)]
    enabled: Option<bool>,
    #[field(flatten)]
    tuning: VerticalTuning,
}

#[derive(Clone, Data)]
struct VerticalTuning {
    /// The lowest request, in millicores or bytes.
    min_request: Option<i64>,
    /// The highest request, in millicores or bytes.
    max_request: Option<i64>,
    /// The share that is added to a recommendation.
    #[field(terraform_default = 0.05)]
    overhead_multiplier: Option<f32>,
    /// Whether limits follow requests.
    #[field(terraform_default = false)]
    limits_adjustment_enabled: Option<bool>,
    /// The percentile of usage to size for.
    #[field(terraform_default = 0.8)]
    target_percentile: Option<f32>,
    /// The largest rise in one step.
    #[field(pulumi_default = 1000.0)]
    max_scale_up_percent: Option<f32>,
    /// The largest fall in one step.
    #[field(pulumi_default = 1.0)]
    max_scale_down_percent: Option<f32>,
    /// The limit, as a multiple of the request.
    #[field(terraform_default = 2.0)]
    limit_multiplier: Option<f32>,
    /// The samples that a recommendation needs.
    #[field(pulumi_default = 20, terraform_default = 15)]
    min_data_points: Option<i32>,
    /// Whether a container without a request gets one.
    #[field(terraform_default = false)]
    adjust_req_even_if_not_set: Option<bool>,
    /// Whether limits are removed.
    #[field(terraform_default = false)]
    limits_removal_enabled: Option<bool>,
    /// Whether memory requests follow the resident set.
    request_use_rss: Option<bool>,
    /// Whether memory limits follow the resident set.
    limit_use_rss: Option<bool>,
}

/// How the number of replicas changes.
#[derive(Clone, Data)]
struct HorizontalScaling {
    /// Whether it does.
    #[field(terraform_default = false)]
    enabled: Option<bool>,
    /// The fewest replicas.
    min_replicas: Option<i32>,
    /// The most replicas.
    max_replicas: Option<i32>,
    /// The share of the primary metric to aim at.
    #[field(terraform_default = 0.8)]
    target_utilization: Option<f32>,
    /// The share of memory to aim at.
    target_memory_utilization: Option<f32>,
    #[field(terraform_default = Metric::Cpu)]
    primary_metric: Option<Metric>,
    /// The samples that a recommendation needs.
    #[field(terraform_default = 15)]
    min_data_points: Option<i32>,
    /// The largest change in one step.
    max_replica_change_percent: Option<f32>,
    /// The traffic to aim at for each replica.
    network_target_throughput_bytes_per_sec: Option<i64>,
    /// A formula that combines the metrics.
    composite_formula: Option<String>,
    /// The least time between two reductions.
    scale_down_cooldown_seconds: Option<i32>,
}

/// What replicas are counted by.
#[derive(Clone, Copy, Choice)]
#[choice(wire_prefix = "HPA_METRIC_TYPE_")]
enum Metric {
    Cpu,
    Memory,
    Gpu,
    #[choice(alias = "network")]
    NetworkIngress,
    NetworkEgress,
}

impl WorkloadPolicy {
    fn check(&self, check: &mut Check) {
        check.require(
            self.allow_in_place_memory_limit_decrease != Some(true)
                || self.enable_in_place_vertical_scaling == Some(true),
            &["allow_in_place_memory_limit_decrease", "enable_in_place_vertical_scaling"],
            "needs `enable_in_place_vertical_scaling`",
        );
    }

    /// An empty `id` makes a new one.
    async fn write(
        &self,
        method: &str,
        id: &str,
        api: &DevZero,
        cx: &Context,
    ) -> Result<(String, Self)> {
        let mut policy = api.of_team(to_wire(self));
        policy["policyId"] = id.into();
        let reply = api.call(method, json!({"policy": policy})).await?;
        written(&policy, &reply["policy"], "policyId", cx)
    }
}

impl Resource for WorkloadPolicy {
    type Provider = DevZero;

    fn describe() -> Description {
        Description::new("WorkloadPolicy")
    }

    async fn create(self, api: &DevZero, cx: &Context) -> Result<(String, Self)> {
        self.write("CreateWorkloadRecommendationPolicy", "", api, cx).await
    }

    async fn read(self, id: &str, api: &DevZero, _: &Context) -> Result<Option<Self>> {
        let reply = api.call("GetWorkloadRecommendationPolicy", json!({"policyId": id})).await?;
        present(&reply["policy"]).map(from_wire).transpose()
    }

    async fn update(self, id: &str, _: Self, api: &DevZero, cx: &Context) -> Result<Self> {
        Ok(self.write("UpdateWorkloadRecommendationPolicy", id, api, cx).await?.1)
    }

    async fn delete(self, id: &str, api: &DevZero, _: &Context) -> Result<()> {
        api.call("DeleteWorkloadRecommendationPolicy", json!({"policyId": id})).await.map(drop)
    }
}
