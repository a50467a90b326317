//! `state upgrade`: moves the stacks of the legacy layout into their projects.

use plumb_diag::Diagnostic;
use plumb_store::LegacyStack;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;
use crate::session::{BackendUrl, ProjectFile, legacy_stacks};

#[derive(clap::Args)]
pub struct Args {
    /// Skip the confirmation
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let url = BackendUrl::resolve(context, ProjectFile::find(context)?.as_ref())?;
    let stacks = legacy_stacks(context, &url).await?;
    let question = "Upgrade the backend? Old versions of Pulumi cannot read the new layout";
    let approved = prompt::is_approved(args.yes) || stacks.is_empty();
    if !approved && !prompt::confirm(context, question)? {
        context.outln("Upgrade cancelled");
        return Ok(());
    }
    let (mut upgraded, mut failed) = (0, false);
    for stack in &stacks {
        match upgrade(context, stack).await {
            Ok(true) => upgraded += 1,
            Ok(false) => context.report(
                &Diagnostic::warning(format!(
                    "Skipping stack \"{}\": no project name found",
                    stack.name()
                ))
                .with_hint("it has no resources; run this on a terminal to name its project"),
            ),
            Err(error) => {
                context.warn(format!("Skipping stack \"{}\"", stack.name()));
                context.report_all(&error.diagnostics);
                failed = true;
            }
        }
    }
    context.note(format!("Upgraded {upgraded} stack(s) to project mode"));
    if failed { Err(Error::reported()) } else { Ok(()) }
}

/// Returns whether the stack's project is known.
async fn upgrade(context: &Context, stack: &LegacyStack) -> Result<bool> {
    let project = match stack.project().await? {
        Some(project) => project,
        None if context.interactive() => prompt::text(
            context,
            &format!("The project of stack {}, or nothing to skip it", stack.name()),
            None,
        )?,
        None => String::new(),
    };
    if !project.is_empty() {
        stack.upgrade(&project).await?;
    }
    Ok(!project.is_empty())
}
