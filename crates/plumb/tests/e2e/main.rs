//! End-to-end tests of the `plumb` binary, on real providers.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod config;
mod deploy;
mod examples;
mod host_provider;
mod lifecycle;
mod peer;
mod plugins;
mod pulumi_providers;
mod soak;
mod stack;
mod state;
mod terraform;
mod yaml_language;
