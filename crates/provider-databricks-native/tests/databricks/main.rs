//! The Databricks provider against its stand-in, under plumb and under OpenTofu.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod clusters;
mod failures;
mod fields;
mod logins;
mod person;
mod policies;
mod resources;
mod shapes;
mod site;
mod tools;
