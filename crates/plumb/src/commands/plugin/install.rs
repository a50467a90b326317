//! `plumb plugin install`.

use std::path::PathBuf;

use futures_util::{StreamExt, stream};
use plumb_diag::Diagnostics;
use plumb_install::{IfPresent, Kind, Origin, Plugin, Plugins, platform};

use super::{code, named, required, setup, terraform};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::ProjectFile;

#[derive(clap::Args)]
pub struct Args {
    /// resource, language, analyzer, converter, tool or terraform [default: all that the project needs]
    #[arg(requires = "name")]
    kind: Option<String>,
    /// NAME or NAME@VERSION
    name: Option<String>,
    /// [default: the project's, or else the latest]
    version: Option<String>,
    /// Download from this URL instead of the default locations
    #[arg(long, value_name = "URL", requires = "kind", conflicts_with = "file")]
    server: Option<String>,
    /// Install from this .tar.gz, executable or folder
    #[arg(short, long, value_name = "PATH", requires = "kind")]
    file: Option<PathBuf>,
    /// The SHA-256 that the archive must have
    #[arg(long, value_name = "HEX", requires = "kind")]
    checksum: Option<String>,
    /// Install this very version even if an installed one would be used in its place
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    common: Common,
}

/// The flags that `plumb install` has too.
#[derive(clap::Args)]
pub struct Common {
    /// Install a plugin again even if it is there
    #[arg(long)]
    reinstall: bool,
    /// How many plugins to download at once; below 1 there is no limit
    #[arg(long, value_name = "N", default_value_t = 4, allow_negative_numbers = true)]
    parallel: isize,
    #[command(flatten)]
    terraform: terraform::Flags,
}

impl Common {
    fn if_present(&self) -> IfPresent {
        if self.reinstall { IfPresent::Replace } else { IfPresent::Keep }
    }
}

pub async fn run(context: &Context, args: Args) -> Result {
    let (Some(kind), Some(name)) = (&args.kind, &args.name) else {
        return for_project(context, &ProjectFile::require(context)?, &args.common, args.exact)
            .await;
    };
    args.common.terraform.refuse_for_one_plugin()?;
    if kind == terraform::KIND {
        if args.server.is_some() || args.file.is_some() || args.checksum.is_some() {
            return Err(Error::new("--server, --file and --checksum are for Pulumi plugins")
                .with_hint("a Terraform provider comes from its registry or a mirror"));
        }
        let version = args.version.as_deref();
        return terraform::install_one(context, name, version, args.common.reinstall).await;
    }
    let mut plugin = named(kind.parse()?, name, args.version.as_deref())?;
    if args.file.is_none() && plugin.kind == Kind::Resource {
        plugin = as_declared(context, plugin)?;
    }
    plugin.download_url = args.server.or(plugin.download_url);
    plugin.checksums.extend(args.checksum.map(|checksum| (platform(), checksum)));

    let plugins = setup::plugins(context, None)?;
    if let Some(file) = &args.file {
        let found = plugins.install_file(&plugin, file, args.common.if_present()).await?;
        return code::install_for_plugin(context, &plugins, &found.folder).await;
    }
    // Whoever names no version wants the latest, whatever is installed.
    let exact = args.exact || plugin.version.is_none();
    fetch(context, &plugins, &plugin, &args.common, exact).await
}

/// Fills in what the project's `packages` says about a plugin.
fn as_declared(context: &Context, plugin: Plugin) -> Result<Plugin> {
    let packages = ProjectFile::find(context)?.map(|project| project.settings.packages);
    let entry = packages.iter().flatten().find(|entry| entry.name == plugin.name);
    let Some(declared) = entry.map(required::declared).transpose()?.flatten() else {
        return Ok(plugin);
    };
    if plugin.version.is_none() || plugin.version == declared.version {
        return Ok(declared);
    }
    // The checksums are those of another version.
    Ok(Plugin { version: plugin.version, checksums: plugin.checksums, ..declared })
}

/// Installs all that a project needs, and reports every failure.
pub async fn for_project(
    context: &Context,
    project: &ProjectFile,
    flags: &Common,
    exact: bool,
) -> Result {
    let plugins = setup::plugins(context, Some(project))?;
    let install = async |plugin: Plugin| match plugins.find(&plugin)? {
        Some(found) if found.origin != Origin::Cache => Ok(()),
        _ => fetch(context, &plugins, &plugin, flags, exact).await,
    };
    let limit = usize::try_from(flags.parallel).ok().filter(|limit| *limit > 0);
    let outcomes = stream::iter(required::plugins(context, project).await?).map(install);
    let outcomes: Vec<_> = outcomes.buffer_unordered(limit.unwrap_or(usize::MAX)).collect().await;
    let failures = outcomes.into_iter().filter_map(|outcome| outcome.err());
    let mut problems: Vec<_> = failures.flat_map(|failure| failure.diagnostics).collect();
    problems.extend(
        terraform::install_declared(context, project, &flags.terraform, flags.reinstall, limit)
            .await?,
    );
    if problems.is_empty() { Ok(()) } else { Err(Diagnostics(problems).into()) }
}

async fn fetch(
    context: &Context,
    plugins: &Plugins,
    plugin: &Plugin,
    flags: &Common,
    exact: bool,
) -> Result {
    if exact || flags.reinstall || plugins.find_in_cache(plugin)?.is_none() {
        let found = plugins.install(plugin, flags.if_present()).await?;
        code::install_for_plugin(context, plugins, &found.folder).await?;
    }
    Ok(())
}
