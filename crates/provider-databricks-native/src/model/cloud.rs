//! Settings of a cluster that belong to one cloud.

use plumb_provider_sdk::{Choice, Data};

#[derive(Data)]
pub(crate) struct AwsAttributes {
    availability: Option<AwsAvailability>,
    #[field(exact)]
    ebs_volume_count: Option<i64>,
    #[field(exact)]
    ebs_volume_iops: Option<i64>,
    #[field(exact)]
    ebs_volume_size: Option<i64>,
    #[field(exact)]
    ebs_volume_throughput: Option<i64>,
    ebs_volume_type: Option<EbsVolumeType>,
    #[field(exact)]
    first_on_demand: Option<i64>,
    instance_profile_arn: Option<String>,
    #[field(exact)]
    spot_bid_price_percent: Option<i64>,
    zone_id: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum AwsAvailability {
    OnDemand,
    Spot,
    SpotWithFallback,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum EbsVolumeType {
    GeneralPurposeSsd,
    ThroughputOptimizedHdd,
}

#[derive(Data)]
pub(crate) struct AzureAttributes {
    availability: Option<AzureAvailability>,
    capacity_reservation_group: Option<String>,
    #[field(exact)]
    first_on_demand: Option<i64>,
    log_analytics_info: Option<LogAnalyticsInfo>,
    #[field(exact)]
    spot_bid_max_price: Option<f64>,
}

#[derive(Choice)]
pub(crate) enum AzureAvailability {
    #[choice(name = "ON_DEMAND_AZURE")]
    OnDemand,
    #[choice(name = "SPOT_AZURE")]
    Spot,
    #[choice(name = "SPOT_WITH_FALLBACK_AZURE")]
    SpotWithFallback,
}

#[derive(Data)]
pub(crate) struct LogAnalyticsInfo {
    #[field(secret, once)]
    log_analytics_primary_key: Option<String>,
    log_analytics_workspace_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct GcpAttributes {
    availability: Option<GcpAvailability>,
    #[field(exact)]
    boot_disk_size: Option<i64>,
    confidential_compute_type: Option<ConfidentialComputeType>,
    #[field(exact)]
    first_on_demand: Option<i64>,
    google_service_account: Option<String>,
    #[field(exact)]
    local_ssd_count: Option<i64>,
    use_preemptible_executors: Option<bool>,
    zone_id: Option<String>,
}

#[derive(Choice)]
pub(crate) enum GcpAvailability {
    #[choice(name = "ON_DEMAND_GCP")]
    OnDemand,
    #[choice(name = "PREEMPTIBLE_GCP")]
    Preemptible,
    #[choice(name = "PREEMPTIBLE_WITH_FALLBACK_GCP")]
    PreemptibleWithFallback,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum ConfidentialComputeType {
    ConfidentialComputeTypeNone,
    SevSnp,
}
