//! Finds a package's plugin and starts it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Severity};
use plumb_install::{Plugins, plugin_manifest};
use plumb_model::{Config, PackageDeclaration, PackageSpec, Settings, parse_duration};
use plumb_ports::{Launcher, Log, Provider};
use plumb_process::Launch;

use crate::config::StackInfo;
use crate::connection::{CANCEL_TIMEOUT_VARIABLE, Patience, START_TIMEOUT_VARIABLE};
use crate::declaration;
use crate::plugin::{Origin, Plugin};
use crate::server::Server;
use crate::source::{self, SourcePlugins, SourceRequest, SourceStart};

const DEBUG_PROVIDERS_VARIABLE: &str = "PULUMI_DEBUG_PROVIDERS";

/// The surroundings in which providers run.
#[derive(Clone, Debug, Default)]
pub struct HostSettings {
    pub project: String,
    /// The folder of `Pulumi.yaml`, where the paths in `packages` start.
    pub root: PathBuf,
    /// The providers' working directory: the program's folder.
    pub directory: PathBuf,
    /// The project's `packages`. A destroy needs them too, to find the plugins that are paths.
    pub packages: Vec<PackageDeclaration>,
    /// All the variables that providers get.
    pub environment: BTreeMap<OsString, OsString>,
    /// Logging flags to pass on, such as `-v=9`. With any, what providers print is shown.
    pub log_flags: Vec<String>,
}

/// Starts providers that speak Pulumi's protocol.
pub struct PulumiLauncher {
    plugins: Plugins,
    settings: HostSettings,
    stack: StackInfo,
    /// Started to tell which package they are, and kept for its first use: source code is slow to start.
    started: Mutex<BTreeMap<PackageSpec, Plugin>>,
    source_plugins: Option<Arc<dyn SourcePlugins>>,
}

#[async_trait]
impl Launcher for PulumiLauncher {
    async fn resolve(
        &self,
        declaration: &PackageDeclaration,
        log: &Log,
    ) -> Result<PackageSpec, Diagnostic> {
        self.resolve_declaration(declaration, log).await.map_err(|mut error| {
            error.span = error.span.take().or_else(|| declaration.span.clone());
            error
        })
    }

    async fn launch(
        &self,
        package: &PackageSpec,
        log: &Log,
    ) -> Result<Arc<dyn Provider>, Diagnostic> {
        if let Some(plugin) = self.started().remove(package) {
            return Ok(Arc::new(plugin));
        }
        let mut plugin = self.start(package, log).await?;
        if let Some(parameterization) = &package.parameterization {
            plugin.parameterize_as(parameterization).await?;
        }
        Ok(Arc::new(plugin))
    }

    fn is_at_hand(&self, package: &PackageSpec) -> bool {
        let is_installed = |found: plumb_install::Found| found.path.is_file();
        source::dynamic_runtime(&package.plugin).is_none()
            && self.declared_executable(package).is_none()
            && matches!(self.debug_port(&package.plugin), Ok(None))
            && self.plugins.find(&package.into()).is_ok_and(|found| found.is_some_and(is_installed))
    }
}

impl PulumiLauncher {
    pub fn new(plugins: Plugins, settings: HostSettings) -> Self {
        PulumiLauncher {
            plugins,
            settings,
            stack: StackInfo::default(),
            started: Mutex::default(),
            source_plugins: None,
        }
    }

    /// Gives providers the stack's configuration, in `PULUMI_CONFIG`.
    #[must_use]
    pub fn with_config(mut self, config: Arc<Config>) -> Self {
        self.stack = StackInfo::of(&Settings { config, ..Settings::default() });
        self
    }

    /// Adds dynamic providers, and those that are source code.
    #[must_use]
    pub fn with_source_plugins(mut self, source_plugins: Arc<dyn SourcePlugins>) -> Self {
        self.source_plugins = Some(source_plugins);
        self
    }

    async fn resolve_declaration(
        &self,
        declared: &PackageDeclaration,
        log: &Log,
    ) -> Result<PackageSpec, Diagnostic> {
        let is_path = declaration::is_path(&declared.source);
        let base = declaration::base_plugin(declared)?;
        if !is_path && declared.parameters.is_empty() {
            return Ok(base);
        }
        // Only the plugin can say which package it is, or which one the parameters make of it.
        let mut plugin = self.start(&base, log).await?;
        if !declared.parameters.is_empty() {
            plugin.parameterize_with(declared.parameters.clone()).await?;
        }
        let schema = plugin.schema().await;
        let is_source = is_path && self.declared_executable(&base).is_some_and(|it| !it.is_file());
        let is_reusable = is_source && declared.parameters.is_empty();
        if !is_reusable {
            plugin.connection.close().await;
        }
        let spec = declaration::described_by(&*schema?, base, !declared.parameters.is_empty())?;
        if is_path && self.declared_executable(&spec).is_none() {
            let (key, package) = (&declared.name, spec.package());
            return Err(Diagnostic::error(format!(
                "the entry `{key}` of `packages` provides the package `{package}`"
            ))
            .with_hint(format!("rename the entry to `{package}`")));
        }
        if is_reusable && spec.parameterization.is_none() {
            self.started().insert(spec.clone(), plugin);
        }
        Ok(spec)
    }

    fn started(&self) -> MutexGuard<'_, BTreeMap<PackageSpec, Plugin>> {
        self.started.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn start(&self, package: &PackageSpec, log: &Log) -> Result<Plugin, Diagnostic> {
        let patience = Patience {
            start: self.duration(START_TIMEOUT_VARIABLE, 60)?,
            cancel: self.duration(CANCEL_TIMEOUT_VARIABLE, 300)?,
        };
        let (name, server) = (&package.plugin, Server::start(log.clone())?);
        if let Some(port) = self.debug_port(name)? {
            return Plugin::start(name, Origin::Port(port), server, patience, log).await;
        }
        let mut request = self.request(package, server.address(), log);
        if let Some(runtime) = source::dynamic_runtime(name) {
            let launch = self.source_plugins(name)?.dynamic(runtime, request).await?;
            let start = SourceStart::Process(Box::new(launch));
            let origin = Origin::Folder(self.settings.directory.clone(), start, Severity::Info);
            return Plugin::start(name, origin, server, patience, log).await;
        }
        let (executable, is_unvetted) = match self.declared_executable(package) {
            Some(executable) => (executable, false),
            None => {
                let found = self.plugins.find_or_install(&package.into()).await?;
                request.is_cached = found.origin == plumb_install::Origin::Cache;
                (found.path, found.version.is_none())
            }
        };
        let origin = self.origin(&executable, request).await?;
        let plugin = Plugin::start(name, origin, server, patience, log).await?;

        if let Some(wanted) = package.version.as_ref().filter(|_| is_unvetted)
            && let Some(actual) =
                plugin.version().await?.filter(|actual| actual.cmp_precedence(wanted).is_lt())
        {
            let (name, path) = (&package.plugin, executable.display());
            log.report(Diagnostic::warning(format!("version {wanted} of the provider `{name}` is wanted, but {path} is version {actual}")));
        }
        Ok(plugin)
    }

    /// The plugin of `package`, if `packages` gives it as a path.
    fn declared_executable(&self, package: &PackageSpec) -> Option<PathBuf> {
        let local =
            self.settings.packages.iter().filter(|declared| declaration::is_path(&declared.source));
        let executables: Vec<_> = local
            .map(|declared| {
                (&declared.name, declaration::executable(&self.settings.root, declared))
            })
            .collect();
        let file_name = declaration::executable_name(&package.plugin);
        let by_key = |key: &str| executables.iter().find(|(name, _)| *name == key);
        let by_file = || executables.iter().find(|(_, path)| path.ends_with(&file_name));
        by_key(package.package())
            .or_else(|| by_key(&package.plugin))
            .or_else(by_file)
            .map(|(_, path)| path.clone())
    }

    fn request<'a>(
        &'a self,
        package: &'a PackageSpec,
        engine: &'a str,
        log: &'a Log,
    ) -> SourceRequest<'a> {
        let HostSettings { project, directory, environment: given, .. } = &self.settings;
        let mapped = package.environment_mappings.iter().filter_map(|(ours, theirs)| {
            Some((theirs.into(), given.get(OsStr::new(ours))?.clone()))
        });
        let mut environment = given.clone();
        environment.extend(mapped.chain([("PULUMI_PROJECT".into(), project.into())]));
        let (name, stack) = (&package.plugin, &self.stack);
        SourceRequest { name, engine, directory, environment, stack, log, is_cached: false }
    }

    /// Runs `executable`, or where there is none, the source code in its folder.
    async fn origin(
        &self,
        executable: &Path,
        request: SourceRequest<'_>,
    ) -> Result<Origin, Diagnostic> {
        let folder = executable.parent().unwrap_or(executable).to_owned();
        if !executable.is_file() {
            let manifest = plugin_manifest(&folder);
            let manifest =
                manifest.ok_or_else(|| declaration::missing(request.name, executable))?;
            let start = self.source_plugins(request.name)?.described_by(&manifest, request).await?;
            return Ok(Origin::Folder(folder, start, Severity::Info));
        }
        let flags = &self.settings.log_flags;
        let mut command = Command::new(executable);
        command.args(flags).arg(request.engine).current_dir(request.directory);
        command.env_clear().envs(request.environment);
        request.stack.offer_to(&mut command);
        let severity = if flags.is_empty() { Severity::Debug } else { Severity::Info };
        Ok(Origin::Folder(folder, SourceStart::Process(Box::new(Launch::new(command))), severity))
    }

    fn source_plugins(&self, plugin: &str) -> Result<&dyn SourcePlugins, Diagnostic> {
        self.source_plugins.as_deref().ok_or_else(|| {
            Diagnostic::error(format!(
                "the provider `{plugin}` is source code, which this command cannot run"
            ))
        })
    }

    /// The port on which the user runs `plugin` by hand, from `name:port,name:port`.
    fn debug_port(&self, plugin: &str) -> Result<Option<u16>, Diagnostic> {
        let entries = self.variable(DEBUG_PROVIDERS_VARIABLE).unwrap_or_default();
        let mut entries =
            entries.split(',').map(|entry| entry.trim().split_once(':').unwrap_or((entry, "")));
        let Some((_, port)) = entries.find(|(name, _)| *name == plugin) else { return Ok(None) };
        port.parse().map(Some).map_err(|_| {
            Diagnostic::error(format!(
                "{DEBUG_PROVIDERS_VARIABLE} gives `{port}` as the port of `{plugin}`"
            ))
            .with_hint(format!("write it as `{plugin}:12345`"))
        })
    }

    fn duration(&self, variable: &str, default_seconds: u64) -> Result<Duration, Diagnostic> {
        let Some(text) = self.variable(variable) else {
            return Ok(Duration::from_secs(default_seconds));
        };
        parse_duration(&text)
            .and_then(|seconds| {
                Duration::try_from_secs_f64(seconds).map_err(|_| format!("`{text}` is too long"))
            })
            .map_err(|cause| Diagnostic::error(format!("{variable} is invalid: {cause}")))
    }

    fn variable(&self, name: &str) -> Option<String> {
        let value = self.settings.environment.get(OsStr::new(name))?;
        (!value.is_empty()).then(|| value.to_string_lossy().into_owned())
    }
}
