//! Ephemeral resources: opened as functions, renewed while the command runs, closed when it ends.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use plumb_cty::{Cty, Type};
use plumb_diag::{Diagnostic, Diagnostics, Severity};
use plumb_ports::Log;
use plumb_proto::tfplugin6::{
    self as wire, close_ephemeral_resource as close, open_ephemeral_resource as open,
    renew_ephemeral_resource as renew,
};
use plumb_value::Value;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::calls::{Calls, encode};
use crate::deferral::{MAY_DEFER, Patience};
use crate::diagnostics;
use crate::memory::lock;
use crate::plugin::{Method, Plugin};

/// Keeps a provider that always names a time in the past from being asked without pause.
const SHORTEST_LEASE: Duration = Duration::from_millis(100);

/// The ephemeral resources that one provider has open.
#[derive(Default)]
pub(crate) struct Leases {
    keepers: Mutex<JoinSet<()>>,
    closing: watch::Sender<bool>,
}

struct Lease {
    plugin: Arc<Plugin>,
    type_name: String,
    private: Option<Vec<u8>>,
    renew_at: Option<wire::Timestamp>,
    log: Log,
}

impl Leases {
    pub(crate) async fn close(&self) {
        self.closing.send_replace(true);
        let mut keepers = std::mem::take(&mut *lock(&self.keepers));
        while keepers.join_next().await.is_some() {}
    }
}

impl Lease {
    async fn keep(mut self, mut closing: watch::Receiver<bool>) {
        loop {
            tokio::select! {
                () = until(self.renew_at.take()) => {}
                _ = closing.wait_for(|is_closing| *is_closing) => break,
            }
            self.renew().await;
        }
        let request =
            close::Request { type_name: self.type_name.clone(), private: self.private.take() };
        match self.plugin.call::<_, close::Response>(Method::CLOSE_EPHEMERAL, request).await {
            Ok(reply) => self.report("closing", &reply.diagnostics),
            Err(error) => self.warn("closing", &error),
        }
    }

    async fn renew(&mut self) {
        let request =
            renew::Request { type_name: self.type_name.clone(), private: self.private.clone() };
        match self.plugin.call::<_, renew::Response>(Method::RENEW_EPHEMERAL, request).await {
            Ok(reply) => {
                self.report("renewing", &reply.diagnostics);
                if !reply.diagnostics.iter().any(diagnostics::is_error) {
                    (self.private, self.renew_at) = (reply.private, reply.renew_at);
                }
            }
            Err(error) => self.warn("renewing", &error),
        }
    }

    fn report(&self, doing: &str, reported: &[wire::Diagnostic]) {
        for problem in reported {
            self.warn(doing, &diagnostics::convert(&Type::Dynamic, problem));
        }
    }

    /// Never an error: a change that needed the lease fails by itself.
    fn warn(&self, doing: &str, problem: &Diagnostic) {
        let message =
            format!("while {doing} the ephemeral `{}`: {}", self.type_name, problem.message);
        self.log.report(Diagnostic::new(Severity::Warning, message));
    }
}

async fn until(time: Option<wire::Timestamp>) {
    let Some(time) = time else { return std::future::pending().await };
    let due = Duration::from_secs(time.seconds.try_into().unwrap_or(0))
        + Duration::from_nanos(time.nanos.try_into().unwrap_or(0));
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    tokio::time::sleep(due.saturating_sub(now).max(SHORTEST_LEASE)).await;
}

impl Calls<'_> {
    /// `None` if the provider defers it.
    pub(crate) async fn open(
        self,
        config: &Cty,
        patience: Patience,
    ) -> Result<Option<Cty>, Diagnostics> {
        use wire::validate_data_resource_config as validate;
        let (type_name, config) = (self.definition.name.clone(), Some(encode(self.ty(), config)));
        let request = validate::Request { type_name: type_name.clone(), config: config.clone() };
        let verdict: validate::Response =
            self.host.plugin().call(Method::VALIDATE_EPHEMERAL, request).await?;
        self.report(&verdict.diagnostics)?;

        let request =
            open::Request { type_name: type_name.clone(), config, client_capabilities: MAY_DEFER };
        let opened = self.ask::<open::Response>(Method::OPEN_EPHEMERAL, request, patience).await?;
        let Some((reply, plugin)) = opened else { return Ok(None) };
        self.report(&reply.diagnostics)?;
        let (leases, log) = (&self.host.leases, self.host.log.clone());
        let lease =
            Lease { plugin, type_name, private: reply.private, renew_at: reply.renew_at, log };
        lock(&leases.keepers).spawn(lease.keep(leases.closing.subscribe()));
        self.decode_object(&reply.result, "opened nothing").map(Some).map_err(Into::into)
    }
}

/// The texts in `result` that the provider made, and that the program did not give.
pub(crate) fn texts(config: &Cty, result: &Cty) -> Value {
    fn collect<'a>(value: &'a Cty, found: &mut Vec<&'a str>) {
        match value {
            Cty::String(text) if !text.is_empty() => found.push(text),
            Cty::Typed(typed) => collect(&typed.1, found),
            Cty::Map(entries) => entries.values().for_each(|item| collect(item, found)),
            other => other.items().iter().for_each(|item| collect(item, found)),
        }
    }
    let (mut given, mut made) = (Vec::new(), Vec::new());
    collect(config, &mut given);
    collect(result, &mut made);
    let made = made.into_iter().filter(|text| !given.contains(text));
    Value::Array(made.map(Value::from).collect()).into_secret()
}
