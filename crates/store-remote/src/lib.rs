//! State in buckets and in PostgreSQL, as blob stores for `plumb-store`.
//!
//! A driver makes single requests of one service. Retries, locks and the journal are built on that
//! once, so they behave alike everywhere.

mod address;
mod azure;
mod bucket;
mod claim;
mod driver;
mod gcs;
mod journal;
mod lease;
mod patience;
mod postgres;
mod s3;
mod store;
mod xml;

use std::sync::Arc;
use std::time::Duration;

use plumb_credentials::Environment;
use plumb_diag::Diagnostic;
use plumb_store::BlobStore;

use crate::address::Address;
use crate::bucket::Bucket;
pub use crate::claim::finish_releases;
use crate::driver::Driver;

/// How long to bear with a backend.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// For how long one request may go unanswered.
    pub timeout: Duration,
    /// For how long a request that fails is repeated.
    pub retry_for: Duration,
    /// Told once that requests keep failing, since that may take a while.
    pub warn: Arc<dyn Fn(Diagnostic) + Send + Sync>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            timeout: Duration::from_secs(30),
            retry_for: Duration::from_secs(120),
            warn: Arc::new(drop),
        }
    }
}

/// Whether [`open`] is for this URL.
pub fn handles(url: &str) -> bool {
    matches!(url.split_once("://"), Some(("s3" | "gs" | "azblob" | "postgres", _)))
}

/// Checks the URL. No request is made yet, and no error shows a password.
pub async fn open(
    url: &str,
    environment: &Environment,
    settings: Settings,
) -> Result<Arc<dyn BlobStore>, Diagnostic> {
    let (mut address, timeout) = (Address::parse(url)?, settings.timeout);
    let (prefix, place) = (address.key_prefix()?, address.place());
    let driver: Box<dyn Driver> = match address.url.scheme() {
        "s3" => Box::new(s3::S3::new(address, environment, timeout).await?),
        "gs" => Box::new(gcs::Gcs::new(address, environment, timeout)?),
        "azblob" => Box::new(azure::Container::new(address, environment, timeout)?),
        "postgres" => Box::new(postgres::Table::new(address, environment, timeout)?),
        other => return Err(Diagnostic::error(format!("unknown kind of backend `{other}://`"))),
    };
    Ok(Arc::new(store::RemoteStore(Arc::new(Bucket::new(driver, place, prefix, settings)))))
}
