//! Policy packs: running them, configuring them, and keeping them in a backend.
//!
//! A [`Pack`] is a folder with a `PulumiPolicy.yaml`. An [`Enforcer`] runs packs as the engine's
//! `Policy`. [`Published`] is the packs of a backend, which every stack there is held to.

mod analyzer;
mod config;
mod description;
mod enforcer;
mod pack;
mod published;
mod remediation;
mod request;
mod schema;
mod templates;

pub use config::PackConfig;
pub use description::Description;
pub use enforcer::Enforcer;
pub use pack::Pack;
pub use published::{Listing, Published};
pub use templates::{TEMPLATES, Template};
