//! The provider under plumb, against a real control plane.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod example;
mod failures;
mod helm;
mod kubeconfig;
mod manifests;
mod objects;
mod official;
mod readiness;
mod rig;
