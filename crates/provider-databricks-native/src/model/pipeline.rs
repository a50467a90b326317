//! The parts of a pipeline.

use plumb_provider_sdk::{Choice, Data};

use super::StringMap;
use super::cloud::{AwsAttributes, AzureAttributes, GcpAttributes};
use super::compute::{ClusterLogConf, InitScript};
use super::library::MavenLibrary;

#[derive(Data)]
pub(crate) struct PipelineCluster {
    #[field(exact)]
    apply_policy_default_values: Option<bool>,
    autoscale: Option<PipelineClusterAutoscale>,
    aws_attributes: Option<AwsAttributes>,
    azure_attributes: Option<AzureAttributes>,
    cluster_log_conf: Option<ClusterLogConf>,
    custom_tags: Option<StringMap>,
    driver_instance_pool_id: Option<String>,
    driver_node_type_id: Option<String>,
    #[field(exact)]
    enable_local_disk_encryption: Option<bool>,
    gcp_attributes: Option<GcpAttributes>,
    init_scripts: Option<Vec<InitScript>>,
    instance_pool_id: Option<String>,
    label: Option<String>,
    node_type_id: Option<String>,
    #[field(exact)]
    num_workers: Option<i64>,
    policy_id: Option<String>,
    spark_conf: Option<StringMap>,
    spark_env_vars: Option<StringMap>,
    ssh_public_keys: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct PipelineClusterAutoscale {
    #[field(exact)]
    min_workers: i64,
    #[field(exact)]
    max_workers: i64,
    mode: Option<PipelineClusterAutoscaleMode>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum PipelineClusterAutoscaleMode {
    Enhanced,
    Legacy,
}

#[derive(Data)]
pub(crate) struct PipelineDeployment {
    kind: DeploymentKind,
    deployment_id: Option<String>,
    metadata_file_path: Option<String>,
    version_id: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum DeploymentKind {
    Bundle,
}

#[derive(Data)]
pub(crate) struct PipelineEnvironment {
    dependencies: Option<Vec<String>>,
    environment_version: Option<String>,
}

#[derive(Data)]
pub(crate) struct EventLogSpec {
    catalog: Option<String>,
    name: Option<String>,
    schema: Option<String>,
}

#[derive(Data)]
pub(crate) struct PipelineFilters {
    exclude: Option<Vec<String>>,
    include: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct PipelineLibrary {
    file: Option<SourcePath>,
    glob: Option<PathPattern>,
    jar: Option<String>,
    maven: Option<MavenLibrary>,
    notebook: Option<SourcePath>,
    whl: Option<String>,
}

#[derive(Data)]
pub(crate) struct SourcePath {
    path: Option<String>,
}

#[derive(Data)]
pub(crate) struct PathPattern {
    include: Option<String>,
}

#[derive(Data)]
pub(crate) struct PipelineNotification {
    alerts: Option<Vec<String>>,
    email_recipients: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct PipelineTesting {
    environment: Option<PipelineTestEnvironment>,
    sources: Option<Vec<PipelineTestSource>>,
}

#[derive(Data)]
pub(crate) struct PipelineTestEnvironment {
    dependencies: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct PipelineTestSource {
    glob: Option<PathPattern>,
}

#[derive(Data)]
pub(crate) struct PipelineTrigger {
    cron: Option<CronTrigger>,
    #[field(exact)]
    manual: Option<ManualTrigger>,
}

#[derive(Data)]
pub(crate) struct CronTrigger {
    quartz_cron_schedule: Option<String>,
    timezone_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct ManualTrigger {}
