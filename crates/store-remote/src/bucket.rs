//! A driver with the backend's prefix and with retries.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use futures_util::TryFutureExt;
use plumb_store::Listed;

use crate::Settings;
use crate::driver::{Cause, Condition, Driver, Failure, Object, Outcome, Put};
use crate::patience::Patience;

/// How many requests for the pieces of one journal are under way at once.
pub(crate) const WIDTH: usize = 32;

pub(crate) struct Bucket {
    pub driver: Box<dyn Driver>,
    place: String,
    prefix: String,
    patience: Patience,
    lacks_conditions: AtomicBool,
}

impl Bucket {
    pub fn new(driver: Box<dyn Driver>, place: String, prefix: String, settings: Settings) -> Self {
        Bucket {
            driver,
            place,
            prefix,
            patience: Patience::new(settings),
            lacks_conditions: false.into(),
        }
    }

    /// The key as the driver knows it.
    pub fn whole(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    pub fn locate(&self, key: &str) -> String {
        format!("{}/{}", self.place, self.whole(key))
    }

    pub async fn persist<T, F: Future<Output = Outcome<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> io::Result<T> {
        self.patience.persist(&*self.driver, attempt).await
    }

    pub async fn get(&self, key: &str) -> io::Result<Option<Object>> {
        let key = self.whole(key);
        self.persist(|| self.driver.get(&key)).await
    }

    pub async fn delete(&self, key: &str) -> io::Result<()> {
        let key = self.whole(key);
        self.persist(|| self.driver.delete(&key)).await
    }

    pub async fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        let (folder, mut entries, mut from) = (self.whole(folder) + "/", Vec::new(), None);
        loop {
            let page = self.persist(|| self.driver.list(&folder, from.as_deref())).await?;
            entries.extend(page.entries);
            match page.next.filter(|next| !next.is_empty()) {
                None => break,
                next if next == from => {
                    return Err(io::Error::other("the server repeats a page of its listing"));
                }
                next => from = next,
            }
        }
        entries.sort_by(|a, b| (&a.name, a.is_folder).cmp(&(&b.name, b.is_folder)));
        entries.dedup_by(|a, b| (&a.name, a.is_folder) == (&b.name, b.is_folder));
        Ok(entries)
    }

    /// One attempt at a write. Gives the condition for the next, or what was found in its way.
    pub async fn try_put(
        &self,
        key: &str,
        content: &Bytes,
        condition: &Condition,
    ) -> Outcome<Result<Condition, Option<Object>>> {
        let key = self.whole(key);
        if *condition != Condition::None && !self.lacks_conditions.load(Ordering::Relaxed) {
            match self.driver.put(&key, content.clone(), condition).await? {
                Put::Written { version } => return Ok(Ok(Condition::at(version))),
                Put::Unsupported => self.lacks_conditions.store(true, Ordering::Relaxed),
                Put::Conflict => {
                    // MinIO hangs up after a refusal without saying so, which may catch one read.
                    let found = self.driver.get(&key).or_else(|_| self.driver.get(&key)).await?;
                    return match found {
                        // An earlier attempt got through, and its reply was lost.
                        Some(found) if found.content == *content => {
                            Ok(Ok(Condition::at(found.version)))
                        }
                        found => Ok(Err(found)),
                    };
                }
            }
        }
        if *condition != Condition::None {
            // Looking first is the next best thing.
            let found = self.driver.get(&key).await?;
            let is_ours = found.as_ref().is_some_and(|found| found.content == *content);
            if !is_ours && Condition::unchanged(found.as_ref()) != *condition {
                return Ok(Err(found));
            }
        }
        match self.driver.put(&key, content.clone(), &Condition::None).await? {
            Put::Written { version } => Ok(Ok(Condition::at(version))),
            Put::Conflict | Put::Unsupported => {
                Err(Failure::new(Cause::Lasting, "the server refuses a plain write"))
            }
        }
    }
}
