//! The services that programs and plugins call back: `Engine` and `ResourceMonitor`, on one
//! loopback port.

mod attendance;
mod callback;
mod engine;
mod functions;
mod hook;
mod lineage;
mod monitor;
mod packages;
mod program;
mod registration;
mod resources;
mod secret_config;
mod secret_ids;
mod session;
mod sources;
mod transform;
mod unopened;
mod version_range;

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plumb_diag::Diagnostic;
use plumb_model::ProviderResult;
use plumb_ports::{Log, RunContext};
use plumb_proto::pulumirpc::engine_server::EngineServer;
use plumb_proto::pulumirpc::resource_monitor_server::ResourceMonitorServer;
use tokio::sync::oneshot;
use tonic::transport::server::TcpIncoming;

pub(crate) use hook::{wire_bindings, wire_timeouts};
pub use program::{ProgramServer, run_request};

use crate::wire::MAX_MESSAGE_BYTES;

/// Serves until it is dropped.
pub(crate) struct Server {
    address: String,
    services: Arc<Services>,
    _stop: oneshot::Sender<()>,
}

struct Services {
    log: Log,
    sessions: session::Sessions,
    /// Plugins keep a package's reference for as long as they live, so it outlasts a run.
    packages: packages::Packages,
}

/// The engine's address for a process that only logs, such as a policy pack. It serves until it is
/// dropped.
pub struct EngineService(Server);

impl EngineService {
    pub fn start(log: Log) -> Result<Self, Diagnostic> {
        Server::start(log).map(EngineService)
    }

    /// `127.0.0.1:<port>`.
    pub fn address(&self) -> &str {
        self.0.address()
    }
}

impl Server {
    pub(crate) fn start(log: Log) -> Result<Self, Diagnostic> {
        let failed = |error| {
            Diagnostic::error(format!(
                "cannot listen on 127.0.0.1 for the calls of a program or plugin: {error}"
            ))
        };
        let incoming = TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into()).map_err(failed)?;
        let address = incoming.local_addr().map_err(failed)?.to_string();
        let services =
            Arc::new(Services { log, sessions: Default::default(), packages: Default::default() });
        let monitor = ResourceMonitorServer::from_arc(services.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES);
        let (stop, stopped) = oneshot::channel();
        // No limits and no timeouts: Node takes a shed call for the engine stopping, and drops it.
        let serving = tonic::transport::Server::builder()
            .max_concurrent_streams(None)
            .add_service(
                EngineServer::from_arc(services.clone())
                    .max_decoding_message_size(MAX_MESSAGE_BYTES),
            )
            .add_service(attendance::Attended::new(monitor, services.clone()))
            .serve_with_incoming_shutdown(incoming.with_nodelay(Some(true)), async {
                drop(stopped.await)
            });
        tokio::spawn(serving);
        Ok(Server { address, services, _stop: stop })
    }

    pub(crate) fn address(&self) -> &str {
        &self.address
    }

    /// Passes the plugin's requests to `context` for as long as `call` lasts.
    ///
    /// The call fails if a resource was turned away or lost meanwhile, even should the plugin hide
    /// that: the engine would otherwise delete the resource as one that is no longer wanted.
    pub(crate) async fn monitor<T>(
        &self,
        context: &RunContext,
        call: impl Future<Output = ProviderResult<T>>,
    ) -> ProviderResult<T> {
        let session = self.services.sessions.join(context, session::Caller::Plugin);
        let result = call.await;
        let mut faults = session.faults();
        match result {
            Ok(reply) => {
                faults.extend(session.attendance.lost_calls("the provider"));
                if faults.is_empty() && session.logged_error.is_raised() {
                    faults.push(Diagnostic::error("the provider logged an error"));
                }
                if faults.is_empty() { Ok(reply) } else { Err(faults.into()) }
            }
            Err(mut error) => {
                faults.retain(|fault| {
                    !error.diagnostics.iter().any(|told| told.message.contains(&fault.message))
                });
                error.diagnostics.splice(..0, faults);
                Err(error)
            }
        }
    }
}

/// Nothing here is left half changed by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
