//! The plugin search and downloads, as the environment and the project set them up.

use std::path::Path;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_install::{Kind, Observer, Plugins, ProjectPlugin, Settings};
use plumb_tf_registry::Installer;

use super::progress;
use crate::context::{Context, env, env_flag, text_variables};
use crate::error::Result;
use crate::session::ProjectFile;

/// Downloads show on standard error.
pub fn plugins(context: &Context, project: Option<&ProjectFile>) -> Result<Plugins> {
    observed_plugins(context, project, progress::observer(context))
}

pub fn observed_plugins(
    context: &Context,
    project: Option<&ProjectFile>,
    observer: Observer,
) -> Result<Plugins> {
    let path = std::env::var_os("PATH").filter(|_| !env_flag("PULUMI_IGNORE_AMBIENT_PLUGINS"));
    Ok(Plugins::new(Settings {
        cache: context.home()?.join("plugins"),
        search_path: path.iter().flat_map(std::env::split_paths).collect(),
        project: project.map(project_plugins).transpose()?.unwrap_or_default(),
        automatic_downloads: !env_flag("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION"),
        accept_newer: env("PULUMI_ENABLE_LEGACY_PLUGIN_SEARCH").is_some(),
        url_overrides: env("PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES").unwrap_or_default(),
        github_token: env("GITHUB_TOKEN"),
        gitlab_token: env("GITLAB_TOKEN"),
        observer: Some(observer),
    }))
}

/// Where Terraform providers come from. `project` is the folder of `Pulumi.yaml`.
pub fn terraform(
    context: &Context,
    project: Option<&Path>,
    observer: Observer,
) -> Result<Arc<Installer>> {
    Ok(Arc::new(Installer::new(terraform_settings(context, project, observer)?)))
}

pub(super) fn terraform_settings(
    context: &Context,
    project: Option<&Path>,
    observer: Observer,
) -> Result<plumb_tf_registry::Settings> {
    let mirrors = std::env::var_os("PLUMB_TF_MIRROR").filter(|paths| !paths.is_empty());
    let mut settings = plumb_tf_registry::Settings::default();
    settings.only_mirrors = mirrors.map(|paths| std::env::split_paths(&paths).collect());
    settings.home = Some(context.home()?);
    settings.user_home = context.user_home().ok();
    settings.project = project.map(Path::to_owned);
    settings.environment = text_variables().collect();
    settings.downloads = !env_flag("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
    settings.observer = Some(observer);
    Ok(settings)
}

fn project_plugins(project: &ProjectFile) -> Result<Vec<ProjectPlugin>> {
    let listed = &project.settings.plugins;
    let kinds = [
        (Kind::Resource, &listed.providers),
        (Kind::Language, &listed.languages),
        (Kind::Analyzer, &listed.analyzers),
    ];
    let (mut plugins, mut problems) = (Vec::new(), Vec::new());
    for (kind, entries) in kinds {
        for entry in entries {
            let (name, folder) = (entry.name.clone(), project.dir.join(&entry.path));
            if !folder.is_dir() {
                let problem = Diagnostic::error(format!(
                    "the path of the plugin {name} is not a folder: {}",
                    entry.path
                ))
                .with_hint(format!("name the folder that holds pulumi-{kind}-{name}"));
                problems.push(problem.at(entry.span.clone()));
            }
            plugins.push(ProjectPlugin { kind, name, version: entry.version.clone(), folder });
        }
    }
    if problems.is_empty() { Ok(plugins) } else { Err(Diagnostics(problems).into()) }
}
