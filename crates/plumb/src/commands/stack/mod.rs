//! `plumb stack` and its subcommands.

mod change_secrets_provider;
mod export;
mod graph;
pub mod history;
mod import;
mod list;
mod migrate;
pub mod new;
pub mod output;
pub mod past_keys;
mod remove;
mod rename;
mod restore;
mod select;
mod show;
mod tag;

use crate::context::Context;
use crate::error::Result;
use crate::session::{Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    stack: StackArg,
    #[command(flatten)]
    show: show::Args,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create an empty stack
    #[command(visible_alias = "init", aliases = ["create", "setup"])]
    New(new::Args),
    /// Choose the stack that commands work on
    Select(select::Args),
    /// Leave no stack selected
    Unselect,
    /// List stacks
    #[command(visible_alias = "ls")]
    List(list::Args),
    /// Show a stack's resources and outputs
    Get(show::Args),
    /// Show a stack's outputs
    Output(output::Args),
    /// Show a stack's earlier updates
    #[command(alias = "hist")]
    History(history::Args),
    /// Write a stack's dependency graph in DOT or Mermaid, or show the order of many stacks
    Graph(graph::Args),
    /// Show and change a stack's tags
    Tag(tag::Args),
    /// Write out a stack's state
    Export(export::Args),
    /// Replace a stack's state with an export
    Import(import::Args),
    /// Bring back the state after an earlier update
    Restore(restore::Args),
    /// Copy a stack from another backend, with its tags and history
    Migrate(migrate::Args),
    /// Give a stack another name, or move it to another project
    Rename(rename::Args),
    /// Encrypt a stack's secrets with a new passphrase, or a key at a key service
    ChangeSecretsProvider(change_secrets_provider::Args),
    /// Remove a stack and its stack file
    #[command(visible_alias = "rm", alias = "delete")]
    Remove(remove::Args),
}

pub async fn run(context: &Context, args: Args) -> Result {
    if let Some(Command::Graph(graph)) = &args.command
        && graph.all
    {
        return graph::of_all(context, &args.stack, graph).await;
    }
    let (session, stack) = (&Session::open(context).await?, &args.stack);
    match args.command.unwrap_or(Command::Get(args.show)) {
        Command::New(args) => new::run(session, stack, args).await,
        Command::Select(args) => select::run(session, stack, args).await,
        Command::Unselect => select::unselect(session),
        Command::List(args) => list::run(session, args).await,
        Command::Get(args) => show::run(session, stack, args).await,
        Command::Output(args) => output::run(session, stack, args).await,
        Command::History(args) => history::run(session, stack, args).await,
        Command::Graph(args) => graph::run(session, stack, args).await,
        Command::Tag(args) => tag::run(session, stack, args).await,
        Command::Export(args) => export::run(session, stack, args).await,
        Command::Import(args) => import::run(session, stack, args).await,
        Command::Restore(args) => restore::run(session, stack, args).await,
        Command::Migrate(args) => migrate::run(session, stack, args).await,
        Command::Rename(args) => rename::run(session, stack, args).await,
        Command::ChangeSecretsProvider(args) => {
            change_secrets_provider::run(session, stack, args).await
        }
        Command::Remove(args) => remove::run(session, stack, args).await,
    }
}
