//! `plumb install`.

use super::plugin::{install, required};
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: install::Common,
    /// Do not install plugins
    #[arg(long)]
    no_plugins: bool,
    /// Do not install the program's libraries; a YAML program has none
    #[arg(long)]
    no_dependencies: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let project = required::project(context)?;
    if !args.no_dependencies {
        required::check_runtime(&project)?;
    }
    if args.no_plugins {
        return Ok(());
    }
    install::for_project(context, &project, &args.common, false).await
}
