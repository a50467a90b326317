//! `plumb provider`.

mod launcher;
mod test;

use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check a provider's lifecycles on real objects, which are created and deleted again
    ///
    /// For example: plumb provider test --examples examples.yaml ./pulumi-resource-notes
    Test(test::Args),
}

pub async fn run(context: &Context, args: Args) -> Result {
    match args.command {
        Command::Test(args) => test::run(context, args).await,
    }
}
