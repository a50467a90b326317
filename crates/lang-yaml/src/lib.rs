//! Checks and evaluates Pulumi YAML programs.
//!
//! A [`Template`] is parsed with no stack at hand. It is [`Linked`] to a stack's config and to the
//! schemas of the packages that it asks for. An [`Evaluation`] then checks or runs it, and leaves
//! all I/O to its driver as [`Effect`]s.

mod check;
mod conceal;
mod datum;
mod eval;
mod graph;
mod import;
mod link;
mod machine;
mod origin;
mod packages;
mod paths;
mod syntax;
mod types;

pub use import::*;
pub use link::{Linked, Surroundings};
pub use machine::{Effect, Evaluation, Reply, Ticket};
pub use packages::full_resource_token;
pub use syntax::Template;
