//! `plumb stack output`.

use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_state::Snapshot;
use plumb_value::{MASK, PropertyMap, Value};
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::session::{IfMissing, Session, StackArg};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// Show only this output's value
    name: Option<String>,
    /// Write JSON
    #[arg(short, long)]
    json: bool,
    /// Write assignments for a POSIX shell
    #[arg(long)]
    shell: bool,
    /// Decrypt secret outputs
    #[arg(long)]
    show_secrets: bool,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    if args.json && args.shell {
        return Err(Error::new("only one of --json and --shell may be set"));
    }
    let context = &session.context;
    let snapshot = session.stack(flag, IfMissing::Fail).await?.load().await?.snapshot;
    let mut outputs = stored(&snapshot);
    if let Some(name) = &args.name {
        if !outputs.contains_key(name) {
            let message = format!("current stack does not have output property '{name}'");
            return Err(Diagnostic::error(message).suggesting(name, outputs.keys()).into());
        }
        outputs.retain(|key, _| key == name);
    }
    let outputs = readable(session, &snapshot, outputs, args.show_secrets).await?;
    match args.name.and_then(|name| outputs.get(&name)) {
        _ if args.shell => context.out(assignments(&outputs)?),
        Some(value) if args.json => context.out_json(&AsJson(value))?,
        Some(value) => context.outln(text(value)?),
        None if args.json => context.out_json(&AsJson(&Value::Object(outputs)))?,
        None => context.out(table(&outputs)?),
    }
    Ok(())
}

pub fn stored(snapshot: &Snapshot) -> PropertyMap {
    snapshot.root().map(|root| PropertyMap::clone(&root.outputs)).unwrap_or_default()
}

/// Reveals or masks each secret. Only revealing one takes the passphrase.
pub async fn readable(
    session: &Session,
    snapshot: &Snapshot,
    mut outputs: PropertyMap,
    reveal: bool,
) -> Result<PropertyMap> {
    for value in outputs.values_mut() {
        if !reveal {
            mask(value);
            continue;
        }
        if value.find(&|inner| matches!(inner, Value::Sealed(_))).is_some() {
            let key = session.keys.of_snapshot(snapshot).await?;
            plumb_checkpoint::unseal_value(value, &*key.manager)?;
        }
        value.reveal_all();
    }
    Ok(outputs)
}

pub fn mask(value: &mut Value) {
    match value {
        Value::Secret(_) | Value::Sealed(_) => *value = MASK.into(),
        _ => value.for_each_child_mut(mask),
    }
}

pub fn table(outputs: &PropertyMap) -> Result<String> {
    let heading = format!("Current stack outputs ({}):\n", outputs.len());
    if outputs.is_empty() {
        return Ok(heading + "    No output values currently in this stack\n");
    }
    let mut table = Table::new(["OUTPUT", "VALUE"]).indented();
    for (name, value) in outputs {
        table.row([name, &text(value)?]);
    }
    Ok(heading + &table.to_string())
}

/// A string as it is, and anything else as JSON.
fn text(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        _ => serde_json::to_string(&AsJson(value)).map_err(|error| Error::new(error.to_string())),
    }
}

fn assignments(outputs: &PropertyMap) -> Result<String> {
    let assign = |(name, value)| Ok(format!("{}={}\n", variable(name)?, quoted(&text(value)?)));
    outputs.iter().map(assign).collect()
}

/// A shell would run any other name as a command.
fn variable(name: &String) -> Result<&String> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word && name.starts_with(|c: char| !c.is_ascii_digit()) {
        return Ok(name);
    }
    Err(Error::new(format!("the output {name:?} does not have the name of a shell variable"))
        .with_hint("rename it, ask for the other outputs by name, or use --json"))
}

fn quoted(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "%+,-./:=@_".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A value with no secrets, in its stored form and with every digit of its numbers.
pub struct AsJson<'a>(pub &'a Value);

impl Serialize for AsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let stored = || plumb_checkpoint::encode_value(self.0).map_err(S::Error::custom);
        match self.0 {
            Value::String(text) => serializer.serialize_str(text),
            Value::Array(items) => serializer.collect_seq(items.iter().map(AsJson)),
            Value::Object(map) => serializer.collect_map(map.iter().map(|(k, v)| (k, AsJson(v)))),
            Value::Number(_) => {
                RawValue::from_string(stored()?).map_err(S::Error::custom)?.serialize(serializer)
            }
            _ => (serde_json::from_str::<serde_json::Value>(&stored()?))
                .map_err(S::Error::custom)?
                .serialize(serializer),
        }
    }
}
