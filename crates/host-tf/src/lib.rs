//! Hosts Terraform providers over protocols 5 and 6.
//!
//! [`TerraformLauncher`] finds a provider's binary and starts it. `plugin` holds the process and
//! the connection, `catalog` its schemas, `calls` the protocol, and `resource` and `invoke` the
//! engine's operations in terms of those calls. Whatever needs no I/O is in `plumb-cty`.

mod adoption;
mod calls;
mod catalog;
mod deferral;
mod diagnostics;
mod ephemeral;
mod host;
mod identity;
mod invoke;
mod launcher;
mod memory;
mod offerings;
mod plugin;
mod processes;
mod reattach;
mod resource;
mod rpc;
mod schema;
mod schema_cache;
mod source;

pub use adoption::{Adopter, StateInstance};
pub use launcher::{Options, TerraformLauncher};
