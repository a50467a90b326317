//! Where a passphrase comes from.

use std::env::VarError;
use std::io;
use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{SHA256, digest};
use plumb_limits::Limit;

use crate::context::{Context, env};
use crate::error::{Error, Result};
use crate::{files, prompt};

/// An empty `PULUMI_CONFIG_PASSPHRASE` is a passphrase too.
pub fn from_environment() -> Result<Option<String>> {
    match std::env::var("PULUMI_CONFIG_PASSPHRASE") {
        Ok(passphrase) => return Ok(Some(passphrase)),
        Err(VarError::NotUnicode(_)) => {
            return Err(Error::new("PULUMI_CONFIG_PASSPHRASE is not UTF-8"));
        }
        Err(VarError::NotPresent) => {}
    }
    let Some(path) = env("PULUMI_CONFIG_PASSPHRASE_FILE") else { return Ok(None) };
    let text = Limit::SETTINGS.read(path).and_then(|bytes| io::read_to_string(bytes.as_slice()));
    let text = text.map_err(|error| {
        Error::new(format!("unable to read PULUMI_CONFIG_PASSPHRASE_FILE: {error}"))
    })?;
    Ok(Some(text.trim().to_owned()))
}

/// Named after the salt, so it follows a stack through renames and moves, and is never tried on
/// another.
pub fn generated_path(context: &Context, salt: &str) -> Result<PathBuf> {
    let name = hex::encode(&digest(&SHA256, salt.as_bytes()).as_ref()[..8]);
    Ok(context.home()?.join("plumb").join("passphrases").join(name))
}

pub fn read_generated(path: &Path) -> Result<Option<String>> {
    let bytes = files::read_if_present(path)?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned()))
}

pub fn ask(context: &Context) -> Result<String> {
    require_terminal(context)?;
    prompt::secret(context, "Passphrase (PULUMI_CONFIG_PASSPHRASE would save typing it)")
}

pub fn ask_new(context: &Context) -> Result<String> {
    require_terminal(context)?;
    loop {
        let passphrase = prompt::secret(context, "New passphrase for the stack's secrets")?;
        if prompt::secret(context, "The same again")? == passphrase {
            return Ok(passphrase);
        }
        context.note("The passphrases do not match.");
    }
}

fn require_terminal(context: &Context) -> Result {
    if context.interactive() {
        return Ok(());
    }
    Err(Error::new(
        "passphrase must be set with PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE \
         environment variables",
    ))
}
