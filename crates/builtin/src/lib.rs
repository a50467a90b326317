//! The providers inside the binary: `host` and `pulumi`.

mod change;
mod host;
mod pulumi;
mod random;
mod schema;

pub use host::{HOST_PACKAGE, HostProvider};
pub use pulumi::{PULUMI_PACKAGE, PulumiProvider, StackReader};
