//! How each cloud starts the nodes of a policy. The fields are those of Karpenter's node classes.

use std::collections::BTreeMap;

use plumb_provider_sdk::{Choice, Data};

/// Nodes on AWS.
#[derive(Clone, Data)]
#[data(name = "AWSNodeClassSpec")]
pub(crate) struct AwsNodeClass {
    subnet_selector_terms: Vec<SubnetSelectorTerm>,
    security_group_selector_terms: Vec<SecurityGroupSelectorTerm>,
    capacity_reservation_selector_terms: Vec<CapacityReservationSelectorTerm>,
    ami_selector_terms: Vec<AmiSelectorTerm>,
    /// Such as `AL2023` or `Bottlerocket`.
    ami_family: Option<String>,
    /// What a node runs when it starts.
    user_data: Option<String>,
    /// The nodes' IAM role.
    role: Option<String>,
    /// An instance profile, in place of the role.
    instance_profile: Option<String>,
    /// The tags of all that is created for a node.
    tags: BTreeMap<String, String>,
    kubelet: Option<KubeletConfiguration>,
    block_device_mappings: Vec<BlockDeviceMapping>,
    instance_store_policy: Option<InstanceStorePolicy>,
    /// Whether CloudWatch gets metrics each minute.
    #[field(terraform_default = false)]
    detailed_monitoring: Option<bool>,
    /// Whether nodes get a public address. Unset leaves it to the subnet.
    #[field(exact, terraform_default = false)]
    associate_public_ip_address: Option<bool>,
    metadata_options: Option<MetadataOptions>,
    /// The context of EC2's fleet API.
    context: Option<String>,
}

/// What becomes of an instance's own disks.
#[derive(Clone, Copy, Choice)]
enum InstanceStorePolicy {
    /// They are joined into the node's ephemeral storage.
    #[choice(
        name = "RAID0",
        alias = "INSTANCE_STORE_POLICY_RAID0",
        wire = "INSTANCE_STORE_POLICY_RAID0"
    )]
    Raid0,
}

/// Picks subnets.
#[derive(Clone, Data)]
struct SubnetSelectorTerm {
    /// By ID.
    id: Option<String>,
    /// By tags.
    tags: BTreeMap<String, String>,
}

/// Picks security groups.
#[derive(Clone, Data)]
struct SecurityGroupSelectorTerm {
    /// By ID.
    id: Option<String>,
    /// By name.
    name: Option<String>,
    /// By tags.
    tags: BTreeMap<String, String>,
}

/// Picks capacity reservations.
#[derive(Clone, Data)]
struct CapacityReservationSelectorTerm {
    /// By ID.
    id: Option<String>,
    /// By the account that owns them.
    owner_id: Option<String>,
    /// By tags.
    tags: BTreeMap<String, String>,
}

/// Picks images.
#[derive(Clone, Data)]
#[data(name = "AMISelectorTerm")]
struct AmiSelectorTerm {
    /// By family and version, such as `al2023@latest`.
    alias: Option<String>,
    /// By ID.
    id: Option<String>,
    /// By name.
    name: Option<String>,
    /// By owner.
    owner: Option<String>,
    /// By the parameter that holds the ID.
    ssm_parameter: Option<String>,
    /// By tags.
    tags: BTreeMap<String, String>,
}

/// The kubelet's settings.
#[derive(Clone, Data)]
struct KubeletConfiguration {
    /// The addresses of the cluster's DNS.
    cluster_dns: Vec<String>,
    /// The most pods on a node.
    max_pods: Option<i32>,
    /// The most pods for each core.
    pods_per_core: Option<i32>,
    /// What is kept for the operating system.
    system_reserved: BTreeMap<String, String>,
    /// What is kept for Kubernetes.
    kube_reserved: BTreeMap<String, String>,
    /// The thresholds at which pods are evicted at once.
    eviction_hard: BTreeMap<String, String>,
    /// The thresholds at which they are evicted after a while.
    eviction_soft: BTreeMap<String, String>,
    /// That while, for each signal.
    eviction_soft_grace_period: BTreeMap<String, String>,
    /// The most seconds that such a pod gets to end.
    eviction_max_pod_grace_period: Option<i32>,
    /// The disk usage at which unused images are removed.
    image_gc_high_threshold_percent: Option<i32>,
    /// The disk usage at which that stops.
    image_gc_low_threshold_percent: Option<i32>,
    /// Whether CPU limits are enforced.
    #[field(exact)]
    cpu_cfs_quota: Option<bool>,
}

/// A disk of each node.
#[derive(Clone, Data)]
struct BlockDeviceMapping {
    /// Such as `/dev/xvda`.
    device_name: Option<String>,
    ebs: Option<BlockDevice>,
    /// Whether the kubelet keeps its data there.
    root_volume: Option<bool>,
}

/// An EBS volume.
#[derive(Clone, Data)]
struct BlockDevice {
    /// Such as `100Gi`.
    volume_size: Option<String>,
    /// Such as `gp3`.
    volume_type: Option<String>,
    /// Operations per second.
    iops: Option<i64>,
    /// MiB per second.
    throughput: Option<i64>,
    /// How fast it is filled from its snapshot, in MiB per second.
    volume_initialization_rate: Option<i32>,
    /// The snapshot that it starts from.
    snapshot_id: Option<String>,
    /// Whether it is encrypted.
    #[field(exact)]
    encrypted: Option<bool>,
    /// The key that encrypts it.
    kms_key_id: Option<String>,
    /// Whether it goes with the node.
    #[field(exact)]
    delete_on_termination: Option<bool>,
}

/// Access to an instance's metadata.
#[derive(Clone, Data)]
struct MetadataOptions {
    /// `enabled` or `disabled`.
    #[field(terraform_default = "enabled")]
    http_endpoint: Option<String>,
    /// The same, over IPv6.
    #[field(terraform_default = "disabled")]
    http_protocol_ipv6: Option<String>,
    /// How many hops a token may travel.
    #[field(terraform_default = 2)]
    http_put_response_hop_limit: Option<i64>,
    /// `required` or `optional`.
    #[field(terraform_default = "required")]
    http_tokens: Option<String>,
}

/// Nodes on Azure.
#[derive(Clone, Data)]
#[data(name = "AzureNodeClassSpec")]
pub(crate) struct AzureNodeClass {
    /// The nodes' subnet.
    vnet_subnet_id: Option<String>,
    /// The size of the system disk.
    os_disk_size_gb: Option<i32>,
    /// Such as `Ubuntu2204` or `AzureLinux`.
    image_family: Option<String>,
    /// A version of that image.
    image_version: Option<String>,
    /// `FIPS` or `Disabled`.
    fips_mode: Option<String>,
    /// The tags of all that is created for a node.
    tags: BTreeMap<String, String>,
    kubelet: Option<AzureKubeletConfiguration>,
    /// The most pods on a node.
    max_pods: Option<i32>,
}

/// The kubelet's settings on Azure.
#[derive(Clone, Data)]
struct AzureKubeletConfiguration {
    /// `none` or `static`.
    cpu_manager_policy: Option<String>,
    /// The period of CPU limits, such as `100ms`.
    cpu_cfs_quota_period: Option<String>,
    /// Such as `best-effort`.
    topology_manager_policy: Option<String>,
    /// The unsafe kernel settings that pods may change.
    allowed_unsafe_sysctls: Vec<String>,
    /// The size at which a log is rotated.
    container_log_max_size: Option<String>,
    /// The logs kept for each container.
    container_log_max_files: Option<i32>,
    /// The most processes in a pod.
    pod_pids_limit: Option<i64>,
    /// The disk usage at which unused images are removed.
    image_gc_high_threshold_percent: Option<i32>,
    /// The disk usage at which that stops.
    image_gc_low_threshold_percent: Option<i32>,
    /// Whether CPU limits are enforced.
    #[field(exact)]
    cpu_cfs_quota: Option<bool>,
}

/// Nodes on Google Cloud.
#[derive(Clone, Data)]
#[data(name = "GCPNodeClassSpec")]
pub(crate) struct GcpNodeClass {
    /// The nodes' service account.
    service_account: Option<String>,
    image_selector_terms: Vec<GcpImageSelectorTerm>,
    /// Such as `ContainerOptimizedOS`.
    image_family: Option<String>,
    kubelet_configuration: Option<KubeletConfiguration>,
    /// The instances' labels.
    labels: BTreeMap<String, String>,
    /// The instances' metadata.
    metadata: BTreeMap<String, String>,
    /// The tags that firewall rules pick them by.
    network_tags: Vec<String>,
    disks: Vec<GcpDisk>,
}

/// Picks images on Google Cloud.
#[derive(Clone, Data)]
#[data(name = "GCPImageSelectorTerm")]
struct GcpImageSelectorTerm {
    /// By family and version.
    alias: Option<String>,
    /// By ID.
    id: Option<String>,
}

/// A disk of each node on Google Cloud.
#[derive(Clone, Data)]
#[data(name = "GCPDisk")]
struct GcpDisk {
    /// Its size.
    size_gib: Option<i32>,
    /// Such as `pd-balanced`.
    category: Option<String>,
    /// Whether the node starts from it.
    boot: Option<bool>,
    /// The image of a secondary boot disk.
    secondary_boot_image: Option<String>,
    /// What that disk is for.
    secondary_boot_mode: Option<String>,
}

/// Nodes on Oracle Cloud.
#[derive(Clone, Data)]
#[data(name = "OCINodeClassSpec")]
pub(crate) struct OciNodeClass {
    /// The nodes' network.
    vcn_id: Option<String>,
    image_selector: Vec<OciImageSelectorTerm>,
    subnet_selector: Vec<OciSelectorTerm>,
    security_group_selector: Vec<OciSelectorTerm>,
    /// What a node runs when it starts.
    user_data: Option<String>,
    /// What it runs before that.
    pre_install_script: Option<String>,
    /// The instances' metadata.
    meta_data: BTreeMap<String, String>,
    /// Such as `OracleOKELinux`.
    image_family: Option<String>,
    /// The instances' defined tags.
    tags: BTreeMap<String, String>,
    /// Their other tags.
    free_form_tags: BTreeMap<String, String>,
    boot_config: Option<OciBootConfig>,
    launch_options: Option<OciLaunchOptions>,
    block_devices: Vec<OciVolumeAttributes>,
    /// The plugins of Oracle's agent to turn on.
    agent_list: Vec<String>,
}

/// Picks images on Oracle Cloud.
#[derive(Clone, Data)]
#[data(name = "OCIImageSelectorTerm")]
struct OciImageSelectorTerm {
    /// By ID.
    id: Option<String>,
    /// By name.
    name: Option<String>,
    /// In this compartment.
    compartment_id: Option<String>,
}

/// Picks subnets or security groups on Oracle Cloud.
#[derive(Clone, Data)]
#[data(name = "OCISelectorTerm")]
struct OciSelectorTerm {
    /// By ID.
    id: Option<String>,
    /// By name.
    name: Option<String>,
}

/// The boot volume.
#[derive(Clone, Data)]
#[data(name = "OCIBootConfig")]
struct OciBootConfig {
    /// Its size.
    boot_volume_size_in_gbs: Option<i64>,
    /// Its performance units.
    boot_volume_vpus_per_gb: Option<i64>,
}

/// How an instance's devices are attached.
#[derive(Clone, Data)]
#[data(name = "OCILaunchOptions")]
struct OciLaunchOptions {
    /// Such as `PARAVIRTUALIZED`.
    boot_volume_type: Option<String>,
    /// `BIOS` or `UEFI_64`.
    firmware: Option<String>,
    /// Such as `VFIO`.
    network_type: Option<String>,
    /// Such as `ISCSI`.
    remote_data_volume_type: Option<String>,
    /// Whether volumes keep their device paths.
    #[field(exact)]
    is_consistent_volume_naming_enabled: Option<bool>,
}

/// A further volume.
#[derive(Clone, Data)]
#[data(name = "OCIVolumeAttributes")]
struct OciVolumeAttributes {
    /// Its size.
    size_in_gbs: Option<i64>,
    /// Its performance units.
    vpus_per_gb: Option<i64>,
}
