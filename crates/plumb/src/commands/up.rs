//! `plumb up`.

use super::deploy::{Mode, ProgramFlags, with_deployment};
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  plumb up --stack prod --refresh --diff")]
pub struct Args {
    /// Update without asking
    #[arg(short, long)]
    yes: bool,
    /// Update without a preview, and without asking
    #[arg(short = 'f', long)]
    skip_preview: bool,
    /// After a failure, go on with whatever does not depend on it
    #[arg(long, env = "PULUMI_CONTINUE_ON_ERROR", hide_env_values = true)]
    continue_on_error: bool,
    /// What encrypts the secrets of a stack that this creates
    #[arg(long, value_name = "PROVIDER")]
    secrets_provider: Option<String>,
    #[command(flatten)]
    flags: ProgramFlags,
}

pub async fn run(context: &Context, args: Args) -> Result {
    if let Some(name) = &args.secrets_provider {
        plumb_secrets::check_provider_name(name)?;
    }
    let mode = Mode::from_flags(args.yes, args.skip_preview, false)?;
    let mut request = args.flags.into_request(context, mode)?;
    request.settings.continue_on_error = args.continue_on_error;
    with_deployment(context, &request, async |deployment| deployment.carry_out().await.map(drop))
        .await
}
