//! Real servers on free loopback ports.
//!
//! `start` gives a server that ends when it is dropped, and `shared` one for all the tests of this
//! process. Either ends with the process, even if that is killed.
//!
//! ```ignore
//! sandbox.set_env("PULUMI_BACKEND_URL", Minio::shared().backend_url());
//! sandbox.set_variables(Minio::shared().variables());
//! ```

mod aws;
mod azurite;
mod client;
mod kubernetes;
mod postgres;
mod server;
mod vault;

pub use aws::{Minio, Moto};
pub use azurite::Azurite;
pub use client::{Answer, request};
pub use kubernetes::Kubernetes;
pub use postgres::Postgres;
pub use vault::Vault;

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
