//! Terraform providers under `plumb install` and `plumb plugin`.

use std::path::Path;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use plumb_diag::Diagnostic;
use plumb_model::{PackageDeclaration, TERRAFORM_PLUGIN};
use plumb_ports::{Launcher, Log};
use plumb_project::VersionRange;
use plumb_tf_registry::{Cached, Installer, Settings};

use super::{progress, setup, with_version};
use crate::commands::deploy::terraform::launcher;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::ProjectFile;

/// What stands in place of a plugin's kind.
pub const KIND: &str = "terraform";

#[derive(clap::Args)]
#[group(id = "terraform")]
pub struct Flags {
    /// Pin Terraform providers at the newest versions that fit: all of them, or these packages
    #[arg(long, num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    #[arg(value_name = "PACKAGE,...")]
    upgrade: Option<Vec<String>>,
}

/// Installs and pins the project's providers, `limit` at a time, and returns every failure.
pub async fn install_declared(
    context: &Context,
    project: &ProjectFile,
    flags: &Flags,
    reinstall: bool,
    limit: Option<usize>,
) -> Result<Vec<Diagnostic>> {
    let is_terraform = |entry: &&PackageDeclaration| entry.source == TERRAFORM_PLUGIN;
    let declared: Vec<_> = project.settings.packages.iter().filter(is_terraform).collect();
    let names: Vec<&str> = declared.iter().map(|entry| entry.name.as_str()).collect();
    let mut settings = on_request(context, Some(&project.dir), reinstall)?;
    settings.upgrade = flags.packages(&names)?;
    let installer = Arc::new(Installer::new(settings));
    let launcher = launcher(context, &project.dir)?.with_installer(installer.clone());
    let (log, _unread) = Log::channel();
    let outcomes = stream::iter(&declared).map(|entry| launcher.resolve(entry, &log));
    let outcomes: Vec<_> = outcomes.buffered(limit.unwrap_or(usize::MAX)).collect().await;
    let problems: Vec<_> = outcomes.into_iter().filter_map(|outcome| outcome.err()).collect();
    // In other languages, an SDK may name a provider that `packages` does not.
    let is_all_known = project.runtime() == Some("yaml");
    if problems.is_empty() && is_all_known {
        installer.keep_pins_of(&names)?;
    }
    Ok(problems)
}

impl Flags {
    fn packages(&self, declared: &[&str]) -> Result<Vec<String>> {
        let Some(named) = &self.upgrade else { return Ok(Vec::new()) };
        if let Some(name) = named.iter().find(|name| !declared.contains(&name.as_str())) {
            let message = format!("the project's `packages` has no Terraform provider `{name}`");
            return Err(Diagnostic::error(message).suggesting(name, declared).into());
        }
        let is_chosen = |name: &&&str| named.is_empty() || named.iter().any(|it| it == **name);
        Ok(declared.iter().filter(is_chosen).map(ToString::to_string).collect())
    }

    pub fn refuse_for_one_plugin(&self) -> Result {
        match self.upgrade {
            Some(_) => Err(Error::new("--upgrade is for a project's pins, not for one plugin")
                .with_hint("run `plumb install --upgrade=PACKAGE`")),
            None => Ok(()),
        }
    }
}

/// Puts one provider in the cache. No project's pins play a part.
pub async fn install_one(
    context: &Context,
    name: &str,
    constraint: Option<&str>,
    reinstall: bool,
) -> Result {
    let (source, constraint) = with_version(name, constraint)?;
    let mut settings = on_request(context, None, reinstall)?;
    settings.upgrade.push(source.to_owned());
    Ok(Installer::new(settings).select(source, source, constraint).await.map(drop)?)
}

fn on_request(context: &Context, project: Option<&Path>, reinstall: bool) -> Result<Settings> {
    let mut settings = setup::terraform_settings(context, project, progress::observer(context))?;
    (settings.downloads, settings.pin_all, settings.reinstall) = (true, true, reinstall);
    Ok(settings)
}

pub fn installer(context: &Context, project: Option<&ProjectFile>) -> Result<Arc<Installer>> {
    setup::terraform(context, project.map(|project| &*project.dir), progress::observer(context))
}

/// The cached providers that `plugin rm` means. A name is an address, or the end of one.
pub fn chosen(
    installer: &Installer,
    kind: Option<&str>,
    name: Option<&str>,
    range: Option<&VersionRange>,
) -> Vec<Cached> {
    let suffix = name.map(|name| format!("/{}", name.to_ascii_lowercase()));
    let mut chosen =
        if kind.is_none_or(|kind| kind == KIND) { installer.list() } else { Vec::new() };
    chosen.retain(|cached| {
        suffix.as_ref().is_none_or(|suffix| format!("/{}", cached.address).ends_with(suffix))
            && range.is_none_or(|range| range.contains(&cached.version))
    });
    chosen
}

pub fn label(cached: &Cached) -> String {
    format!("{KIND} {}-{}", cached.address, cached.version)
}
