//! The providers that a project needs.

use std::collections::BTreeSet;

use plumb_diag::{Diagnostic, Diagnostics, Severity};
use plumb_host_yaml::YamlProgram;
use plumb_install::{Kind, Plugin};
use plumb_model::{PackageDeclaration, PackageSpec, TERRAFORM_PLUGIN, parse_version};

use super::{code, is_path};
use crate::context::Context;
use crate::error::Result;
use crate::session::ProjectFile;

const WITHOUT_PLUGIN: [&str; 3] = ["host", "pulumi", TERRAFORM_PLUGIN];

/// The plugin behind an entry of `packages`. A built-in, a Terraform provider or a path has none.
pub fn declared(entry: &PackageDeclaration) -> std::result::Result<Option<Plugin>, Diagnostic> {
    let (name, suffix) = match entry.source.split_once('@') {
        Some((name, version)) => (name, Some(version)),
        None => (entry.source.as_str(), None),
    };
    if WITHOUT_PLUGIN.contains(&name) || is_path(name) {
        return Ok(None);
    }
    let version =
        entry.version.as_deref().or(suffix).filter(|text| !text.is_empty()).map(parse_version);
    let version =
        version.transpose().map_err(|cause| Diagnostic::error(cause).at(entry.span.clone()))?;
    Ok(Some(Plugin {
        download_url: entry.download_url.clone(),
        checksums: entry.checksums.clone(),
        ..Plugin::new(Kind::Resource, name, version)
    }))
}

/// The plugins of the project's `packages` and of the types, functions or libraries in its program.
pub async fn plugins(context: &Context, project: &ProjectFile) -> Result<BTreeSet<Plugin>> {
    let entries = &project.settings.packages;
    let (mut plugins, mut problems) = (BTreeSet::new(), Vec::new());
    for entry in entries {
        match declared(entry) {
            Ok(plugin) => plugins.extend(plugin),
            Err(problem) => problems.push(problem),
        }
    }
    if !problems.is_empty() {
        return Err(Diagnostics(problems).into());
    }
    for package in referenced(context, project).await? {
        let is_declared = entries.iter().any(|entry| entry.name == package.package());
        if !is_declared && !WITHOUT_PLUGIN.contains(&package.plugin.as_str()) {
            plugins.insert(Plugin::from(&package));
        }
    }
    plugins
        .retain(|plugin| project.settings.first_party.iter().all(|(own, _)| *own != plugin.name));
    Ok(plugins)
}

async fn referenced(context: &Context, project: &ProjectFile) -> Result<Vec<PackageSpec>> {
    if let Some(workspace) = code::of_project(context, project)? {
        let inventory = workspace.inventory().await?;
        // One stray library must not keep the others' plugins away.
        for mut problem in inventory.problems {
            problem.severity = Severity::Warning;
            context.report(&problem);
        }
        return Ok(inventory.packages.into_iter().collect());
    }
    if project.settings.runtime.is_none() {
        return Ok(Vec::new());
    }
    let packages = YamlProgram::load(&project.settings, &project.dir)?.required_packages();
    Ok(packages.unwrap_or_else(|| {
        context.warn(
            "the program comes from a `compiler`, so only the project's `packages` are known",
        );
        Vec::new()
    }))
}
