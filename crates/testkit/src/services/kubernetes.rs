//! A Kubernetes API server on etcd, with no controllers and no nodes, as Terraform's provider sees it.

use super::Cluster;
use crate::{Json, json};

pub struct Kubernetes(Cluster);

impl Kubernetes {
    #[track_caller]
    pub fn start() -> Self {
        Kubernetes(Cluster::without_controllers())
    }

    /// The configuration of the Terraform provider `kubernetes`.
    pub fn settings(&self) -> Json {
        let (host, authority) = (self.0.url(), self.0.authority());
        json!({"host": host, "token": Cluster::TOKEN, "clusterCaCertificate": authority})
    }

    /// The object at `path`, such as `/api/v1/namespaces/default`; `None` if there is none.
    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Json> {
        self.0.get(path)
    }
}
