//! `plumb import`.

use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_context: &Context, _args: Args) -> Result {
    Err(Error::new("`import` is not written yet"))
}
