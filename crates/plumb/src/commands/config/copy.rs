//! `config copy`.

use plumb_diag::Severity;
use plumb_project::{ConfigKey, StackConfig, map_secrets};

use super::{KeySyntax, decrypt, encrypt, not_found, reading_key};
use crate::error::{Error, Result};
use crate::session::Stack;

#[derive(clap::Args)]
pub struct Args {
    /// Without it, every value is copied
    key: Option<String>,
    /// The stack to copy to
    #[arg(short, long, value_name = "NAME")]
    dest: String,
    #[command(flatten)]
    syntax: KeySyntax,
}

pub async fn run(source: &Stack, args: Args) -> Result {
    let target = source.session.existing_stack(&args.dest).await?;
    if target.name == source.name {
        return Err(Error::new("current stack and destination stack are the same"));
    }
    let (from, mut to) = (source.file()?, target.file()?);
    // Declared types decide what is copied; the project's defaults are not the stack's to copy.
    let (own, merged) =
        (from.config(), StackConfig::merge(&source.session.project()?.settings, &from)?);
    let keys = match &args.key {
        Some(text) => vec![args.syntax.parse(text, source)?],
        None => own.keys().map(|name| ConfigKey { name: name.clone(), path: Vec::new() }).collect(),
    };
    let mut values = Vec::new();
    for key in keys {
        let value = key.get(&own).ok_or_else(|| not_found(Severity::Error, source, &key, &own))?;
        let typed = key.get(&merged.values).filter(|typed| typed.as_object().is_none());
        values.push((typed.unwrap_or(value).clone(), key));
    }
    if values.iter().any(|(value, _)| value.contains_secrets()) {
        let (old, new) = (reading_key(source, &from).await?, target.key(&mut to).await?);
        for (value, key) in &mut values {
            map_secrets(value, &mut |ciphertext| {
                encrypt(&new, &decrypt(&old, ciphertext, &key.name)?)
            })?;
        }
    }
    for (value, key) in &values {
        to.set(key, value)?;
    }
    to.save()
}
