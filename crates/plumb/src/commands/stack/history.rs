//! `plumb stack history`.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use plumb_project::from_json;
use plumb_store::{Page, UpdateRecord};
use plumb_value::Value;
use serde_json::{Value as Json, json};

use super::past_keys::PastKeys;
use crate::commands::config::config_text;
use crate::context::Context;
use crate::error::Result;
use crate::format::FormatArgs;
use crate::session::{IfMissing, Key, Session, Stack, StackArg};
use crate::times;

/// Stands for a secret of an update whose key is not at hand.
const UNREADABLE: &str = "ERROR_UNABLE_TO_DECRYPT";

/// The key of a record's `environment` that only plumb writes.
pub const WRITER: &str = "plumb.version";
/// The kind of the records of `stack restore`, which repeat the configuration of the one before.
pub const RESTORE: &str = "import";

#[derive(clap::Args)]
pub struct Args {
    /// Which page to show; the first has the newest updates
    #[arg(long, default_value_t = 1, value_name = "NUMBER")]
    page: usize,
    /// Updates on a page; 0 for all
    #[arg(long, default_value_t = 10, value_name = "COUNT")]
    page_size: usize,
    /// Show dates, not ages
    #[arg(long)]
    full_dates: bool,
    /// Decrypt the secret configuration that JSON reports hold
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    format: FormatArgs,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let context = &session.context;
    let stack = session.stack(flag, IfMissing::Fail).await?;
    let page = Page { size: args.page_size, number: args.page.max(1) };
    let updates = session.backend.numbered_history(&stack.name, page).await?;
    let reveal = args.show_secrets && args.format.is_json();
    let keys = if reveal { keys_of(&stack, &updates).await? } else { None };
    let updates = with_numbers(context, updates);
    if args.format.is_json() {
        let reports: Vec<_> = updates.iter().map(|update| as_json(update, keys.as_ref())).collect();
        return context.out_json(&reports);
    }
    match (updates.is_empty(), page.number) {
        (true, 1) => context.outln("Stack has never been updated"),
        (true, number) => context.outln(format!("No stack updates found on page '{number}'")),
        (false, _) => {
            updates.iter().for_each(|update| context.outln(as_text(update, args.full_dates)))
        }
    }
    Ok(())
}

/// Pulumi calls every update 0, and scripts that read its history still get what it would print.
fn with_numbers(context: &Context, mut updates: Vec<(u64, UpdateRecord)>) -> Vec<UpdateRecord> {
    if updates.iter().any(|(_, update)| update.environment.contains_key(WRITER)) {
        updates.iter_mut().for_each(|(number, update)| update.version = *number);
    } else if let (Some((newest, _)), Some((oldest, _))) = (updates.first(), updates.last()) {
        context.note(format!(
            "Pulumi made these updates, and numbers none. To `stack export --version` and `stack \
             restore` they are {newest} down to {oldest}."
        ));
    }
    updates.into_iter().map(|(_, update)| update).collect()
}

/// The present key, and those of the updates that it does not open. One of them must be at hand.
async fn keys_of<'a>(
    stack: &'a Stack,
    updates: &[(u64, UpdateRecord)],
) -> Result<Option<PastKeys<'a>>> {
    let values = |update: &UpdateRecord| update.config.values().map(parsed).collect::<Vec<_>>();
    if !updates.iter().flat_map(|(_, update)| values(update)).any(|value| is_sealed(&value)) {
        return Ok(None);
    }
    let present = key(stack).await;
    let mut keys = PastKeys::new(stack, present.as_ref().ok().cloned().flatten());
    for (version, update) in updates {
        if values(update).into_iter().any(|value| keys.reveal(value).is_none()) {
            keys.add_version(*version).await;
        }
    }
    if keys.is_empty() { present.map(|_| None) } else { Ok(Some(keys)) }
}

async fn key(stack: &Stack) -> Result<Option<Key>> {
    if stack.has_file() {
        return stack.existing_key(&stack.file()?).await;
    }
    stack.stored_key().await
}

fn time(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or_default()
}

fn as_text(update: &UpdateRecord, full_dates: bool) -> String {
    let UpdateRecord { version, kind, result, message, .. } = update;
    let [create, delete, change, same] = ["create", "delete", "update", "same"]
        .map(|step| update.resource_changes.get(step).copied().unwrap_or(0));
    let start = time(update.start_time);
    let when =
        if full_dates { times::in_full(start) } else { times::relative(start, Timestamp::now()) };
    let took = times::duration(update.end_time.abs_diff(update.start_time));
    let mut text = format!(
        "Version: {version}\nUpdateKind: {kind}\nStatus: {result}\nMessage: {message}\n\
         +{create}-{delete}~{change} {same} Updated {when} took {took}\n"
    );
    let facts = update.environment.iter().filter(|(_, value)| !value.trim().is_empty());
    text.extend(facts.map(|(name, value)| format!("    {name}: {value}\n")));
    text
}

fn as_json(update: &UpdateRecord, keys: Option<&PastKeys>) -> Json {
    let config: BTreeMap<_, _> =
        update.config.iter().map(|(name, stored)| (name, config_value(stored, keys))).collect();
    json!({
        "version": update.version,
        "kind": update.kind,
        "startTime": times::for_json(time(update.start_time)),
        "message": update.message,
        "environment": update.environment,
        "config": config,
        "result": update.result,
        "endTime": times::for_json(time(update.end_time)),
        "resourceChanges": update.resource_changes,
    })
}

fn config_value(stored: &Json, keys: Option<&PastKeys>) -> Json {
    let mut value = parsed(stored);
    let secret = is_sealed(&value);
    if secret {
        let Some(keys) = keys else { return json!({"secret": true}) };
        let Some(revealed) = keys.reveal(value) else {
            return json!({"value": UNREADABLE, "secret": true});
        };
        value = revealed;
    }
    let text = config_text(&value);
    if !matches!(value, Value::Array(_) | Value::Object(_)) {
        return json!({"value": text, "secret": secret});
    }
    json!({"value": text, "objectValue": text.parse::<Json>().ok(), "secret": secret})
}

fn parsed(stored: &Json) -> Value {
    from_json(&stored.to_string()).unwrap_or_default()
}

fn is_sealed(value: &Value) -> bool {
    value.find(&|inner| matches!(inner, Value::Sealed(_))).is_some()
}
