//! `plumb destroy`.

use plumb_display::Action;
use plumb_model::Operation;
use plumb_store::Removal;

use super::deploy::{FailureFlag, Mode, PlanFlags, with_deployment};
use super::many::{AllFlags, Verb};
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    all: AllFlags,
    /// Delete without asking
    #[arg(short, long)]
    yes: bool,
    /// Delete without a preview, and without asking
    #[arg(short = 'f', long)]
    skip_preview: bool,
    /// Show what would be deleted, and delete nothing
    #[arg(long)]
    preview_only: bool,
    /// Spare protected resources, and all that they need
    #[arg(long, conflicts_with_all = ["ignore_protect", "target"])]
    exclude_protected: bool,
    #[command(flatten)]
    on_failure: FailureFlag,
    /// Once it is empty, remove the stack and its configuration file too
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    flags: PlanFlags,
}

pub async fn run(context: &Context, args: Args) -> Result {
    if args.all.is_set() {
        return args.all.run(context, Verb::Destroy).await;
    }
    let mode = Mode::from_flags(args.yes, args.skip_preview, args.preview_only)?;
    let mut request = args.flags.into_request(context, Action::Destroy, mode)?;
    request.settings.operation = Operation::Destroy;
    request.settings.exclude_protected = args.exclude_protected;
    request.settings.continue_on_error = args.on_failure.continues();
    let (stack, is_empty) = with_deployment(context, &request, async |deployment| {
        deployment.carry_out().await?;
        let left = &deployment.snapshot;
        let stack = deployment.stack.session.handle(deployment.stack.name.clone());
        Ok((stack, left.resources.is_empty() && left.pending_operations.is_empty()))
    })
    .await?;
    let name = stack.label();
    match (is_empty, args.remove) {
        _ if mode == Mode::PreviewOnly => {}
        (true, true) => {
            stack.remove(Removal::default(), false).await?;
            context.note(format!("Removed the stack '{name}', its history and its configuration."));
        }
        (true, false) => context.note(format!(
            "The stack's history and configuration are kept. `plumb stack rm {name}` removes them."
        )),
        (false, true) => {
            context.warn(format!("the stack '{name}' is not empty, so it was not removed"))
        }
        (false, false) => {}
    }
    Ok(())
}
