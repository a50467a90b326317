//! `plumb drift`.

use plumb_display::Action;
use plumb_model::Operation;

use super::deploy::{Mode, RunFlags, with_deployment};
use super::many::{AllFlags, Verb};
use crate::context::Context;
use crate::error::{Error, Exit, Result};

#[derive(clap::Args)]
#[command(after_help = "Exits with 7 if there is drift.")]
pub struct Args {
    #[command(flatten)]
    all: AllFlags,
    /// Also show the changes that a rule or an option says to ignore
    #[arg(long)]
    explain: bool,
    /// Do not cut long values short
    #[arg(long)]
    show_full_output: bool,
    /// Show secrets in the clear
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    flags: RunFlags,
}

pub async fn run(context: &Context, args: Args) -> Result {
    if args.all.is_set() {
        return args.all.run(context, Verb::Drift).await;
    }
    let mut request = args.flags.into_request(context, Action::Refresh, Mode::PreviewOnly)?;
    request.settings.operation = Operation::Refresh;
    let display = &mut request.display;
    (display.drift, display.suppress_outputs) = (true, true);
    (display.explain, display.show_secrets) = (args.explain, args.show_secrets);
    display.full_output = args.show_full_output;
    let report = with_deployment(context, &request, async |deployment| {
        if deployment.settings.drift.disabled {
            return Err(Error::new("`drift` needs the classifier, which PLUMB_CLASSIFY turns off"));
        }
        deployment.carry_out().await
    });
    if report.await?.drift_counts().has_changes() {
        return Err(Error::new("the stack has drifted from its last apply")
            .with_hint("`plumb preview --refresh` shows what an update would do about it")
            .with_exit(Exit::UnexpectedChanges));
    }
    Ok(())
}
