//! `plumb import`.

mod code;
mod converter;
pub mod draft;
mod list;
mod specs;
mod terraform;
mod types;

use std::path::{Path, PathBuf};

use plumb_display::Action;
use plumb_model::Operation;

use self::list::{Entry, List};
use self::terraform::{Destination, Wanted};
use super::deploy::{Mode, RunFlags, with_deployment};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::{self, Readers};

#[derive(clap::Args)]
pub struct Args {
    /// The resource's type; with --from, the state's file
    #[arg(value_name = "TYPE", required_unless_present_any = ["file", "from"])]
    type_token: Option<String>,
    /// The name to give it
    #[arg(required_unless_present_any = ["file", "from"])]
    name: Option<String>,
    /// The ID by which its provider finds it
    #[arg(required_unless_present_any = ["file", "from"])]
    id: Option<String>,
    #[arg(hide = true, requires = "from")]
    more: Vec<String>,
    /// With `terraform`, adopt all that a Terraform or OpenTofu state holds
    #[arg(long, value_name = "TOOL", conflicts_with_all = ["file", "parent", "provider", "properties"])]
    from: Option<String>,
    /// Import the resources that this JSON file lists
    #[arg(short, long, conflicts_with_all = ["type_token", "parent", "provider", "properties"])]
    file: Option<PathBuf>,
    /// Its parent, which the stack must have
    #[arg(long, value_name = "[NAME=]URN")]
    parent: Option<String>,
    /// Its provider, which the stack must have
    #[arg(long, value_name = "[NAME=]URN")]
    provider: Option<String>,
    /// Keep only these inputs
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    properties: Vec<String>,
    /// Protect what is imported [default: true, unless --from writes the project's program]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true)]
    protect: Option<bool>,
    /// Write the YAML that declares what is imported [default: true]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true)]
    generate_code: Option<bool>,
    /// Write that YAML to this file, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Import without asking
    #[arg(short, long)]
    yes: bool,
    /// Import without a preview, and without asking
    #[arg(long)]
    skip_preview: bool,
    /// Show what would be imported, and save nothing
    #[arg(long)]
    preview_only: bool,
    #[command(flatten)]
    flags: RunFlags,
}

pub async fn run(context: &Context, args: Args) -> Result {
    let mode = Mode::from_flags(args.yes, args.skip_preview, args.preview_only)?;
    let generates = args.generate_code.unwrap_or(true);
    if args.out.is_some() && !generates {
        context.warn("--out has no effect with --generate-code=false");
    }
    if args.from.is_some() {
        return from_state(context.clone(), args, mode).await;
    }
    let mut list = args.file.as_deref().map_or_else(|| Ok(args.list()), List::read)?;
    if list.resources.is_empty() {
        return Err(Error::new("the import list has no `resources`"));
    }
    args.out.as_deref().filter(|_| generates).map_or(Ok(()), check_destination)?;
    let request = args.flags.into_request(context, Action::Import, mode)?;
    let generates = generates && (args.out.is_some() || !request.writes_json());
    with_deployment(context, &request, async |deployment| {
        types::expand(&mut list, deployment).await?;
        let protect = args.protect.unwrap_or(true);
        let resolved = specs::resolve(&list, protect, &deployment.settings, &deployment.snapshot)?;
        let (urns, specs): (Vec<_>, _) = resolved.into_iter().unzip();
        deployment.settings.operation = Operation::Import(specs);
        let report = deployment.carry_out().await?;
        if !generates {
            return Ok(());
        }
        let program = code::generate(deployment, &report, &urns).await;
        context.report_all(&program.notes);
        code::provide_secrets(context, deployment, &program, mode).await;
        match &args.out {
            Some(path) => files::write_output(path, program.text.as_bytes(), Readers::Anyone),
            None => {
                context.note("Add this to the program, or the next `up` will try to delete it:\n");
                context.out(program.text);
                Ok(())
            }
        }
    })
    .await
}

async fn from_state(mut context: Context, mut args: Args, mode: Mode) -> Result {
    let words = [&args.type_token, &args.name, &args.id].into_iter().flatten().chain(&args.more);
    let given = converter::parse(args.from.as_deref().unwrap_or_default(), words)?;
    context.globals.non_interactive |= given.non_interactive;
    args.flags.stack.stack = given.stack.or(args.flags.stack.stack);
    let request = args.flags.into_request(&context, Action::Import, mode)?;
    let destination = match &args.out {
        _ if args.generate_code == Some(false) => Destination::Nowhere,
        Some(path) => Destination::File(path),
        None if request.writes_json() => {
            return Err(Error::new("with JSON on standard output, the program has nowhere to go")
                .with_hint("add `--out Main.yaml`"));
        }
        None => Destination::StandardOutput,
    };
    let wanted = Wanted { file: &given.file, destination, protect: args.protect };
    terraform::run(&context, &request, wanted).await
}

impl Args {
    fn list(&self) -> List {
        let mut list = List::default();
        // Pulumi takes a variable's name before the URN, but YAML refers to a resource by its own.
        let mut refer = |role: &str, given: &Option<String>| {
            let Some(given) = given else {
                return String::new();
            };
            let named = given.split_once('=').filter(|_| !given.starts_with("urn:"));
            let label = format!("--{role}");
            list.name_table
                .insert(label.clone(), named.map_or(&**given, |(_, urn)| urn).to_owned());
            label
        };
        let entry = Entry {
            type_token: self.type_token.clone().unwrap_or_default(),
            name: self.name.clone().unwrap_or_default(),
            id: self.id.clone().unwrap_or_default(),
            parent: refer("parent", &self.parent),
            provider: refer("provider", &self.provider),
            properties: self.properties.clone(),
            ..Entry::default()
        };
        List { resources: vec![entry], ..list }
    }
}

/// The file is written after the import, when it is too late to find that it cannot be.
fn check_destination(path: &Path) -> Result {
    let in_a_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
    if in_a_folder && !path.is_dir() {
        return Ok(());
    }
    Err(Error::new(format!(
        "cannot write {}: it is not a file in an existing folder",
        path.display()
    )))
}
