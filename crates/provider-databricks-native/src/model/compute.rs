//! The parts of a cluster.

use plumb_provider_sdk::{Choice, Data};

#[derive(Data)]
pub(crate) struct Autoscale {
    #[field(exact)]
    max_workers: Option<i64>,
    #[field(exact)]
    min_workers: Option<i64>,
}

#[derive(Data)]
pub(crate) struct ClusterLogConf {
    dbfs: Option<Location>,
    s3: Option<S3Location>,
    volumes: Option<Location>,
}

#[derive(Data)]
pub(crate) struct Location {
    destination: String,
}

#[derive(Data)]
pub(crate) struct S3Location {
    destination: String,
    canned_acl: Option<String>,
    #[field(exact)]
    enable_encryption: Option<bool>,
    encryption_type: Option<String>,
    endpoint: Option<String>,
    kms_key: Option<String>,
    region: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum DataSecurityMode {
    #[choice(name = "DATA_SECURITY_MODE_AUTO")]
    Auto,
    #[choice(name = "DATA_SECURITY_MODE_DEDICATED")]
    Dedicated,
    #[choice(name = "DATA_SECURITY_MODE_STANDARD")]
    Standard,
    LegacyPassthrough,
    LegacySingleUser,
    LegacySingleUserStandard,
    LegacyTableAcl,
    None,
    SingleUser,
    UserIsolation,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "DEPENDENCY_MODE_")]
pub(crate) enum DependencyMode {
    Auto,
    ClusterLibraries,
    Environments,
}

#[derive(Data)]
pub(crate) struct DockerImage {
    basic_auth: Option<DockerBasicAuth>,
    url: Option<String>,
}

#[derive(Data)]
pub(crate) struct DockerBasicAuth {
    #[field(secret, once)]
    password: Option<String>,
    username: Option<String>,
}

#[derive(Data)]
pub(crate) struct NodeTypeFlexibility {
    alternate_node_type_ids: Option<Vec<String>>,
    aws_context_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct InitScript {
    abfss: Option<Location>,
    dbfs: Option<Location>,
    file: Option<Location>,
    gcs: Option<Location>,
    s3: Option<S3Location>,
    volumes: Option<Location>,
    workspace: Option<Location>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ComputeKind {
    ClassicPreview,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum RuntimeEngine {
    Null,
    Photon,
    Standard,
}

#[derive(Data)]
pub(crate) struct WorkloadType {
    clients: WorkloadClients,
}

#[derive(Data)]
pub(crate) struct WorkloadClients {
    #[field(exact)]
    jobs: Option<bool>,
    #[field(exact)]
    notebooks: Option<bool>,
}

#[derive(Data)]
pub(crate) struct CloneCluster {
    source_cluster_id: String,
}
