//! The provider SDK: each rule in process, and whole lifecycles under plumb, Pulumi and OpenTofu.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod bench;
mod failures;
mod fuzzed;
mod hosts;
mod jobs;
mod package;
mod parts;
mod release;
mod tls;
mod values;
