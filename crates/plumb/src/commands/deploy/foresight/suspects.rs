//! Which deletes may only be resources that have moved into an `apply` of a new resource.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use plumb_model::Step;
use plumb_state::Snapshot;
use plumb_value::Urn;

use super::deferred::{Deferred, Source, Trace};
use crate::commands::many::read_sources;

const CAVEAT: &str = "or declared in an `apply` that waits for a new resource";

/// A folder that cannot be read whole proves nothing, and so has no sources.
pub fn sources_in(folder: &Path) -> Vec<Source> {
    let mut sources = Vec::new();
    let read = read_sources(folder, |path, text| {
        sources.push(Source { text, is_python: path.extension().is_some_and(|end| end == "py") });
    });
    read.map_or_else(|_| Vec::new(), |()| sources)
}

/// Returns the deletes that a callback seems to declare, and notes the doubt on those that one could.
/// `deletes` has dependents first. `is_code` says that the program itself has callbacks, and not only
/// its components.
pub fn weigh(
    deletes: &mut [Arc<Step>],
    stored: &Snapshot,
    sources: &[Source],
    is_code: bool,
) -> BTreeSet<Urn> {
    let deferred = Deferred::read(sources);
    let components = stored.resources.iter().filter(|state| !state.custom);
    let unread: BTreeSet<&Urn> = (components.map(|state| &state.urn))
        .filter(|urn| !urn.is_root_stack() && !deferred.defines(urn))
        .collect();
    let (mut traces, mut providers) = (BTreeMap::<Urn, Trace>::new(), Vec::new());
    for step in deletes.iter_mut().rev() {
        let Some(old) = step.old.clone().filter(|old| !old.delete) else { continue };
        let parent = old.parent.as_ref();
        let is_in_unread_code =
            (is_code && sources.is_empty()) || parent.is_some_and(|parent| unread.contains(parent));
        let floor = if is_in_unread_code { Trace::Type } else { Trace::None };
        let inherited = parent.and_then(|parent| traces.get(parent).copied());
        let trace = inherited.unwrap_or_else(|| deferred.trace_of(&old.urn).max(floor));
        traces.insert(old.urn.clone(), trace);
        match trace {
            Trace::Name => {
                providers.extend(old.provider.iter().map(|provider| provider.urn.clone()))
            }
            Trace::Type => {
                let entries = Arc::make_mut(step).reasons.iter_mut();
                entries.for_each(|entry| entry.note = Some(CAVEAT.to_owned()));
            }
            Trace::None => {}
        }
    }
    traces.retain(|_, trace| *trace == Trace::Name);
    traces.into_keys().chain(providers).collect()
}
