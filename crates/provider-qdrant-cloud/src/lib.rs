//! The Qdrant Cloud provider. Its Terraform schema is that of the vendor's provider.

mod auth_key;
mod backup;
mod booking;
mod client;
mod cluster;
mod connection;
mod database_key;
mod hybrid;
mod kubernetes;
mod members;
mod role;
mod rules;
mod schedule;
mod wire;

use std::time::Duration;

use plumb_provider_sdk::{Context, Data, Error, Package, Provider, Result};

use crate::client::Client;

const DEFAULT_API_URL: &str = "grpc.cloud.qdrant.io";

/// A configured client of Qdrant Cloud.
pub struct QdrantCloud {
    client: Client,
    default_account: Option<String>,
    poll_interval: Duration,
}

#[derive(Data)]
pub struct Config {
    /// A management key of the account.
    #[field(secret, env = "QDRANT_CLOUD_API_KEY")]
    api_key: String,
    /// The API's `host[:port]`. The port defaults to 443.
    #[field(env = "QDRANT_CLOUD_API_URL", default = DEFAULT_API_URL.to_owned())]
    api_url: String,
    /// The UUID of the account for resources and lookups that name none.
    #[field(env = "QDRANT_CLOUD_ACCOUNT_ID")]
    account_id: Option<String>,
    /// Accept any certificate. The connection is still TLS.
    #[field(default = false)]
    insecure: bool,
    /// How often to ask whether a new cluster is ready.
    #[field(env = "QDRANT_CLOUD_POLL_INTERVAL", default = "10s")]
    poll_interval: Duration,
}

impl Provider for QdrantCloud {
    type Config = Config;

    fn package() -> Package<Self> {
        Package::new("qdrant-cloud", option_env!("PLUMB_VERSION"))
            .about(
                "Manages clusters, keys, backups, hybrid environments and roles in Qdrant Cloud.",
            )
            .bridged()
            .resource::<cluster::Cluster>()
            .resource::<database_key::DatabaseKey>()
            .resource::<auth_key::AuthKey>()
            .resource::<schedule::Schedule>()
            .resource::<backup::ManualBackup>()
            .resource::<hybrid::Environment>()
            .resource::<role::Role>()
            .resource::<members::UserRoles>()
            .data_source::<cluster::ClusterById>()
            .data_source::<cluster::Clusters>()
            .data_source::<database_key::DatabaseKeys>()
            .data_source::<auth_key::AuthKeys>()
            .data_source::<schedule::ScheduleById>()
            .data_source::<schedule::Schedules>()
            .data_source::<role::Roles>()
            .data_source::<members::Members>()
            .data_source::<booking::Packages>()
    }

    async fn configure(config: Config, _: &Context) -> Result<Self> {
        if config.poll_interval.is_zero() {
            return Err(Error::new("the poll interval must be longer than zero"));
        }
        let address = Some(config.api_url.trim()).filter(|url| !url.is_empty());
        let channel = connection::channel(address.unwrap_or(DEFAULT_API_URL), config.insecure)?;
        Ok(QdrantCloud {
            client: Client::new(channel, config.api_key.trim())?,
            default_account: account_in(&config.account_id)?,
            poll_interval: config.poll_interval,
        })
    }
}

impl QdrantCloud {
    /// The account of a resource or lookup whose `account_id` is `own`.
    fn account(&self, own: &Option<String>) -> Result<String> {
        account_in(own)?.or_else(|| self.default_account.clone()).ok_or_else(|| {
            Error::new("there is no account ID")
                .with_hint("set it on the provider or the resource, or in QDRANT_CLOUD_ACCOUNT_ID")
        })
    }
}

fn account_in(setting: &Option<String>) -> Result<Option<String>> {
    match rules::given(setting) {
        Some(id) if !rules::is_uuid(id) => {
            Err(Error::new(format!("the account ID `{id}` is not a UUID")))
        }
        id => Ok(id.map(str::to_owned)),
    }
}
