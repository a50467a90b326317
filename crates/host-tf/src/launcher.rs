use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use plumb_cty::bridge::{Local, PackageDocument, Parameters, Remote};
use plumb_diag::Diagnostic;
use plumb_model::{
    PackageDeclaration, PackageSpec, Parameterization, TERRAFORM_PLUGIN, parse_version,
};
use plumb_ports::{Launcher, Log, Provider};
use plumb_tf_registry::{Address, Installer};
use semver::Version;

use crate::adoption::Adopter;
use crate::catalog::Catalog;
use crate::host::{Footprint, Host};
use crate::memory::lock;
use crate::offerings::Offerings;
use crate::plugin::Plugin;
use crate::processes::{Origin, Processes, Recipe};
use crate::reattach::{self, Running};
use crate::schema_cache::Slot;
use crate::source;

const USAGE: &str =
    "write `parameters: [NAMESPACE/TYPE, VERSION]`, or the path of the provider's binary";

/// The release of Pulumi's `terraform-provider` plugin that SDKs name if the project names none.
const BRIDGE_VERSION: &str = "1.1.1";

/// A part of the SDK that has no level of its own prepares each message before it drops it.
const SDK_LOGS: [&str; 5] = [
    "TF_LOG_SDK",
    "TF_LOG_SDK_FRAMEWORK",
    "TF_LOG_SDK_HELPER_SCHEMA",
    "TF_LOG_SDK_MUX",
    "TF_LOG_SDK_PROTO",
];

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
    installer: Arc<Installer>,
    schema_cache: Option<PathBuf>,
    running: Vec<Running>,
    /// By parameterization value, so that instances of a provider share one schema.
    catalogs: Mutex<BTreeMap<Vec<u8>, Arc<Catalog>>>,
    /// The parameterization values of the project's packages, whose binaries are on this machine.
    resolved: Mutex<BTreeSet<Vec<u8>>>,
}

/// A provider on this machine.
struct Found {
    name: String,
    origin: Origin,
    /// How messages name it.
    label: String,
    footprint: Footprint,
}

impl TerraformLauncher {
    pub fn new(options: Options) -> Self {
        let installer = Arc::new(Installer::from_mirrors(options.mirrors.clone()));
        TerraformLauncher {
            options,
            installer,
            schema_cache: None,
            running: Vec::new(),
            catalogs: Mutex::default(),
            resolved: Mutex::default(),
        }
    }

    /// Takes providers from `installer`, and not from the options' mirrors.
    pub fn with_installer(self, installer: Arc<Installer>) -> Self {
        TerraformLauncher { installer, ..self }
    }

    /// Keeps providers' schemas in `folder` from one command to the next.
    pub fn with_schema_cache(self, folder: PathBuf) -> Self {
        TerraformLauncher { schema_cache: Some(folder), ..self }
    }

    /// Uses the running providers that `json`, the value of `TF_REATTACH_PROVIDERS`, names.
    pub fn with_running_providers(self, json: &str) -> Result<Self, Diagnostic> {
        Ok(TerraformLauncher { running: reattach::parse(json)?, ..self })
    }

    /// The whole package in Pulumi's JSON schema format.
    pub async fn schema_document(
        &self,
        package: &PackageSpec,
        log: &Log,
    ) -> Result<String, Diagnostic> {
        let (served, parameters) = parameters_of(package)?;
        let host = self.start(package, log).await?;
        host.shutdown().await;
        let base = package.version.as_ref().map_or(BRIDGE_VERSION.into(), Version::to_string);
        let mut document =
            PackageDocument::new(&served.name, &served.version.to_string(), &parameters, &base);
        host.catalog.write_to(&mut document).map_err(Diagnostic::error)?;
        Ok(document.finish())
    }

    /// Starts a provider to convert the instances of a Terraform state with.
    pub async fn adopter(&self, package: &PackageSpec, log: &Log) -> Result<Adopter, Diagnostic> {
        Ok(Adopter(Arc::new(self.start(package, log).await?)))
    }

    async fn start(&self, package: &PackageSpec, log: &Log) -> Result<Host, Diagnostic> {
        let (served, parameters) = parameters_of(package)?;
        let found = self.find(&served.name, &parameters).await?;
        let recipe = Recipe {
            variables: self.variables(&found.name, package),
            label: found.label,
            origin: found.origin,
            folder: self.options.project_dir.clone(),
            logs: self.options.provider_logs.then(|| log.clone()),
        };
        let known = lock(&self.catalogs).get(&served.value).cloned();
        let (plugin, catalog) =
            match known.filter(|known| known.capabilities.get_provider_schema_optional) {
                Some(catalog) => (recipe.start().await?, catalog),
                None => {
                    let (plugin, offerings) = self.start_with_offerings(&recipe).await?;
                    (plugin, Arc::new(Catalog::new(offerings, served, &parameters)))
                }
            };
        lock(&self.catalogs).insert(served.value.clone(), catalog.clone());
        Ok(Host::new(Processes::new(recipe, plugin), catalog, found.footprint, log.clone()))
    }

    /// The cache is read while the process starts.
    async fn start_with_offerings(
        &self,
        recipe: &Recipe,
    ) -> Result<(Plugin, Offerings), Diagnostic> {
        let (cache, origin) = (self.schema_cache.clone(), recipe.origin.clone());
        let looking = tokio::task::spawn_blocking(move || {
            let Origin::Binary(binary) = origin else { return None };
            let slot = Slot::of(&cache?, &binary)?;
            Some((slot.load(), slot))
        });
        let plugin = recipe.start().await?;
        let (cached, slot) = looking.await.ok().flatten().unzip();
        if let Some(offerings) =
            cached.flatten().filter(|cached| cached.protocol() == plugin.protocol)
        {
            return Ok((plugin, offerings));
        }
        let offerings = Offerings::fetch(&plugin).await?;
        if let Some(slot) = slot.filter(|_| offerings.may_be_reused()) {
            slot.save(&offerings);
        }
        Ok((plugin, offerings))
    }

    fn running(&self, address: &Address) -> Option<&Running> {
        self.running.iter().find(|running| running.is(address))
    }

    async fn parameterize(
        &self,
        package: &str,
        arguments: &[String],
    ) -> Result<Parameterization, Diagnostic> {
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
                let constraint = positional.get(1).copied();
                let version = match self.running(&address) {
                    // A running provider does not say which version it is.
                    Some(_) => constraint
                        .and_then(|exact| exact.parse().ok())
                        .unwrap_or(Version::new(0, 0, 0)),
                    None => self.installer.select(package, written, constraint).await?.1,
                };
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
        let value = parameters.encode();
        lock(&self.resolved).insert(value.clone());
        Ok(Parameterization { name, version, value })
    }

    async fn find(&self, package: &str, parameters: &Parameters) -> Result<Found, Diagnostic> {
        match (&parameters.remote, &parameters.local) {
            (Some(remote), None) => {
                let address = Address::parse(&remote.url)?;
                let version = parse_version(&remote.version).map_err(Diagnostic::error)?;
                let origin = match self.running(&address) {
                    Some(running) => Origin::Running(running.clone()),
                    None => {
                        Origin::Binary(self.installer.locate(package, &address, &version).await?)
                    }
                };
                let is_official = ["hashicorp", "opentofu"].contains(&address.namespace.as_str());
                Ok(Found {
                    label: format!("{}/{} {version}", address.namespace, address.name),
                    footprint: if is_official {
                        Footprint::of(&address.name)
                    } else {
                        Footprint::Unknown
                    },
                    name: address.name,
                    origin,
                })
            }
            (None, Some(local)) => {
                let (name, binary) = source::at_path(&self.options.project_dir, &local.path)?;
                Ok(Found {
                    label: local.path.clone(),
                    footprint: Footprint::of(&name),
                    name,
                    origin: Origin::Binary(binary),
                })
            }
            _ => Err(Diagnostic::error(
                "the stored provider has not exactly one of `remote` and `local`",
            )),
        }
    }

    /// What a provider's environment has beyond ours.
    fn variables(&self, name: &str, package: &PackageSpec) -> Vec<(OsString, OsString)> {
        let own_logs = format!("TF_LOG_PROVIDER_{}", name.to_uppercase().replace('-', "_"));
        // Collecting garbage less often saves about a third of a provider's time.
        let mut defaults = vec![("GOGC", "400")];
        if !self.options.provider_logs {
            // The parts follow a level that the user has given the whole.
            let sdk_logs = SDK_LOGS.into_iter().filter(|_| std::env::var_os(SDK_LOGS[0]).is_none());
            defaults.extend(sdk_logs.chain([&*own_logs]).map(|name| (name, "off")));
        }
        defaults.retain(|(name, _)| std::env::var_os(name).is_none());
        let mappings = package.environment_mappings.iter();
        let mapped = mappings.filter_map(|(from, to)| Some((to.into(), std::env::var_os(from)?)));
        defaults
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()))
            .chain(mapped)
            .collect()
    }
}

fn parameters_of(package: &PackageSpec) -> Result<(&Parameterization, Parameters), Diagnostic> {
    let Some(served) = &package.parameterization else {
        return Err(Diagnostic::error("the package names no Terraform provider").with_hint(USAGE));
    };
    let parameters = Parameters::decode(&served.value).map_err(|error| {
        Diagnostic::error(format!("the stored provider `{}` is damaged: {error}", served.name))
    })?;
    Ok((served, parameters))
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
        let resolving = async {
            // The version, URL and checksums are those of the bridge, which only Pulumi fetches.
            let version = declaration.version.as_deref().map(parse_version).transpose();
            Ok(PackageSpec {
                version: version.map_err(Diagnostic::error)?,
                download_url: declaration.download_url.clone(),
                checksums: declaration.checksums.clone(),
                parameterization: Some(
                    self.parameterize(&declaration.name, &declaration.parameters).await?,
                ),
                ..PackageSpec::named(TERRAFORM_PLUGIN)
            })
        };
        resolving.await.map_err(|error: Diagnostic| error.at(declaration.span.clone()))
    }

    async fn launch(
        &self,
        package: &PackageSpec,
        log: &Log,
    ) -> Result<Arc<dyn Provider>, Diagnostic> {
        Ok(Arc::new(self.start(package, log).await?))
    }

    fn is_at_hand(&self, package: &PackageSpec) -> bool {
        package.parameterization.as_ref().is_some_and(|it| lock(&self.resolved).contains(&it.value))
    }
}
