//! Finding a plugin that is on this machine: in the project, on `PATH`, then in the cache.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use plumb_diag::Diagnostic;
use semver::Version;

use crate::cache::Installed;
use crate::plugin::Plugin;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Project,
    Path,
    Cache,
}

/// Where a plugin is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// The executable. A plugin in source form has none, but a `PulumiPlugin.yaml` in `folder`.
    pub path: PathBuf,
    pub folder: PathBuf,
    /// Unknown for a plugin on `PATH`, and for one that the project gives no version.
    pub version: Option<Version>,
    pub origin: Origin,
}

impl Found {
    pub(crate) fn new(
        plugin: &Plugin,
        folder: &Path,
        version: Option<&Version>,
        origin: Origin,
    ) -> Self {
        let path = folder.join(plugin.executable_name());
        Found { path, folder: folder.into(), version: version.cloned(), origin }
    }
}

pub(crate) fn in_project(
    plugin: &Plugin,
    settings: &Settings,
) -> Result<Option<Found>, Diagnostic> {
    let mut entries = settings.project.iter().filter(|entry| {
        let versions = entry.version.as_ref().zip(plugin.version.as_ref());
        (entry.kind, &entry.name) == (plugin.kind, &plugin.name)
            && versions.is_none_or(|(has, wanted)| has.cmp_precedence(wanted).is_eq())
    });
    let Some(first) = entries.next() else { return Ok(None) };
    if entries.any(|other| other.version.is_some() && other.version == first.version) {
        return Err(Diagnostic::error(format!("the project's `plugins` lists the {plugin} twice"))
            .with_hint("remove one of the entries"));
    }
    Ok(Some(Found::new(plugin, &first.folder, first.version.as_ref(), Origin::Project)))
}

/// Relative folders are passed over, so that a checkout cannot plant a plugin.
pub(crate) fn on_path(plugin: &Plugin, settings: &Settings) -> Option<Found> {
    let folders = settings.search_path.iter().filter(|folder| folder.is_absolute());
    folders
        .map(|folder| Found::new(plugin, folder, None, Origin::Path))
        .find(|found| is_executable(&found.path))
}

/// The `PulumiPlugin.yaml` of a plugin that is source code.
pub fn plugin_manifest(folder: &Path) -> Option<PathBuf> {
    let paths = ["json", "yaml", "yml"].map(|it| folder.join(format!("PulumiPlugin.{it}")));
    paths.into_iter().find(|path| path.is_file())
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The wanted version or, if none is wanted, the highest release, else the highest prerelease.
/// The text decides between versions that differ only in build metadata.
pub(crate) fn select(
    plugin: &Plugin,
    installed: Vec<Installed>,
    accept_newer: bool,
) -> Option<Installed> {
    let fits = |candidate: &Installed| {
        let order = plugin.version.as_ref().map(|wanted| candidate.version.cmp_precedence(wanted));
        (candidate.kind, &candidate.name) == (plugin.kind, &plugin.name)
            && order.is_none_or(|order| order.is_eq() || (accept_newer && order.is_gt()))
    };
    installed.into_iter().filter(fits).max_by(
        |Installed { version: a, .. }, Installed { version: b, .. }| {
            let by_release = a.pre.is_empty().cmp(&b.pre.is_empty());
            by_release
                .then(a.cmp_precedence(b))
                .then_with(|| a.build.as_str().cmp(b.build.as_str()))
        },
    )
}
