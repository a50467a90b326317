//! `plumb new`.

mod builtin;
mod catalog;
mod draft;
mod fill;
mod git;
mod identity;
mod settings;
mod template;

use std::path::{Path, PathBuf};

use clap::{Args as _, FromArgMatches};

use self::catalog::Catalog;
use self::draft::Draft;
use super::{install, stack};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;
use crate::session::{FIRST_STACK, Session, Stack};
use crate::undo::Undo;

#[derive(clap::Args)]
pub struct Args {
    /// `yaml`, `typescript`, `python`, `go`, a folder or a git URL
    template: Option<String>,
    /// The project's name [default: the folder's]
    #[arg(short, long)]
    name: Option<String>,
    /// The project's description [default: the template's]
    #[arg(short, long, value_name = "TEXT")]
    description: Option<String>,
    /// Where to put the project [default: here]
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// The first stack [default: dev]
    #[arg(short, long, value_name = "NAME")]
    stack: Option<String>,
    /// A value for the stack's configuration; encrypted if the template calls it secret
    #[arg(short, long, value_name = "KEY=VALUE")]
    config: Vec<String>,
    /// Read each key of --config as a path into a map or list
    #[arg(long)]
    config_path: bool,
    /// What encrypts the stack's secrets: `passphrase`, or the URL of a key at a key service
    #[arg(long, value_name = "PROVIDER")]
    secrets_provider: Option<String>,
    /// Options for the language's runtime, separated by commas
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',')]
    runtime_options: Vec<String>,
    /// Write even into a folder that is not empty, over files of the same names
    #[arg(short, long)]
    force: bool,
    /// Only write the files: create no stack and install nothing
    #[arg(short, long)]
    generate_only: bool,
    /// List the templates, the important ones first, and stop
    #[arg(short, long)]
    list_templates: bool,
    /// Refuse to fetch a template from another machine
    #[arg(short, long)]
    offline: bool,
    /// Ask nothing, and take the defaults
    #[arg(short, long)]
    yes: bool,
    /// Always so
    #[arg(short = 't', long, hide = true)]
    template_mode: bool,
}

pub async fn run(context: &Context, mut args: Args) -> Result {
    let open = |args: &Args| Catalog::open(context, args.template.as_deref(), args.offline);
    if args.list_templates {
        open(&args)?.labels().iter().for_each(|label| context.outln(label));
        return Ok(());
    }
    args.yes = prompt::is_approved(args.yes);
    if !args.yes {
        prompt::require_confirmation(context)?;
    }
    let root: PathBuf = context.cwd()?.join(args.dir.clone().unwrap_or_default());
    if !args.force {
        require_empty(&root)?;
    }
    let mut catalog = open(&args)?;
    let template = match args.template {
        None if args.yes => builtin::blank()?,
        _ => catalog.choose(context, !args.yes)?,
    };
    let project_file = template.project_file;
    let (manifest, files) = template.into_files()?;
    let identity = identity::choose(context, &args, &manifest, &root)?;
    let draft = Draft::new(files, project_file, &identity, &args.runtime_options)?;
    draft.check_room(&root)?;

    if args.generate_only {
        if args.stack.is_some() || args.secrets_provider.is_some() || !args.config.is_empty() {
            context.warn("--generate-only creates no stack, and so saves no configuration or key");
        }
        write(context, &draft, &root, async || Ok(())).await?;
    } else {
        let name = match &args.stack {
            Some(name) => name.clone(),
            None if args.yes => FIRST_STACK.to_owned(),
            None => prompt::text(context, "Stack name", Some(FIRST_STACK))?,
        };
        let config = settings::gather(context, &args, &manifest.config, &identity, &draft.project)?;
        let create = async || first_stack(context, &args, &root, &name).await;
        let stack = write(context, &draft, &root, create).await?;
        stack.session.select(&stack.name)?;
        settings::save(&stack, &config).await?;
        if draft.project.runtime.is_some() {
            install_dependencies(context).await?;
        }
    }
    if draft.project.runtime.is_some() {
        print_next_steps(context, &args);
    }
    if let Some(text) = &manifest.quickstart {
        let is_unprintable = |it: char| it.is_control() && !matches!(it, '\n' | '\t');
        context.note(format!("\n{}", identity.fill_marked(text).replace(is_unprintable, "")));
    }
    Ok(())
}

/// Takes the files back if the next step fails, so that the same command can be run again.
async fn write<T>(
    context: &Context,
    draft: &Draft,
    root: &Path,
    next: impl AsyncFnOnce() -> Result<T>,
) -> Result<T> {
    let mut undo = Undo::new(context);
    draft.write(root, &mut undo)?;
    let made = next().await?;
    undo.keep();
    context.outln(format!("Created project '{}'", draft.project.name));
    Ok(made)
}

async fn first_stack(context: &Context, args: &Args, root: &Path, name: &str) -> Result<Stack> {
    std::env::set_current_dir(root)?;
    let session = Session::open(context).await?;
    // Under the name of another project, this program could delete that one's resources.
    if !session.project_stacks().await?.is_empty() {
        let (project, backend) = (session.project()?.name(), session.url.described());
        let problem = format!("a project named `{project}` already exists in {backend}");
        if args.yes || !prompt::confirm(context, &format!("Go on, though {problem}?"))? {
            return Err(Error::new(problem).with_hint(
                "choose another with --name, or write only the files with --generate-only",
            ));
        }
    }
    stack::new::create(&session, name, args.secrets_provider.as_deref(), None).await
}

/// `plumb install`, with its defaults.
async fn install_dependencies(context: &Context) -> Result {
    let matches = install::Args::augment_args(clap::Command::new("install")).get_matches_from([""]);
    let args = install::Args::from_arg_matches(&matches).map_err(|_| Error::internal())?;
    install::run(context, args).await.inspect_err(|_| {
        context.note("The project and its stack are there. `plumb install` in it tries again.");
    })
}

fn print_next_steps(context: &Context, args: &Args) {
    context.note("\nTo deploy it, run:");
    if let Some(dir) = &args.dir {
        let dir = dir.to_string_lossy();
        let start = if dir.starts_with('-') { "./" } else { "" };
        context.note(format!("  cd {start}{}", shell_words::quote(&dir)));
    }
    if args.generate_only {
        context.note("  plumb install");
    }
    context.note("  plumb up");
}

/// A folder that holds only the data of version control counts as empty.
pub fn require_empty(folder: &Path) -> Result {
    for entry in
        folder.exists().then(|| fs_err::read_dir(folder)).transpose()?.into_iter().flatten()
    {
        let name = entry?.file_name();
        if ![".git", ".hg", ".bzr"].iter().any(|kept| name == *kept) {
            return Err(Error::new(format!("the folder {} is not empty", folder.display()))
                .with_hint("name another with --dir, or write into it with --force"));
        }
    }
    Ok(())
}
