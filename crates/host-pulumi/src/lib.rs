//! Hosts Pulumi providers over gRPC.

mod component;
mod config;
mod connection;
mod declaration;
mod diff;
mod launcher;
mod plugin;
mod provider;
mod reply;
mod restore;
mod server;
mod status;
mod wire;

pub use launcher::{HostSettings, PulumiLauncher};
