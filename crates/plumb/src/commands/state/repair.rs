//! `state repair`: sorts entries, drops dangling links, and gets past a damaged journal.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_state::{IntegrityError, Ledger, Link, Snapshot};
use plumb_store::{StackWriter, integrity_errors};
use plumb_value::Urn;

use super::EditArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;
use crate::session::Stack;

pub async fn run(context: &Context, args: EditArgs) -> Result {
    let stack = args.stack(context).await?;
    let outcome =
        stack.locked(async |writer| repair(context, &stack, writer, args.approved()).await).await?;
    context.outln(outcome);
    Ok(())
}

async fn repair(
    context: &Context,
    stack: &Stack,
    writer: &StackWriter,
    approved: bool,
) -> Result<&'static str> {
    let (document, damage) = writer.salvage().await?;
    context.report_all(&writer.take_notices());
    if damage.is_none() && integrity_errors(&document).is_empty() {
        return Ok("The snapshot is already valid; skipping repair");
    }
    let repaired = mend(&document.snapshot);
    if let Err(errors) = plumb_state::verify(&repaired) {
        let list: String = errors.iter().map(|error| format!("\n  {error}")).collect();
        return Err(Error::new(format!("Failed to repair the snapshot automatically:{list}"))
            .with_hint("mend it with `plumb state edit`, or edit `plumb stack export` and pass that to `plumb stack import`"));
    }
    context.outln("The repair does the following:");
    if let Some(damage) = damage {
        context.outln(format!(
            "  - keeps the journal's entries up to its damage, and sets it aside ({})",
            damage.message
        ));
    }
    if document.manifest.is_some_and(|manifest| !manifest.magic_matches()) {
        context.outln("  - writes a new manifest");
    }
    context.out(describe(&document.snapshot, &repaired));
    if !approved && !prompt::confirm(context, super::QUESTION)? {
        return Ok("Confirmation denied, not proceeding with state repair");
    }
    let sealer = super::sealer(stack, &repaired).await?;
    writer.save(&repaired, sealer).await?;
    Ok("State repaired successfully")
}

/// An orphan keeps its URN, so that the program finds it again. A missing provider is never
/// dropped: the resource would pass to the default one, which may manage another account.
fn mend(broken: &Snapshot) -> Snapshot {
    let present: BTreeSet<&Urn> = broken.resources.iter().map(|state| &state.urn).collect();
    let is_sound = |link, urn: &Urn| link == Link::Provider || present.contains(urn);
    let mut snapshot = broken.clone();
    for state in &mut snapshot.resources {
        if !state.links().all(|(link, urn)| is_sound(link, urn)) {
            Arc::make_mut(state).relink(|link, urn| is_sound(link, urn).then(|| urn.clone()));
        }
    }
    Ledger::new(snapshot).snapshot()
}

fn describe(broken: &Snapshot, repaired: &Snapshot) -> String {
    let (before, after) = (links(broken), links(repaired));
    let errors = plumb_state::verify(broken).err().unwrap_or_default();
    let moved = errors.iter().filter_map(|error| match error {
        IntegrityError::OutOfOrder { resource, link, target } => Some((resource, *link, target)),
        IntegrityError::UnknownProvider { resource, provider } => {
            Some((resource, Link::Provider, &provider.urn))
        }
        _ => None,
    });
    let moves = (moved.filter(|link| after.contains(link))).map(|(resource, link, target)| {
        format!("  - puts {resource} after its {} {target}\n", link.noun())
    });
    let drops = (before.difference(&after)).map(|(resource, link, target)| {
        format!("  - removes from {resource} its {} {target}\n", link.noun())
    });
    moves.chain(drops).collect()
}

fn links(snapshot: &Snapshot) -> BTreeSet<(&Urn, Link, &Urn)> {
    let resources = snapshot.resources.iter();
    resources
        .flat_map(|state| state.links().map(|(link, target)| (&state.urn, link, target)))
        .collect()
}
