//! Credentials that are fetched once, and again before they expire.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use tokio::sync::Mutex;

use crate::Result;

const RENEWAL_MARGIN: Duration = Duration::from_secs(300);
/// What a request needs of its credentials' life, to arrive in time.
const SAFETY_MARGIN: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct Expiring<T> {
    pub value: T,
    pub expires: Option<SystemTime>,
}

/// Holds one value for each scope.
pub(crate) struct Cache<T>(Mutex<BTreeMap<String, Entry<T>>>);

struct Entry<T> {
    held: Expiring<T>,
    renew_at: Option<SystemTime>,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    /// `fetch` is awaited only when it is needed, and by one caller at a time.
    pub async fn get(
        &self,
        scope: &str,
        fetch: impl Future<Output = Result<Expiring<T>>>,
    ) -> Result<T> {
        let (mut entries, now) = (self.0.lock().await, SystemTime::now());
        let entry = entries.get(scope);
        if let Some(entry) = entry.filter(|entry| entry.renew_at.is_none_or(|time| now < time)) {
            return Ok(entry.held.value.clone());
        }
        let is_usable =
            |entry: &&Entry<T>| entry.held.expires.is_some_and(|end| now + SAFETY_MARGIN < end);
        let held = match (fetch.await, entry.filter(is_usable)) {
            (Ok(fresh), _) => fresh,
            (Err(_), Some(entry)) => entry.held.clone(),
            (Err(error), None) => return Err(error),
        };
        let renew_at = held.expires.map(|end| {
            let left = end.duration_since(now).unwrap_or_default();
            if left < 2 * SAFETY_MARGIN { now } else { end - RENEWAL_MARGIN.min(left / 2) }
        });
        let value = held.value.clone();
        entries.insert(scope.to_owned(), Entry { held, renew_at });
        Ok(value)
    }

    pub async fn clear(&self) {
        self.0.lock().await.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    async fn lasting(seconds: u64, value: &str) -> Result<Expiring<&str>> {
        Ok(Expiring { value, expires: Some(SystemTime::now() + Duration::from_secs(seconds)) })
    }

    #[tokio::test]
    async fn a_value_is_kept_until_its_end_nears_and_outlasts_a_failed_renewal() {
        let (cache, away) = (Cache::default(), || async { Err(Error::new("away")) });
        assert_eq!(cache.get("a", lasting(3600, "first")).await.unwrap(), "first");
        assert_eq!(cache.get("a", lasting(3600, "second")).await.unwrap(), "first");
        assert_eq!(cache.get("b", lasting(59, "short")).await.unwrap(), "short");
        assert_eq!(cache.get("b", away()).await.unwrap(), "short");
        assert_eq!(cache.get("b", lasting(0, "expired")).await.unwrap(), "expired");
        assert!(cache.get("b", away()).await.is_err());
        cache.clear().await;
        assert_eq!(cache.get("a", lasting(3600, "third")).await.unwrap(), "third");
    }
}
