//! What describes a cluster, by itself or in a job, and what the service adds to that.

use plumb_provider_sdk::{Check, Data, Description, Value};

use super::StringMap;
use super::cloud::{AwsAttributes, AzureAttributes, GcpAttributes};
use super::compute::{
    Autoscale, ClusterLogConf, ComputeKind, DataSecurityMode, DependencyMode, DockerImage,
    InitScript, NodeTypeFlexibility, RuntimeEngine, WorkloadType,
};

/// A cluster that a job makes for a run.
#[derive(Data)]
pub(crate) struct ClusterSpec {
    #[field(flatten)]
    settings: ClusterSettings,
    /// Whether the policy's default values fill in what is left out. Its fixed values always do.
    /// The service never returns this for a job.
    #[field(once)]
    apply_policy_default_values: Option<bool>,
}

#[derive(Data)]
#[data(check = check_runtime)]
pub(crate) struct ClusterSettings {
    cluster_name: Option<String>,
    /// With a policy, whatever the cluster has beyond the program is no change.
    pub policy_id: Option<String>,
    /// The runtime. Only a cluster with a policy can do without.
    spark_version: Option<String>,
    /// A fixed size.
    #[field(exact)]
    pub num_workers: Option<i64>,
    /// A size that follows the load.
    pub autoscale: Option<Autoscale>,
    /// How long it may idle. With 0, for ever.
    #[field(exact)]
    autotermination_minutes: Option<i64>,
    aws_attributes: Option<AwsAttributes>,
    azure_attributes: Option<AzureAttributes>,
    cluster_log_conf: Option<ClusterLogConf>,
    custom_tags: Option<StringMap>,
    /// The service answers with older names for some of these, which is no change.
    #[field(equal = same_mode)]
    data_security_mode: Option<DataSecurityMode>,
    dependency_mode: Option<DependencyMode>,
    docker_image: Option<DockerImage>,
    driver_instance_pool_id: Option<String>,
    driver_node_type_flexibility: Option<NodeTypeFlexibility>,
    driver_node_type_id: Option<String>,
    #[field(exact)]
    enable_elastic_disk: Option<bool>,
    #[field(exact)]
    enable_local_disk_encryption: Option<bool>,
    gcp_attributes: Option<GcpAttributes>,
    init_scripts: Option<Vec<InitScript>>,
    instance_pool_id: Option<String>,
    #[field(exact)]
    is_single_node: Option<bool>,
    kind: Option<ComputeKind>,
    node_type_id: Option<String>,
    #[field(exact)]
    remote_disk_throughput: Option<i64>,
    runtime_engine: Option<RuntimeEngine>,
    single_user_name: Option<String>,
    spark_conf: Option<StringMap>,
    spark_env_vars: Option<StringMap>,
    ssh_public_keys: Option<Vec<String>>,
    #[field(exact)]
    total_initial_remote_disk_size: Option<i64>,
    #[field(exact)]
    use_ml_runtime: Option<bool>,
    worker_node_type_flexibility: Option<NodeTypeFlexibility>,
    workload_type: Option<WorkloadType>,
}

fn check_runtime(cluster: &ClusterSettings, check: &mut Check) {
    let has_runtime =
        [&cluster.spark_version, &cluster.policy_id].into_iter().flatten().any(|it| !it.is_empty());
    check.require(has_runtime, &["spark_version", "policy_id"], "is required without a policy");
}

fn same_mode(found: &Value, wanted: &Value) -> bool {
    let [found, wanted] = [found, wanted].map(|mode| match mode.as_str() {
        Some("DATA_SECURITY_MODE_STANDARD") => Some("USER_ISOLATION"),
        Some("DATA_SECURITY_MODE_DEDICATED") => Some("SINGLE_USER"),
        other => other,
    });
    matches!(found, Some("USER_ISOLATION" | "SINGLE_USER"))
        && (found == wanted || wanted == Some("DATA_SECURITY_MODE_AUTO"))
}

/// The drift rules of the cluster at `path`. The gate is the policy and not the flag, since fixed
/// values apply without the flag.
pub(crate) fn with_cluster_rules(description: Description, path: &str) -> Description {
    let at =
        |field: &str| if path.is_empty() { field.to_owned() } else { format!("{path}.{field}") };
    let chosen = [
        "nodeTypeId",
        "driverNodeTypeId",
        "driverInstancePoolId",
        "enableElasticDisk",
        "enableLocalDiskEncryption",
        "dataSecurityMode",
        "singleUserName",
        "awsAttributes",
        "azureAttributes",
        "gcpAttributes",
    ];
    chosen
        .into_iter()
        .fold(description, |description, field| description.backend_default_any(&at(field)))
        .backend_default(&at("numWorkers"), vec![0])
        .backend_default(&at("autoterminationMinutes"), vec![0])
        .ignore_remote_additions(path, Some("policyId"))
}
