//! `plumb stack rm`.

use std::sync::Arc;

use plumb_store::Removal;

use crate::error::Result;
use crate::prompt;
use crate::session::{IfMissing, Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// Without it, the selected stack
    name: Option<String>,
    /// Remove it even if it has resources, which then go on unmanaged
    #[arg(short, long)]
    force: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    yes: bool,
    /// Keep the stack file
    #[arg(long)]
    preserve_config: bool,
    /// Remove the backups of its state too
    #[arg(long)]
    remove_backups: bool,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let stack = session.stack(&flag.or_argument(args.name)?, IfMissing::Fail).await?;
    let label = stack.label();
    if !prompt::is_approved(args.yes) {
        let warning = format!("This will permanently remove the '{label}' stack!");
        prompt::confirm_by_typing(&session.context, &warning, &label)?;
    }
    stack
        .remove(Removal { force: args.force, backups: args.remove_backups }, args.preserve_config)
        .await?;
    session.context.outln(format!("Stack '{label}' has been removed!"));
    Ok(())
}
