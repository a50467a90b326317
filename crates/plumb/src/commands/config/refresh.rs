//! `config refresh`.

use std::path::{Path, PathBuf};

use plumb_model::Config;
use plumb_project::{SecretsSettings, from_json};
use plumb_state::SecretsProvider;
use plumb_store::Page;

use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::session::Stack;

#[derive(clap::Args)]
pub struct Args {
    /// Overwrite the stack's file without keeping a backup
    #[arg(short, long)]
    force: bool,
}

pub async fn run(stack: &Stack, args: Args) -> Result {
    let context = &stack.session.context;
    let config = latest_config(stack).await?;
    let mut file = stack.file()?;
    if let Some(provider) = stack.load().await?.snapshot.secrets_provider {
        // A file that names this key already keeps its own way of saying so.
        if file.provider().ok().flatten().as_ref() != Some(&provider) {
            file.set_secrets(&settings_of(&provider))?;
        }
    }
    file.replace_config(&config)?;
    if !args.force
        && let Some(old) = files::read_if_present(&file.path)?
    {
        let backup = free_backup_path(&file.path);
        files::replace(&backup, &old, Readers::Owner)?;
        context.outln(format!("backed up existing configuration file to {}", backup.display()));
    }
    file.save()?;
    context.outln(format!("refreshed configuration for stack '{}'", stack.label()));
    Ok(())
}

async fn latest_config(stack: &Stack) -> Result<Config> {
    let history = stack.session.backend.history(&stack.name, Page { size: 1, number: 1 }).await?;
    let latest = history
        .first()
        .ok_or_else(|| Error::new("getting latest configuration: no previous deployment"))?;
    let read = |(name, json): (&String, &serde_json::Value)| match from_json(&json.to_string()) {
        Ok(value) => Ok((name.clone(), value)),
        Err(cause) => {
            Err(Error::new(format!("the history's value of `{name}` cannot be read: {cause}")))
        }
    };
    latest.config.iter().map(read).collect()
}

fn settings_of(provider: &SecretsProvider) -> SecretsSettings {
    let field = |name: &str| provider.state[name].as_str().map(str::to_owned);
    match provider.kind.as_str() {
        "passphrase" => SecretsSettings { salt: field("salt"), ..Default::default() },
        "cloud" => SecretsSettings {
            provider: field("url"),
            encrypted_key: field("encryptedkey"),
            salt: None,
        },
        _ => SecretsSettings::default(),
    }
}

fn free_backup_path(path: &Path) -> PathBuf {
    let mut backup = path.with_added_extension("bak");
    while backup.symlink_metadata().is_ok() {
        backup.add_extension("bak");
    }
    backup
}
