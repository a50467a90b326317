//! `plumb state`: edits of the state that touch no real resource.

mod editor;
mod get;
mod locate;
mod marks;
mod push;
mod relocate;
mod remove;
mod rename;
mod repair;
mod transfer;
mod upgrade;

use std::sync::Arc;

use plumb_checkpoint::{Sealer, has_open_secrets};
use plumb_state::Snapshot;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;
use crate::session::{IfMissing, Session, Stack, StackArg};

const QUESTION: &str = "This command will edit your stack's state directly. Confirm?";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Forget resources, without deleting the real objects
    #[command(visible_alias = "delete", visible_alias = "rm")]
    Remove(remove::Args),
    /// Show a resource's inputs and outputs
    Get(get::Args),
    /// Open the state in your EDITOR
    #[command(alias = "update", alias = "modify")]
    Edit(EditArgs),
    /// Move resources to another stack
    #[command(visible_alias = "mv")]
    Move(relocate::Args),
    /// Give a resource another name
    Rename(rename::Args),
    /// Keep resources from being deleted, until a program without `protect` is deployed
    Protect(marks::Args),
    /// Allow resources to be deleted
    Unprotect(marks::Args),
    /// Have the next update replace resources
    Taint(marks::NamedArgs),
    /// Take back a taint
    Untaint(marks::Args),
    /// Mend a state that fails its integrity check, or whose journal is damaged
    Repair(EditArgs),
    /// Send the state that a run kept in a file because its backend was away
    Push(push::Args),
    /// Move a backend's stacks from the legacy layout into their projects
    Upgrade(upgrade::Args),
}

#[derive(clap::Args)]
struct EditArgs {
    #[command(flatten)]
    stack: StackArg,
    /// Skip the confirmation
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    match args.command {
        Command::Remove(args) => remove::run(context, args).await,
        Command::Get(args) => get::run(context, args).await,
        Command::Edit(args) => editor::run(context, args).await,
        Command::Move(args) => relocate::run(context, args).await,
        Command::Rename(args) => rename::run(context, args).await,
        Command::Protect(args) => marks::run(context, args, marks::PROTECT).await,
        Command::Unprotect(args) => marks::run(context, args, marks::UNPROTECT).await,
        Command::Taint(args) => marks::run(context, args.into(), marks::TAINT).await,
        Command::Untaint(args) => marks::run(context, args, marks::UNTAINT).await,
        Command::Repair(args) => repair::run(context, args).await,
        Command::Push(args) => push::run(context, args).await,
        Command::Upgrade(args) => upgrade::run(context, args).await,
    }
}

impl EditArgs {
    async fn stack(&self, context: &Context) -> Result<Stack> {
        Session::open(context).await?.stack(&self.stack, IfMissing::Fail).await
    }

    fn approved(&self) -> bool {
        prompt::is_approved(self.yes)
    }

    /// Like Pulumi, it asks only where somebody can answer: scripts run these without `--yes`.
    fn confirm(&self, context: &Context) -> Result {
        if self.approved() || !context.interactive() || prompt::confirm(context, QUESTION)? {
            return Ok(());
        }
        Err(Error::new("confirmation declined"))
    }
}

/// What saves the snapshot. Only one with a secret in the clear needs the passphrase.
async fn sealer(stack: &Stack, snapshot: &Snapshot) -> Result<Option<Arc<Sealer>>> {
    if !has_open_secrets(snapshot) {
        return Ok(None);
    }
    Ok(Some(stack.session.keys.of_snapshot(snapshot).await?.sealer))
}
