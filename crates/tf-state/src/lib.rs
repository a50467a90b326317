//! Reads Terraform states, and finds the references between their resources.

mod address;
mod copies;
mod format;
mod leaves;
mod names;
mod order;
mod references;
mod state;

pub use copies::Secrets;
pub use references::{References, Scope};
pub use state::{Object, Output, Provider, State};
