//! Bare `config`, and `config get`.

use std::collections::BTreeMap;

use plumb_diag::Severity;
use plumb_project::{ConfigKey, StackConfig, map_secrets, to_json};
use plumb_value::{MASK, Value};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{KeySyntax, config_text, decrypt, not_found, reading_key};
use crate::error::{Error, Result};
use crate::session::{Stack, StackFile};
use crate::table::Table;

#[derive(clap::Args)]
pub struct ListArgs {
    /// Decrypt secrets and show them
    #[arg(long)]
    show_secrets: bool,
    /// Write JSON
    #[arg(short, long)]
    json: bool,
    /// Opens the stack's environments. A stack that has any is refused, so there are none.
    #[arg(long, hide = true)]
    open: bool,
}

impl ListArgs {
    pub fn is_used(&self) -> bool {
        self.show_secrets || self.json || self.open
    }
}

#[derive(clap::Args)]
pub struct GetArgs {
    key: String,
    #[command(flatten)]
    syntax: KeySyntax,
    /// Write JSON
    #[arg(short, long)]
    json: bool,
    /// Opens the stack's environments. A stack that has any is refused, so there are none.
    #[arg(long = "open", hide = true)]
    _open: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// Raw, since a JSON tree would round long numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    object_value: Option<Box<RawValue>>,
    secret: bool,
}

impl Entry {
    fn shown(value: &Value) -> Self {
        let is_structure = matches!(value.reveal(), Value::Array(_) | Value::Object(_));
        let object_value =
            is_structure.then(|| RawValue::from_string(to_json(value)).ok()).flatten();
        Entry { value: Some(config_text(value)), object_value, secret: value.contains_secrets() }
    }

    fn withheld() -> Self {
        Entry { value: None, object_value: None, secret: true }
    }
}

fn merge(stack: &Stack, file: &StackFile) -> Result<StackConfig> {
    let merged = StackConfig::merge(&stack.session.project()?.settings, file)?;
    stack.session.context.report_all(&merged.warnings);
    Ok(merged)
}

pub async fn list(stack: &Stack, args: ListArgs) -> Result {
    let (context, file) = (&stack.session.context, stack.file()?);
    let config = match args.show_secrets {
        true => stack.config(&file).await?.1,
        false => merge(stack, &file)?.decrypt(|_| Ok(MASK.into()))?,
    };
    if args.json {
        let entry = |value: &Value| match value.contains_secrets() && !args.show_secrets {
            true => Entry::withheld(),
            false => Entry::shown(value),
        };
        return context.out_json(
            &config.iter().map(|(name, value)| (name, entry(value))).collect::<BTreeMap<_, _>>(),
        );
    }
    let mut rows: Vec<_> = config.iter().collect();
    rows.sort_by_key(|(name, _)| name.split_once(':'));
    let mut table = Table::new(["KEY", "VALUE"]);
    for (name, value) in rows {
        let key = ConfigKey { name: name.clone(), path: Vec::new() };
        let value =
            if value.is_secret() && !args.show_secrets { MASK.into() } else { config_text(value) };
        table.row([&key.pretty(stack.name.project()), &value]);
    }
    context.out(table.to_string());
    Ok(())
}

pub async fn get(stack: &Stack, args: GetArgs) -> Result {
    let (key, file) = (args.syntax.parse(&args.key, stack)?, stack.file()?);
    let stored = merge(stack, &file)?.values;
    let mut value =
        key.get(&stored).cloned().ok_or_else(|| missing(stack, &key, &args.key, &stored))?;
    if value.contains_secrets() {
        let secret_key = reading_key(stack, &file).await?;
        map_secrets(&mut value, &mut |ciphertext| {
            decrypt(&secret_key, ciphertext, &key.name).map(|text| Value::from(text).into_secret())
        })?;
    }
    if args.json {
        return stack.session.context.out_json(&Entry::shown(&value));
    }
    stack.session.context.outln(config_text(&value));
    Ok(())
}

fn missing(stack: &Stack, key: &ConfigKey, written: &str, stored: &plumb_model::Config) -> Error {
    let project = stack.name.project();
    let problem = not_found(Severity::Error, stack, key, stored);
    if ConfigKey::parse_path(written, project).is_ok_and(|path| path.get(stored).is_some()) {
        return problem.with_hint("add --path to look inside a map or list").into();
    }
    problem.into()
}
