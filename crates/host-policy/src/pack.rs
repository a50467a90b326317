//! A policy pack on this machine.

use std::path::{Path, PathBuf};

use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_host_lang::{Environment, Workspace};
use plumb_model::Settings;
use plumb_ports::Log;

use crate::analyzer::Analyzer;
use crate::{Description, PackConfig};

const MANIFESTS: [&str; 3] = ["PulumiPolicy.yaml", "PulumiPolicy.yml", "PulumiPolicy.json"];
const KEYS: [&str; 7] =
    ["author", "description", "license", "main", "runtime", "version", "website"];

pub struct Pack {
    pub(crate) folder: PathBuf,
    pub(crate) workspace: Workspace,
    /// From the manifest. It wins over the one that the running pack gives.
    pub(crate) version: Option<String>,
    /// What to call it until it has said its name.
    pub(crate) label: String,
    pub(crate) is_local: bool,
    pub(crate) config: PackConfig,
    warnings: Diagnostics,
}

impl Pack {
    /// The pack in `folder`, or in the nearest one above it. It runs in `environment`.
    pub fn find(folder: &Path, environment: Environment) -> Result<Self, Diagnostics> {
        let start = std::path::absolute(folder).unwrap_or_default();
        let holds_one = |above: &&Path| MANIFESTS.iter().any(|name| above.join(name).is_file());
        match start.ancestors().find(holds_one) {
            Some(above) if above != start => Pack::open(above, environment),
            _ => Pack::open(folder, environment),
        }
    }

    /// The pack in exactly that folder.
    pub fn open(folder: &Path, environment: Environment) -> Result<Self, Diagnostics> {
        let label = folder.display().to_string();
        let failure = |error: std::io::Error| Diagnostic::error(error.to_string());
        let Some(path) = MANIFESTS.iter().map(|name| folder.join(name)).find(|path| path.is_file())
        else {
            return Err(Diagnostic::error(format!("there is no PulumiPolicy.yaml in `{label}`"))
                .with_hint("a policy pack is a folder with that file; `plumb policy new` makes one")
                .into());
        };
        let name = path.strip_prefix(".").unwrap_or(&path).display().to_string();
        let bytes = plumb_limits::Limit::SETTINGS.read(&path).map_err(failure)?;
        let text = plumb_diag::decode(&name, bytes)?.text;
        let manifest = plumb_yaml::parse(&SourceFile::new(name, text))?;
        let folder = fs_err::canonicalize(folder).map_err(failure)?;
        let workspace = Workspace::read(&manifest, &folder, environment)?;
        let mut warnings = workspace.warnings().clone();
        let entries = manifest.as_mapping().unwrap_or_default().iter();
        for entry in entries.filter(|entry| !KEYS.contains(&entry.name())) {
            let warning = Diagnostic::warning(format!("`{}` has no effect here", entry.name()));
            warnings.push(warning.at(entry.key.span().clone()).suggesting(entry.name(), KEYS));
        }
        let version = match manifest.get("version").filter(|node| !node.is_null()) {
            Some(node) => Some(node.text().map(String::from).ok_or_else(|| {
                Diagnostic::error(format!("`version` is {}, not text", node.kind()))
                    .at(node.span().clone())
            })?),
            None => None,
        };
        let config = PackConfig::default();
        Ok(Pack { folder, workspace, version, label, is_local: true, config, warnings })
    }

    #[must_use]
    pub fn with_config(self, config: PackConfig) -> Self {
        Pack { config, ..self }
    }

    /// About its manifest.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// Installs its dependencies, and passes on each line of the installer.
    pub async fn install(&self, say: &(dyn Fn(&str) + Send + Sync)) -> Result<(), Diagnostic> {
        self.workspace.install(say).await
    }

    /// Starts it, for no stack, and asks what it holds.
    pub async fn describe(&self) -> Result<Description, Diagnostics> {
        let (log, _unread) = Log::channel();
        let analyzer = Analyzer::start(self, &Settings::default(), &log).await?;
        Ok(analyzer.describe(self).await?)
    }
}
