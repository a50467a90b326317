//! Hosts Terraform providers over protocols 5 and 6.
//!
//! [`TerraformLauncher`] finds a provider's binary and starts it. `plugin` holds the process and
//! the connection, `calls` the protocol, and `resource` the engine's operations in terms of those
//! calls. Whatever needs no I/O is in `plumb-cty`.

mod calls;
mod catalog;
mod diagnostics;
mod host;
mod launcher;
mod memory;
mod plugin;
mod resource;
mod schema;
mod source;
mod version;

pub use launcher::{Options, TerraformLauncher};
