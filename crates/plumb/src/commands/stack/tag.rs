//! `plumb stack tag`.

use std::sync::Arc;

use plumb_diag::Diagnostic;

use crate::error::Result;
use crate::format::FormatArgs;
use crate::session::{IfMissing, Session, Stack, StackArg};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show one tag's value
    Get { name: String },
    /// Set a tag
    Set { name: String, value: String },
    /// List the tags
    #[command(visible_alias = "ls")]
    List(FormatArgs),
    /// Remove a tag
    #[command(visible_alias = "rm", alias = "delete")]
    Remove { name: String },
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let context = &session.context;
    let stack = session.stack(flag, IfMissing::Fail).await?;
    match args.command {
        Command::Get { name } => {
            let tags = session.backend.tags(&stack.name).await?;
            context.outln(tags.get(&name).ok_or_else(|| {
                let message = format!("stack tag '{name}' not found for stack '{}'", stack.label());
                Diagnostic::error(message).suggesting(&name, tags.keys())
            })?);
        }
        Command::List(format) if format.is_json() => {
            context.out_json(&session.backend.tags(&stack.name).await?)?;
        }
        Command::List(_) => {
            let mut table = Table::new(["NAME", "VALUE"]);
            for (name, value) in &session.backend.tags(&stack.name).await? {
                table.row([name, value]);
            }
            context.out(table.to_string());
        }
        Command::Set { name, value } => change(&stack, name, Some(value)).await?,
        Command::Remove { name } => change(&stack, name, None).await?,
    }
    Ok(())
}

async fn change(stack: &Stack, name: String, value: Option<String>) -> Result {
    (stack.locked(async |writer| {
        let mut tags = stack.session.backend.tags(&stack.name).await?;
        match value {
            Some(value) => tags.insert(name, value),
            None => tags.remove(&name),
        };
        Ok(writer.set_tags(&tags).await?)
    }))
    .await
}
