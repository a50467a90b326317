//! Pulumi's lock protocol: find the lock folder empty, add a file, and find it alone there.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use jiff::Timestamp;
use plumb_diag::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::error::itemize;
use crate::{Backend, Claim, ErrorKind, Result, StackRef, StoreError, unique_id};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// How often two runs that start together both step back before one gives up.
const COLLISION_RETRIES: u32 = 8;

/// The content of a lock file. Pulumi reads the first four fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct LockFile {
    pid: u32,
    username: String,
    hostname: String,
    timestamp: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    plumb: Option<Proof>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Proof {
    witness: Option<String>,
}

/// Someone who has a lock on a stack. Prints as user, host, process and age.
#[derive(Clone, Debug)]
pub struct LockHolder {
    key: String,
    location: String,
    /// `None` if the file cannot be understood. It is a lock all the same.
    file: Option<LockFile>,
    liveness: Liveness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Liveness {
    Alive,
    Dead,
    Unknown,
}

/// What `cancel` did.
#[derive(Debug)]
pub struct Cancelled {
    pub locks: Vec<LockHolder>,
    /// The stack has a journal, which stays for the next run of plumb and which Pulumi cannot see.
    pub journal_kept: bool,
}

/// A held lock, and the writes that it permits.
pub(crate) struct Lock {
    backend: Backend,
    stack: StackRef,
    key: String,
    claim: Arc<dyn Claim>,
}

enum Attempt {
    Won(Lock, Vec<LockHolder>),
    Refused(Vec<LockHolder>),
    Collided(Vec<LockHolder>),
}

impl Backend {
    /// Those who hold the stack's lock, or did until they died.
    pub async fn lock_holders(&self, stack: &StackRef) -> Result<Vec<LockHolder>> {
        let (folder, mut holders) = (stack.lock_folder(), Vec::new());
        for listed in self.files(&folder).await? {
            let key = format!("{folder}/{}", listed.name);
            let file: Option<LockFile> = match self.get(&key).await {
                Ok(None) => continue,
                Ok(Some(bytes)) => serde_json::from_slice(&bytes).ok(),
                Err(_) => None,
            };
            let liveness = match &file {
                Some(file) if self.can_judge(file) && self.blobs.is_abandoned(&key).await => {
                    Liveness::Dead
                }
                Some(file) if self.can_judge(file) => Liveness::Alive,
                _ => Liveness::Unknown,
            };
            holders.push(LockHolder { location: self.blobs.locate(&key), key, file, liveness });
        }
        Ok(holders)
    }

    /// Deletes every lock on the stack. A run that is still alive fails at its next write.
    pub async fn cancel(&self, stack: &StackRef) -> Result<Cancelled> {
        let locks = self.lock_holders(stack).await?;
        for LockHolder { key, .. } in &locks {
            self.blobs.delete(key).await.map_err(|error| self.failure("delete", key, error))?;
        }
        Ok(Cancelled { locks, journal_kept: self.has_journal(stack).await? })
    }

    pub(crate) async fn has_journal(&self, stack: &StackRef) -> Result<bool> {
        let (folder, key) = (stack.own_folder(), stack.journal_key());
        Ok(self.files(&folder).await?.iter().any(|file| key == format!("{folder}/{}", file.name)))
    }

    fn can_judge(&self, file: &LockFile) -> bool {
        let witness = file.plumb.as_ref().and_then(|proof| proof.witness.clone());
        witness.is_some() && witness == self.blobs.witness() && file.hostname == hostname()
    }
}

impl Lock {
    /// Returns the lock, and a notice for each dead holder that it was taken from.
    pub async fn acquire(
        backend: &Backend,
        stack: &StackRef,
        timeout: Duration,
    ) -> Result<(Lock, Vec<Diagnostic>)> {
        let (started, mut collisions) = (Instant::now(), 0);
        loop {
            let pause = match Lock::attempt(backend, stack).await? {
                Attempt::Won(lock, dead) => return Ok((lock, dead.iter().map(takeover).collect())),
                Attempt::Collided(_) if collisions < COLLISION_RETRIES => {
                    collisions += 1;
                    jitter(Duration::from_millis(2 << collisions))
                }
                Attempt::Refused(holders) | Attempt::Collided(holders) => {
                    match timeout.checked_sub(started.elapsed()).filter(|left| !left.is_zero()) {
                        Some(left) => jitter(POLL_INTERVAL).min(left),
                        None => return Err(refusal(&holders, timeout)),
                    }
                }
            };
            tokio::time::sleep(pause).await;
        }
    }

    async fn attempt(backend: &Backend, stack: &StackRef) -> Result<Attempt> {
        let is_dead = |holder: &LockHolder| holder.liveness == Liveness::Dead;
        let mut holders = backend.lock_holders(stack).await?;
        holders.retain(|holder| !is_dead(holder));
        if !holders.is_empty() {
            return Ok(Attempt::Refused(holders));
        }
        let Some(lock) = Lock::claim(backend, stack).await? else {
            return Ok(Attempt::Collided(holders));
        };
        let others =
            backend.lock_holders(stack).await?.into_iter().filter(|holder| holder.key != lock.key);
        let (dead, rivals): (Vec<_>, Vec<_>) = others.partition(is_dead);
        if !rivals.is_empty() {
            lock.release().await?;
            return Ok(Attempt::Collided(rivals));
        }
        lock.guard("clear", &stack.scratch_folder(), lock.claim.fence().await).await?;
        lock.keep_for_journal(backend.has_journal(stack).await?);
        // Only now, so that Pulumi finds the stack locked throughout.
        for holder in &dead {
            lock.delete(&holder.key).await?;
        }
        Ok(Attempt::Won(lock, dead))
    }

    async fn claim(backend: &Backend, stack: &StackRef) -> Result<Option<Lock>> {
        let folder = stack.lock_folder();
        let failure = |error| backend.failure("create a lock in", &folder, error);
        let key = format!("{folder}/{}.json", unique_id().map_err(failure)?);
        let file = LockFile {
            pid: std::process::id(),
            username: backend.options.username.clone(),
            hostname: hostname(),
            timestamp: Timestamp::now().to_string(),
            plumb: Some(Proof { witness: backend.blobs.witness() }),
        };
        let content = serde_json::to_vec(&file).map_err(|error| failure(error.into()))?;
        let claim =
            backend.blobs.claim(&key, content, &stack.scratch_folder()).await.map_err(failure)?;
        Ok(claim.map(|claim| Lock { backend: backend.clone(), stack: stack.clone(), key, claim }))
    }

    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    pub fn stack(&self) -> &StackRef {
        &self.stack
    }

    /// While a journal is not in the checkpoint, the lock file outlives its holder: that keeps
    /// Pulumi, which cannot see the journal, off the stack. The next plumb takes it over.
    pub fn keep_for_journal(&self, keep: bool) {
        self.claim.outlive(keep);
    }

    pub async fn put(&self, key: &str, content: impl Into<Arc<Vec<u8>>>) -> Result<()> {
        self.guard("write", key, self.claim.put(key, content.into()).await).await
    }

    pub async fn copy(&self, from: &str, to: &str) -> Result<()> {
        self.guard("write", to, self.claim.copy(from, to).await).await
    }

    pub async fn append(
        &self,
        key: &str,
        offset: u64,
        content: Arc<Vec<u8>>,
        durable: bool,
    ) -> Result<()> {
        self.guard("write", key, self.claim.append(key, offset, content, durable).await).await
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        if !self.guard("read", &self.key, self.claim.is_held().await).await? {
            return Err(self.lost());
        }
        self.guard("delete", key, self.backend.blobs.delete(key).await).await
    }

    pub async fn release(&self) -> Result<()> {
        self.claim.release().await.map_err(|error| self.backend.failure("delete", &self.key, error))
    }

    /// Whatever failed, a lost lock is the better explanation.
    async fn guard<T>(&self, action: &str, key: &str, result: io::Result<T>) -> Result<T> {
        match result {
            Ok(value) => Ok(value),
            Err(_) if matches!(self.claim.is_held().await, Ok(false)) => Err(self.lost()),
            Err(error) => Err(self.backend.failure(action, key, error)),
        }
    }

    fn lost(&self) -> StoreError {
        let message =
            format!("this run has lost its lock on stack {}, and writes nothing more", self.stack);
        let hint = "someone ran `cancel`; the next run recovers what this one had recorded";
        StoreError::new(ErrorKind::Locked, Diagnostic::error(message).with_hint(hint))
    }
}

impl LockHolder {
    /// Whether the holder is known to be running, or suspended.
    pub fn is_alive(&self) -> bool {
        self.liveness == Liveness::Alive
    }
}

impl fmt::Display for LockHolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(LockFile { pid, username, hostname, timestamp, .. }) = &self.file else {
            return f.write_str("an unknown process");
        };
        write!(f, "{username}@{hostname} (pid {pid})")?;
        timestamp.parse::<Timestamp>().map_or(Ok(()), |since| {
            let age = Timestamp::now().duration_since(since).as_secs().max(0);
            write!(f, " at {since:.0}, {:#} ago", jiff::SignedDuration::from_secs(age))
        })
    }
}

fn takeover(holder: &LockHolder) -> Diagnostic {
    Diagnostic::warning(format!("took over the lock of a run that is no longer alive: {holder}"))
}

/// The Automation API knows a concurrent update by the opening words.
fn refusal(holders: &[LockHolder], waited: Duration) -> StoreError {
    let waited =
        if waited.is_zero() { String::new() } else { format!(", after waiting {waited:?}") };
    let list =
        itemize(holders.iter().map(|holder| format!("{}: created by {holder}", holder.location)));
    let message =
        format!("the stack is currently locked by {} lock(s){waited}:{list}", holders.len().max(1));
    let hint = if holders.iter().all(LockHolder::is_alive) {
        "that process is still running, or suspended: wait for it, end it, or clear its lock with `plumb cancel`"
    } else {
        "wait for that process; if you are sure that it has ended, clear its lock with `plumb cancel`"
    };
    StoreError::new(ErrorKind::Locked, Diagnostic::error(message).with_hint(hint))
}

/// Between half of `pause` and all of it, so that rivals drift apart.
fn jitter(pause: Duration) -> Duration {
    let mut byte = [0];
    let _ = aws_lc_rs::rand::fill(&mut byte);
    pause * (256 + u32::from(byte[0])) / 512
}

fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
