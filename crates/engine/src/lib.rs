//! Runs the planning core's effects through the ports. It opens no file and no socket itself.

mod dispatch;
mod driver;
mod hooks;
mod outlet;
mod pool;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use plumb_diag::Diagnostics;
use plumb_model::{Event, PackageDeclaration, PackageSpec, Settings};
pub use plumb_plan::{Outcome, Status};
use plumb_ports::{AssetHasher, Journal, Launcher, Log, LogMessage, Policy, Program, Schemas};
use plumb_state::Snapshot;
use plumb_value::Redactor;
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use crate::driver::Driver;
use crate::pool::Pool;

/// Keeps providers alive from one run to the next, such as from a preview to its update.
pub struct Engine {
    pool: Arc<Pool>,
    assets: Arc<dyn AssetHasher>,
    /// Held by the run in progress.
    log_messages: Mutex<mpsc::UnboundedReceiver<LogMessage>>,
    redactor: RefCell<Redactor>,
    policy: Option<Arc<dyn Policy>>,
}

pub struct Run {
    pub settings: Settings,
    /// Valid, with its secrets decrypted.
    pub snapshot: Snapshot,
    /// Needed for an update only.
    pub program: Option<Arc<dyn Program>>,
    /// Needed for all but a preview.
    pub journal: Option<Arc<dyn Journal>>,
    /// Stops the run gracefully: no step starts, and those running are waited for.
    pub cancel: CancellationToken,
}

impl Engine {
    pub fn new(launcher: Arc<dyn Launcher>, assets: Arc<dyn AssetHasher>) -> Self {
        let (log, messages) = Log::channel();
        let pool = Arc::new(Pool::new(launcher, log));
        let log_messages = Mutex::new(messages);
        Engine { pool, assets, log_messages, redactor: RefCell::default(), policy: None }
    }

    /// Holds the previews and updates of a program to this policy.
    pub fn set_policy(&mut self, policy: Arc<dyn Policy>) {
        self.policy = Some(policy);
    }

    /// Masks every secret that this engine has met, in text that does not pass through its events.
    pub fn redact(&self, text: &str) -> String {
        self.redactor.borrow().redact(text)
    }

    /// The project's `packages` by name, or the faults of all that cannot be had.
    pub async fn resolve_packages(
        &self,
        declarations: &[PackageDeclaration],
    ) -> Result<BTreeMap<String, PackageSpec>, Diagnostics> {
        let results =
            join_all(declarations.iter().map(|declaration| self.pool.resolve(declaration))).await;
        let (mut packages, mut errors) = (BTreeMap::new(), Diagnostics::default());
        for (declaration, result) in declarations.iter().zip(results) {
            match result {
                Ok(spec) => drop(packages.insert(spec.package().to_owned(), spec)),
                Err(error) if error.span.is_some() => errors.push(error),
                Err(error) => errors.push(error.at(declaration.span.clone())),
            }
        }
        if errors.is_empty() { Ok(packages) } else { Err(errors) }
    }

    pub fn schemas(&self) -> Arc<dyn Schemas> {
        self.pool.clone()
    }

    pub async fn run(&self, run: Run, on_event: &mut dyn FnMut(Event)) -> Outcome {
        Driver::run(self, run, on_event).await
    }

    /// Ends every provider.
    pub async fn shutdown(&self) {
        join_all(self.pool.running().iter().map(|provider| provider.shutdown())).await;
    }
}
