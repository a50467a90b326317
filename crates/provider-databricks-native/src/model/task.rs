//! The tasks of a job.

use plumb_provider_sdk::{Choice, Data, Id};

use super::StringMap;
use super::ai_task::{AiFunctionTask, AiRuntimeTask, GenAiComputeTask};
use super::common::Source;
use super::library::Library;
use super::notification::{
    EmailNotifications, HealthRules, TaskNotificationSettings, WebhookNotifications,
};
use super::spec::ClusterSpec;
use super::sql_task::{
    AlertTask, DashboardTask, DbtCloudTask, DbtPlatformTask, DbtTask, PowerBiTask, SqlTask,
};

/// One step of a job.
#[derive(Data)]
pub(crate) struct Task {
    #[field(flatten)]
    step: TaskStep,
    for_each_task: Option<Box<ForEachTask>>,
}

/// Runs a task once for each of its inputs.
#[derive(Data)]
pub(crate) struct ForEachTask {
    inputs: String,
    task: TaskStep,
    #[field(exact)]
    concurrency: Option<i64>,
}

/// A task that is no loop. Databricks does not nest loops.
#[derive(Data)]
pub(crate) struct TaskStep {
    task_key: String,
    ai_function_task: Option<AiFunctionTask>,
    ai_runtime_task: Option<AiRuntimeTask>,
    alert_task: Option<AlertTask>,
    clean_rooms_notebook_task: Option<CleanRoomsNotebookTask>,
    compute: Option<TaskCompute>,
    condition_task: Option<ConditionTask>,
    dashboard_task: Option<DashboardTask>,
    dbt_cloud_task: Option<DbtCloudTask>,
    dbt_platform_task: Option<DbtPlatformTask>,
    dbt_task: Option<DbtTask>,
    #[field(key = "task_key")]
    depends_on: Option<Vec<TaskDependency>>,
    description: Option<String>,
    disable_auto_optimization: Option<bool>,
    disabled: Option<bool>,
    email_notifications: Option<EmailNotifications>,
    environment_key: Option<String>,
    environment_variables_key: Option<String>,
    existing_cluster_id: Option<String>,
    gen_ai_compute_task: Option<GenAiComputeTask>,
    health: Option<HealthRules>,
    job_cluster_key: Option<String>,
    libraries: Option<Vec<Library>>,
    max_retries: Option<i64>,
    min_retry_interval_millis: Option<i64>,
    new_cluster: Option<Box<ClusterSpec>>,
    notebook_task: Option<NotebookTask>,
    notification_settings: Option<TaskNotificationSettings>,
    pipeline_task: Option<PipelineTask>,
    power_bi_task: Option<PowerBiTask>,
    python_operator_task: Option<PythonOperatorTask>,
    python_wheel_task: Option<PythonWheelTask>,
    retry_on_timeout: Option<bool>,
    run_if: Option<RunIf>,
    run_job_task: Option<RunJobTask>,
    spark_jar_task: Option<SparkJarTask>,
    spark_python_task: Option<SparkPythonTask>,
    spark_submit_task: Option<SparkSubmitTask>,
    sql_task: Option<SqlTask>,
    #[field(exact)]
    timeout_seconds: Option<i64>,
    webhook_notifications: Option<WebhookNotifications>,
}

#[derive(Data)]
pub(crate) struct CleanRoomsNotebookTask {
    clean_room_name: String,
    notebook_name: String,
    etag: Option<String>,
    notebook_base_parameters: Option<StringMap>,
}

#[derive(Data)]
pub(crate) struct TaskCompute {
    hardware_accelerator: Option<HardwareAcceleratorType>,
}

#[derive(Choice)]
pub(crate) enum HardwareAcceleratorType {
    #[choice(name = "GPU_1xA10")]
    A10x1,
    #[choice(name = "GPU_1xH100")]
    H100x1,
    #[choice(name = "GPU_8xB300")]
    B300x8,
    #[choice(name = "GPU_8xH100")]
    H100x8,
}

#[derive(Data)]
pub(crate) struct ConditionTask {
    op: ConditionTaskOp,
    left: String,
    right: String,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ConditionTaskOp {
    EqualTo,
    GreaterThan,
    GreaterThanOrEqual,
    LessThan,
    LessThanOrEqual,
    NotEqual,
}

#[derive(Data)]
pub(crate) struct TaskDependency {
    task_key: String,
    outcome: Option<String>,
}

#[derive(Data)]
pub(crate) struct NotebookTask {
    notebook_path: String,
    base_parameters: Option<StringMap>,
    source: Option<Source>,
    warehouse_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct PipelineTask {
    pipeline_id: String,
    full_refresh: Option<bool>,
    full_refresh_selection: Option<Vec<String>>,
    parameters: Option<StringMap>,
    refresh_flow_selection: Option<Vec<String>>,
    refresh_selection: Option<Vec<String>>,
    reset_checkpoint_selection: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct PythonOperatorTask {
    main: Option<String>,
    parameters: Option<Vec<PythonOperatorTaskParameter>>,
}

#[derive(Data)]
pub(crate) struct PythonOperatorTaskParameter {
    name: Option<String>,
    value: Option<String>,
}

#[derive(Data)]
pub(crate) struct PythonWheelTask {
    package_name: String,
    entry_point: String,
    named_parameters: Option<StringMap>,
    parameters: Option<Vec<String>>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum RunIf {
    AllDone,
    AllFailed,
    AllSuccess,
    AtLeastOneFailed,
    AtLeastOneSuccess,
    NoneFailed,
}

#[derive(Data)]
pub(crate) struct RunJobTask {
    job_id: Id,
    dbt_commands: Option<Vec<String>>,
    jar_params: Option<Vec<String>>,
    job_parameters: Option<StringMap>,
    notebook_params: Option<StringMap>,
    pipeline_params: Option<PipelineParams>,
    python_named_params: Option<StringMap>,
    python_params: Option<Vec<String>>,
    spark_submit_params: Option<Vec<String>>,
    sql_params: Option<StringMap>,
}

#[derive(Data)]
pub(crate) struct PipelineParams {
    full_refresh: Option<bool>,
    full_refresh_selection: Option<Vec<String>>,
    refresh_flow_selection: Option<Vec<String>>,
    refresh_selection: Option<Vec<String>>,
    reset_checkpoint_selection: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct SparkJarTask {
    jar_uri: Option<String>,
    main_class_name: Option<String>,
    parameters: Option<Vec<String>>,
    #[field(exact)]
    run_as_repl: Option<bool>,
}

#[derive(Data)]
pub(crate) struct SparkPythonTask {
    python_file: String,
    parameters: Option<Vec<String>>,
    source: Option<Source>,
}

#[derive(Data)]
pub(crate) struct SparkSubmitTask {
    parameters: Option<Vec<String>>,
}
