//! Helm releases.

use plumb_provider_sdk::Package;

use crate::Kubernetes;

pub(crate) fn register(package: Package<Kubernetes>) -> Package<Kubernetes> {
    package
}
