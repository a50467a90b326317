//! `plumb policy` and its subcommands, and the policies of a deployment.

mod enforce;
mod new;

use std::path::{Path, PathBuf};

use plumb_host_policy::{Pack, PackConfig, Published};
use plumb_store::ORGANIZATION;
use serde_json::json;

pub use self::enforce::PolicyFlags;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::format::FormatArgs;
use crate::prompt;
use crate::session::Session;
use crate::table::Table;

/// In Pulumi Cloud, the group that has every stack.
const ONLY_GROUP: &str = "default-policy-group";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start a policy pack from a template
    #[command(aliases = ["create", "setup"])]
    New(new::Args),
    #[command(flatten)]
    OnBackend(OnBackend),
}

#[derive(clap::Subcommand)]
enum OnBackend {
    /// Store the policy pack of this folder in the backend
    Publish(Organization),
    /// Enforce a published version on every stack of the backend
    Enable {
        #[command(flatten)]
        release: Release,
        /// The pack's configuration, as JSON [default: that of the version now enabled]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        #[command(flatten)]
        group: Group,
    },
    /// Stop enforcing a policy pack
    Disable {
        /// `PACK` or `organization/PACK`
        #[arg(value_parser = pack_name)]
        pack: String,
        /// Fail unless this is the enabled version
        #[arg(long)]
        version: Option<String>,
        #[command(flatten)]
        group: Group,
    },
    /// List the backend's policy packs
    #[command(visible_alias = "ls")]
    List {
        #[command(flatten)]
        organization: Organization,
        #[command(flatten)]
        format: FormatArgs,
    },
    /// Remove a version of a policy pack, or `all`, from the backend
    #[command(visible_alias = "rm", alias = "delete")]
    Remove {
        #[command(flatten)]
        release: Release,
        /// Remove without asking
        #[arg(short, long)]
        yes: bool,
    },
    /// Check a configuration against a published version
    ValidateConfig {
        #[command(flatten)]
        release: Release,
        /// The pack's configuration, as JSON
        #[arg(long, value_name = "FILE")]
        config: PathBuf,
    },
    /// Remove the lock that a stopped `policy` command left
    Unlock,
}

#[derive(clap::Args)]
struct Release {
    /// `PACK` or `organization/PACK`
    #[arg(value_parser = pack_name)]
    pack: String,
    /// A published version, or `latest`
    #[arg(value_name = "VERSION")]
    tag: String,
}

#[derive(clap::Args)]
struct Organization {
    /// A self-managed backend has only this one
    #[arg(value_parser = [ORGANIZATION])]
    organization: Option<String>,
}

#[derive(clap::Args)]
struct Group {
    /// A self-managed backend has only this group, of all its stacks
    #[arg(long, value_name = "GROUP", value_parser = [ONLY_GROUP])]
    policy_group: Option<String>,
}

fn pack_name(text: &str) -> std::result::Result<String, String> {
    match text.split_once('/') {
        None => Ok(text.into()),
        Some((ORGANIZATION | "", name)) => Ok(name.into()),
        Some(_) => Err(format!("organization name must be '{ORGANIZATION}'")),
    }
}

pub async fn run(context: &Context, args: Args) -> Result {
    let command = match args.command {
        Command::New(args) => return new::run(context, args).await,
        Command::OnBackend(command) => command,
    };
    let session = Session::open(context).await?;
    let (published, url) = (Published(&session.backend), &session.url);
    match command {
        OnBackend::Publish(_) => publish(&session).await?,
        OnBackend::Enable { release: Release { pack, tag }, config, .. } => {
            let config = config.as_deref().map(PackConfig::read).transpose()?;
            let (version, warnings) = published.enable(&pack, &tag, config).await?;
            context.report_all(&warnings);
            context.outln(format!("Enabled {pack} {version} for every stack in {url}"));
        }
        OnBackend::Disable { pack, version, .. } => {
            context.outln(match published.disable(&pack, version.as_deref()).await? {
                Some(version) => format!("Disabled {pack} {version}"),
                None => format!("{pack} was not enabled"),
            });
        }
        OnBackend::List { format, .. } => list(&session, &format).await?,
        OnBackend::Remove { release: Release { pack, tag }, yes } => {
            let what = if tag == "all" {
                format!("every version of {pack}")
            } else {
                format!("{pack} {tag}")
            };
            if !prompt::is_approved(yes) {
                prompt::confirm_by_typing(
                    context,
                    &format!("This removes {what} for good."),
                    &pack,
                )?;
            }
            published.remove(&pack, Some(tag.as_str()).filter(|tag| *tag != "all")).await?;
            context.outln(format!("Removed {what}"));
        }
        OnBackend::ValidateConfig { release: Release { pack, tag }, config } => {
            let faults = published.check(&pack, &tag, &PackConfig::read(&config)?).await?;
            if faults.has_errors() {
                return Err(Error::from(faults));
            }
            context.report_all(&faults);
            context.outln("Policy Pack configuration is valid.");
        }
        OnBackend::Unlock => {
            let holders = session.backend.unlock_shelf().await?;
            holders.iter().for_each(|holder| context.note(format!("Removed the lock of {holder}")));
            context.outln("The backend's policies are not locked.");
        }
    }
    Ok(())
}

async fn publish(session: &Session) -> Result {
    let pack = Pack::find(Path::new("."), std::env::vars_os().collect())?;
    session.context.report_all(pack.warnings());
    let described = Published(&session.backend).publish(&pack).await?;
    let (name, version, count) = (&described.name, &described.version, described.policy_count());
    session
        .context
        .outln(format!("Published {name} {version} ({count} policies) to {}", session.url));
    session.context.note(format!("`plumb policy enable {name} {version}` enforces it."));
    Ok(())
}

async fn list(session: &Session, format: &FormatArgs) -> Result {
    let packs = Published(&session.backend).list().await?;
    if format.is_json() {
        let packs = packs.iter();
        let packs = packs
            .map(|it| json!({"name": it.name, "versions": it.versions, "enabled": it.enabled}));
        return session.context.out_json(&Vec::from_iter(packs));
    }
    let mut table = Table::new(["NAME", "VERSIONS", "ENABLED"]);
    for pack in &packs {
        table.row([&pack.name, &pack.versions.join(", "), pack.enabled.as_deref().unwrap_or("no")]);
    }
    session.context.out(table.to_string());
    Ok(())
}
