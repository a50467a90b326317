//! The way to the API server: kubeconfig, credentials, requests and discovery.

mod client;
mod credentials;
mod discovery;
mod error;
mod identity;
mod kubeconfig;
mod transport;

use std::sync::OnceLock;
use std::time::Instant;

pub(crate) use self::client::{Answer, Client, segment};
pub(crate) use self::discovery::Kind;
pub(crate) use self::error::{ApiError, Cause};
pub(crate) use self::identity::diff_settings;
pub(crate) use self::kubeconfig::{Choice, Target, is_inline};
use crate::Kubernetes;

/// A failure is kept for this many times as long as it took, so that a silent host is not waited
/// for once per resource, and a cluster that the program itself starts is found.
const PATIENCE: u32 = 5;

#[derive(Default)]
pub(crate) struct Connection {
    client: OnceLock<Client>,
    /// That of the context.
    namespace: OnceLock<String>,
    /// And until when it stands.
    failure: tokio::sync::Mutex<Option<(ApiError, Instant)>>,
}

impl Kubernetes {
    /// The client of a server that has answered and taken our credentials.
    pub(crate) async fn cluster(&self) -> Result<&Client, ApiError> {
        let Connection { client, failure, .. } = &self.connection;
        let mut failure = failure.lock().await;
        match (client.get(), &*failure) {
            (Some(client), _) => return Ok(client),
            (None, Some((error, until))) if Instant::now() < *until => return Err(error.clone()),
            _ => {}
        }
        let started = Instant::now();
        match async { Client::connect(self.target()?, self.settings.client()).await }.await {
            Ok(connected) => Ok(client.get_or_init(|| connected)),
            Err(error) => {
                *failure = Some((error.clone(), Instant::now() + started.elapsed() * PATIENCE));
                Err(error)
            }
        }
    }

    /// The namespace of whatever names none.
    pub(crate) fn namespace(&self) -> String {
        self.known_namespace().unwrap_or_else(|| "default".into())
    }

    /// `None` if that is for a kubeconfig to say, and there is no usable one.
    pub(crate) fn known_namespace(&self) -> Option<String> {
        let Connection { client, namespace, .. } = &self.connection;
        if let Some(known) = self.settings.namespace.as_ref().or(namespace.get()) {
            return Some(known.clone());
        }
        let of_context = match client.get() {
            Some(client) => client.target().namespace.clone(),
            None => self.target().ok()?.namespace,
        };
        Some(namespace.get_or_init(|| of_context.unwrap_or_else(|| "default".into())).clone())
    }

    fn target(&self) -> Result<Target, ApiError> {
        let choice = Choice {
            kubeconfig: self.settings.kubeconfig.as_ref(),
            context: self.settings.context.as_deref(),
            cluster: self.settings.cluster.as_deref(),
        };
        choice.load().map_err(|problems| {
            ApiError::new(Cause::Unreachable, format!("the cluster is unreachable: {problems}"))
        })
    }
}
