//! Programs and plugins that are code in some language, and their dependencies.

use std::path::Path;
use std::sync::Arc;

use plumb_host_lang::{SourceRunner, Workspace};
use plumb_install::{Plugins, plugin_manifest};

use super::setup;
use crate::context::Context;
use crate::error::Result;
use crate::session::ProjectFile;

/// The project's code. A YAML program, or a project with no runtime, has none.
pub fn of_project(context: &Context, project: &ProjectFile) -> Result<Option<Workspace>> {
    if matches!(project.runtime(), None | Some("yaml")) {
        return Ok(None);
    }
    let environment = std::env::vars_os().collect();
    let workspace = Workspace::read(&project.settings.tree, &project.dir, environment)?;
    let plugins = setup::plugins(context, Some(project))?;
    Ok(Some(workspace.with_plugins(&plugins)?))
}

/// For `PulumiLauncher::with_source_plugins`.
pub fn source_plugins(plugins: &Plugins, project: Option<&ProjectFile>) -> Arc<SourceRunner> {
    let runner = SourceRunner::new(plugins.clone());
    Arc::new(match project {
        Some(project) => runner.with_project(&project.settings.tree, &project.dir),
        None => runner,
    })
}

pub async fn install_dependencies(context: &Context, workspace: &Workspace) -> Result {
    context.report_all(workspace.warnings());
    context.note(format!("Installing the dependencies in {}", workspace.directory().display()));
    Ok(workspace.install(&|line| context.note(line)).await?)
}

/// Does so for the plugin or the policy pack that `manifest` describes.
pub async fn install_for_manifest(context: &Context, plugins: &Plugins, manifest: &Path) -> Result {
    let workspace = Workspace::open(manifest, std::env::vars_os().collect())?;
    if workspace.runtime() == "yaml" {
        return Ok(());
    }
    install_dependencies(context, &workspace.with_plugins(plugins)?).await
}

/// Does so for the plugin in `folder`, if it is source code.
pub async fn install_for_plugin(context: &Context, plugins: &Plugins, folder: &Path) -> Result {
    match plugin_manifest(folder) {
        Some(manifest) => install_for_manifest(context, plugins, &manifest).await,
        None => Ok(()),
    }
}
