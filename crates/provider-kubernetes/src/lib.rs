//! The provider of Kubernetes objects and Helm releases. It takes the tokens, inputs and state of
//! Pulumi's own provider, so that programs on the published SDKs run unchanged.

mod cluster;
mod documents;
mod helm;
mod manifests;
mod objects;
mod readiness;
mod replies;
mod settings;
mod tree;

use plumb_diag::Diagnostic;
use plumb_model::{Diff, DiffRequest};
use plumb_provider_sdk::{Context, Package, Provider, Result};
use plumb_value::{PropertyMap, Urn};

use crate::cluster::Connection;
use crate::objects::{Definitions, Objects};
use crate::settings::Settings;

pub struct Kubernetes {
    settings: Settings,
    connection: Connection,
    definitions: Definitions,
}

impl Provider for Kubernetes {
    type Config = Settings;

    fn package() -> Package<Self> {
        let package = Package::new("kubernetes", option_env!("PLUMB_VERSION"))
            .about("Kubernetes objects of any kind, and Helm releases.")
            .other_resources(Objects::default())
            .amend_schema(objects::add_to_schema);
        helm::register(manifests::register(package))
    }

    async fn configure(settings: Settings, _: &Context) -> Result<Self> {
        let (connection, definitions) = Default::default();
        Ok(Kubernetes { settings: settings.with_environment()?, connection, definitions })
    }

    fn check_config(urn: &Urn, settings: &mut PropertyMap) -> Vec<Diagnostic> {
        settings::hide_kubeconfig(settings);
        settings::strict_mode_problems(urn, settings)
    }

    fn diff_config(request: &DiffRequest, usual: Diff) -> Diff {
        cluster::diff_settings(request, usual)
    }
}
