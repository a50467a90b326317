//! `config refresh`.

use std::path::{Path, PathBuf};

use plumb_model::Config;
use plumb_project::{SecretsSettings, from_json, to_json};
use plumb_state::{Crypter, SecretsProvider};
use plumb_store::Page;
use plumb_value::{MASK, Value};

use crate::commands::stack::history::RESTORE;
use crate::commands::stack::past_keys::{PastKeys, provider_at};
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::session::{Stack, StackFile};

#[derive(clap::Args)]
pub struct Args {
    /// Overwrite the stack's file without keeping a backup
    #[arg(short, long)]
    force: bool,
}

pub async fn run(stack: &Stack, args: Args) -> Result {
    let context = &stack.session.context;
    let (version, mut config) = latest_config(stack).await?;
    let mut file = stack.file()?;
    // The history masks a secret that the file has in the clear, so only the file can tell it.
    let written = file.config();
    config.retain(|name, value| {
        value.as_str() != Some(MASK) || written.get(name).map(|own| *value = own.clone()).is_some()
    });
    // The history also rounds a long number inside a list or a map.
    for (name, value) in &mut config {
        if let Some(own) = written.get(name).filter(|own| as_recorded(own).as_ref() == Some(value))
        {
            value.clone_from(own);
        }
    }
    file.replace_config(&config)?;
    if let Some(provider) = stack.load().await?.snapshot.secrets_provider {
        if file.is_encrypted()
            && provider_at(stack, version).await.is_some_and(|then| then != provider)
        {
            reencrypt(stack, &mut file, version, &provider).await?;
        }
        // A file that names this key already keeps its own way of saying so.
        if file.provider().ok().flatten().as_ref() != Some(&provider) {
            file.set_secrets(&settings_of(&provider))?;
        }
    }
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

/// Puts the secrets of an update from before a change of key under the present one.
async fn reencrypt(
    stack: &Stack,
    file: &mut StackFile,
    version: u64,
    present: &SecretsProvider,
) -> Result {
    let present = stack.session.keys.open(present).await?;
    let mut keys = PastKeys::new(stack, Some(present.clone()));
    keys.add_version(version).await;
    let convert = |ciphertext: &str| {
        present.manager.encrypt(&keys.decrypt(ciphertext).ok_or("its key is not at hand")?)
    };
    file.reencrypt(convert).map_err(|_| {
        Error::new(format!(
            "the latest configuration, of version {version}, has its secrets under an earlier key"
        ))
        .with_hint(
            "nothing was changed; `plumb stack history --json --show-secrets` shows them if it \
             has that key, and `plumb config set --secret` sets them again",
        )
    })
}

/// With the version of the update that encrypted it.
async fn latest_config(stack: &Stack) -> Result<(u64, Config)> {
    let mut found = None;
    for number in 1.. {
        let page = Page { size: 1, number };
        let record = stack.session.backend.numbered_history(&stack.name, page).await?.pop();
        let Some((version, record)) = record else { break };
        let is_restore = record.kind == RESTORE;
        found = Some((version, record));
        if !is_restore {
            break;
        }
    }
    let (version, latest) =
        found.ok_or_else(|| Error::new("getting latest configuration: no previous deployment"))?;
    let read = |(name, json): (&String, &serde_json::Value)| match from_json(&json.to_string()) {
        Ok(value) => Ok((name.clone(), value)),
        Err(cause) => {
            Err(Error::new(format!("the history's value of `{name}` cannot be read: {cause}")))
        }
    };
    Ok((version, latest.config.iter().map(read).collect::<Result<_>>()?))
}

fn as_recorded(value: &Value) -> Option<Value> {
    from_json(&serde_json::from_str::<serde_json::Value>(&to_json(value)).ok()?.to_string()).ok()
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
