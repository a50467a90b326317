use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use plumb_cty::bridge::{Local, Parameters, Remote};
use plumb_diag::Diagnostic;
use plumb_model::{
    PackageDeclaration, PackageSpec, Parameterization, TERRAFORM_PLUGIN, parse_version,
};
use plumb_ports::{Launcher, Log, Provider};
use semver::Version;

use crate::catalog::Catalog;
use crate::host::{Footprint, Host};
use crate::memory::lock;
use crate::plugin::Plugin;
use crate::source::{self, Address};

const USAGE: &str =
    "write `parameters: [NAMESPACE/TYPE, VERSION]`, or the path of the provider's binary";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Folders in Terraform's unpacked filesystem-mirror layout.
    pub mirrors: Vec<PathBuf>,
    /// Where providers run, and where relative paths start.
    pub project_dir: PathBuf,
    /// Leaves the providers' own logging on, and reports its lines. It costs more than their work.
    pub provider_logs: bool,
}

/// Serves the packages whose source is `terraform-provider`.
pub struct TerraformLauncher {
    options: Options,
    /// By parameterization value, so that instances of a provider share one schema.
    catalogs: Mutex<BTreeMap<Vec<u8>, Arc<Catalog>>>,
}

/// A provider on this machine.
struct Found {
    name: String,
    binary: PathBuf,
    /// How messages name it.
    label: String,
    footprint: Footprint,
}

impl TerraformLauncher {
    pub fn new(options: Options) -> Self {
        TerraformLauncher { options, catalogs: Mutex::default() }
    }

    fn parameterize(&self, arguments: &[String]) -> Result<Parameterization, Diagnostic> {
        let (mut parameters, positional) = parse_arguments(arguments)?;
        let (name, version) = match positional[..] {
            [path] if source::is_path(path) => {
                parameters.local = Some(Local { path: path.to_owned() });
                (source::at_path(&self.options.project_dir, path)?.0, Version::new(0, 0, 0))
            }
            [path, _] if source::is_path(path) => {
                return Err(Diagnostic::error("a provider given by its path takes no version")
                    .with_hint("remove the second parameter"));
            }
            [written] | [written, _] => {
                let address = Address::parse(written)?;
                let has_no_host = written.split('/').count() < 3;
                let constraint = positional.get(1).copied();
                let (version, _) =
                    source::in_mirrors(&self.options.mirrors, &address, has_no_host, constraint)?;
                parameters.remote =
                    Some(Remote { url: address.to_string(), version: version.to_string() });
                (address.name, version)
            }
            [] => {
                return Err(
                    Diagnostic::error("the package names no Terraform provider").with_hint(USAGE)
                );
            }
            _ => {
                return Err(
                    Diagnostic::error("the package has too many parameters").with_hint(USAGE)
                );
            }
        };
        let name = parameters.provider_name.clone().unwrap_or(name);
        Ok(Parameterization { name, version, value: parameters.encode() })
    }

    fn find(&self, parameters: &Parameters) -> Result<Found, Diagnostic> {
        match (&parameters.remote, &parameters.local) {
            (Some(remote), None) => {
                let address = Address::parse(&remote.url)?;
                let (version, binary) = source::in_mirrors(
                    &self.options.mirrors,
                    &address,
                    true,
                    Some(&remote.version),
                )?;
                let is_official = ["hashicorp", "opentofu"].contains(&address.namespace.as_str());
                Ok(Found {
                    label: format!("{}/{} {version}", address.namespace, address.name),
                    footprint: if is_official {
                        Footprint::of(&address.name)
                    } else {
                        Footprint::Unknown
                    },
                    name: address.name,
                    binary,
                })
            }
            (None, Some(local)) => {
                let (name, binary) = source::at_path(&self.options.project_dir, &local.path)?;
                Ok(Found {
                    label: local.path.clone(),
                    footprint: Footprint::of(&name),
                    name,
                    binary,
                })
            }
            _ => Err(Diagnostic::error(
                "the stored provider has not exactly one of `remote` and `local`",
            )),
        }
    }

    fn command(&self, found: &Found, package: &PackageSpec) -> Command {
        let mut command =
            Command::new(std::path::absolute(&found.binary).unwrap_or(found.binary.clone()));
        command.current_dir(&self.options.project_dir);
        // Collecting garbage less often saves about a third of a provider's time.
        if std::env::var_os("GOGC").is_none() {
            command.env("GOGC", "400");
        }
        let own_logs = format!("TF_LOG_PROVIDER_{}", found.name.to_uppercase().replace('-', "_"));
        for switch in ["TF_LOG_SDK", &own_logs] {
            if !self.options.provider_logs && std::env::var_os(switch).is_none() {
                command.env(switch, "off");
            }
        }
        for (from, to) in &package.environment_mappings {
            command.envs(std::env::var_os(from).map(|value| (to, value)));
        }
        command
    }
}

/// Splits the bridge's flags from the other parameters.
fn parse_arguments(arguments: &[String]) -> Result<(Parameters, Vec<&str>), Diagnostic> {
    let (mut parameters, mut positional) = (Parameters::default(), Vec::new());
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        if !argument.starts_with("--") {
            positional.push(argument);
            continue;
        }
        let (flag, inline) =
            argument.split_once('=').map_or((argument, None), |(flag, value)| (flag, Some(value)));
        let mut value = || {
            (inline.or_else(|| arguments.next()).filter(|value| !value.is_empty()))
                .ok_or_else(|| Diagnostic::error(format!("the parameter `{flag}` needs a value")))
        };
        match flag {
            "--include" => parameters.includes.extend(value()?.split(',').map(str::to_owned)),
            "--exclude" => parameters.excludes.extend(value()?.split(',').map(str::to_owned)),
            "--provider-name" => parameters.provider_name = Some(value()?.to_owned()),
            _ => {
                return Err(Diagnostic::error(format!("the parameter `{flag}` is not supported"))
                    .with_hint("the flags are `--include`, `--exclude` and `--provider-name`"));
            }
        }
    }
    if let Some(both) = parameters.includes.iter().find(|name| parameters.excludes.contains(name)) {
        return Err(Diagnostic::error(format!("`{both}` is both included and excluded")));
    }
    Ok((parameters, positional))
}

#[async_trait]
impl Launcher for TerraformLauncher {
    async fn resolve(
        &self,
        declaration: &PackageDeclaration,
        _log: &Log,
    ) -> Result<PackageSpec, Diagnostic> {
        let resolve = || {
            // The version, URL and checksums are those of the bridge, which only Pulumi fetches.
            let version = declaration.version.as_deref().map(parse_version).transpose();
            Ok(PackageSpec {
                version: version.map_err(Diagnostic::error)?,
                download_url: declaration.download_url.clone(),
                checksums: declaration.checksums.clone(),
                parameterization: Some(self.parameterize(&declaration.parameters)?),
                ..PackageSpec::named(TERRAFORM_PLUGIN)
            })
        };
        resolve().map_err(|error: Diagnostic| error.at(declaration.span.clone()))
    }

    async fn launch(
        &self,
        package: &PackageSpec,
        log: &Log,
    ) -> Result<Arc<dyn Provider>, Diagnostic> {
        let Some(parameterization) = &package.parameterization else {
            return Err(
                Diagnostic::error("the package names no Terraform provider").with_hint(USAGE)
            );
        };
        let parameters = Parameters::decode(&parameterization.value).map_err(|error| {
            Diagnostic::error(format!(
                "the stored provider `{}` is damaged: {error}",
                parameterization.name
            ))
        })?;
        let found = self.find(&parameters)?;
        let logs = self.options.provider_logs.then(|| log.clone());
        let plugin = Plugin::start(self.command(&found, package), found.label, logs).await?;
        let known = lock(&self.catalogs).get(&parameterization.value).cloned();
        let catalog =
            match known.filter(|catalog| catalog.capabilities.get_provider_schema_optional) {
                Some(catalog) => catalog,
                None => Arc::new(Catalog::fetch(&plugin, parameterization, &parameters).await?),
            };
        lock(&self.catalogs).insert(parameterization.value.clone(), catalog.clone());
        Ok(Arc::new(Host::new(plugin, catalog, found.footprint, log.clone())))
    }
}
