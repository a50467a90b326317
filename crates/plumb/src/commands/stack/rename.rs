//! `plumb stack rename`.

use std::path::PathBuf;
use std::sync::Arc;

use plumb_store::StackRef;

use crate::error::{Error, Result};
use crate::session::{IfMissing, Session, Stack, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// `STACK`, or `organization/PROJECT/STACK` to move it to another project
    new_name: String,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let stack = session.stack(flag, IfMissing::Fail).await?;
    let new = StackRef::parse(&args.new_name, Some(stack.name.project()))?;
    if session.backend.exists(&new).await? {
        return Err(Error::new(format!("a stack named {} already exists", session.label(&new))));
    }
    let file_move = file_move(&stack, &new)?;
    stack.locked(async |writer| Ok(writer.rename(&new).await?)).await?;
    if let Some((from, to)) = file_move {
        fs_err::rename(from, to).map_err(|error| {
            Error::from(error).with_hint("the stack has its new name; rename its file by hand")
        })?;
    }
    if session.owns(&stack.name) || session.owns(&new) {
        session.select(&new)?;
    }
    session.context.outln(format!("Renamed {} to {}", stack.label(), session.label(&new)));
    Ok(())
}

/// Where the stack's file is and where it goes, if it has one to move.
fn file_move(stack: &Stack, new: &StackRef) -> Result<Option<(PathBuf, PathBuf)>> {
    let session = &stack.session;
    if !session.owns(&stack.name) {
        return Ok(None);
    }
    let (from, to) = (stack.file_path()?, session.project()?.stack_file_path(new.name()));
    if from == to || !from.exists() {
        return Ok(None);
    }
    if to.exists() {
        return Err(Error::new(format!("{} already exists", session.context.relative(&to)))
            .with_hint("the stack's file would overwrite it; move or delete it first"));
    }
    Ok(Some((from, to)))
}
