//! Who hears about the runs of a job, and when.

use plumb_provider_sdk::{Choice, Data};

#[derive(Data)]
pub(crate) struct EmailNotifications {
    no_alert_for_skipped_runs: Option<bool>,
    on_duration_warning_threshold_exceeded: Option<Vec<String>>,
    on_failure: Option<Vec<String>>,
    on_maintenance_complete: Option<Vec<String>>,
    on_maintenance_start: Option<Vec<String>>,
    on_start: Option<Vec<String>>,
    on_streaming_backlog_exceeded: Option<Vec<String>>,
    on_success: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct WebhookNotifications {
    #[field(key = "id")]
    on_duration_warning_threshold_exceeded: Option<Vec<Webhook>>,
    #[field(key = "id")]
    on_failure: Option<Vec<Webhook>>,
    #[field(key = "id")]
    on_maintenance_complete: Option<Vec<Webhook>>,
    #[field(key = "id")]
    on_maintenance_start: Option<Vec<Webhook>>,
    #[field(key = "id")]
    on_start: Option<Vec<Webhook>>,
    #[field(key = "id")]
    on_streaming_backlog_exceeded: Option<Vec<Webhook>>,
    #[field(key = "id")]
    on_success: Option<Vec<Webhook>>,
}

#[derive(Data)]
pub(crate) struct Webhook {
    id: String,
}

#[derive(Data)]
pub(crate) struct JobNotificationSettings {
    no_alert_for_canceled_runs: Option<bool>,
    no_alert_for_skipped_runs: Option<bool>,
}

#[derive(Data)]
pub(crate) struct TaskNotificationSettings {
    alert_on_last_attempt: Option<bool>,
    no_alert_for_canceled_runs: Option<bool>,
    no_alert_for_skipped_runs: Option<bool>,
}

#[derive(Data)]
pub(crate) struct HealthRules {
    rules: Option<Vec<HealthRule>>,
}

#[derive(Data)]
pub(crate) struct HealthRule {
    metric: HealthMetric,
    op: HealthOperator,
    #[field(exact)]
    value: i64,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum HealthMetric {
    RunDurationSeconds,
    StreamingBacklogBytes,
    StreamingBacklogFiles,
    StreamingBacklogRecords,
    StreamingBacklogSeconds,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum HealthOperator {
    GreaterThan,
}
