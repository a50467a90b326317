//! A lock in a bucket, and the writes under it.
//!
//! The lock object has a name of its own, so its delete needs no condition, which MinIO would
//! ignore. Its holder then takes the journal's head by a conditional write, and replaces the
//! checkpoint only if that is still the one it read.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use plumb_store::{BlobStore, Claim};
use tokio::task::JoinHandle;

use crate::bucket::{Bucket, WIDTH};
use crate::driver::{Cause, Condition, Failure, Outcome};
use crate::journal::{self, Head, Piece, head_key};
use crate::lease::{Lease, Moment, TERM};

/// Each late write of an earlier holder costs one.
const HEAD_ATTEMPTS: usize = 5;

static RELEASES: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// Waits until the locks that were dropped without a release are deleted. For the end of a process.
pub async fn finish_releases() {
    let releases = std::mem::take(&mut *locked(&RELEASES));
    futures_util::future::join_all(releases).await;
}

pub(crate) struct RemoteClaim {
    bucket: Arc<Bucket>,
    key: String,
    lease: Lease,
    outlive: AtomicBool,
    released: AtomicBool,
    attendance: Mutex<Option<Box<dyn Send>>>,
    /// For the objects that were read through this claim.
    conditions: Mutex<BTreeMap<String, Condition>>,
    journal: Mutex<Journal>,
    /// Deletes of pieces, which nothing but the release waits for.
    sweeps: Mutex<Vec<JoinHandle<()>>>,
}

#[derive(Default)]
struct Journal {
    key: String,
    head: Option<(Head, Condition)>,
    /// Those that exist, or may.
    pieces: Vec<Piece>,
}

impl RemoteClaim {
    pub async fn create(
        bucket: Arc<Bucket>,
        key: &str,
        content: Bytes,
    ) -> io::Result<Option<Self>> {
        let whole = bucket.whole(key);
        // Before the object exists, so that a live holder never looks dead.
        let attendance = Mutex::new(bucket.persist(|| bucket.driver.attend(&whole)).await?);
        let (lease, outlive, released, conditions, journal, sweeps) = Default::default();
        // Made first too, so that giving up halfway deletes what may have been written.
        let claim = RemoteClaim {
            bucket,
            key: key.into(),
            lease,
            outlive,
            released,
            attendance,
            conditions,
            journal,
            sweeps,
        };
        let sent = Moment::now();
        let created = claim
            .bucket
            .persist(|| claim.bucket.try_put(key, &content, &Condition::Absent))
            .await?;
        claim.lease.renew(sent);
        Ok(created.is_ok().then_some(claim))
    }

    /// One look at the lock.
    async fn look(&self) -> Outcome<bool> {
        if self.lease.has_ended() {
            return Ok(false);
        }
        let sent = Moment::now();
        match self.bucket.driver.get(&self.bucket.whole(&self.key)).await? {
            Some(_) => self.lease.renew(sent),
            None => self.lease.end(),
        }
        Ok(!self.lease.has_ended())
    }

    /// Makes each attempt only while the lease runs, and renews that on the side.
    async fn write<T, F: Future<Output = Outcome<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> io::Result<T> {
        let guarded = || async {
            if !self.lease.is_younger_than(TERM) && !self.look().await? {
                return Err(lost());
            }
            let renewal =
                async { self.lease.is_younger_than(TERM / 4) || self.look().await.is_ok() };
            tokio::join!(attempt(), renewal).0
        };
        self.bucket.persist(guarded).await
    }

    fn name(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or_default().trim_end_matches(".json")
    }

    fn is_journal(&self, key: &str) -> bool {
        locked(&self.journal).key == key
    }

    fn head(&self) -> io::Result<(Head, Condition)> {
        locked(&self.journal)
            .head
            .clone()
            .ok_or_else(|| io::Error::other("the journal was not taken over"))
    }

    /// Replaces the head. `Err` holds the head that was there instead of the expected one.
    async fn swap_head(
        &self,
        key: &str,
        head: Head,
        condition: &Condition,
    ) -> io::Result<Result<(), (Head, Condition)>> {
        let (place, content) = (head_key(key), Bytes::from(serde_json::to_vec(&head)?));
        match self.write(|| self.bucket.try_put(&place, &content, condition)).await? {
            Ok(condition) => {
                locked(&self.journal).head = Some((head, condition));
                Ok(Ok(()))
            }
            Err(found) => Head::of(&self.bucket, key, found).map(Err),
        }
    }

    /// Starts or ends the journal, unless someone else has taken the head.
    async fn point_at(&self, key: &str, journal: Option<String>) -> io::Result<()> {
        let (mut head, mut condition) = self.head()?;
        for _ in 0..HEAD_ATTEMPTS {
            match self.swap_head(key, head.next(self.name(), journal.clone()), &condition).await? {
                Ok(()) => return Ok(()),
                // A write of ours that we had given up on.
                Err(found) if found.0.holder == self.name() => (head, condition) = found,
                Err(_) => break,
            }
        }
        self.lease.end();
        Err(lost().into())
    }

    /// Deletes the pieces that the head does not name. What it misses, the next holder finds.
    fn sweep(&self) {
        let mut journal = locked(&self.journal);
        let Journal { key, head, pieces } = &mut *journal;
        let current = head.as_ref().and_then(|(head, _)| head.journal.as_ref());
        let spent = pieces.extract_if(.., |piece| Some(&piece.journal) != current);
        let (keys, bucket): (Vec<_>, _) =
            (spent.map(|piece| piece.key(key)).collect(), Arc::clone(&self.bucket));
        if !keys.is_empty() {
            locked(&self.sweeps).push(tokio::spawn(async move {
                let (bucket, failed) = (&bucket, &AtomicBool::new(false));
                let delete = |key: String| async move {
                    if !failed.load(Ordering::Relaxed)
                        && bucket.driver.delete(&bucket.whole(&key)).await.is_err()
                    {
                        failed.store(true, Ordering::Relaxed);
                    }
                };
                stream::iter(keys).for_each_concurrent(WIDTH, delete).await;
            }));
        }
    }

    /// Returns whether the lock object is still to be deleted.
    fn let_go(&self) -> bool {
        self.lease.end();
        !self.released.swap(true, Ordering::SeqCst) && !self.outlive.load(Ordering::SeqCst)
    }
}

#[async_trait]
impl Claim for RemoteClaim {
    async fn is_held(&self) -> io::Result<bool> {
        if self.lease.has_ended() {
            return Ok(false);
        }
        self.bucket.persist(|| self.look()).await
    }

    async fn confirm(&self) -> io::Result<()> {
        if self.lease.is_younger_than(TERM) || self.is_held().await? {
            Ok(())
        } else {
            Err(lost().into())
        }
    }

    /// Nothing is ever half written here. Taking the head stops earlier holders.
    async fn fence(&self) -> io::Result<()> {
        Ok(())
    }

    /// The pieces are listed before the head is taken, so none of them can be a successor's.
    async fn prepare(&self, key: &str) -> io::Result<()> {
        let (head, pieces) =
            tokio::try_join!(Head::read(&self.bucket, key), Piece::list(&self.bucket, key))?;
        *locked(&self.journal) = Journal { key: key.into(), head: Some(head), pieces };
        Ok(())
    }

    async fn take_over(&self, _: &dyn BlobStore, key: &str) -> io::Result<bool> {
        let (mut head, mut condition) = self.head()?;
        for _ in 0..HEAD_ATTEMPTS {
            match self
                .swap_head(key, head.next(self.name(), head.journal.clone()), &condition)
                .await?
            {
                Ok(()) => {
                    self.sweep();
                    return Ok(head.journal.is_some());
                }
                Err(_) if !self.is_held().await? => return Err(lost().into()),
                Err(found) => (head, condition) = found,
            }
        }
        Err(io::Error::other("something else keeps writing it"))
    }

    async fn get(&self, _: &dyn BlobStore, key: &str) -> io::Result<Option<Vec<u8>>> {
        let object = self.bucket.get(key).await?;
        locked(&self.conditions).insert(key.into(), Condition::unchanged(object.as_ref()));
        Ok(object.map(|object| object.content.into()))
    }

    async fn put(&self, key: &str, content: Arc<Vec<u8>>) -> io::Result<()> {
        let condition = locked(&self.conditions).get(key).cloned().unwrap_or(Condition::None);
        let content = Bytes::from(Arc::unwrap_or_clone(content));
        let written = self.write(|| self.bucket.try_put(key, &content, &condition)).await?;
        let next = written.map_err(|_| {
            io::Error::other("something else has changed it since this run read it")
        })?;
        locked(&self.conditions).entry(key.into()).and_modify(|condition| *condition = next);
        Ok(())
    }

    async fn copy(&self, from: &str, to: &str) -> io::Result<()> {
        if self.is_journal(from) {
            let whole = journal::read(&self.bucket, from).await?.ok_or_else(Failure::no_source)?;
            return self.put(to, whole.into()).await;
        }
        let (from, to) = (self.bucket.whole(from), self.bucket.whole(to));
        self.write(|| self.bucket.driver.copy(&from, &to)).await
    }

    async fn delete(&self, _: &dyn BlobStore, key: &str) -> io::Result<()> {
        if self.is_journal(key) {
            return self.point_at(key, None).await.map(|()| self.sweep());
        }
        let whole = self.bucket.whole(key);
        self.write(|| self.bucket.driver.delete(&whole)).await?;
        locked(&self.conditions)
            .entry(key.into())
            .and_modify(|condition| *condition = Condition::Absent);
        Ok(())
    }

    async fn append(
        &self,
        key: &str,
        offset: u64,
        content: Arc<Vec<u8>>,
        _durable: bool,
    ) -> io::Result<()> {
        let (head, is_first) = (self.head()?.0, offset == 0);
        let fresh = is_first.then(|| format!("{}.{}", self.name(), head.serial));
        let journal =
            fresh.or(head.journal).ok_or_else(|| io::Error::other("the journal is gone"))?;
        let piece = Piece { journal: journal.clone(), offset, length: content.len() };
        let (place, content) = (piece.key(key), Bytes::from_owner(Shared(content)));
        locked(&self.journal).pieces.push(piece);
        let written = self.write(|| self.bucket.try_put(&place, &content, &Condition::None));
        let named =
            async { if is_first { self.point_at(key, Some(journal)).await } else { Ok(()) } };
        let (written, named) = tokio::join!(written, named);
        written.and(named)?;
        // A successor that found no journal has not waited for the lease.
        if is_first && !self.is_held().await? { Err(lost().into()) } else { self.confirm().await }
    }

    fn outlive(&self, outlive: bool) {
        self.outlive.store(outlive, Ordering::SeqCst);
    }

    async fn release(&self) -> io::Result<()> {
        let deleted = if self.let_go() { self.bucket.delete(&self.key).await } else { Ok(()) };
        locked(&self.attendance).take();
        let sweeps = std::mem::take(&mut *locked(&self.sweeps));
        futures_util::future::join_all(sweeps).await;
        deleted
    }
}

impl Drop for RemoteClaim {
    fn drop(&mut self) {
        let Some(runtime) = tokio::runtime::Handle::try_current().ok().filter(|_| self.let_go())
        else {
            return;
        };
        let (bucket, key, attendance) =
            (Arc::clone(&self.bucket), self.key.clone(), locked(&self.attendance).take());
        locked(&RELEASES).push(runtime.spawn(async move {
            // A lock that stays is taken over from this machine, and cancelled from others.
            let _ = bucket.delete(&key).await;
            drop(attendance);
        }));
    }
}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

fn lost() -> Failure {
    Failure::new(Cause::Lasting, "the lock is gone")
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
