//! End-to-end tests of the `plumb` binary, on real providers.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod automation;
mod backends;
mod config;
mod conformance;
mod deploy;
mod drift;
mod examples;
mod history;
mod host_provider;
mod key_services;
mod languages;
mod lifecycle;
mod limits;
mod manual;
mod many_stacks;
mod monitor;
mod new;
mod packages;
mod peer;
mod picture;
mod plans;
mod plugins;
mod policy;
mod pulumi_providers;
mod saved_files;
mod soak;
mod stack;
mod state;
mod terminal;
mod terraform;
mod terraform_adoption;
mod terraform_install;
mod terraform_services;
mod yaml_language;
