//! Which plugin a request asks for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use aws_lc_rs::digest::{SHA256, digest};
use plumb_model::{Extension, PackageSpec, Parameterization, parse_version};
use plumb_proto::pulumirpc as rpc;
use plumb_value::TypeToken;
use prost::bytes::Bytes;

use super::lock;

/// Registered packages. A reference is a position in the list.
#[derive(Default)]
pub(super) struct Packages(Mutex<Vec<Package>>);

/// A plugin, and what it must take on to serve the package.
type Package = (PackageSpec, Option<Arc<Extension>>);

/// The fields by which every kind of request chooses a plugin.
pub(super) struct PluginChoice<'a> {
    pub package_ref: &'a str,
    pub version: &'a str,
    pub download_url: &'a str,
    pub checksums: &'a BTreeMap<String, Bytes>,
}

/// Borrows a [`PluginChoice`] from a request.
macro_rules! plugin_choice {
    ($request:expr) => {
        $crate::server::packages::PluginChoice {
            package_ref: &$request.package_ref,
            version: &$request.version,
            download_url: &$request.plugin_download_url,
            checksums: &$request.plugin_checksums,
        }
    };
}
pub(super) use plugin_choice;

impl Packages {
    pub(super) fn register(&self, request: rpc::RegisterPackageRequest) -> Result<String, String> {
        if request.name.is_empty() {
            return Err("a package must have a name".to_owned());
        }
        let mut spec =
            spec(&request.name, &request.version, &request.download_url, &request.checksums)?;
        spec.parameterization = request.parameterization.map(parameterization).transpose()?;
        let package = (spec, request.extension.map(extension).transpose()?);
        let mut registered = lock(&self.0);
        let position = registered.iter().position(|known| *known == package).unwrap_or_else(|| {
            registered.push(package);
            registered.len() - 1
        });
        Ok(position.to_string())
    }

    pub(super) fn extension(&self, package_ref: &str) -> Option<Arc<Extension>> {
        self.find(package_ref, |(_, extension)| extension.clone())
    }

    fn find<T>(&self, package_ref: &str, part: impl FnOnce(&Package) -> Option<T>) -> Option<T> {
        let position: usize = package_ref.parse().ok()?;
        part(lock(&self.0).get(position)?)
    }

    /// The plugin for a type or function `token`; `None` leaves the choice to the engine.
    pub(super) fn choose(
        &self,
        token: &str,
        choice: PluginChoice,
    ) -> Result<Option<PackageSpec>, String> {
        if !choice.package_ref.is_empty() {
            return self
                .find(choice.package_ref, |(spec, _)| Some(spec.clone()))
                .map(Some)
                .ok_or_else(|| format!("no package is registered as `{}`", choice.package_ref));
        }
        if choice.version.is_empty()
            && choice.download_url.is_empty()
            && choice.checksums.is_empty()
        {
            return Ok(None);
        }
        spec(&package_of(token), choice.version, choice.download_url, choice.checksums).map(Some)
    }
}

/// The package that serves a token. A provider's method is `pulumi:providers:<package>/<method>`.
pub(super) fn package_of(token: &str) -> String {
    let token = TypeToken::from(token);
    let provided = token.provided_package().and_then(|rest| rest.split('/').next());
    provided.unwrap_or(token.package()).to_owned()
}

fn parameterization(given: rpc::Parameterization) -> Result<Parameterization, String> {
    let version = parse_version(&given.version)?;
    Ok(Parameterization { name: given.name, version, value: given.value.into() })
}

/// The reference is the one that Pulumi computes, so a stack can go back and forth unchanged.
fn extension(given: rpc::Parameterization) -> Result<Arc<Extension>, String> {
    let parts = [given.name.as_bytes(), given.version.as_bytes(), &given.value].join(&0);
    let reference = hex::encode(digest(&SHA256, &parts));
    Ok(Arc::new(Extension::new(reference, parameterization(given)?)))
}

fn spec(
    name: &str,
    version: &str,
    download_url: &str,
    checksums: &BTreeMap<String, Bytes>,
) -> Result<PackageSpec, String> {
    let download_url = download_url.trim_end_matches('/');
    Ok(PackageSpec {
        version: (!version.is_empty()).then(|| parse_version(version)).transpose()?,
        download_url: (!download_url.is_empty()).then(|| download_url.to_owned()),
        checksums: checksums
            .iter()
            .map(|(platform, sum)| (platform.clone(), hex::encode(sum)))
            .collect(),
        ..PackageSpec::named(name)
    })
}
