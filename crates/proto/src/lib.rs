//! Generated gRPC code for the Pulumi and Terraform plugin protocols.
//!
//! Each protobuf package is a module. After editing `proto/`, run `cargo run -p xtask -- proto`.

#[rustfmt::skip]
#[allow(clippy::all, clippy::unwrap_used, reason = "generated")]
mod generated;

pub use generated::*;
