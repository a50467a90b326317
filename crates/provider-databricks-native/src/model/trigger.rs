//! What starts a job.

use plumb_provider_sdk::{Choice, Data};

use super::StringMap;
use super::common::{DayOfWeek, SqlFile};

#[derive(Data)]
pub(crate) struct CronSchedule {
    quartz_cron_expression: String,
    timezone_id: String,
    pause_status: Option<PauseStatus>,
    sql_condition: Option<SqlCondition>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum PauseStatus {
    Paused,
    Unpaused,
}

#[derive(Data)]
pub(crate) struct SqlCondition {
    warehouse_id: String,
    file: Option<SqlFile>,
    sql_query_id: Option<String>,
    trigger_mode: Option<SqlConditionTriggerMode>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum SqlConditionTriggerMode {
    QueryReturnsRows,
    ResultValueChanges,
}

#[derive(Data)]
pub(crate) struct Continuous {
    maintenance_window: Option<MaintenanceWindow>,
    pause_status: Option<PauseStatus>,
    task_retry_mode: Option<TaskRetryMode>,
}

#[derive(Data)]
pub(crate) struct MaintenanceWindow {
    #[field(exact)]
    start_hour: i64,
    day_of_week: DayOfWeek,
    timezone_id: String,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum TaskRetryMode {
    Never,
    OnFailure,
}

#[derive(Data)]
pub(crate) struct TriggerSettings {
    file_arrival: Option<FileArrivalTrigger>,
    job_completion: Option<JobCompletionTrigger>,
    model: Option<ModelTrigger>,
    pause_status: Option<PauseStatus>,
    periodic: Option<PeriodicTrigger>,
    sql_condition: Option<SqlCondition>,
    table_update: Option<TableUpdateTrigger>,
}

#[derive(Data)]
pub(crate) struct FileArrivalTrigger {
    url: String,
    #[field(exact)]
    min_time_between_triggers_seconds: Option<i64>,
    #[field(exact)]
    wait_after_last_change_seconds: Option<i64>,
}

#[derive(Data)]
pub(crate) struct JobCompletionTrigger {
    #[field(required)]
    jobs: Vec<MonitoredJob>,
    if_status: Option<CompletionStatus>,
}

#[derive(Data)]
pub(crate) struct MonitoredJob {
    workspace_id: String,
    job_id: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum CompletionStatus {
    Done,
    Failed,
    Success,
}

#[derive(Data)]
pub(crate) struct ModelTrigger {
    condition: ModelEvent,
    aliases: Option<Vec<String>>,
    #[field(exact)]
    min_time_between_triggers_seconds: Option<i64>,
    securable_name: Option<String>,
    #[field(exact)]
    wait_after_last_change_seconds: Option<i64>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "MODEL_")]
pub(crate) enum ModelEvent {
    AliasSet,
    Created,
    VersionReady,
}

#[derive(Data)]
pub(crate) struct PeriodicTrigger {
    #[field(exact)]
    interval: i64,
    unit: TimeUnit,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum TimeUnit {
    Days,
    Hours,
    Minutes,
    Weeks,
}

#[derive(Data)]
pub(crate) struct TableUpdateTrigger {
    #[field(required)]
    table_names: Vec<String>,
    condition: Option<TableCondition>,
    #[field(exact)]
    min_time_between_triggers_seconds: Option<i64>,
    #[field(exact)]
    wait_after_last_change_seconds: Option<i64>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum TableCondition {
    AllUpdated,
    AnyUpdated,
}

#[derive(Data)]
pub(crate) struct JobTrigger {
    #[field(exact)]
    continuous: Option<ContinuousTrigger>,
    file_arrival: Option<FileArrivalTrigger>,
    job_completion: Option<JobCompletionTrigger>,
    model: Option<ModelTrigger>,
    overrides: Option<TriggerOverrides>,
    pause_status: Option<PauseStatus>,
    periodic: Option<PeriodicTrigger>,
    schedule: Option<ScheduleTrigger>,
    sql_condition: Option<SqlCondition>,
    table_update: Option<TableUpdateTrigger>,
}

#[derive(Data)]
pub(crate) struct ContinuousTrigger {
    maintenance_window: Option<MaintenanceWindow>,
    task_retry_mode: Option<TaskRetryMode>,
}

#[derive(Data)]
pub(crate) struct TriggerOverrides {
    job_parameters: Option<StringMap>,
}

#[derive(Data)]
pub(crate) struct ScheduleTrigger {
    quartz_cron_expression: String,
    timezone_id: String,
}
