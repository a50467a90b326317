//! A stand-in for a Databricks workspace, on a loopback socket. It shares nothing with the provider.

mod clusters;
mod http;
mod jobs;
mod logins;
mod pages;
mod pipelines;
mod policies;
mod pools;
mod rules;
mod shapes;
mod specs;
mod workspace;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use plumb_fake_http::{Reply, Server};
use serde_json::Value as Json;

pub use crate::shapes::SHAPES;
use crate::workspace::Workspace;

pub const TOKEN: &str = "fake-databricks-token";
pub const CLIENT_ID: &str = "fake-client";
pub const CLIENT_SECRET: &str = "fake-client-secret";

/// Serves until it is dropped.
pub struct Fake {
    workspace: Arc<Mutex<Workspace>>,
    server: Server,
}

/// What happens to a request in place of its answer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Fault {
    /// It is refused with this status and error code. With no code, the answer is a web page.
    Refused(u16, &'static str),
    /// It is refused with 429, and a `Retry-After` of this many seconds.
    Throttled(u64),
    /// It takes effect, and no answer ever comes.
    Unanswered,
}

/// A request that arrived.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Received {
    /// Such as `POST /api/2.2/jobs/reset`.
    pub route: String,
    /// Its JSON, or else its query as an object.
    pub content: Json,
}

impl Fake {
    pub fn start() -> io::Result<Self> {
        let workspace = Arc::<Mutex<Workspace>>::default();
        let shared = Arc::clone(&workspace);
        let server = Server::start(move |request| {
            lock(&shared).serve(request).map_or(Reply::Silence, http::reply)
        })?;
        lock(&workspace).host = server.url();
        Ok(Fake { workspace, server })
    }

    pub fn host(&self) -> String {
        self.server.url()
    }

    /// The environment that points a client here.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        vec![("DATABRICKS_HOST", self.host()), ("DATABRICKS_TOKEN", TOKEN.to_owned())]
    }

    /// The next request whose route holds `part`, and that has no fault yet, gets this one.
    pub fn inject(&self, part: &str, fault: Fault) {
        lock(&self.workspace).faults.push((part.to_owned(), fault));
    }

    /// The requests since this was last asked.
    pub fn take_requests(&self) -> Vec<Received> {
        std::mem::take(&mut lock(&self.workspace).received).into()
    }

    /// How many clusters, policies, pools, jobs and pipelines there are.
    pub fn objects(&self) -> usize {
        lock(&self.workspace).count()
    }

    /// Ends the OAuth tokens that were issued. Those to come last for `life`.
    pub fn expire_tokens(&self, life: Duration) {
        lock(&self.workspace).logins.expire(life);
    }

    /// The next cluster that starts or restarts ends up terminated, with this message.
    pub fn fail_next_start(&self, message: &str) {
        lock(&self.workspace).start_failure = Some(message.to_owned());
    }

    /// While this is on, reading a cluster does not advance its state.
    pub fn stall_clusters(&self, is_on: bool) {
        lock(&self.workspace).is_stalled = is_on;
    }
}

fn lock(workspace: &Mutex<Workspace>) -> MutexGuard<'_, Workspace> {
    workspace.lock().unwrap_or_else(PoisonError::into_inner)
}
