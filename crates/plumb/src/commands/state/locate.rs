//! Finds the resources that a command line names.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_state::{ResourceState, Snapshot};
use plumb_value::Urn;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::prompt;

pub const LIST_URNS: &str = "`plumb stack --show-urns` lists the URNs in the stack";

pub fn parse_urn(text: &str) -> std::result::Result<Urn, Diagnostic> {
    text.parse().map_err(|_| {
        Diagnostic::error(format!("\"{text}\" is not a valid resource URN")).with_hint(LIST_URNS)
    })
}

pub fn not_found(snapshot: &Snapshot, urn: &Urn) -> Diagnostic {
    let mut urns = snapshot.resources.iter().map(|state| &state.urn).filter(|other| *other != urn);
    let name = plumb_diag::nearest(urn.name(), urns.clone().map(Urn::name));
    let hint = match urns.find(|other| Some(other.name()) == name) {
        Some(nearest) => format!("did you mean '{nearest}'?"),
        None => LIST_URNS.into(),
    };
    Diagnostic::error(format!("No such resource \"{urn}\" exists in the current state"))
        .with_hint(hint)
}

/// Fails before anything is locked if the argument is missing and nobody can be asked for it.
pub fn require_argument(context: &Context, given: bool, what: &str) -> Result {
    if given || context.interactive() {
        return Ok(());
    }
    Err(Error::new(format!("Must supply {what} unless plumb is run interactively")))
}

/// The named URNs, all of which some entry has that `eligible` accepts. With none, the user picks one.
pub fn urns(
    context: &Context,
    snapshot: &Snapshot,
    named: &[String],
    eligible: impl Fn(&ResourceState) -> bool,
) -> Result<BTreeSet<Urn>> {
    let candidates =
        || snapshot.resources.iter().filter(|state| eligible(state)).map(|state| &state.urn);
    if named.is_empty() {
        let all: Vec<&Urn> = candidates().collect();
        if all.is_empty() {
            return Err(Error::new("the stack has no resources"));
        }
        let labels: Vec<&str> = all.iter().map(|urn| urn.as_str()).collect();
        return Ok([all[prompt::select(context, "Select a resource", &labels, 0)?].clone()].into());
    }
    let known: BTreeSet<&Urn> = candidates().collect();
    let find = |text: &String| {
        parse_urn(text).and_then(|urn| {
            if known.contains(&urn) { Ok(urn) } else { Err(not_found(snapshot, &urn)) }
        })
    };
    let errors: Diagnostics = named.iter().filter_map(|text| find(text).err()).collect();
    if errors.is_empty() { Ok(named.iter().flat_map(find).collect()) } else { Err(errors.into()) }
}

/// Picks one of the entries that share a URN, as a resource and its replaced predecessors do.
pub fn one_of(context: &Context, entries: &[(usize, &Arc<ResourceState>)]) -> Result<usize> {
    if let [(position, _)] = entries {
        return Ok(*position);
    }
    let label = |(_, state): &(usize, &Arc<ResourceState>)| {
        let protected = if state.protect { " (Protected)" } else { "" };
        let replaced = if state.delete { " (Pending Deletion)" } else { "" };
        format!("{:?}{protected}{replaced}", state.id.as_deref().unwrap_or_default())
    };
    let labels: Vec<String> = entries.iter().map(label).collect();
    if !context.interactive() {
        let message = format!(
            "Resource URN ambiguously referred to multiple resources:\n  {}",
            labels.join("\n  ")
        );
        return Err(Error::new(message)
            .with_hint("run this on a terminal to choose one, or use `plumb state edit`"));
    }
    Ok(entries[prompt::select(context, "Several resources have this URN; select one", &labels, 0)?]
        .0)
}
