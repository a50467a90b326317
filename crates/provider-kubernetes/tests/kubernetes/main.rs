//! The provider under plumb, against a real control plane.

mod example;
mod failures;
mod helm;
mod kubeconfig;
mod manifests;
mod objects;
mod official;
mod readiness;
mod rig;
