//! Rules for single workloads.

use plumb_provider_sdk::{
    Check, Choice, Context, Data, Description, Protocol, Resource, Result, from_wire, to_wire,
};
use serde_json::{Value as Json, json};

use crate::DevZero;
use crate::api::{id_of, present};
use crate::scaling::{HpaRule, KedaScaledObject};
use crate::triggers::{ActionTrigger, DetectionTrigger};
use crate::unconfirmed::confirm;

const GENERATED_SOURCES: [&str; 3] = ["auto_optimization", "pulumi_auto", "terraform_auto"];

/// How one workload is resized, whatever the policies say.
#[derive(Clone, Data)]
#[data(check = Self::check)]
pub(crate) struct WorkloadRule {
    /// The workload's cluster.
    #[field(identity)]
    cluster_id: String,
    /// The workload's namespace.
    #[field(identity)]
    namespace: String,
    #[field(identity)]
    kind: RuleKind,
    /// The workload's name.
    #[field(identity)]
    name: String,
    /// Whether DevZero works out all the settings itself, and ignores those that are given.
    #[field(terraform_default = false)]
    auto_generate: Option<bool>,
    /// Whether the rule is kept but not applied.
    disabled: Option<bool>,
    #[field(flatten)]
    settings: Settings,
}

/// A kind of workload that a rule can be for.
#[derive(Clone, Copy, Choice)]
#[choice(case = "PascalCase")]
enum RuleKind {
    Deployment,
    StatefulSet,
    DaemonSet,
    CronJob,
    Job,
}

#[derive(Clone, Data)]
struct Settings {
    cpu_rule: Option<ResourceRuleConfig>,
    memory_rule: Option<ResourceRuleConfig>,
    gpu_rule: Option<ResourceRuleConfig>,
    hpa_rule: Option<HpaRule>,
    keda_scaled_object: Option<KedaScaledObject>,
    emergency_response: Option<EmergencyResponseConfig>,
    jvm_heap_rule: Option<JvmHeapRule>,
    /// The least CPU that a starting JVM gets. Zero turns that off; unset inherits it.
    #[field(exact)]
    jvm_cpu_startup_floor_millicores: Option<i64>,
    action_triggers: Vec<ActionTrigger>,
    detection_triggers: Vec<DetectionTrigger>,
    /// When `on_schedule` acts, in UTC.
    cron_schedule: Option<String>,
    /// How long after a start usage does not count.
    startup_period_seconds: Option<i64>,
    /// How far back usage counts.
    #[field(min = 3600, max = 2592000)]
    lookback_period_seconds: Option<i32>,
    /// The least time between two changes.
    cooldown_minutes: Option<i32>,
    /// The scheduler plugins to turn on.
    scheduler_plugins: Vec<String>,
    /// When nodes are packed more tightly, as a cron expression.
    defragmentation_schedule: Option<String>,
    /// Whether pods may be moved while they run.
    #[field(terraform_default = false)]
    live_migration_enabled: Option<bool>,
    /// Whether pods are resized without a restart.
    #[field(terraform_default = false)]
    use_in_place_vertical_scaling: Option<bool>,
    /// Whether such a resize may lower a memory limit.
    allow_in_place_memory_limit_decrease: Option<bool>,
    #[field(key = "container_name")]
    containers: Vec<ContainerResourceRuleConfig>,
}

/// How one resource of a workload is resized.
#[derive(Clone, Data)]
struct ResourceRuleConfig {
    #[field(flatten)]
    sizing: Sizing,
    /// The largest rise in one step.
    max_scale_up_percent: Option<f32>,
    /// The largest fall in one step.
    max_scale_down_percent: Option<f32>,
}

/// How one resource of a container is resized.
#[derive(Clone, Data)]
struct ContainerResourceConfig {
    #[field(flatten)]
    sizing: Sizing,
    #[field(refused = "a container has no such limit; set it on the workload's rule")]
    max_scale_up_percent: Option<f32>,
    #[field(refused = "a container has no such limit; set it on the workload's rule")]
    max_scale_down_percent: Option<f32>,
}

#[derive(Clone, Data)]
struct Sizing {
    /// Whether it is resized.
    #[field(terraform_default = false)]
    enabled: Option<bool>,
    /// The lowest request, in millicores or bytes.
    min_request: Option<i64>,
    /// The highest request, in millicores or bytes.
    max_request: Option<i64>,
    /// The limit, as a multiple of the request.
    limit_multiplier: Option<f32>,
    /// Whether limits follow requests.
    #[field(terraform_default = false)]
    limits_adjustment_enabled: Option<bool>,
    /// Whether limits are removed.
    #[field(terraform_default = false)]
    limits_removal_enabled: Option<bool>,
    /// The percentile of usage to size for.
    target_percentile: Option<f32>,
    /// The request that the percentages below are of.
    initial_request: Option<i64>,
    /// The limit that the percentages below are of.
    initial_limit: Option<i64>,
    /// The lowest request, as a percentage.
    floor_percent: Option<i64>,
    /// The highest request, as a percentage.
    ceiling_percent: Option<i64>,
    /// The lowest limit, as a percentage.
    limit_floor_percent: Option<i64>,
    /// The highest limit, as a percentage.
    limit_ceiling_percent: Option<i64>,
    /// Whether a memory request follows the resident set.
    request_use_rss: Option<bool>,
    /// Whether a memory limit follows the resident set.
    limit_use_rss: Option<bool>,
}

/// The rules of one container, in place of the workload's.
#[derive(Clone, Data)]
struct ContainerResourceRuleConfig {
    /// The container's name.
    container_name: String,
    cpu_rule: Option<ContainerResourceConfig>,
    memory_rule: Option<ContainerResourceConfig>,
    gpu_rule: Option<ContainerResourceConfig>,
}

/// What happens at once when a workload runs short.
#[derive(Clone, Data)]
struct EmergencyResponseConfig {
    /// Whether memory rises after a container is killed for the lack of it.
    #[field(terraform_default = false)]
    oom_enabled: Option<bool>,
    /// What memory is then multiplied by.
    oom_memory_multiplier: Option<f32>,
    /// How often that may happen.
    #[field(defaulted)]
    oom_max_reactions: Option<i32>,
    /// The least time between two such rises.
    #[field(defaulted)]
    oom_cooldown_seconds: Option<i32>,
    /// Whether CPU rises when it is throttled.
    #[field(terraform_default = false)]
    cpu_throttling_enabled: Option<bool>,
    /// The share of throttled time at which it does.
    cpu_throttling_threshold: Option<f32>,
    /// What CPU is then multiplied by.
    cpu_throttling_multiplier: Option<f32>,
}

/// How a Java workload's heap is sized.
#[derive(Clone, Data)]
struct JvmHeapRule {
    /// Whether it is.
    #[field(terraform_default = false)]
    enabled: Option<bool>,
    /// The percentile of heap usage to size for.
    target_percentile: Option<f32>,
    /// What that usage is multiplied by.
    headroom_multiplier: Option<f32>,
    /// Memory beside the heap, as a share of it.
    non_heap_overhead_percent: Option<f32>,
    /// Further memory beside the heap.
    non_heap_overhead_bytes: Option<i64>,
    /// The smallest heap.
    min_heap_bytes: Option<i64>,
    /// The largest heap.
    max_heap_bytes: Option<i64>,
    /// Whether the JVM sizes its heap from the container's limit.
    #[field(terraform_default = false)]
    prefer_container_support: Option<bool>,
}

impl WorkloadRule {
    fn is_generated(&self) -> bool {
        self.auto_generate == Some(true)
    }

    fn check(&self, check: &mut Check) {
        let settings = to_wire(&self.settings);
        let mut given = settings.as_object().into_iter().flat_map(|fields| fields.values());
        if self.is_generated() && given.any(|value| *value != json!(false) && *value != json!([])) {
            check.warn("auto_generate", "makes DevZero ignore the rule's other settings");
        }
    }

    /// The rule as the server has it. What it generated is nobody's input, so those stay ours.
    fn as_answered(&self, rule: &Json) -> Result<Self> {
        let mut answered: Self = from_wire(rule)?;
        let is_generated = GENERATED_SOURCES.iter().any(|source| rule["currentSource"] == *source);
        answered.auto_generate = Some(is_generated);
        match &mut answered.settings.hpa_rule {
            _ if is_generated => answered.settings = self.settings.clone(),
            Some(hpa) => hpa.unfold(self.settings.hpa_rule.as_ref()),
            None => {}
        }
        Ok(answered)
    }

    /// The server takes `disabled` in an upsert only for a rule that is new and not generated.
    async fn write(&self, is_new: bool, api: &DevZero, cx: &Context) -> Result<(String, Self)> {
        let disabled = self.disabled == Some(true);
        let mut fields = if self.is_generated() { json!({}) } else { to_wire(&self.settings) };
        if is_new && disabled && !self.is_generated() {
            fields["disabled"] = true.into();
        }
        let tool = if cx.protocol() == Protocol::Terraform { "TERRAFORM" } else { "PULUMI" };
        let mode = if self.is_generated() { "AUTO" } else { "MANUAL" };
        let request = json!({
            "clusterId": self.cluster_id,
            "namespace": self.namespace,
            "kind": self.kind.name(),
            "name": self.name,
            "autoGenerate": self.is_generated(),
            "source": format!("WORKLOAD_RULE_SOURCE_{tool}_{mode}"),
            "fields": fields,
        });
        let mut rule = api.call("UpsertManualWorkloadRule", request).await?["rule"].take();
        let id = id_of(&rule, "ruleId")?;
        cx.save(&id, &self.as_answered(&rule)?);
        if is_new && rule["generation"].as_str().is_some_and(|generation| generation != "1") {
            cx.warn("the workload had a rule already, which this one has taken over");
        }
        if (rule["disabled"] == true) != disabled {
            let request = json!({"ruleId": id, "disabled": disabled});
            rule = api.call("ToggleWorkloadRuleDisabled", request).await?["rule"].take();
        }
        fields["disabled"] = disabled.into();
        confirm(&fields, &rule)?;
        Ok((id, self.as_answered(&rule)?))
    }
}

impl Resource for WorkloadRule {
    type Provider = DevZero;

    fn describe() -> Description {
        Description::new("WorkloadRule")
    }

    async fn create(self, api: &DevZero, cx: &Context) -> Result<(String, Self)> {
        self.write(true, api, cx).await
    }

    async fn read(self, id: &str, api: &DevZero, _: &Context) -> Result<Option<Self>> {
        let reply = api.call("GetWorkloadRuleByID", json!({"ruleId": id})).await?;
        present(&reply["rule"]).map(|rule| self.as_answered(rule)).transpose()
    }

    async fn update(self, id: &str, _: Self, api: &DevZero, cx: &Context) -> Result<Self> {
        // An upsert would bring a deleted rule back under another ID, which no state would hold.
        cx.retry(|| api.call("GetWorkloadRuleByID", json!({"ruleId": id}))).await?;
        Ok(self.write(false, api, cx).await?.1)
    }

    async fn delete(self, id: &str, api: &DevZero, _: &Context) -> Result<()> {
        api.call("DeleteWorkloadRule", json!({"ruleId": id})).await.map(drop)
    }
}
