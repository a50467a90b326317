//! `plumb preview`.

use std::path::PathBuf;

use super::deploy::{Mode, ProgramFlags, with_deployment};
use super::import::draft;
use super::many::{AllFlags, Verb};
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    all: AllFlags,
    /// Write the resources that would be created as a list for `import --file`
    #[arg(long, value_name = "FILE")]
    import_file: Option<PathBuf>,
    /// Write the plan to this file, for `up --plan`
    #[arg(long, value_name = "FILE")]
    save_plan: Option<PathBuf>,
    /// Write a summary for a pull request in place of text
    #[arg(long, conflicts_with_all = ["json", "output"])]
    markdown: bool,
    /// Also write the plan as one web page, with its dependency graph and a filter
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    flags: ProgramFlags,
}

pub async fn run(context: &Context, args: Args) -> Result {
    if args.all.is_set() {
        return args.all.run(context, Verb::Preview).await;
    }
    let mut request = args.flags.into_request(context, Mode::PreviewOnly)?;
    (request.review.save_to, request.display.markdown) = (args.save_plan, args.markdown);
    request.page = args.html;
    let report =
        with_deployment(context, &request, async |deployment| deployment.carry_out().await).await?;
    args.import_file.map_or(Ok(()), |path| draft::from_steps(report.steps()).write(&path))
}
