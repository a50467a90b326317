//! The arguments of `--from`.

use std::path::PathBuf;

use clap::Parser;

use crate::error::{Error, Result};

/// The Automation API puts its own flags after `--`, among the converter's.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Arguments {
    pub file: PathBuf,
    #[arg(short, long)]
    pub stack: Option<String>,
    #[arg(long)]
    pub non_interactive: bool,
}

pub fn parse<'a>(converter: &str, words: impl Iterator<Item = &'a String>) -> Result<Arguments> {
    if converter != "terraform" {
        return Err(Error::new(format!("plumb cannot import from `{converter}`"))
            .with_hint("it runs no converter plugins; `--from terraform` is built in"));
    }
    Arguments::try_parse_from(words).map_err(|_| {
        Error::new(
            "`--from terraform` takes one argument: the state's file, or `-` for standard input",
        )
        .with_hint("run `plumb import --from terraform terraform.tfstate --out Main.yaml`")
    })
}
