//! `plumb config`.

mod copy;
mod missing;
mod refresh;
mod secrecy;
mod set;
mod set_all;
mod show;

use std::path::PathBuf;

use plumb_diag::Severity;
use plumb_project::ConfigKey;
use plumb_state::Crypter;
use plumb_value::Value;

use self::missing::not_found;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::{IfMissing, Key, Session, Stack, StackArg};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stack: StackArg,
    /// Use this file in place of the stack's own
    #[arg(long, global = true, value_name = "FILE")]
    config_file: Option<PathBuf>,
    #[command(flatten)]
    list: show::ListArgs,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print one value, decrypted
    Get(show::GetArgs),
    /// Set one value
    Set(set::Args),
    /// Set several values
    SetAll(set_all::Args),
    /// Remove one value
    #[command(visible_alias = "rm", alias = "delete")]
    Remove {
        key: String,
        #[command(flatten)]
        syntax: KeySyntax,
    },
    /// Remove several values
    #[command(visible_alias = "rm-all", alias = "delete-all")]
    RemoveAll {
        #[arg(required = true, value_name = "KEY")]
        keys: Vec<String>,
        #[command(flatten)]
        syntax: KeySyntax,
    },
    /// Copy one value, or all, to another stack
    #[command(visible_alias = "cp")]
    Copy(copy::Args),
    /// Restore the configuration of the latest deployment
    Refresh(refresh::Args),
}

#[derive(clap::Args, Clone, Copy)]
struct KeySyntax {
    /// Read a key as a path into a map or list, such as `db.hosts[0]`
    #[arg(long)]
    path: bool,
}

impl KeySyntax {
    fn parse(self, text: &str, stack: &Stack) -> Result<ConfigKey> {
        let parse = if self.path { ConfigKey::parse_path } else { ConfigKey::parse };
        Ok(parse(text, stack.name.project())?)
    }
}

pub async fn run(context: &Context, args: Args) -> Result {
    if args.command.is_some() && args.list.is_used() {
        return Err(Error::new(
            "--json, --show-secrets and --open come after the subcommand, if it has them",
        ));
    }
    let session = Session::open(context).await?;
    session.project()?;
    let missing = match args.command {
        Some(Command::Copy(_) | Command::Refresh(_)) => IfMissing::Fail,
        _ => IfMissing::Offer,
    };
    if args.config_file.is_some() && matches!(args.command, Some(Command::Copy(_))) {
        return Err(Error::new("--config-file names one file, and a copy needs two")
            .with_hint("leave it out, to copy between the stacks' own files"));
    }
    let stack = session.stack_with_file(&args.stack, args.config_file, missing).await?;
    match args.command {
        None => show::list(&stack, args.list).await,
        Some(Command::Get(args)) => show::get(&stack, args).await,
        Some(Command::Set(args)) => set::run(&stack, args).await,
        Some(Command::SetAll(args)) => set_all::run(&stack, args).await,
        Some(Command::Remove { key, syntax }) => remove(&stack, &[key], syntax),
        Some(Command::RemoveAll { keys, syntax }) => remove(&stack, &keys, syntax),
        Some(Command::Copy(args)) => copy::run(&stack, args).await,
        Some(Command::Refresh(args)) => refresh::run(&stack, args).await,
    }
}

fn remove(stack: &Stack, keys: &[String], syntax: KeySyntax) -> Result {
    let mut file = stack.file()?;
    for text in keys {
        let key = syntax.parse(text, stack)?;
        let stored = file.config();
        if key.get(&stored).is_none() {
            stack.session.context.report(&not_found(Severity::Warning, stack, &key, &stored));
        }
        file.remove(&key)?;
    }
    file.save()
}

fn encrypt(key: &Key, plaintext: &str) -> Result<Value> {
    key.manager.encrypt(plaintext).map(plumb_project::sealed).map_err(Error::new)
}

fn decrypt(key: &Key, ciphertext: &str, name: &str) -> Result<String> {
    (key.manager.decrypt(ciphertext)).map_err(|cause| {
        Error::new(format!("could not decrypt the configuration value `{name}`: {cause}"))
    })
}

/// The key that the stack's encrypted values need.
async fn reading_key(stack: &Stack, file: &crate::session::StackFile) -> Result<Key> {
    stack
        .existing_key(file)
        .await?
        .ok_or_else(|| Error::new("the stack has no key to decrypt with"))
}

/// A value as a program gets it: a string as it is, and anything else as JSON. Reveals secrets.
pub fn config_text(value: &Value) -> String {
    value.reveal().as_str().map_or_else(|| plumb_project::to_json(value), str::to_owned)
}
