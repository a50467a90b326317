//! `plumb gen-completion` and `plumb gen-manual`: what is generated from the tree of commands.

mod markdown;

use std::path::PathBuf;

use clap_complete::Shell;

use crate::arguments::documented;
use crate::context::Context;
use crate::error::Result;
use crate::files::{self, Readers};

#[derive(clap::Args)]
pub struct CompletionArgs {
    /// The shell that will read the script
    shell: Shell,
}

#[derive(clap::Args)]
pub struct ManualArgs {
    /// What to write
    format: Format,
    /// Where to write it
    folder: PathBuf,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Format {
    /// A man page for each command
    Man,
    /// The file commands.md
    Markdown,
}

pub fn print_completion(context: &Context, args: &CompletionArgs) -> Result {
    // Through the link `pulumi`, it is that name which the user will type.
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = if program.ends_with("pulumi") { "pulumi" } else { "plumb" };
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut documented(), name, &mut script);
    context.out(script);
    Ok(())
}

pub fn write_manual(args: &ManualArgs) -> Result {
    fs_err::create_dir_all(&args.folder)?;
    match args.format {
        Format::Man => Ok(clap_mangen::generate_to(documented(), &args.folder)?),
        Format::Markdown => {
            let page = markdown::page(&documented());
            files::replace(&args.folder.join("commands.md"), page.as_bytes(), Readers::Anyone)
        }
    }
}
