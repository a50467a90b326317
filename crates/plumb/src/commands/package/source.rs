//! Gets a package's schema from a file, a plugin or a Terraform provider.

use std::path::{Path, PathBuf};

use plumb_builtin::{HOST_PACKAGE, HostProvider};
use plumb_codegen::Package;
use plumb_diag::{Diagnostic, Diagnostics, Severity};
use plumb_host_pulumi::{HostSettings, PulumiLauncher};
use plumb_limits::Limit;
use plumb_model::{PackageDeclaration, PackageSpec, TERRAFORM_PLUGIN};
use plumb_ports::{Launcher, Log, LogMessage, Provider};

use crate::commands::deploy::terraform;
use crate::commands::plugin::{code, first_party, is_path, setup};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::{self, ProjectFile};

/// Those of the largest clouds are past the limit of a settings file.
const SCHEMA: Limit = Limit::new(Limit::STATE.bytes(), "a package's schema");

#[derive(clap::Args)]
pub struct Source {
    /// A plugin as NAME[@VERSION], the path of one, a schema file, or `terraform-provider`
    source: String,
    /// The plugin's parameters, after `--` if any starts with `-`
    parameters: Vec<String>,
    /// Where to download the plugin from
    #[arg(long, value_name = "URL")]
    server: Option<String>,
}

/// A package's schema, in Pulumi's JSON format.
pub struct Schema {
    /// Where it came from, for messages.
    origin: String,
    pub text: String,
}

impl Source {
    pub async fn load(&self, context: &Context) -> Result<Schema> {
        match self.declaration(context, &context.cwd()?)? {
            Some(declared) => {
                let project = ProjectFile::find(context)?;
                from_provider(context, project.as_ref(), &context.cwd()?, &declared).await
            }
            None => from_file(context, &context.cwd()?.join(&self.source)),
        }
    }

    /// The entry of `packages` for a project in `root`, under a name that may not be the package's.
    /// A schema file has none, since it names no plugin to run.
    pub fn declaration(
        &self,
        context: &Context,
        root: &Path,
    ) -> Result<Option<PackageDeclaration>> {
        let extension = Path::new(&self.source).extension().unwrap_or_default();
        if ["json", "yaml", "yml"].iter().any(|known| extension == *known) {
            if !self.parameters.is_empty() || self.server.is_some() {
                return Err(Error::new("a schema file takes neither parameters nor --server"));
            }
            return Ok(None);
        }
        let (source, version) = match self.source.split_once('@') {
            _ if is_path(&self.source) => (from_root(&self.source, &context.cwd()?, root), None),
            Some((name, version)) => (name.to_owned(), Some(version.to_owned())),
            None => (self.source.clone(), None),
        };
        let last = source.rsplit('/').find(|part| !part.is_empty()).unwrap_or_default();
        Ok(Some(PackageDeclaration {
            name: last.trim_start_matches("pulumi-resource-").to_owned(),
            parameters: self.parameters.clone(),
            download_url: self.server.clone(),
            source,
            version,
            ..PackageDeclaration::default()
        }))
    }
}

/// A path that was given in `cwd`, as seen from `root`, which is that folder or one above it.
fn from_root(path: &str, cwd: &Path, root: &Path) -> String {
    match cwd.strip_prefix(root) {
        Ok(below) if !path.starts_with('/') && cwd != root => Path::new(".")
            .join(below)
            .join(path)
            .components()
            .collect::<PathBuf>()
            .display()
            .to_string(),
        _ => path.to_owned(),
    }
}

fn from_file(context: &Context, path: &Path) -> Result<Schema> {
    let (file, _) = session::source(context, path, SCHEMA.read(path)?)?;
    let text = match path.extension().is_some_and(|extension| extension == "json") {
        true => file.text().to_owned(),
        false => plumb_value::json::to_revealed_text(&plumb_yaml::parse(&file)?.to_value()),
    };
    Ok(Schema { origin: context.relative(path), text })
}

/// Paths in `declared` start at `root`.
pub async fn from_provider(
    context: &Context,
    project: Option<&ProjectFile>,
    root: &Path,
    declared: &PackageDeclaration,
) -> Result<Schema> {
    let (log, mut messages) = Log::channel();
    let text = match declared.source.as_str() {
        HOST_PACKAGE => document(&HostProvider::new(root, log)).await,
        TERRAFORM_PLUGIN => {
            let launcher = terraform::launcher(context, root)?;
            async { launcher.schema_document(&launcher.resolve(declared, &log).await?, &log).await }
                .await
        }
        _ => from_plugin(&plugin_launcher(context, project, root, declared)?, declared, &log).await,
    };
    while let Ok(message) = messages.try_recv() {
        match message {
            LogMessage::Diagnostic(note) if note.severity != Severity::Debug => {
                context.report(&note)
            }
            _ => {}
        }
    }
    Ok(Schema { origin: format!("the schema of `{}`", declared.source), text: text? })
}

pub fn plugin_launcher(
    context: &Context,
    project: Option<&ProjectFile>,
    root: &Path,
    declared: &PackageDeclaration,
) -> Result<PulumiLauncher> {
    let plugins = setup::plugins(context, project)?;
    let source_plugins = code::source_plugins(&plugins, project);
    let settings = HostSettings {
        project: project.map(ProjectFile::name).unwrap_or_default().to_owned(),
        root: root.to_owned(),
        directory: root.to_owned(),
        packages: [first_party::declarations(project)?, vec![declared.clone()]].concat(),
        environment: std::env::vars_os().collect(),
        log_flags: Vec::new(),
    };
    Ok(PulumiLauncher::new(plugins, settings).with_source_plugins(source_plugins))
}

async fn from_plugin(
    launcher: &PulumiLauncher,
    declared: &PackageDeclaration,
    log: &Log,
) -> std::result::Result<String, Diagnostic> {
    // Resolving a path would insist that its entry has the package's name, which is yet to be seen.
    let spec = match is_path(&declared.source) && declared.parameters.is_empty() {
        true => PackageSpec::named(&declared.name),
        false => launcher.resolve(declared, log).await?,
    };
    let provider = launcher.launch(&spec, log).await?;
    let text = document(&*provider).await;
    provider.shutdown().await;
    // The SDK must ask for the plugin that gave the schema, whatever that says of itself.
    let mut schema: serde_json::Map<_, _> =
        serde_json::from_str(&text?).map_err(|error| Diagnostic::error(error.to_string()))?;
    if let Some(version) = spec.package_version() {
        schema.entry("version").or_insert(version.to_string().into());
    }
    if let Some(url) = &declared.download_url {
        schema.insert("pluginDownloadURL".to_owned(), url.as_str().into());
    }
    Ok(serde_json::Value::Object(schema).to_string())
}

async fn document(provider: &dyn Provider) -> std::result::Result<String, Diagnostic> {
    provider.schema().await?.document().map_err(Diagnostic::error)
}

impl Schema {
    pub fn package(&self, version: Option<&str>) -> Result<Package> {
        Package::parse(&self.text, version).map_err(|faults| {
            let located = |fault| Diagnostic::error(format!("{}: {fault}", self.origin));
            Diagnostics(faults.into_iter().map(located).collect()).into()
        })
    }
}
