//! The provider of a Databricks workspace's clusters, policies, pools, jobs and pipelines.

mod api;
mod backoff;
mod cluster;
mod held;
mod job;
mod lookups;
mod model;
mod pipeline;
mod policy;
mod pool;
mod profiles;
mod settings;
mod sign_in;

use plumb_provider_sdk::{Context, Package, Provider, Result};

pub use crate::api::Workspace;
pub use crate::settings::Settings;

impl Provider for Workspace {
    type Config = Settings;

    fn package() -> Package<Self> {
        Package::new("databricks-native", option_env!("PLUMB_VERSION"))
            .about("Clusters, cluster policies, instance pools, jobs and pipelines of Databricks.")
            // `Workspace` tries again by itself, writes too.
            .read_attempts(1)
            .resource::<cluster::Cluster>()
            .resource::<policy::ClusterPolicy>()
            .resource::<pool::InstancePool>()
            .resource::<job::Job>()
            .resource::<pipeline::Pipeline>()
            .data_source::<lookups::FindCluster>()
            .data_source::<lookups::FindClusterPolicy>()
            .data_source::<lookups::FindInstancePool>()
            .data_source::<lookups::FindJob>()
            .data_source::<lookups::FindPipeline>()
    }

    async fn configure(settings: Settings, _: &Context) -> Result<Self> {
        Workspace::new(settings)
    }
}
