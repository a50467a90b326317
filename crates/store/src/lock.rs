//! Pulumi's lock protocol: find the lock folder empty, add a file, and find it alone there.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use jiff::Timestamp;
use plumb_diag::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::error::itemize;
use crate::process::ProcessMark;
use crate::{Backend, Claim, ErrorKind, Result, StackRef, StoreError, concurrently, unique_id};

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
    /// On a remote store, in place of a witness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    process: Option<ProcessMark>,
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
        self.holders_but(stack, "", &[]).await
    }

    /// Leaves out the lock under the key `own`. Those in `dead` need no second proof.
    async fn holders_but(
        &self,
        stack: &StackRef,
        own: &str,
        dead: &[LockHolder],
    ) -> Result<Vec<LockHolder>> {
        let folder = stack.lock_folder();
        let keys =
            self.files(&folder).await?.into_iter().map(|file| format!("{folder}/{}", file.name));
        let holders = keys.filter(|key| key != own).map(|key| self.holder(key, dead));
        Ok(concurrently(holders.collect()).await?.into_iter().flatten().collect())
    }

    async fn holder(&self, key: String, dead: &[LockHolder]) -> Result<Option<LockHolder>> {
        let file: Option<LockFile> = match self.get(&key).await {
            Ok(None) => return Ok(None),
            Ok(Some(bytes)) => serde_json::from_slice(&bytes).ok(),
            Err(error) if self.blobs.is_remote() => return Err(error),
            Err(_) => None,
        };
        let liveness = match &file {
            Some(_) if dead.iter().any(|holder| holder.key == key) => Liveness::Dead,
            Some(file) => self.liveness(&key, file).await,
            None => Liveness::Unknown,
        };
        // A holder that let go and then ended, since we read its file, was never in the way.
        if liveness == Liveness::Dead && self.blobs.is_remote() && self.get(&key).await?.is_none() {
            return Ok(None);
        }
        Ok(Some(LockHolder { location: self.blobs.locate(&key), key, file, liveness }))
    }

    async fn liveness(&self, key: &str, file: &LockFile) -> Liveness {
        let Some(Proof { witness, process }) = &file.plumb else { return Liveness::Unknown };
        let is_running = if file.hostname != hostname() {
            None
        } else if witness.is_some() && *witness == self.blobs.witness() {
            Some(!self.blobs.is_abandoned(key).await)
        } else {
            process.as_ref().and_then(|process| process.is_running(file.pid))
        };
        match is_running {
            Some(true) => Liveness::Alive,
            Some(false) => Liveness::Dead,
            None if self.blobs.is_deserted(key).await => Liveness::Dead,
            None => Liveness::Unknown,
        }
    }

    /// Deletes every lock on the stack. A run that is still alive fails at its next write.
    pub async fn cancel(&self, stack: &StackRef) -> Result<Cancelled> {
        let locks = self.lock_holders(stack).await?;
        for LockHolder { key, .. } in &locks {
            self.blobs.delete(key).await.map_err(|error| self.failure("delete", key, error))?;
        }
        if locks.iter().any(|holder| holder.liveness != Liveness::Dead) {
            self.blobs.outwait_holder().await;
        }
        Ok(Cancelled { locks, journal_kept: self.has_journal(stack).await? })
    }

    pub(crate) async fn has_journal(&self, stack: &StackRef) -> Result<bool> {
        let key = stack.journal_key();
        self.blobs.has_appended(&key).await.map_err(|error| self.failure("look for", &key, error))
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
            let began = Instant::now();
            let pause = match Lock::attempt(backend, stack).await? {
                Attempt::Won(lock, dead) => return Ok((lock, dead.iter().map(takeover).collect())),
                Attempt::Collided(_) if collisions < COLLISION_RETRIES => {
                    collisions += 1;
                    // Rivals drift apart only by pauses on the scale of an attempt.
                    jitter(
                        Duration::from_millis(2 << collisions)
                            + began.elapsed() * collisions.min(4),
                    )
                }
                Attempt::Refused(holders) | Attempt::Collided(holders) => {
                    match timeout.checked_sub(started.elapsed()).filter(|left| !left.is_zero()) {
                        Some(left) => jitter(POLL_INTERVAL + began.elapsed() * 4).min(left),
                        None => return Err(refusal(&holders, timeout)),
                    }
                }
            };
            tokio::time::sleep(pause).await;
        }
    }

    async fn attempt(backend: &Backend, stack: &StackRef) -> Result<Attempt> {
        let is_dead = |holder: &LockHolder| holder.liveness == Liveness::Dead;
        let holders = backend.lock_holders(stack).await?;
        let (dead, holders): (Vec<_>, Vec<_>) = holders.into_iter().partition(is_dead);
        if !holders.is_empty() {
            return Ok(Attempt::Refused(holders));
        }
        let Some(lock) = Lock::claim(backend, stack).await? else {
            return Ok(Attempt::Collided(holders));
        };
        let journal = stack.journal_key();
        let prepared =
            async { lock.guard("read", &journal, lock.claim.prepare(&journal).await).await };
        let (others, ()) =
            tokio::try_join!(backend.holders_but(stack, &lock.key, &dead), prepared)?;
        let (dead, rivals): (Vec<_>, Vec<_>) = others.into_iter().partition(is_dead);
        if !rivals.is_empty() {
            lock.release().await?;
            return Ok(Attempt::Collided(rivals));
        }
        lock.guard("clear", &stack.scratch_folder(), lock.claim.fence().await).await?;
        let has_journal = lock.claim.take_over(&*backend.blobs, &journal).await;
        let has_journal = lock.guard("take over", &journal, has_journal).await?;
        lock.keep_for_journal(has_journal);
        // Only now, so that Pulumi finds the stack locked throughout.
        for holder in &dead {
            lock.delete(&holder.key).await?;
        }
        if has_journal {
            backend.blobs.outwait_holder().await;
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
            plumb: Some(Proof {
                witness: backend.blobs.witness(),
                process: backend.blobs.is_remote().then(ProcessMark::own).flatten(),
            }),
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

    pub async fn confirm(&self) -> Result<()> {
        self.guard("read", &self.key, self.claim.confirm().await).await
    }

    pub async fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let bytes = self.claim.get(&*self.backend.blobs, key).await;
        bytes.map_err(|error| self.backend.failure("read", key, error))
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
        self.guard("delete", key, self.claim.delete(&*self.backend.blobs, key).await).await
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

/// Up to `pause`, so that rivals drift apart.
fn jitter(pause: Duration) -> Duration {
    let mut byte = [0];
    let _ = getrandom::fill(&mut byte);
    pause * (32 + u32::from(byte[0])) / 288
}

fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
