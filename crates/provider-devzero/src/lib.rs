//! The provider of DevZero, a Kubernetes cost optimiser.

mod api;
mod cluster;
mod node_class;
mod node_policy;
mod node_target;
mod scaling;
mod selector;
mod triggers;
mod unconfirmed;
mod workload_policy;
mod workload_rule;
mod workload_target;

use plumb_provider_sdk::{Context, Data, Package, Provider, Result};

pub use crate::api::DevZero;

#[derive(Data)]
pub struct Config {
    /// A personal access token.
    #[field(secret, env = "DEVZERO_TOKEN")]
    token: String,
    /// The team that owns the resources.
    #[field(env = "DEVZERO_TEAM_ID")]
    team_id: String,
    /// The address of the API.
    #[field(env = "DEVZERO_URL", default = "https://dakr.devzero.io")]
    url: String,
}

impl Provider for DevZero {
    type Config = Config;

    fn package() -> Package<Self> {
        Package::new("devzero", option_env!("PLUMB_VERSION"))
            .about("Clusters, policies and rules of DevZero, a Kubernetes cost optimiser.")
            .module("resources")
            .type_suffix("Args")
            .resource::<cluster::Cluster>()
            .resource::<node_policy::NodePolicy>()
            .resource::<node_target::NodePolicyTarget>()
            .resource::<workload_policy::WorkloadPolicy>()
            .resource::<workload_rule::WorkloadRule>()
            .resource::<workload_target::WorkloadPolicyTarget>()
            .data_source::<cluster::ClusterIdByName>()
    }

    async fn configure(config: Config, _: &Context) -> Result<Self> {
        DevZero::new(&config.url, config.token, config.team_id)
    }
}
