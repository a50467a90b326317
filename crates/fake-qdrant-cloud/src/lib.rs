//! A stand-in for Qdrant Cloud's API: gRPC over TLS on a loopback port, with its state in memory.
//!
//! It follows the vendor's published definitions and documentation. Objects are in protobuf's JSON
//! form.

mod access;
mod backups;
mod clusters;
mod hybrid;
mod server;
mod validate;
mod world;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value as Json;
pub use tonic::Code;

use crate::server::Server;
use crate::world::World;
pub use crate::world::{Kind, Startup};

/// The one key that it accepts.
pub const API_KEY: &str = "stand-in-management-key";
/// The one account. Its members are `owner@`, `alice@` and `bob@example.com`.
pub const ACCOUNT_ID: &str = "00000000-0000-4000-8000-0000000000ac";
/// The smallest package, on offer in every region.
pub const PACKAGE_ID: &str = "00000000-0000-4000-8000-000000000b01";

type Shared = Arc<Mutex<World>>;

fn lock(world: &Shared) -> MutexGuard<'_, World> {
    world.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A running stand-in. Dropping it stops the server.
pub struct Fake {
    world: Shared,
    server: Server,
}

impl Fake {
    /// Serves on a free loopback port, from a thread of its own.
    pub fn start() -> io::Result<Fake> {
        let world = Arc::new(Mutex::new(World::new()));
        Ok(Fake { server: Server::start(world.clone())?, world })
    }

    /// `host:port`.
    pub fn address(&self) -> String {
        self.server.address.to_string()
    }

    /// The variables that point the provider here. `SSL_CERT_FILE` makes it trust the certificate.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("QDRANT_CLOUD_API_URL", self.address()),
            ("QDRANT_CLOUD_API_KEY", API_KEY.to_owned()),
            ("QDRANT_CLOUD_ACCOUNT_ID", ACCOUNT_ID.to_owned()),
            ("QDRANT_CLOUD_POLL_INTERVAL", "20ms".to_owned()),
            ("SSL_CERT_FILE", self.server.certificate.path().display().to_string()),
        ]
    }

    /// Another name for [`variables`](Self::variables).
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        self.variables()
    }

    /// Every request that a method, such as `CreateCluster`, has had, refused ones too.
    pub fn requests(&self, method: &str) -> Vec<Json> {
        let world = lock(&self.world);
        world.log.iter().filter(|(name, _)| name == method).map(|(_, it)| it.clone()).collect()
    }

    /// How many calls there have been to methods whose names start with `prefix`.
    pub fn calls(&self, prefix: &str) -> usize {
        lock(&self.world).log.iter().filter(|(name, _)| name.starts_with(prefix)).count()
    }

    /// Refuses the next call of `method`. Several faults queue up.
    pub fn fail_next(&self, method: &str, code: Code) {
        lock(&self.world).faults.push((method.to_owned(), code));
    }

    /// Sets how clusters that are starting turn out.
    pub fn set_startup(&self, startup: Startup) {
        lock(&self.world).startup = startup;
    }

    /// Gives shorter pages than a client asks for.
    pub fn limit_pages(&self, items: usize) {
        lock(&self.world).longest_page = items.max(1);
    }

    /// The objects of a kind that are not deleted, oldest first.
    pub fn objects(&self, kind: Kind) -> Vec<Json> {
        lock(&self.world).live(kind).cloned().collect()
    }

    /// Stores an object as it is, under the ID that it has.
    pub fn insert(&self, kind: Kind, object: Json) {
        lock(&self.world).objects.entry(kind).or_default().push(object);
    }

    /// Changes every object of a kind, as someone in the console might.
    pub fn edit(&self, kind: Kind, change: impl FnMut(&mut Json)) {
        lock(&self.world).objects.entry(kind).or_default().iter_mut().for_each(change);
    }

    /// Deletes every object of a kind without a trace.
    pub fn remove_all(&self, kind: Kind) {
        lock(&self.world).objects.remove(&kind);
    }
}
