//! A project's `packages`, and the SDKs that it keeps for them in `sdks`.

use std::path::Path;

use plumb_codegen::{Import, Package, Target};
use plumb_model::PackageDeclaration;
use plumb_value::Segment;
use plumb_yaml::Data;

use super::source::{self, Source};
use super::{link, output, sdk_target};
use crate::commands::plugin::{code, is_path, setup};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::ProjectFile;

const SDKS: &str = "sdks";

fn runtime(project: &ProjectFile) -> &str {
    project.runtime().unwrap_or("yaml")
}

pub async fn add(context: &Context, source: Source, language: Option<String>) -> Result {
    let Some(project) = ProjectFile::find(context)? else {
        let Some(target) = language.as_deref().and_then(sdk_target) else {
            return Err(ProjectFile::missing(context)
                .with_hint("run this in a project, or give --language"));
        };
        let package = source.load(context).await?.package(None)?;
        return write_sdk(context, &context.cwd()?, &package, target).map(drop);
    };
    let (runtime, target) = (runtime(&project), sdk_target(runtime(&project)));
    if language.is_some_and(|language| language != runtime) {
        return Err(Error::new(format!(
            "--language differs from the project's runtime, `{runtime}`"
        ))
        .with_hint("leave it out, or use `package gen-sdk`"));
    }
    if target.is_none() && runtime != "yaml" {
        return Err(Error::new(format!("plumb generates no SDKs for `{runtime}`")));
    }
    let declared = source.declaration(context, &project.dir)?;
    let schema = match &declared {
        Some(declared) => {
            let plugins = setup::plugins(context, Some(&project))?;
            if is_path(&declared.source) {
                code::install_for_plugin(context, &plugins, &project.dir.join(&declared.source))
                    .await?;
            }
            source::from_provider(context, Some(&project), &project.dir, declared).await?
        }
        None if target.is_none() => {
            return Err(Error::new("a YAML program needs a plugin, and a schema file names none"));
        }
        None => source.load(context).await?,
    };
    let package = schema.package(None)?;
    let import = match target {
        Some(target) => Some(add_sdk(context, &project, &package, target).await?),
        None => None,
    };
    declared.iter().try_for_each(|declared| record(context, &project, &package, declared))?;
    if let Some(workspace) = code::of_project(context, &project)? {
        code::install_dependencies(context, &workspace).await?;
    }
    context.outln(format!("Added the package {}.", package.name()));
    import.iter().for_each(|import| context.outln(format!("\n    {}\n", import.statement)));
    Ok(())
}

/// Generates and links the SDK of each of the project's `packages`, unless its language has none.
pub async fn generate_sdks(context: &Context, project: &ProjectFile) -> Result {
    let Some(target) = sdk_target(runtime(project)) else { return Ok(()) };
    for declared in &project.settings.packages {
        let schema = source::from_provider(context, Some(project), &project.dir, declared).await?;
        add_sdk(context, project, &schema.package(None)?, target).await?;
    }
    Ok(())
}

async fn add_sdk(
    context: &Context,
    project: &ProjectFile,
    package: &Package,
    target: Target,
) -> Result<Import> {
    let workspace = code::of_project(context, project)?.ok_or_else(Error::internal)?;
    let import = write_sdk(context, &project.dir, package, target)?;
    let sdk = project.dir.join(SDKS).join(package.folder_name());
    link::link(context, project, workspace.directory(), target, &import, &sdk).await?;
    Ok(import)
}

fn write_sdk(context: &Context, root: &Path, package: &Package, target: Target) -> Result<Import> {
    let folder = root.join(SDKS).join(package.folder_name());
    output::replace_folder(&folder, &package.generate(target))?;
    context.note(format!(
        "Generated the SDK of {} in {}",
        package.name(),
        context.relative(&folder)
    ));
    package.import(target).ok_or_else(Error::internal)
}

fn record(
    context: &Context,
    project: &ProjectFile,
    package: &Package,
    declared: &PackageDeclaration,
) -> Result {
    let text = |text: &str| Data::String(text.to_owned());
    let is_named_plugin = !package.is_parameterized() && !is_path(&declared.source);
    let version = declared.version.as_deref().or(package.version().filter(|_| is_named_plugin));
    let parameters = Data::List(declared.parameters.iter().map(|one| text(one)).collect());
    let fields = [
        ("source", Some(text(&declared.source))),
        ("version", version.map(text)),
        ("parameters", Some(parameters).filter(|_| !declared.parameters.is_empty())),
        ("pluginDownloadURL", declared.download_url.as_deref().map(text)),
    ];
    let entry = Data::map(fields.into_iter().filter_map(|(key, value)| Some((key, value?))));
    let path = ["packages", package.name()].map(|key| Segment::Key(key.into()));
    link::set_in_file(context, &project.path, &path, &entry)
}
