//! A fresh backend on any of the servers.

use std::fmt;
use std::str::FromStr;

use super::{Azurite, FakeGcs, Minio, Moto, Postgres, Proxy, Variables};
use crate::Sandbox;

/// A server that can hold state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Store {
    Minio,
    Moto,
    Azurite,
    Gcs,
    Postgres,
}

/// Where a backend is, and how to sign in to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RemoteBackend {
    pub url: String,
    pub variables: Variables,
    port: u16,
}

impl Store {
    pub const ALL: [Store; 5] = [Self::Minio, Self::Moto, Self::Azurite, Self::Gcs, Self::Postgres];

    /// An empty one, on the server that this process shares.
    pub fn backend(self) -> RemoteBackend {
        macro_rules! on {
            ($server:ty) => {{
                let server = <$server>::shared();
                RemoteBackend {
                    url: server.backend_url(),
                    variables: server.variables(),
                    port: server.port(),
                }
            }};
        }
        match self {
            Store::Minio => on!(Minio),
            Store::Moto => on!(Moto),
            Store::Azurite => on!(Azurite),
            Store::Gcs => on!(FakeGcs),
            Store::Postgres => on!(Postgres),
        }
    }
}

impl RemoteBackend {
    /// A new proxy, and this backend as it is reached through that.
    pub fn behind_proxy(&self) -> (Proxy, RemoteBackend) {
        let proxy = if self.url.starts_with("postgres:") { Proxy::postgres } else { Proxy::http }(
            self.port,
        );
        let port = proxy.port();
        let moved = |text: &str| {
            text.replace(&format!("127.0.0.1:{}", self.port), &format!("127.0.0.1:{port}"))
        };
        let variables = self.variables.iter().map(|(name, value)| (*name, moved(value))).collect();
        (proxy, RemoteBackend { url: moved(&self.url), variables, port })
    }
}

impl Sandbox {
    pub fn set_backend(&mut self, backend: &RemoteBackend) -> &mut Self {
        self.set_env("PULUMI_BACKEND_URL", &backend.url).set_variables(backend.variables.clone())
    }

    /// Leaves the old home behind, with the selected stack and all else that plumb kept there.
    pub fn move_to_fresh_home(&mut self) -> &mut Self {
        let home = self.root().join(super::unique_name());
        std::fs::create_dir(&home).expect("a folder in the sandbox");
        self.set_env("PULUMI_HOME", home.join(".pulumi")).set_env("HOME", home)
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Store {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Store::ALL.into_iter().find(|store| store.to_string() == name);
        found.ok_or_else(|| {
            format!("expected {}", Store::ALL.map(|store| store.to_string()).join(", "))
        })
    }
}
