//! What a provider's code can ask of the SDK during one operation.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use plumb_diag::{Diagnostic, Diagnostics, Severity};
use plumb_model::{Aftermath, ProviderError};
use plumb_ports::{Log, LogMessage};
use plumb_value::{PropertyMap, Redactor, Urn, Value};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::error::Class;
use crate::{Data, Description, Error, Protocol, Result};

const FIRST_RETRY_WAIT: Duration = Duration::from_millis(100);
pub(crate) const USUAL_TIMEOUT: Duration = Duration::from_secs(20 * 60);

pub struct Context {
    pub(crate) protocol: Protocol,
    pub(crate) log: Log,
    pub(crate) urn: Option<Urn>,
    pub(crate) is_import: bool,
    pub(crate) changed: OnceLock<Vec<&'static str>>,
    pub(crate) declared: OnceLock<Value>,
    /// Why the object that was read is unhealthy.
    pub(crate) ailment: OnceLock<String>,
    pub(crate) attempts: i32,
    pub(crate) started: Instant,
    pub(crate) timeout: Duration,
    pub(crate) cancelled: CancellationToken,
    pub(crate) redactor: Mutex<Redactor>,
    /// The ID and the object that stay in the state should the operation fail.
    pub(crate) saved: Mutex<Option<(String, Value)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// Whether this read starts from an ID alone.
    pub fn is_import(&self) -> bool {
        self.is_import
    }

    /// In an update, the top-level fields that change, by their Rust names. There may be none, as
    /// after a wait that failed.
    pub fn changed(&self) -> Vec<&'static str> {
        self.changed.get().cloned().unwrap_or_default()
    }

    /// In an update, the resource as the program has it, without the remote values that drift rules
    /// and `ignoreChanges` hold.
    pub fn declared<T: Data>(&self) -> Result<T> {
        T::from_value(self.declared.get().ok_or_else(|| Error::new("this is not an update"))?)
    }

    /// In a read: the object still needs the update that follows a failed write. A refresh would
    /// otherwise forget that failure. Terraform's protocol has no such state, so there it is a warning.
    pub fn unhealthy(&self, reason: impl Display) {
        match self.protocol {
            Protocol::Pulumi => _ = self.ailment.set(reason.to_string()),
            Protocol::Terraform => self.warn(reason),
        }
    }

    pub fn warn(&self, message: impl Display) {
        self.report(Diagnostic::warning(message.to_string()));
    }

    /// A note that stays in the output.
    pub fn info(&self, message: impl Display) {
        self.report(Diagnostic::new(Severity::Info, message.to_string()));
    }

    /// Masks this value in the errors, warnings and progress of this operation.
    pub fn conceal(&self, secret: impl Into<Value>) {
        self.learn(&secret.into().into_secret());
    }

    /// How long the whole operation may take.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Ends when the run is cancelled.
    pub async fn cancelled(&self) {
        self.cancelled.cancelled().await;
    }

    /// Progress, which the next message replaces. Terraform's protocol has no place for it.
    pub fn status(&self, message: impl Display) {
        if let Some(urn) = self.urn.clone() {
            let message = lock(&self.redactor).redact(&message.to_string());
            self.log.send(LogMessage::Status { urn, message });
        }
    }

    /// In a write of several steps: if a later one fails, the state records this object.
    pub fn save(&self, id: &str, object: &impl Data) {
        self.save_value(id, object.to_value());
    }

    /// Makes a call that changes nothing, again while it fails with a [transient](Error::transient)
    /// error. [`Resource::read`](crate::Resource::read) already runs inside one.
    pub async fn retry<T, F>(&self, mut read: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let (mut attempts, mut wait) = (1, FIRST_RETRY_WAIT);
        loop {
            match read().await {
                Err(error) if matches!(error.class, Class::Transient | Class::Unreachable) => {
                    if attempts >= self.attempts || self.pause(wait).await.is_err() {
                        // No outer loop may multiply the attempts.
                        return Err(error.of_class(Class::Failed));
                    }
                }
                answer => return answer,
            }
            (attempts, wait) = (attempts + 1, wait.saturating_mul(2));
        }
    }

    /// Joins the pages of a list. `page` takes a token and gives its items and the next token.
    pub async fn pages<T, F>(&self, mut page: impl FnMut(Option<String>) -> F) -> Result<Vec<T>>
    where
        F: Future<Output = Result<(Vec<T>, Option<String>)>>,
    {
        let (mut all, mut token, mut seen) = (Vec::new(), None, BTreeSet::new());
        loop {
            let (items, next) = self.retry(|| page(token.clone())).await?;
            all.extend(items);
            token = match next.filter(|next| !next.is_empty()) {
                None => return Ok(all),
                Some(next) if seen.insert(next.clone()) => Some(next),
                Some(_) => return Err(Error::new("the service gave the same page token twice")),
            };
        }
    }

    /// Waits, but fails once the run is cancelled or the operation's time is up.
    pub async fn sleep(&self, duration: Duration) -> Result<()> {
        let left = self.timeout.saturating_sub(self.started.elapsed());
        if left.is_zero() {
            let limit = self.timeout.to_value();
            return Err(Error::new(format!("timed out after {}", limit.as_str().unwrap_or("?"))));
        }
        self.pause(duration.min(left)).await
    }

    async fn pause(&self, duration: Duration) -> Result<()> {
        let slept = self.cancelled.run_until_cancelled(tokio::time::sleep(duration)).await;
        slept.ok_or_else(|| Error::new("the run was cancelled"))
    }

    pub(crate) fn save_value(&self, id: &str, object: Value) {
        *lock(&self.saved) = Some((id.to_owned(), object));
    }

    pub(crate) fn take_saved(&self) -> Option<(String, Value)> {
        lock(&self.saved).take()
    }

    pub(crate) fn learn(&self, value: &Value) {
        lock(&self.redactor).learn(value);
    }

    pub(crate) fn learn_properties(&self, properties: &PropertyMap) {
        lock(&self.redactor).learn_properties(properties);
    }

    pub(crate) fn known_secrets(&self) -> Redactor {
        lock(&self.redactor).clone()
    }

    pub(crate) fn report(&self, mut diagnostic: Diagnostic) {
        self.mask(&mut diagnostic);
        diagnostic.resource.clone_from(&self.urn);
        self.log.report(diagnostic);
    }

    pub(crate) fn warn_if_deprecated(&self, name: &str, description: &Description) {
        if let Some(advice) = description.deprecated {
            self.warn(format!("`{name}` is deprecated: {advice}"));
        }
    }

    /// Reports the warnings, and fails if there are errors.
    pub(crate) fn weigh(&self, problems: Diagnostics) -> Result<(), ProviderError> {
        let (errors, warnings): (Vec<_>, Vec<_>) =
            problems.into_iter().partition(Diagnostic::is_error);
        warnings.into_iter().for_each(|warning| self.report(warning));
        if errors.is_empty() { Ok(()) } else { Err(self.masked(Diagnostics(errors))) }
    }

    fn mask(&self, diagnostic: &mut Diagnostic) {
        let redactor = lock(&self.redactor);
        diagnostic.message = redactor.redact(&diagnostic.message);
        diagnostic.hint = diagnostic.hint.as_ref().map(|hint| redactor.redact(hint));
    }

    /// The error without the secrets that this operation has seen.
    pub(crate) fn masked(&self, error: impl Into<ProviderError>) -> ProviderError {
        let mut error = error.into();
        error.diagnostics.iter_mut().for_each(|diagnostic| self.mask(diagnostic));
        if let Aftermath::Partial(partial) = &mut error.aftermath {
            partial.reasons.iter_mut().for_each(|it| *it = lock(&self.redactor).redact(it));
        }
        error
    }
}
