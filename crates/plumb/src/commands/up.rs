//! `plumb up`.

use super::deploy::{FailureFlag, Mode, ProgramFlags, ReviewFlags, with_deployment};
use super::many::{AllFlags, Verb};
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    all: AllFlags,
    /// Update without asking
    #[arg(short, long)]
    yes: bool,
    /// Update without a preview, and without asking
    #[arg(short = 'f', long)]
    skip_preview: bool,
    #[command(flatten)]
    on_failure: FailureFlag,
    /// What encrypts the secrets of a stack that this creates
    #[arg(long, value_name = "PROVIDER")]
    secrets_provider: Option<String>,
    #[command(flatten)]
    review: ReviewFlags,
    #[command(flatten)]
    flags: ProgramFlags,
}

pub async fn run(context: &Context, args: Args) -> Result {
    if args.all.is_set() {
        return args.all.run(context, Verb::Up).await;
    }
    let mode = Mode::from_flags(args.yes, args.skip_preview, false)?;
    let mut request = args.flags.into_request(context, mode)?;
    request.settings.continue_on_error = args.on_failure.continues();
    request.secrets_provider = args.secrets_provider.unwrap_or_default();
    args.review.apply_to(&mut request)?;
    with_deployment(context, &request, async |deployment| deployment.carry_out().await.map(drop))
        .await
}
