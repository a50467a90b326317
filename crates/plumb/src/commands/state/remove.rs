//! `state delete`: forgets resources, and leaves the real objects alone.

use std::collections::{BTreeMap, BTreeSet};

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_state::{Change, EntryId, JournalEntry, Ledger, Link, OperationKind, Snapshot};
use plumb_value::Urn;

use super::{EditArgs, locate};
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The resources, each by its URN in single quotes
    #[arg(value_name = "RESOURCE_URN")]
    urns: Vec<String>,
    /// Every resource of the stack
    #[arg(long)]
    all: bool,
    /// Protected resources too
    #[arg(long)]
    force: bool,
    /// Also the resources that depend on these
    #[arg(long)]
    target_dependents: bool,
    #[command(flatten)]
    edit: EditArgs,
}

/// By the position of each chosen entry, the others that cannot stay without it.
type Dependents = BTreeMap<usize, Vec<usize>>;

pub async fn run(context: &Context, args: Args) -> Result {
    if args.all && !args.urns.is_empty() {
        return Err(Error::new("cannot specify a resource URN when deleting all resources"));
    }
    locate::require_argument(context, args.all || !args.urns.is_empty(), "<resource URN>")?;
    let stack = args.edit.stack(context).await?;
    let count = stack
        .edit(async |snapshot| {
            let chosen = choose(context, snapshot, &args)?;
            let dependents = dependents(snapshot, &chosen);
            let condemned = chosen.iter().chain(dependents.values().flatten()).copied().collect();
            let refusals = match args.target_dependents {
                true => check_protection(snapshot, &condemned, args.force),
                false => check_protection(snapshot, &chosen, args.force)
                    .into_iter()
                    .chain(stranded(snapshot, &dependents))
                    .collect(),
            };
            if refusals.has_errors() {
                return Err(refusals
                    .into_iter()
                    .filter(Diagnostic::is_error)
                    .collect::<Diagnostics>()
                    .into());
            }
            context.report_all(&refusals);
            args.edit.confirm(context)?;
            forget(snapshot, &condemned)?;
            Ok(chosen.len())
        })
        .await?;
    context.outln(match count {
        _ if args.all => "Resources deleted".into(),
        1 => "Resource deleted".into(),
        count => format!("{count} resources deleted"),
    });
    Ok(())
}

fn choose(context: &Context, snapshot: &Snapshot, args: &Args) -> Result<BTreeSet<usize>> {
    if args.all {
        return Ok((0..snapshot.resources.len()).collect());
    }
    let urns = locate::urns(context, snapshot, &args.urns, |_| true)?;
    let mut entries: BTreeMap<&Urn, Vec<_>> = BTreeMap::new();
    for (position, state) in
        snapshot.resources.iter().enumerate().filter(|(_, state)| urns.contains(&state.urn))
    {
        entries.entry(&state.urn).or_default().push((position, state));
    }
    entries.values().map(|entries| locate::one_of(context, entries)).collect()
}

/// A link is broken only if no earlier entry is left that answers to it.
fn dependents(snapshot: &Snapshot, chosen: &BTreeSet<usize>) -> Dependents {
    let mut dependents = Dependents::new();
    // By URN, and for providers also by URN and ID: the chosen entry that takes it away, if any.
    let mut fates: BTreeMap<(&Urn, Option<&str>), Option<usize>> = BTreeMap::new();
    for (position, state) in snapshot.resources.iter().enumerate() {
        let provider_id = state.provider.as_ref().map(|provider| &*provider.id);
        let taken_by =
            |(link, urn)| *fates.get(&(urn, provider_id.filter(|_| link == Link::Provider)))?;
        let cause = chosen.get(&position).copied().or_else(|| state.links().find_map(taken_by));
        if let Some(cause) = cause.filter(|cause| *cause != position) {
            dependents.entry(cause).or_default().push(position);
        }
        for id in [None, state.id.as_deref().filter(|_| state.type_token.is_provider())] {
            fates
                .entry((&state.urn, id))
                .and_modify(|fate| *fate = fate.and(cause))
                .or_insert(cause);
        }
    }
    dependents
}

fn stranded(snapshot: &Snapshot, dependents: &Dependents) -> Diagnostics {
    let urn = |position: &usize| &snapshot.resources[*position].urn;
    let refusal = |(cause, positions): (&usize, &Vec<usize>)| {
        let list: String =
            positions.iter().map(urn).map(|urn| format!("\n * {:?} ({urn})", urn.name())).collect();
        Diagnostic::error(format!(
            "{} can't be safely deleted because the following resources depend on it:{list}",
            urn(cause)
        ))
        .with_hint("delete those resources first or pass --target-dependents")
    };
    dependents.iter().map(refusal).collect()
}

fn check_protection(snapshot: &Snapshot, condemned: &BTreeSet<usize>, force: bool) -> Diagnostics {
    let protected = condemned
        .iter()
        .map(|position| &snapshot.resources[*position])
        .filter(|state| state.protect);
    let judge = |urn: &Urn| match force {
        true => Diagnostic::warning(format!(
            "deleting protected resource {urn} due to presence of --force"
        )),
        false => {
            Diagnostic::error(format!("{urn} can't be safely deleted because it is protected"))
                .with_hint("run this command with --force to force deletion")
        }
    };
    protected.map(|state| judge(&state.urn)).collect()
}

/// Removes the entries at these positions, and links to them. Their interrupted operations go too,
/// except creates: those may have made another object.
pub fn forget(snapshot: &mut Snapshot, positions: &BTreeSet<usize>) -> Result {
    let objects: BTreeSet<_> = positions
        .iter()
        .map(|position| &snapshot.resources[*position])
        .map(|state| (state.urn.clone(), state.id.clone()))
        .collect();
    snapshot.pending_operations.retain(|operation| {
        let object = (operation.resource.urn.clone(), operation.resource.id.clone());
        operation.kind == OperationKind::Creating || !objects.contains(&object)
    });
    let mut ledger = Ledger::new(std::mem::take(snapshot));
    let removals = positions.iter().map(|position| Change::Remove(EntryId(*position)));
    ledger
        .apply(&JournalEntry(removals.collect()))
        .map_err(|error| Error::new(error.to_string()))?;
    *snapshot = ledger.snapshot();
    Ok(())
}
