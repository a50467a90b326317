//! Sign-in to AWS, Google Cloud and Azure, from the places where their own tools look.
//!
//! Credentials are fetched on first use, and again before they expire.

mod aws;
mod azure;
mod cache;
mod environment;
mod error;
mod google;
mod oauth;

pub use aws::{Aws, AwsOptions, parse_flag};
pub use azure::Azure;
pub use environment::{Environment, read_text};
pub use error::Error;
pub use google::Google;

type Result<T> = std::result::Result<T, Error>;

/// A metadata service answers at once, or this machine has none.
const METADATA_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(2);
