//! `config set-all`.

use std::collections::BTreeMap;

use plumb_project::ConfigKey;
use plumb_value::Value;
use serde::Deserialize;

use super::{KeySyntax, encrypt};
use crate::error::{Error, Result};
use crate::session::{Key, Stack};

#[derive(clap::Args)]
pub struct Args {
    /// A value to store unencrypted
    #[arg(long, value_name = "KEY=VALUE")]
    plaintext: Vec<String>,
    /// A value to encrypt
    #[arg(long, value_name = "KEY=VALUE")]
    secret: Vec<String>,
    #[command(flatten)]
    syntax: KeySyntax,
    /// The values, in the form that `config --json --show-secrets` prints
    #[arg(long, value_name = "JSON")]
    json: Option<String>,
}

struct Assignment {
    key: ConfigKey,
    value: Value,
    secret: bool,
}

pub async fn run(stack: &Stack, args: Args) -> Result {
    let assignments = match args.json.as_deref().filter(|json| !json.is_empty()) {
        Some(_) if args.syntax.path || !args.plaintext.is_empty() || !args.secret.is_empty() => {
            return Err(Error::new(
                "the --json option cannot be used with the --plaintext, --secret or --path options",
            ));
        }
        Some(json) => from_json(stack, json)?,
        None => {
            let plain =
                args.plaintext.iter().map(|pair| from_pair(stack, pair, args.syntax, false));
            let secret = args.secret.iter().map(|pair| from_pair(stack, pair, args.syntax, true));
            plain.chain(secret).collect::<Result<Vec<_>>>()?
        }
    };
    let mut file = stack.file()?;
    let has_secrets = assignments.iter().any(|assignment| assignment.secret);
    let secret_key = if has_secrets { Some(stack.key(&mut file).await?) } else { None };
    for Assignment { key, mut value, secret } in assignments {
        if let Some(secret_key) = secret_key.as_ref().filter(|_| secret) {
            if value.find(&|inner| matches!(inner, Value::Number(_) | Value::Bool(_))).is_some() {
                stack.session.context.warn(format!(
                    "only the strings of `{key}` are encrypted, not its numbers and booleans"
                ));
            }
            encrypt_strings(&mut value, secret_key)?;
        }
        file.set(&key, &value)?;
    }
    file.save()
}

fn encrypt_strings(value: &mut Value, key: &Key) -> Result {
    match value {
        Value::String(text) => *value = encrypt(key, text)?,
        Value::Array(items) => items.iter_mut().try_for_each(|item| encrypt_strings(item, key))?,
        Value::Object(map) => map.values_mut().try_for_each(|item| encrypt_strings(item, key))?,
        _ => {}
    }
    Ok(())
}

/// A key in quotes may contain `=`. The error quotes nothing, since the text may be a secret.
fn from_pair(stack: &Stack, pair: &str, syntax: KeySyntax, secret: bool) -> Result<Assignment> {
    let parts = match pair.split_at_checked(1) {
        Some((quote @ ("\"" | "'"), rest)) => rest.split_once(&format!("{quote}=")),
        _ => pair.split_once('='),
    };
    let (name, text) =
        parts.ok_or_else(|| Error::new("config value must be in the form [key]=[value]"))?;
    let key = syntax.parse(name, stack)?;
    Ok(Assignment { value: if secret { text.into() } else { key.value_for(text) }, key, secret })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct JsonEntry {
    value: Option<String>,
    /// Only says that `value` is the JSON text of a structure.
    object_value: Option<serde::de::IgnoredAny>,
    #[serde(default)]
    secret: bool,
}

fn from_json(stack: &Stack, json: &str) -> Result<Vec<Assignment>> {
    // The parser's own message would quote a value.
    let entries: BTreeMap<String, JsonEntry> = serde_json::from_str(json).map_err(|error| {
        Error::new(format!(
            "could not parse --json argument at line {}, column {}",
            error.line(),
            error.column()
        ))
        .with_hint(r#"its form is {"<key>": {"value": "<text>", "secret": false}}"#)
    })?;
    let assignment = |(name, entry): (String, JsonEntry)| {
        let text = entry.value.ok_or_else(|| {
            Error::new(format!("value for --json object key \"{name}\" is missing"))
                .with_hint("`config --json` leaves secrets out unless it has --show-secrets")
        })?;
        let value = match entry.object_value {
            Some(_) => plumb_project::from_json(&text).map_err(|cause| {
                Error::new(format!("the `value` of \"{name}\" is not valid JSON: {cause}"))
            })?,
            None => text.into(),
        };
        Ok(Assignment {
            key: ConfigKey::parse(&name, stack.name.project())?,
            value,
            secret: entry.secret,
        })
    };
    entries.into_iter().map(assignment).collect()
}
