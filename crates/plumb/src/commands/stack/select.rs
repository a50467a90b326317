//! `plumb stack select` and `unselect`.

use std::sync::Arc;

use crate::error::{Error, Exit, Result};
use crate::prompt;
use crate::session::{FIRST_STACK, Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// Without it, plumb offers a list
    name: Option<String>,
    /// Create the stack if it does not exist
    #[arg(short, long)]
    create: bool,
    /// With --create, what encrypts the stack's secrets: `passphrase`, or the URL of a key at a key service
    #[arg(long, value_name = "PROVIDER")]
    secrets_provider: Option<String>,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    session.project()?;
    let (name, create) = match flag.or_argument(args.name)?.name() {
        Some(name) => (name.to_owned(), args.create),
        None => choose(session).await?,
    };
    let stack = if create && !session.backend.exists(&session.parse_name(&name)?).await? {
        super::new::create(session, &name, args.secrets_provider.as_deref(), None).await?
    } else {
        session.existing_stack(&name).await?
    };
    session.select(&stack.name)
}

/// A name, and whether the user asked for a new stack.
async fn choose(session: &Session) -> Result<(String, bool)> {
    let context = &session.context;
    if !context.interactive() {
        let error = Error::new("no stack selected; specify a stack name with --stack");
        return Err(error.with_exit(Exit::StackNotFound));
    }
    let (stacks, selected) = (session.project_stacks().await?, session.selected()?);
    let mut labels: Vec<_> = stacks.iter().map(|stack| session.label(stack)).collect();
    labels.push("<create a new stack>".into());
    let current = stacks.iter().position(|stack| Some(stack) == selected.as_ref());
    match stacks.get(prompt::select(context, "Which stack?", &labels, current.unwrap_or(0))?) {
        Some(stack) => Ok((stack.qualified(), false)),
        None => Ok((prompt::text(context, "Stack name", Some(FIRST_STACK))?, true)),
    }
}

pub fn unselect(session: &Session) -> Result {
    if session.unselect()? {
        session.context.note("Stack was unselected");
    }
    Ok(())
}
