//! `plumb package`.

mod link;
mod output;
mod project;
pub mod source;

use std::path::PathBuf;

use plumb_codegen::{Target, Topic};
use plumb_diag::Diagnostic;

pub use self::project::generate_sdks;
use self::source::Source;
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add a package to the project, with an SDK in the project's language
    ///
    /// For example: plumb package add terraform-provider hashicorp/random 3.9.0
    Add {
        #[command(flatten)]
        source: Source,
        /// The SDK's language, outside a project
        #[arg(long, value_parser = ["nodejs", "python", "go"])]
        language: Option<String>,
    },
    /// Generate a package's SDKs, its reference docs or a JSON Schema for editors
    GenSdk(GenSdk),
    /// Print a package's schema as JSON
    GetSchema(Source),
    /// Describe a package, or one of its modules, resources or functions
    Info {
        #[command(flatten)]
        source: Source,
        /// List this module
        #[arg(short, long)]
        module: Option<String>,
        /// Describe this resource
        #[arg(short, long, conflicts_with = "function")]
        resource: Option<String>,
        /// Describe this function
        #[arg(short, long)]
        function: Option<String>,
    },
}

#[derive(clap::Args)]
struct GenSdk {
    #[command(flatten)]
    source: Source,
    /// `all` is the three SDKs, `markdown` the docs, and `yaml` the JSON Schema
    #[arg(long, default_value = "all", value_parser = language_names())]
    language: String,
    /// The folder in which each language gets one of its own
    #[arg(short, long, default_value = "sdk", value_name = "FOLDER")]
    out: PathBuf,
    /// The package's version, in place of the schema's
    #[arg(long)]
    version: Option<String>,
    /// Always in effect: every SDK can be used from its folder
    #[arg(long = "local")]
    _local: bool,
}

const LANGUAGES: [(&str, Target); 5] = [
    ("nodejs", Target::Node),
    ("python", Target::Python),
    ("go", Target::Go),
    ("markdown", Target::Markdown),
    ("yaml", Target::Editor),
];

fn language_names() -> Vec<clap::builder::PossibleValue> {
    let named = LANGUAGES.iter().map(|(name, _)| *name).chain(["all"]);
    let value = |name| match name {
        "nodejs" => clap::builder::PossibleValue::new(name).aliases(["typescript", "javascript"]),
        _ => name.into(),
    };
    named.map(value).collect()
}

/// The generator for a runtime's programs, if they use an SDK that plumb can make.
fn sdk_target(runtime: &str) -> Option<Target> {
    LANGUAGES[..3].iter().find(|(name, _)| *name == runtime).map(|(_, target)| *target)
}

pub async fn run(context: &Context, args: Args) -> Result {
    match args.command {
        Command::Add { source, language } => project::add(context, source, language).await,
        Command::GenSdk(args) => gen_sdk(context, args).await,
        Command::GetSchema(source) => {
            let schema = source.load(context).await?;
            // Reading it first means that a faulty schema is reported, not printed.
            schema.package(None)?;
            context.out_json(
                &serde_json::from_str::<serde_json::Value>(&schema.text)
                    .map_err(std::io::Error::from)?,
            )
        }
        Command::Info { source, module, resource, function } => {
            let mut topic = Topic::default();
            (topic.module, topic.resource, topic.function) = (module, resource, function);
            let package = source.load(context).await?.package(None)?;
            let text = package.info(&topic).map_err(|(problem, names)| {
                let asked =
                    [topic.resource, topic.function, topic.module].into_iter().flatten().next();
                Error::from(
                    Diagnostic::error(problem).suggesting(&asked.unwrap_or_default(), names),
                )
            })?;
            context.outln(text);
            Ok(())
        }
    }
}

async fn gen_sdk(context: &Context, args: GenSdk) -> Result {
    let package = args.source.load(context).await?.package(args.version.as_deref())?;
    let wanted = match args.language.as_str() {
        "typescript" | "javascript" => "nodejs",
        other => other,
    };
    let is_wanted = |name: &str| name == wanted || (wanted == "all" && sdk_target(name).is_some());
    for (name, target) in LANGUAGES.into_iter().filter(|(name, _)| is_wanted(name)) {
        let folder = context.cwd()?.join(&args.out).join(name);
        output::replace_folder(&folder, &package.generate(target))?;
        context.note(format!("Wrote {}", context.relative(&folder)));
    }
    Ok(())
}
