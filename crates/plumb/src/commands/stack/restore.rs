//! `plumb stack restore`.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use plumb_checkpoint::{Document, Sealer, has_open_secrets, is_sealed};
use plumb_state::Snapshot;
use plumb_store::{Integrity, Page, StackWriter, UpdateRecord, integrity_errors};

use super::history::{RESTORE, WRITER};
use super::import::forgotten;
use crate::error::{Error, Result};
use crate::prompt;
use crate::session::{IfMissing, Session, Stack, StackArg};

#[derive(clap::Args)]
pub struct Args {
    /// The update whose state to bring back, as `stack history` numbers them
    #[arg(value_name = "VERSION")]
    number: u64,
    /// Restore without asking
    #[arg(short, long)]
    yes: bool,
    /// Wait this long, such as 30s or 5m, for another run to release the stack
    #[arg(long, value_name = "DURATION", value_parser = crate::commands::deploy::duration)]
    lock_timeout: Option<Duration>,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let stack = session.stack(flag, IfMissing::Fail).await?;
    let timeout = args.lock_timeout.unwrap_or_default();
    stack.locked_within(timeout, async |writer| restore(&stack, writer, &args).await).await
}

async fn restore(stack: &Stack, writer: &StackWriter, args: &Args) -> Result {
    let (context, number) = (&stack.session.context, args.number);
    let mut earlier = stack.session.backend.load_version(&stack.name, number).await?;
    if let Some(fault) = integrity_errors(&earlier).first() {
        return Err(Error::new(format!("version {number} fails its integrity check: {fault}"))
            .with_hint(format!("`plumb stack export --version {number}` gives a file to mend")));
    }
    let current = readable_state(stack, writer).await?;
    let sealer = take_current_key(stack, &mut earlier.snapshot, current.as_ref(), number).await?;
    if let Some(current) = &current {
        context.report_all(forgotten(current, &earlier.snapshot).as_slice());
        for pending in &current.pending_operations {
            let (kind, urn) = (pending.kind.as_str(), &pending.resource.urn);
            context.warn(format!("the restored state lacks the interrupted '{kind}' of '{urn}'"));
        }
    }
    let question = format!("Replace the state of {} with version {number}?", stack.label());
    // It can be undone, so like `stack import` it needs no --yes where nobody can be asked.
    if !args.yes && context.interactive() && !prompt::confirm(context, &question)? {
        return Err(Error::new("confirmation declined, so nothing was restored"));
    }

    let newest = Page { size: 1, number: 1 };
    let newest = stack.session.backend.numbered_history(&stack.name, newest).await?.pop();
    let (mut last, latest) = newest.unwrap_or_default();
    if let Some(current) = &current
        && !is_recorded(stack, current, last).await
    {
        writer.record(&record("The state before a restore".into(), &latest)).await?;
        last += 1;
    }
    let manifest = earlier.manifest.map(|mut manifest| {
        manifest.time = Timestamp::now().to_string();
        manifest
    });
    writer.import(Document { manifest, ..earlier }, sealer, Integrity::Check).await?;
    writer.record(&record(format!("Restored version {number}"), &latest)).await?;
    context.outln(format!(
        "Restored version {number} of {} as version {}.",
        stack.label(),
        last + 1
    ));
    context.note("No resource has changed: `plumb refresh` compares them with this state.");
    if current.is_some() {
        context.note(format!("`plumb stack restore {last}` undoes the restore."));
    }
    Ok(())
}

/// `None` for a damaged state, which a restore is one way to mend.
async fn readable_state(stack: &Stack, writer: &StackWriter) -> Result<Option<Snapshot>> {
    let error = match writer.load(Integrity::Skip).await {
        Ok(document) => return Ok(Some(document.snapshot)),
        Err(error) => error,
    };
    // A backend that is merely away must not pass for a damaged state.
    if !stack.session.backend.is_damaged(&stack.name).await? {
        return Err(error.into());
    }
    let cause = &error.diagnostic.message;
    stack.session.context.warn(format!("the present state is kept only as a `.bak`: {cause}"));
    Ok(None)
}

/// Edits, imports and killed runs change the state and leave no history.
async fn is_recorded(stack: &Stack, current: &Snapshot, last: u64) -> bool {
    let recorded = stack.session.backend.load_version(&stack.name, last).await;
    recorded.is_ok_and(|recorded| recorded.snapshot == *current)
}

/// A restore must not bring back a key that the stack has given up.
async fn take_current_key(
    stack: &Stack,
    earlier: &mut Snapshot,
    current: Option<&Snapshot>,
    number: u64,
) -> Result<Option<Arc<Sealer>>> {
    let wanted = match current {
        Some(current) => current.secrets_provider.clone(),
        None if stack.has_file() => stack.file()?.provider()?,
        None => None,
    };
    let wanted = wanted.or_else(|| earlier.secrets_provider.clone());
    if is_sealed(earlier) && earlier.secrets_provider != wanted {
        stack.unseal(earlier).await.map_err(|error| under_another_key(error, number))?;
    }
    earlier.secrets_provider = wanted;
    if !has_open_secrets(earlier) {
        return Ok(None);
    }
    let key = stack.session.keys.of_snapshot(earlier).await;
    Ok(Some(key.map_err(|error| under_another_key(error, number))?.sealer))
}

fn under_another_key(error: Error, number: u64) -> Error {
    error.with_hint(format!(
        "version {number} has its secrets under an earlier key: run `plumb stack export --version \
         {number} --show-secrets` with that one, and `plumb stack import` with the present one"
    ))
}

/// The configuration is not restored, so it stays that of the latest update.
fn record(message: String, latest: &UpdateRecord) -> UpdateRecord {
    let now = Timestamp::now().as_second();
    UpdateRecord {
        kind: RESTORE.into(),
        start_time: now,
        end_time: now,
        message,
        environment: [(WRITER.into(), env!("CARGO_PKG_VERSION").into())].into(),
        config: latest.config.clone(),
        result: "succeeded".into(),
        ..UpdateRecord::default()
    }
}
