//! `state push`: sends the result of a run that its backend did not take.

use std::path::PathBuf;

use plumb_store::Unsent;

use crate::context::Context;
use crate::error::Result;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// The file that the run named. It is deleted once the backend has its state
    file: PathBuf,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let unsent = Unsent::read(&args.file)?;
    let stack = Session::open(context).await?.existing_stack(&unsent.stack().qualified()).await?;
    stack.locked(async |writer| Ok(writer.push(unsent).await?)).await?;
    context.outln(format!("Pushed the state of stack '{}'.", stack.label()));
    Ok(())
}
