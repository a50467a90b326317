//! `plumb cancel`: clears a stack's locks, and keeps its journal.

use plumb_diag::Diagnostic;

use crate::context::Context;
use crate::error::Result;
use crate::prompt;
use crate::session::{IfMissing, Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// The stack, in place of the selected one
    stack_name: Option<String>,
    #[command(flatten)]
    stack: StackArg,
    /// Skip the confirmation
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let named = args.stack.or_argument(args.stack_name)?;
    let session = Session::open(context).await?;
    let stack = match session.stack(&named, IfMissing::Fail).await {
        Ok(stack) => stack.name,
        // A run that died while it created the stack leaves a lock on a name that nothing has.
        Err(error) => match named.name().and_then(|name| session.parse_name(name).ok()) {
            Some(name) if !session.backend.lock_holders(&name).await?.is_empty() => name,
            _ => return Err(error),
        },
    };
    let name = stack.name();
    if context.interactive() && !prompt::is_approved(args.yes) {
        let warning =
            format!("This will irreversibly cancel the currently running update for '{name}'!");
        prompt::confirm_by_typing(context, &warning, name)?;
    }
    let cancelled = session.backend.cancel(&stack).await?;
    for holder in &cancelled.locks {
        let fate = if holder.is_alive() {
            "; that process is alive, and stops at its next write"
        } else {
            ""
        };
        context.note(format!("Cleared the lock of {holder}{fate}"));
    }
    if cancelled.locks.is_empty() {
        context.note("The stack was not locked.");
    }
    if cancelled.journal_kept {
        context.report(
            &Diagnostic::warning("the run's journal is kept, and the next plumb command replays it, but Pulumi cannot see it")
                .with_hint("before you use Pulumi on this stack, run `plumb state repair` to fold the journal into the checkpoint"),
        );
    }
    context.outln(format!("The currently running update for '{name}' has been canceled!"));
    Ok(())
}
