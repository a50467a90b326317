//! `plumb policy new`.

use std::path::{Path, PathBuf};

use plumb_diag::Diagnostic;
use plumb_host_policy::{Pack, TEMPLATES, Template};

use crate::commands::new::require_empty;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::prompt;

#[derive(clap::Args)]
pub struct Args {
    /// `typescript` or `python`
    template: Option<String>,
    /// Where to put the pack, which is named after the folder [default: here]
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// Write even into a folder that is not empty, over files of the same names
    #[arg(short, long)]
    force: bool,
    /// Do not install the pack's dependencies
    #[arg(short, long)]
    generate_only: bool,
    /// Always so: the templates are built in
    #[arg(short, long, hide = true)]
    offline: bool,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let template = choose(context, args.template.as_deref())?;
    let folder = args.dir.as_deref().unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    if !args.force {
        require_empty(folder)?;
    }
    let name = fs_err::canonicalize(folder)?.file_name().unwrap_or_default().to_owned();
    for (file, text) in template.files(&name.to_string_lossy()) {
        files::replace(&folder.join(file), text.as_bytes(), Readers::Anyone)?;
    }
    context.outln(format!("Created a {} policy pack in {}", template.name, folder.display()));
    if args.generate_only {
        context.note("`plumb install` in that folder installs its dependencies.");
    } else {
        let pack = Pack::open(folder, std::env::vars_os().collect())?;
        pack.install(&|line| context.note(line)).await?;
    }
    context.note("Try it on a project with `plumb preview --policy-pack FOLDER`.");
    Ok(())
}

fn choose(context: &Context, name: Option<&str>) -> Result<&'static Template> {
    let names = TEMPLATES.map(|template| template.name);
    let hint = format!("the templates are {}", names.join(" and "));
    let index = match name {
        Some(name) => names.iter().position(|known| *known == name).ok_or_else(|| {
            Diagnostic::error(format!("there is no template `{name}`")).with_hint(hint)
        })?,
        None if context.interactive() => prompt::select(context, "Which language?", &names, 0)?,
        None => return Err(Error::new("missing the template").with_hint(hint)),
    };
    Ok(&TEMPLATES[index])
}
