//! Finds, verifies and caches Terraform providers.
//!
//! [`Installer`] keeps the pins of `lock_file`. `search` lists the places that `config` allows and
//! chooses a version; `obtain` gets it from a folder, a `registry` or a `mirror` into the `cache`.

mod address;
mod cache;
mod config;
mod hashes;
mod installer;
mod layout;
mod lock_file;
mod mirror;
mod obtain;
mod records;
mod registry;
mod search;
mod settings;
mod signature;
mod version;
mod web;

pub use address::Address;
pub use cache::Cached;
pub use config::locked_by_terraform;
pub use installer::Installer;
pub use layout::{BINARY_PREFIX, binary_in};
pub use lock_file::LOCK_FILE;
pub use settings::Settings;
