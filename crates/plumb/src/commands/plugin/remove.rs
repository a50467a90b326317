//! `plumb plugin rm`.

use plumb_diag::Diagnostics;
use plumb_install::{Installed, Kind};
use plumb_project::VersionRange;

use super::{setup, terraform};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;

#[derive(clap::Args)]
pub struct Args {
    /// resource, language, analyzer, converter, tool or terraform
    kind: Option<String>,
    name: Option<String>,
    /// A version, or a range such as "<2.0.0"
    version: Option<String>,
    /// Remove all plugins
    #[arg(short, long)]
    all: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    if args.kind.is_none() && !args.all {
        return Err(Error::new("no plugin is named").with_hint(
            "name a kind, and perhaps a name and a version; --all removes every plugin",
        ));
    }
    let is_terraform = args.kind.as_deref() == Some(terraform::KIND);
    let kind =
        args.kind.as_deref().filter(|_| !is_terraform).map(str::parse::<Kind>).transpose()?;
    let range = args.version.as_deref().map(range).transpose()?;
    let plugins = setup::plugins(context, None)?;
    let mut chosen = if is_terraform { Vec::new() } else { plugins.list()? };
    chosen.retain(|plugin| {
        kind.is_none_or(|kind| kind == plugin.kind)
            && args.name.as_ref().is_none_or(|name| *name == plugin.name)
            && range.as_ref().is_none_or(|range| range.contains(&plugin.version))
    });
    let installer = terraform::installer(context, None)?;
    let providers =
        terraform::chosen(&installer, args.kind.as_deref(), args.name.as_deref(), range.as_ref());
    if chosen.is_empty() && providers.is_empty() {
        context.note("no plugins found to uninstall");
        return Ok(());
    }
    if !prompt::is_approved(args.yes) {
        let labels = chosen.iter().map(label).chain(providers.iter().map(terraform::label));
        let lines: String = labels.map(|label| format!("\n    {label}")).collect();
        prompt::confirm_by_typing(context, &format!("This removes from the cache:{lines}"), "yes")?;
    }
    let mut problems = Vec::new();
    for plugin in &chosen {
        match plugins.remove(plugin).await {
            Ok(()) => context.outln(format!("removed: {}", label(plugin))),
            Err(problem) => problems.push(problem),
        }
    }
    for provider in &providers {
        match installer.remove(provider).await {
            Ok(()) => context.outln(format!("removed: {}", terraform::label(provider))),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(Diagnostics(problems).into()) }
}

fn range(text: &str) -> Result<VersionRange> {
    VersionRange::parse(text.strip_prefix('v').unwrap_or(text)).ok_or_else(|| {
        Error::new(format!("`{text}` is not a version or a range of versions"))
            .with_hint("write `1.2.3`, `1.x` or `\">=1.0.0 <2.0.0\"`")
    })
}

fn label(plugin: &Installed) -> String {
    format!("{} {}-{}", plugin.kind, plugin.name, plugin.version)
}
