//! The parts of an instance pool.

use plumb_provider_sdk::{Choice, Data};

use super::cloud::{EbsVolumeType, GcpAvailability};

#[derive(Data)]
pub(crate) struct PoolAwsAttributes {
    availability: Option<PoolAwsAvailability>,
    instance_profile_arn: Option<String>,
    #[field(exact)]
    spot_bid_price_percent: Option<i64>,
    zone_id: Option<String>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum PoolAwsAvailability {
    OnDemand,
    Spot,
}

#[derive(Data)]
pub(crate) struct PoolAzureAttributes {
    availability: Option<PoolAzureAvailability>,
    capacity_reservation_group: Option<String>,
    #[field(exact)]
    spot_bid_max_price: Option<f64>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum PoolAzureAvailability {
    OnDemandAzure,
    SpotAzure,
}

#[derive(Data)]
pub(crate) struct PoolGcpAttributes {
    gcp_availability: Option<GcpAvailability>,
    #[field(exact)]
    local_ssd_count: Option<i64>,
    zone_id: Option<String>,
}

#[derive(Data)]
pub(crate) struct DiskSpec {
    #[field(exact)]
    disk_count: Option<i64>,
    #[field(exact)]
    disk_iops: Option<i64>,
    #[field(exact)]
    disk_size: Option<i64>,
    #[field(exact)]
    disk_throughput: Option<i64>,
    disk_type: Option<DiskType>,
}

#[derive(Data)]
pub(crate) struct DiskType {
    azure_disk_volume_type: Option<AzureVolumeType>,
    ebs_volume_type: Option<EbsVolumeType>,
}

#[derive(Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE")]
pub(crate) enum AzureVolumeType {
    PremiumLrs,
    StandardLrs,
}
