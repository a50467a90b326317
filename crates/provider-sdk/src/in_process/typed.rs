//! A typed resource's records and plans as the engine's objects and diffs.

use std::collections::BTreeSet;

use plumb_model::{
    Aftermath, Diff, DiffKind, DiffRequest, Partial, PropertyDiff, ProviderError, ProviderResult,
    ReadRequest, RemoteObject, set_delete_note,
};
use plumb_value::{PropertyMap, PropertyPath, Value};

use crate::lifecycle::{
    Change, Failure, Managed, Memory, Record, anticipated, input_view, marked, plain,
};
use crate::model::{Structure, into_map};
use crate::{Context, Error, Provider};

/// The hidden output that holds the [`Memory`].
const MEMORY_KEY: &str = "__plumbApplied";

pub(super) fn record(id: &str, outputs: &PropertyMap) -> Record {
    let mut state = into_map(plain(outputs));
    set_delete_note(&mut state, None);
    let memory = state.remove(MEMORY_KEY).and_then(|text| Memory::parse(text.as_str()?.as_bytes()));
    Record { id: id.to_owned(), state: state.into(), memory }
}

/// `sources` say what else is secret.
fn stored(root: &Structure, record: Record, sources: &[&PropertyMap]) -> RemoteObject {
    let mut outputs = marked(root, record.state, sources);
    if let Some(memory) = record.memory {
        let is_secret = root.has_field(&|field| field.secret && field.is_input())
            || sources.iter().flat_map(|map| map.values()).any(Value::contains_secrets);
        outputs.insert(MEMORY_KEY.into(), Value::from(memory.to_text()).secret_if(is_secret));
    }
    RemoteObject { id: Some(record.id), outputs, ..RemoteObject::default() }
}

pub(super) fn written(
    outcome: Result<Record, Failure>,
    root: &Structure,
    inputs: &PropertyMap,
) -> ProviderResult<RemoteObject> {
    let Failure { error, left } = match outcome {
        Ok(record) => return Ok(stored(root, record, &[inputs])),
        Err(failure) => failure,
    };
    let Some(left) = left else { return Err(error) };
    let partial = Partial {
        object: RemoteObject { inputs: Some(inputs.clone()), ..stored(root, *left, &[inputs]) },
        reasons: error.diagnostics.iter().map(|problem| problem.message.clone()).collect(),
        taint: false,
    };
    Err(ProviderError { aftermath: Aftermath::Partial(Box::new(partial)), ..error })
}

pub(super) fn previewed(root: &Structure, state: Value, inputs: &PropertyMap) -> RemoteObject {
    RemoteObject { outputs: marked(root, state, &[inputs]), ..RemoteObject::default() }
}

/// Where the service adds to the inputs, a field that they leave out is not known to stay empty.
pub(super) fn previewed_create<P>(managed: &Managed<P>, inputs: &PropertyMap) -> RemoteObject {
    let mut state = into_map(anticipated(managed.root, &plain(inputs)));
    if managed.description.expects_additions(inputs) {
        for field in managed.root.fields.iter().filter(|it| it.is_input() && !it.local && !it.once)
        {
            state.entry(field.name.to_owned()).or_insert(Value::Unknown);
        }
    }
    previewed(managed.root, state.into(), inputs)
}

/// The answer of a refresh, which is a partial failure if the provider called the object unhealthy.
pub(super) fn diagnosed(object: RemoteObject, cx: &Context) -> ProviderResult<RemoteObject> {
    let Some(reason) = cx.ailment.get().filter(|_| !cx.is_import) else { return Ok(object) };
    let partial = Partial { object, reasons: vec![reason.clone()], taint: false };
    Err(ProviderError {
        aftermath: Aftermath::Partial(Box::new(partial)),
        ..Error::new(reason).into()
    })
}

/// Takes out the paths by which plumb names held values in the new inputs alone. A typed resource
/// reads every ignored path that way; a raw one may look it up in the old state.
pub(super) fn take_held(ignored: &mut Vec<PropertyPath>) -> Vec<PropertyPath> {
    let is_held = |path: &mut PropertyPath| path.root_key() == Some(plumb_classify::HELD_KEY);
    let held = ignored.extract_if(.., is_held).filter(|path| path.0.len() > 1);
    held.map(|path| PropertyPath(path.0[1..].to_vec())).collect()
}

pub(super) fn diff_of(changes: &[Change]) -> Diff {
    let keys = |test: fn(&&Change) -> bool| {
        let keys = changes.iter().filter(test).filter_map(|change| change.path.root_key());
        keys.collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
    };
    let detail = |change: &Change| {
        let diff = PropertyDiff { kind: change.kind, replace: change.replaces, input_diff: false };
        (change.path.clone(), diff)
    };
    Diff {
        changed: Some(!changes.is_empty()),
        changed_keys: keys(|_| true),
        replace_keys: keys(|change| change.replaces),
        detailed: Some(changes.iter().map(detail).collect()),
        ..Diff::default()
    }
}

pub(super) fn diff<P: Provider>(
    managed: &Managed<P>,
    request: &DiffRequest,
    cx: &Context,
) -> ProviderResult<Diff> {
    let DiffRequest { id, inputs, old_outputs, ignore_changes, .. } = request;
    let planned = managed.plan(&record(id, old_outputs), &plain(inputs))?;
    let mut changes = planned.changes;
    changes.retain(|change| !ignore_changes.iter().any(|ignored| ignored.contains(&change.path)));
    if !changes.is_empty() {
        planned.warnings.iter().for_each(|warning| cx.warn(warning));
    }
    for change in &mut changes {
        // The keys inside a secret are secret too.
        let is_veiled = |length: &usize| {
            let above = PropertyPath(change.path.0[..*length].to_vec());
            [inputs, old_outputs]
                .iter()
                .any(|side| above.get(side).is_some_and(|it| it.is_secret()))
        };
        if let Some(length) = (1..change.path.0.len()).find(is_veiled) {
            change.path.0.truncate(length);
            change.kind = DiffKind::Update;
        }
    }
    // A value that has become secret must not stay readable in the outputs.
    for key in inputs.keys().filter(|key| inputs[*key].contains_secrets()) {
        let is_changed = changes.iter().any(|change| change.path.root_key() == Some(key));
        if !is_changed && old_outputs.get(key).is_some_and(|old| !old.contains_secrets()) {
            changes.push(Change {
                path: PropertyPath::key(key),
                kind: DiffKind::Update,
                replaces: false,
            });
        }
    }
    let replacing: Vec<Change> = changes.iter().filter(|change| change.replaces).cloned().collect();
    let delete_before_replace = planned.deletes_first || managed.keeps_identity(&replacing);
    Ok(Diff { delete_before_replace, ..diff_of(&changes) })
}

pub(super) async fn read<P: Provider>(
    managed: &Managed<'_, P>,
    request: &ReadRequest,
    cx: &Context,
) -> ProviderResult<Option<RemoteObject>> {
    let (root, sources) = (managed.root, [&*request.inputs, &*request.outputs]);
    let old = record(&request.id, &request.outputs);
    let (found, inputs) = if cx.is_import {
        let Some(imported) = managed.import(&old.id, &old.state, cx).await? else {
            return Ok(None);
        };
        (imported.0, marked(root, imported.1, &sources))
    } else {
        // After an interrupted create, the inputs are all that the state has.
        let state = if request.outputs.is_empty() { plain(&request.inputs) } else { old.state };
        let Some(found) = managed.read(Record { state, ..old }, cx).await? else { return Ok(None) };
        let declared = plain(&request.inputs);
        let actual = marked(root, input_view(root, &found.state, &declared), &sources);
        let mut inputs = PropertyMap::clone(&request.inputs);
        for change in managed.changes(&found, &declared) {
            let Some(key) = change.path.root_key() else { continue };
            match actual.get(key) {
                Some(value) => inputs.insert(key.to_owned(), value.clone()),
                None => inputs.remove(key),
            };
        }
        (found, inputs)
    };
    Ok(Some(RemoteObject { inputs: Some(inputs), ..stored(root, found, &sources) }))
}
