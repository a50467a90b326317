//! The provider of Kubernetes objects and Helm releases. It takes the tokens, inputs and state of
//! Pulumi's own provider, so that programs on the published SDKs run unchanged.
#![allow(dead_code)]

mod cluster;
mod documents;
mod helm;
mod readiness;
mod settings;

use plumb_provider_sdk::{Context, Package, Provider, Result};

use crate::cluster::Connection;
use crate::settings::Settings;

pub struct Kubernetes {
    settings: Settings,
    connection: Connection,
}

impl Provider for Kubernetes {
    type Config = Settings;

    fn package() -> Package<Self> {
        let package = Package::new("kubernetes", option_env!("PLUMB_VERSION"))
            .about("Kubernetes objects of any kind, and Helm releases.");
        helm::register(package)
    }

    async fn configure(settings: Settings, _: &Context) -> Result<Self> {
        Ok(Kubernetes { settings: settings.with_environment()?, connection: Connection::default() })
    }
}
