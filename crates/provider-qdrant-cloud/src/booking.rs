//! The node sizes on offer.

use plumb_provider_sdk::{Context, Data, DataSource, Description, Result, from_wire};

use crate::client::Service;
use crate::{QdrantCloud, wire};

const BOOKING: Service = Service("booking.v1.BookingService");

/// The packages, or node sizes, that the provider's account can book in a region.
#[derive(Data)]
pub struct Packages {
    /// `aws`, `gcp`, `azure` or `hybrid`.
    #[field(wire = "cloudProviderId")]
    cloud_provider: String,
    /// The provider's region. It may be empty for `hybrid`.
    #[field(wire = "cloudProviderRegionId")]
    cloud_region: String,
    /// `<provider>/<region>`.
    #[field(output)]
    id: String,
    /// The packages.
    #[field(output)]
    packages: Vec<BookingPackage>,
}

#[derive(Data)]
#[data(blocks)]
struct BookingPackage {
    /// The ID that a cluster's node configuration takes.
    id: String,
    /// The package's name.
    name: String,
    /// `free` or `paid`.
    #[field(pulumi = "type", terraform = "type", wire = "type")]
    kind: String,
    /// Such as `PACKAGE_STATUS_ACTIVE`.
    status: String,
    /// Such as `PACKAGE_TIER_STANDARD`.
    tier: String,
    /// The currency of its prices.
    currency: String,
    /// The price of a node for an hour, in millicents.
    unit_int_price_per_hour: i32,
    /// Whether nodes are spread over availability zones.
    multi_az: bool,
    /// What a node has.
    resource_configuration: Option<PackageResources>,
    /// What can be added.
    available_additional_resources: Option<AdditionalResourcePrices>,
    /// The storage tiers on offer.
    available_storage_tier_configurations: Vec<StorageTierPrice>,
}

#[derive(Data)]
struct PackageResources {
    /// Such as `500m`.
    cpu: String,
    /// Such as `4Gi`.
    ram: String,
    /// Such as `16Gi`.
    disk: String,
    /// Empty without a GPU.
    gpu: String,
}

#[derive(Data)]
struct AdditionalResourcePrices {
    /// The hourly price of extra disk, in millicents.
    disk_price_per_hour: u32,
}

#[derive(Data)]
struct StorageTierPrice {
    /// The tier.
    storage_tier_type: String,
    /// Its hourly price, in millicents.
    price_per_hour: u32,
}

impl DataSource for Packages {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getBookingPackages")
    }

    async fn read(self, cloud: &QdrantCloud, _: &Context) -> Result<Self> {
        let request = wire::owned_request(&self, &cloud.account(&None)?);
        let answer = cloud.client.call(BOOKING, "ListPackages", request).await?;
        let id = format!("{}/{}", self.cloud_provider, self.cloud_region);
        Ok(Packages { id, packages: from_wire(&answer["items"])?, ..self })
    }
}
