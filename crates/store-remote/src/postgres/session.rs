//! A connection that is made on first use, and again after it fails.

use std::error::Error as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::task::AbortHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::driver::{Cause, Failure, Outcome};

pub(super) struct Session {
    config: Config,
    tls: MakeRustlsConnect,
    timeout: Duration,
    /// A large row gives no sign of progress, so each time-out in a row doubles the next.
    timeouts: AtomicU32,
    link: Mutex<Option<Arc<Link>>>,
}

struct Link {
    client: Client,
    _socket: Task,
}

/// Ends when it is dropped.
pub(super) struct Task(pub AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Session {
    pub fn new(config: Config, tls: MakeRustlsConnect, timeout: Duration) -> Self {
        Session { config, tls, timeout, timeouts: 0.into(), link: Mutex::default() }
    }

    /// Another connection to the same server.
    pub fn sibling(&self) -> Self {
        Session::new(self.config.clone(), self.tls.clone(), self.timeout)
    }

    /// One statement in one round trip, with text for every parameter. `None` if the table is missing.
    pub async fn query(&self, statement: &str, parameters: &[&str]) -> Outcome<Option<Vec<Row>>> {
        let typed = parameters.iter().map(|text| (text as &(dyn ToSql + Sync), Type::TEXT));
        let (typed, link): (Vec<_>, _) = (typed.collect(), self.link().await?);
        let limit = self.timeout.saturating_mul(1 << self.timeouts.load(Ordering::Relaxed).min(4));
        let Ok(rows) =
            tokio::time::timeout(limit, link.client.query_typed(statement, &typed)).await
        else {
            if self.link.lock().await.take_if(|current| Arc::ptr_eq(current, &link)).is_some() {
                self.timeouts.fetch_add(1, Ordering::Relaxed);
            }
            return Err(silence(limit));
        };
        self.timeouts.store(0, Ordering::Relaxed);
        match rows {
            Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => Ok(None),
            // After a failover, the name may lead to another server.
            Err(error) if error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => {
                self.link.lock().await.take();
                Err(error.into())
            }
            rows => Ok(Some(rows?)),
        }
    }

    async fn link(&self) -> Outcome<Arc<Link>> {
        let connect = async {
            let mut current = self.link.lock().await;
            if let Some(link) = current.as_ref().filter(|link| !link.client.is_closed()) {
                return Ok(Arc::clone(link));
            }
            let (client, socket) = self.config.connect(self.tls.clone()).await?;
            let link = Link { client, _socket: Task(tokio::spawn(socket).abort_handle()) };
            Ok(Arc::clone(current.insert(Arc::new(link))))
        };
        tokio::time::timeout(self.timeout, connect).await.map_err(|_| silence(self.timeout))?
    }
}

fn silence(waited: Duration) -> Failure {
    Failure::new(Cause::Passing, format!("no answer from the database within {waited:?}"))
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            let code = refusal.code().code();
            // Connections, rollbacks, resources, shutdowns; a standby; two who create the table at once.
            let passing = ["08", "40", "53", "57", "25006", "23505", "42P07", "42710"];
            let cause = if passing.iter().any(|class| code.starts_with(class)) {
                Cause::Passing
            } else {
                Cause::Lasting
            };
            return Failure::new(cause, format!("the database answered: {}", refusal.message()));
        }
        let network = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
        let is_passing = error.is_closed()
            || network.is_some_and(|error| error.kind() != std::io::ErrorKind::InvalidData);
        let message =
            error.source().map_or(error.to_string(), |source| format!("{error}: {source}"));
        let lacks_tls = message.contains("does not support TLS");
        let failure =
            Failure::new(if is_passing { Cause::Passing } else { Cause::Lasting }, message);
        if lacks_tls {
            failure.with_hint("to do without, add `sslmode=disable` to the backend URL")
        } else {
            failure
        }
    }
}
