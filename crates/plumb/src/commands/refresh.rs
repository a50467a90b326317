//! `plumb refresh`.

use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_context: &Context, _args: Args) -> Result {
    Err(Error::new("`refresh` is not written yet"))
}
