//! `plumb install`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use plumb_diag::Diagnostics;
use plumb_install::plugin_manifest;

use super::plugin::{code, install, is_path, setup};
use crate::context::Context;
use crate::error::Result;
use crate::session::{EXTENSIONS, ProjectFile};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: install::Common,
    /// Do not install plugins
    #[arg(long)]
    no_plugins: bool,
    /// Do not install the libraries of the program and of its local plugins
    #[arg(long)]
    no_dependencies: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    if let Some(manifest) = other_manifest(context)? {
        if args.no_dependencies {
            return Ok(());
        }
        let plugins = setup::plugins(context, None)?;
        return code::install_for_manifest(context, &plugins, &manifest).await;
    }
    let project = ProjectFile::require(context)?;
    if !args.no_dependencies {
        let workspace = code::of_project(context, &project)?;
        install_local_plugins(context, &project).await?;
        super::package::generate_sdks(context, &project).await?;
        if let Some(workspace) = workspace {
            code::install_dependencies(context, &workspace).await?;
        }
    }
    if args.no_plugins {
        return Ok(());
    }
    // Last, since it is the installed libraries that name their plugins.
    install::for_project(context, &project, &args.common, false).await
}

/// The manifest of the plugin or policy pack that this folder is in, unless a project is as near.
fn other_manifest(context: &Context) -> Result<Option<PathBuf>> {
    for folder in context.cwd()?.ancestors() {
        let file = |stem: &str| {
            let paths = EXTENSIONS.map(|it| folder.join(format!("{stem}.{it}")));
            paths.into_iter().find(|path| path.is_file())
        };
        if file("Pulumi").is_some() {
            break;
        }
        if let Some(manifest) = plugin_manifest(folder).or_else(|| file("PulumiPolicy")) {
            return Ok(Some(manifest));
        }
    }
    Ok(None)
}

/// Installs the dependencies of the source plugins that `packages` and `plugins` give as paths.
async fn install_local_plugins(context: &Context, project: &ProjectFile) -> Result {
    let plugins = setup::plugins(context, Some(project))?;
    let sources = project.settings.packages.iter().map(|entry| &entry.source);
    let paths = (sources.filter(|source| is_path(source)))
        .chain(project.settings.plugins.providers.iter().map(|entry| &entry.path));
    let folders: BTreeSet<PathBuf> =
        paths.map(|path| project.dir.join(path).components().collect()).collect();
    let mut problems = Diagnostics::default();
    for folder in folders {
        if let Err(failure) = code::install_for_plugin(context, &plugins, &folder).await {
            problems.extend(failure.diagnostics);
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}
