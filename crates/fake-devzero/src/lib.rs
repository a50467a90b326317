//! A stand-in for DevZero's API, on a loopback socket. It speaks Connect's JSON encoding alone.

mod clusters;
mod connect;
mod nodes;
mod protobuf;
mod rules;
mod service;
mod workloads;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plumb_fake_http::{Reply, Server};
use serde_json::Value as Json;

use crate::connect::Call;
use crate::service::Service;

pub const TOKEN: &str = "fake-devzero-token";
pub const TEAM_ID: &str = "team-1";

/// Serves until it is dropped.
pub struct Fake {
    server: Server,
    service: Arc<Mutex<Service>>,
}

/// What happens to a call in place of its answer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Fault {
    /// It is refused with this Connect code.
    Refused(&'static str),
    /// It takes effect, and the connection closes.
    AnswerLost,
}

pub(crate) struct Refusal {
    pub code: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Refusal { code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Refusal::new("invalid_argument", message)
    }
}

fn lock(service: &Mutex<Service>) -> MutexGuard<'_, Service> {
    service.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Fake {
    pub fn start() -> io::Result<Self> {
        let service = Arc::new(Mutex::new(Service::new()));
        let shared = Arc::clone(&service);
        let server = Server::start(move |request| {
            lock(&shared).serve(&Call::of(request)).map_or(Reply::HangUp, connect::reply)
        })?;
        Ok(Fake { server, service })
    }

    /// The environment that points a client here.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("DEVZERO_URL", self.server.url()),
            ("DEVZERO_TOKEN", TOKEN.to_owned()),
            ("DEVZERO_TEAM_ID", TEAM_ID.to_owned()),
        ]
    }

    /// The next call of this method, such as `GetCluster`, that has no fault yet gets this one.
    pub fn inject(&self, method: &str, fault: Fault) {
        lock(&self.service).faults.push((method.to_owned(), fault));
    }

    /// From now on it is a server as old as the published protos.
    pub fn forget_late_fields(&self) {
        lock(&self.service).decoder.is_current = false;
    }

    /// The method and the request of each call since this was last asked.
    pub fn take_calls(&self) -> Vec<(String, Json)> {
        std::mem::take(&mut lock(&self.service).calls)
    }

    /// The objects whose IDs start with `cluster`, `policy`, `target`, `rule`, `node-policy` or
    /// `node-target`, those that were deleted softly aside.
    pub fn objects(&self, kind: &str) -> Vec<Json> {
        lock(&self.service)
            .all(kind)
            .filter(|object| object["deletedAt"].is_null())
            .cloned()
            .collect()
    }

    /// Changes an object behind the client's back, or adds one. Null removes it.
    pub fn edit(&self, id: &str, edit: impl FnOnce(&mut Json)) {
        let objects = &mut lock(&self.service).objects;
        edit(objects.entry(id.to_owned()).or_default());
        objects.retain(|_, object| !object.is_null());
    }
}
