//! Real servers on free loopback ports, a fake of Google Cloud Storage, and a proxy for faults.
//!
//! `start` gives a server that ends when it is dropped, and `shared` one for all the tests of this
//! process. Either ends with the process, even if that is killed.
//!
//! ```ignore
//! sandbox.set_backend(&Store::Minio.backend());
//! sandbox.set_variables(Vault::shared().variables());
//! ```

mod aws;
mod azurite;
mod backend;
mod client;
mod cluster;
mod gcs;
mod kubernetes;
mod postgres;
mod proxy;
mod server;
mod vault;
pub(crate) mod wire;

pub use aws::{Minio, Moto};
pub use azurite::Azurite;
pub use backend::{RemoteBackend, Store};
pub use client::{Answer, request};
pub use cluster::Cluster;
pub use gcs::{FakeGcs, form};
pub use kubernetes::Kubernetes;
pub use postgres::Postgres;
pub use proxy::{Fate, Proxy};
pub use vault::Vault;
pub use wire::Message;

use crate::Sandbox;

/// The environment variables that sign a client in to a server.
pub type Variables = Vec<(&'static str, String)>;

impl Sandbox {
    pub fn set_variables(&mut self, variables: Variables) -> &mut Self {
        variables.into_iter().fold(self, |sandbox, (name, value)| sandbox.set_env(name, value))
    }
}

macro_rules! shared {
    ($kind:ty) => {
        /// The one server of its kind that the tests of this process share.
        pub fn shared() -> &'static Self {
            static SERVER: std::sync::OnceLock<$kind> = std::sync::OnceLock::new();
            SERVER.get_or_init(Self::start)
        }
    };
}
use shared;

/// Good as a key prefix and as a table's name.
fn unique_name() -> String {
    format!("t{:016x}", u64::from_le_bytes(random_bytes()))
}

fn random_bytes() -> [u8; 8] {
    let mut bytes = [0; 8];
    aws_lc_rs::rand::fill(&mut bytes).expect("random numbers");
    bytes
}
