//! `plumb plugin`.

pub mod code;
pub mod first_party;
pub mod install;
mod list;
pub mod progress;
mod remove;
pub mod required;
mod run;
pub mod setup;
mod terraform;

use plumb_install::{Kind, Plugin};
use plumb_model::parse_version;

use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Install one plugin, or all that the project needs
    Install(install::Args),
    /// List the installed plugins
    #[command(visible_alias = "ls")]
    List(list::Args),
    /// Remove plugins from the cache
    #[command(visible_alias = "rm", alias = "delete")]
    Remove(remove::Args),
    /// Run a plugin's executable
    Run(run::Args),
}

pub async fn run(context: &Context, args: Args) -> Result {
    match args.command {
        Command::Install(args) => install::run(context, args).await,
        Command::List(args) => list::run(context, &args).await,
        Command::Remove(args) => remove::run(context, args).await,
        Command::Run(args) => run::run(context, args).await,
    }
}

/// Reads `NAME` or `NAME@VERSION`, and a version that may be given apart.
fn named(kind: Kind, text: &str, version: Option<&str>) -> Result<Plugin> {
    let (name, version) = with_version(text, version)?;
    Ok(Plugin::new(kind, name, version.map(parse_version).transpose().map_err(Error::new)?))
}

/// Whether a plugin or a package is given by its path, and not by a name.
pub fn is_path(source: &str) -> bool {
    source.starts_with(['.', '/'])
}

/// Splits `NAME@VERSION`, or takes the version that is given apart.
fn with_version<'a>(text: &'a str, version: Option<&'a str>) -> Result<(&'a str, Option<&'a str>)> {
    match (text.rsplit_once('@'), version) {
        (Some(_), Some(version)) => {
            Err(Error::new(format!("the version is given twice: `{text}` and `{version}`")))
        }
        (Some((name, version)), None) => Ok((name, Some(version))),
        (None, version) => Ok((text, version)),
    }
}
