//! `plumb plugin run`.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use super::{is_path, named, setup};
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The plugin's kind
    #[arg(long, default_value = "tool")]
    kind: String,
    /// NAME, NAME@VERSION, or the path of an executable
    plugin: String,
    /// Passed to the plugin; put `--` before them if any is a flag
    arguments: Vec<String>,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let kind = args.kind.parse()?;
    let path = if is_path(&args.plugin) {
        PathBuf::from(&args.plugin)
    } else {
        let plugins = setup::plugins(context, None)?;
        plugins.find_or_install(&named(kind, &args.plugin, None)?).await?.path
    };
    // The plugin takes this process over, with its terminal, its signals and its exit code.
    let error = Command::new(&path).args(args.arguments).exec();
    Err(Error::new(format!("cannot run {}: {error}", path.display())))
}
