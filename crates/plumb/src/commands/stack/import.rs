//! `plumb stack import`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use plumb_checkpoint::{Document, has_open_secrets, is_sealed};
use plumb_diag::{Diagnostic, Diagnostics, Severity};
use plumb_limits::Limit;
use plumb_state::{ResourceState, Snapshot};
use plumb_store::{Integrity, integrity_errors};

use crate::error::{Error, Result};
use crate::session::{IfMissing, Key, Session, Stack, StackArg};
use crate::{export_file, files};

/// More resources than this in one list are counted, not named.
const MOST_NAMED: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Read this file, not standard input
    #[arg(long)]
    file: Option<PathBuf>,
    /// Import even another stack's state, or one that breaks the integrity rules
    #[arg(short, long)]
    force: bool,
}

pub async fn run(session: &Arc<Session>, flag: &StackArg, args: Args) -> Result {
    let context = &session.context;
    let stack = session.stack(flag, IfMissing::Fail).await?;
    let mut document = read(args.file)?;
    let severity = if args.force { Severity::Warning } else { Severity::Error };
    let dangers: Diagnostics = dangers(&stack, &document)
        .into_iter()
        .map(|text| Diagnostic::new(severity, text))
        .collect();
    if dangers.has_errors() {
        return Err(Error::from(dangers).with_hint(
            "importing this file could be dangerous; rerun with --force to proceed anyway",
        ));
    }
    context.report_all(&dangers);
    for pending in std::mem::take(&mut document.snapshot.pending_operations) {
        let (kind, urn) = (pending.kind.as_str(), &pending.resource.urn);
        context.warn(format!("removing pending operation '{kind}' on '{urn}' from snapshot"));
    }
    let sealer = settle_key(&stack, &mut document.snapshot).await?.map(|key| key.sealer);
    let integrity = if args.force { Integrity::Skip } else { Integrity::Check };
    // An import is also how a state that cannot be read is mended.
    let before = stack.load_with(Integrity::Skip).await.ok();
    let warning = before.and_then(|before| forgotten(&before.snapshot, &document.snapshot));
    stack.locked(async |writer| Ok(writer.import(document, sealer, integrity).await?)).await?;
    context.report_all(warning.as_slice());
    context.outln("Import complete.");
    Ok(())
}

fn read(file: Option<PathBuf>) -> Result<Document> {
    let Some(path) = file else {
        return Ok(export_file::decode("standard input", files::read_stdin(Limit::STATE)?)?);
    };
    Ok(export_file::decode(&path.to_string_lossy(), Limit::STATE.read(&path)?)?)
}

fn dangers(stack: &Stack, document: &Document) -> Vec<String> {
    let ours = stack.name.name();
    let urns = document.snapshot.resources.iter().map(|resource| &resource.urn);
    let mut foreign = urns.filter(|urn| urn.stack() != ours);
    let mut dangers: Vec<_> = (foreign.by_ref().take(MOST_NAMED))
        .map(|urn| {
            format!("resource '{urn}' is from a different stack ({} != {ours})", urn.stack())
        })
        .collect();
    match foreign.count() {
        0 => {}
        more => dangers.push(format!("{more} more resources are from a different stack")),
    }
    let faults = integrity_errors(document).into_iter();
    dangers.extend(faults.map(|fault| format!("state file contains errors: {fault}")));
    dangers
}

/// Names the real objects that an older export, say, leaves without a record.
pub(super) fn forgotten(before: &Snapshot, after: &Snapshot) -> Option<Diagnostic> {
    let urns: BTreeSet<_> = after.resources.iter().map(|state| &state.urn).collect();
    let objects: BTreeSet<_> =
        after.resources.iter().map(|state| (&state.type_token, &state.id)).collect();
    let is_lost = |state: &ResourceState| {
        (state.custom && !state.external && !state.urn.is_provider())
            && !urns.contains(&state.urn)
            && !objects.contains(&(&state.type_token, &state.id))
    };
    let mut lost = before.resources.iter().filter(|state| is_lost(state));
    let mut list: String =
        lost.by_ref().take(MOST_NAMED).map(|state| format!("\n{}", state.urn)).collect();
    match lost.count() {
        0 if list.is_empty() => return None,
        0 => {}
        more => list += &format!("\nand {more} more"),
    }
    let message =
        format!("the stack no longer tracks these resources, which were not deleted:{list}");
    Some(Diagnostic::warning(message).with_hint("the backend's history has the earlier states"))
}

/// Encrypted secrets stay under the key that the file names, once we know that we can open them.
/// Those in the clear go under the stack's own, which is how a stack moves from Pulumi Cloud.
async fn settle_key(stack: &Stack, snapshot: &mut Snapshot) -> Result<Option<Key>> {
    let keys = &stack.session.keys;
    if is_sealed(snapshot) {
        stack.unseal(snapshot).await?;
        return keys.of_snapshot(snapshot).await.map(Some);
    }
    let provider = snapshot.secrets_provider.as_ref();
    let from_cloud = provider.is_some_and(|provider| provider.kind == "service");
    if !from_cloud && !has_open_secrets(snapshot) {
        return Ok(None);
    }
    let key = if stack.has_file() {
        stack.key(&mut stack.file()?).await?
    } else if let Some(key) = stack.stored_key().await? {
        key
    } else {
        keys.create().await?
    };
    snapshot.secrets_provider = Some(key.manager.provider());
    Ok(Some(key))
}
