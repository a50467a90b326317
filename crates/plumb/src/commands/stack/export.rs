//! `plumb stack export`.

use std::path::PathBuf;
use std::sync::Arc;

use plumb_checkpoint::{Secrets, encode_export};
use plumb_store::Integrity;

use crate::error::Result;
use crate::files::{self, Readers};
use crate::session::{IfMissing, Session, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// Write to this file, not to standard output
    #[arg(long)]
    file: Option<PathBuf>,
    /// Write the state after this update; the first is 1
    #[arg(long, value_name = "NUMBER")]
    version: Option<u64>,
    /// Write secrets in the clear
    #[arg(long)]
    show_secrets: bool,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let stack = session.stack(flag, IfMissing::Fail).await?;
    // Exporting is the first step in mending a state that breaks the rules.
    let mut document = match args.version {
        Some(version) => session.backend.load_version(&stack.name, version).await?,
        None => stack.load_with(Integrity::Skip).await?,
    };
    let (secrets, readers) = if args.show_secrets {
        stack.unseal(&mut document.snapshot).await?;
        (Secrets::Reveal, Readers::Owner)
    } else {
        (Secrets::KeepSealed, Readers::Anyone)
    };
    let mut text = encode_export(&document, secrets)?;
    if !text.ends_with('\n') {
        text.push('\n');
    }
    match args.file {
        Some(path) => files::write_output(&path, text.as_bytes(), readers)?,
        None => session.context.out(text),
    }
    Ok(())
}
