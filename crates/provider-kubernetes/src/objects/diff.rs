//! The plan for one object.

use std::collections::BTreeMap;

use plumb_model::{Diff, DiffKind, DiffRequest, PropertyDiff, ProviderResult};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use super::compare::{Change, Grounds};
use super::identity::{Address, Class, NAME, NAMESPACE, is_switched_on};
use super::remote::{Apply, Remote};
use super::stored::Notes;
use super::{immutable, ownership, spelling};
use crate::Kubernetes;
use crate::cluster::{ApiError, Cause};
use crate::readiness::{Progress, progress};
use crate::replies::diff_of;
use crate::tree::{self, is_unknown, path_of, text_at};

pub(super) async fn diff(provider: &Kubernetes, request: &DiffRequest) -> ProviderResult<Diff> {
    let DiffRequest { urn, id, old_inputs, old_outputs: live, inputs, ignore_changes } = request;
    let class = Class::of(urn, inputs)?;
    let (address, notes) =
        (Address::from_id(class.clone(), id)?, Notes::stored(class, old_inputs, live));
    // A refresh asks about the inputs that another provider stored.
    let mut wanted = PropertyMap::clone(inputs);
    spelling::normalize(&notes.class, &mut wanted);
    let mut changes = notes.changes(&wanted, live);
    changes.retain(|change| {
        !ignore_changes.iter().any(|path| path.contains(&change.path))
            && !is_known_spelling(change, &notes, &wanted, old_inputs, live)
    });
    let moves = [NAME, NAMESPACE].map(path_of);
    let is_moved = changes.iter().any(|it| {
        it.grounds != Grounds::Exposed && moves.iter().any(|path| it.path.contains(path))
    });
    if !is_moved && changes.iter().any(is_doubtful) {
        let rehearsed = rehearse(provider, &address, &notes, &wanted).await;
        let rehearsed = rehearsed.map_err(|error| error.doing(format!("compare {address}")))?;
        let again = rehearsed
            .map(|object| notes.changes_as_owned(&wanted, &object, live))
            .unwrap_or_default();
        let again: BTreeMap<_, _> =
            again.into_iter().map(|it| (it.path, it.found.unwrap_or_default())).collect();
        let recurs = |it: &Change| {
            again
                .get(&it.path)
                .is_some_and(|found| found.equivalent(it.found.as_ref().unwrap_or(&Value::Null)))
        };
        changes.retain(|change| !(is_doubtful(change) && recurs(change)));
    }
    let mut detailed = detail(provider, &notes.class, &changes, &wanted, live);
    if is_switched_on(&wanted, "replaceUnready")
        && notes.class.is("batch", "Job")
        && is_unready(provider, &address).await?
    {
        let path = path_of(&["metadata", "annotations", "pulumi.com/replaceUnready"]);
        detailed.insert(
            path,
            PropertyDiff { kind: DiffKind::Update, replace: true, input_diff: false },
        );
    }
    let delete_before_replace =
        !is_moved && !is_switched_on(&wanted, "autonamed") && text_at(&wanted, NAME).is_some();
    Ok(Diff { delete_before_replace, ..diff_of(detailed) })
}

fn is_doubtful(change: &Change) -> bool {
    matches!(change.grounds, Grounds::Spelling { .. } | Grounds::Stray)
}

/// Whether an earlier plan has already found this spelling to be no change. What a plain create
/// left out has no owner, so it cannot be told by that.
pub(super) fn is_known_spelling(
    change: &Change,
    notes: &Notes,
    wanted: &PropertyMap,
    recorded: &PropertyMap,
    live: &PropertyMap,
) -> bool {
    let Grounds::Spelling { was_applied } = change.grounds else { return false };
    let has_applied =
        || ownership::entries(live).any(|entry| (entry.0, entry.1) == (&notes.manager, "Apply"));
    let declared = change.path.get(wanted).zip(change.path.get(recorded));
    declared.is_some_and(|(now, before)| now.equivalent(&before)) && !(was_applied && has_applied())
}

/// What the server would make of the manifest, if it can be asked.
async fn rehearse(
    provider: &Kubernetes,
    address: &Address,
    notes: &Notes,
    wanted: &PropertyMap,
) -> Result<Option<PropertyMap>, ApiError> {
    let mut known = Value::Object(wanted.clone());
    drop_unknowns(&mut known);
    let Value::Object(known) = known else { return Ok(None) };
    let how = Apply { managers: notes.managers(), is_forced: true, is_dry_run: true };
    let rehearsal = async {
        let Some(remote) = Remote::locate(provider, address).await? else { return Ok(None) };
        Ok(Some(spelling::from_wire(&remote.apply(known, how).await?.body)))
    };
    match rehearsal.await {
        Err(ApiError { cause: Cause::Unreachable | Cause::Answer(400..500), .. }) => Ok(None),
        Err(error) if super::preview::is_rejection(&error) => Ok(None),
        outcome => outcome,
    }
}

fn drop_unknowns(value: &mut Value) {
    match tree::unveiled(value) {
        Value::Object(map) => map.retain(|_, item| !is_unknown(item)),
        Value::Array(items) => items.retain(|item| !is_unknown(item)),
        _ => return,
    }
    value.for_each_child_mut(drop_unknowns);
}

fn detail(
    provider: &Kubernetes,
    class: &Class,
    changes: &[Change],
    wanted: &PropertyMap,
    live: &PropertyMap,
) -> BTreeMap<PropertyPath, PropertyDiff> {
    let mut detailed = BTreeMap::new();
    let fixed = if changes.is_empty() {
        Vec::new()
    } else {
        immutable::paths(class, live, &provider.settings)
    };
    for Change { path, kind, grounds, .. } in changes {
        let is_within = || fixed.iter().any(|fixed| fixed.contains(path));
        let is_around = || fixed.iter().any(|fixed| path.contains(fixed));
        let replace = match grounds {
            Grounds::Exposed => false,
            // An unknown `spec` seldom changes the selector in it, but unknown metadata may rename.
            Grounds::Unknown => is_within() || path.0 == [Segment::Key("metadata".into())],
            _ => is_within() || is_around(),
        };
        // The keys inside a secret are secret too.
        let is_secret = |end: &usize| {
            let above = PropertyPath(path.0[..*end].to_vec());
            [wanted, live].iter().any(|side| is_secret_at(side, &above))
        };
        let (path, kind) = match (1..path.0.len()).find(is_secret) {
            Some(end) => (PropertyPath(path.0[..end].to_vec()), DiffKind::Update),
            None => (path.clone(), *kind),
        };
        detailed
            .entry(path)
            .or_insert(PropertyDiff { kind, replace, input_diff: false })
            .replace |= replace;
    }
    detailed
}

fn is_secret_at(root: &PropertyMap, path: &PropertyPath) -> bool {
    let top = path.root_key().and_then(|key| root.get(key));
    top.and_then(|top| path.0[1..].iter().try_fold(top, |value, step| step.child_of(value)))
        .is_some_and(Value::is_secret)
}

async fn is_unready(provider: &Kubernetes, address: &Address) -> Result<bool, ApiError> {
    match Remote::find(provider, address).await {
        Ok(found) => Ok(found.is_some_and(|(_, live)| progress(&live) != Progress::Ready)),
        Err(error) if error.is_unreachable() => Ok(false),
        Err(error) => Err(error.doing(format!("read {address}"))),
    }
}
