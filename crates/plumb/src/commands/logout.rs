//! `plumb logout`.

use super::login::BackendArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files;
use crate::session::{BackendUrl, Credentials, ProjectFile};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    backend: BackendArgs,
    /// Log out of every backend
    #[arg(long)]
    all: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let url = match (args.backend.url()?, args.all) {
        (Some(_), true) => return Err(Error::new("only one of --all or a URL may be specified")),
        (None, true) => {
            files::remove_if_present(&Credentials::path(context)?)?;
            context.outln("Logged out of everything");
            return Ok(());
        }
        (Some(url), false) => Some(url),
        (None, false) => BackendUrl::named(context, ProjectFile::find(context)?.as_ref())?,
    };
    match url {
        Some(url) => {
            Credentials::read(context)?.log_out(url.as_str())?;
            context.outln(format!("Logged out of {url}"));
        }
        None => context.note("You are not logged in to any backend."),
    }
    Ok(())
}
