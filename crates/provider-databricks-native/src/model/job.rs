//! The parts of a job.

use plumb_provider_sdk::{Choice, Data};

use super::StringMap;
use super::spec::ClusterSpec;

#[derive(Data)]
pub(crate) struct JobPermission {
    group_name: Option<String>,
    permission_level: Option<JobPermissionLevel>,
    service_principal_name: Option<String>,
    user_name: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum JobPermissionLevel {
    CanEdit,
    CanManage,
    CanManageRun,
    CanView,
    IsOwner,
}

#[derive(Data)]
pub(crate) struct JobDeployment {
    kind: JobDeploymentKind,
    deployment_id: Option<String>,
    metadata_file_path: Option<String>,
    version_id: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum JobDeploymentKind {
    Bundle,
    SystemManaged,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum JobEditMode {
    Editable,
    UiLocked,
}

#[derive(Data)]
pub(crate) struct JobEnvironmentVariables {
    environment_variables_key: String,
    spec: Option<JobEnvironmentVariablesSpec>,
}

#[derive(Data)]
pub(crate) struct JobEnvironmentVariablesSpec {
    files: Option<Vec<String>>,
    variables: Option<StringMap>,
}

#[derive(Data)]
pub(crate) struct JobEnvironment {
    environment_key: String,
    spec: Option<EnvironmentSpec>,
}

#[derive(Data)]
pub(crate) struct EnvironmentSpec {
    base_environment: Option<String>,
    client: Option<String>,
    dependencies: Option<Vec<String>>,
    environment_version: Option<String>,
    image_uri: Option<String>,
    java_dependencies: Option<Vec<String>>,
    project_environment: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum JobFormat {
    MultiTask,
    SingleTask,
}

#[derive(Data)]
pub(crate) struct GitSource {
    git_url: String,
    git_provider: GitProvider,
    git_branch: Option<String>,
    git_commit: Option<String>,
    git_snapshot: Option<GitSnapshot>,
    git_tag: Option<String>,
    job_source: Option<JobSource>,
    sparse_checkout: Option<SparseCheckout>,
}

#[derive(Choice)]
pub(crate) enum GitProvider {
    #[choice(name = "awsCodeCommit")]
    AwsCodeCommit,
    #[choice(name = "azureDevOpsServices")]
    AzureDevOpsServices,
    #[choice(name = "bitbucketCloud")]
    BitbucketCloud,
    #[choice(name = "bitbucketServer")]
    BitbucketServer,
    #[choice(name = "gitHub")]
    GitHub,
    #[choice(name = "gitHubEnterprise")]
    GitHubEnterprise,
    #[choice(name = "gitLab")]
    GitLab,
    #[choice(name = "gitLabEnterpriseEdition")]
    GitLabEnterpriseEdition,
}

#[derive(Data)]
pub(crate) struct GitSnapshot {
    used_commit: Option<String>,
}

#[derive(Data)]
pub(crate) struct JobSource {
    job_config_path: String,
    import_from_git_branch: String,
    dirty_state: Option<JobSourceDirtyState>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum JobSourceDirtyState {
    Disconnected,
    NotSynced,
}

#[derive(Data)]
pub(crate) struct SparseCheckout {
    patterns: Option<Vec<String>>,
}

#[derive(Data)]
pub(crate) struct JobCluster {
    job_cluster_key: String,
    new_cluster: Option<Box<ClusterSpec>>,
    serverless_compute: Option<JobClusterServerlessCompute>,
    serverless_compute_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct JobClusterServerlessCompute {
    policy_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct JobParameter {
    name: String,
    default: String,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum PerformanceTarget {
    PerformanceOptimized,
    Standard,
}

#[derive(Data)]
pub(crate) struct QueueSettings {
    #[field(exact)]
    enabled: bool,
}
