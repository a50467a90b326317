//! A plan that was reviewed, and the test of whether a later run keeps to it.

mod binding;
mod outputs;
mod values;

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_model::{Cause, HookBindings, PlannedStep, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, PropertyPath, Value};

pub(crate) use self::binding::Binding;

/// What binds in the steps of a preview, which come in the order of their starts.
pub fn planned_steps<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<PlannedStep> {
    let (mut unconfigured, mut tentative) = (BTreeSet::new(), BTreeSet::new());
    let mut all = Vec::new();
    for step in steps.filter(|step| !is_free(step)) {
        let new = step.new.as_deref();
        let has_unknowns = new.is_some_and(|new| {
            new.inputs.values().chain([&new.replacement_trigger]).any(Value::contains_unknowns)
        });
        if has_unknowns && step.urn.is_provider() {
            unconfigured.insert(&step.urn);
        }
        let provider = new.filter(|new| new.custom).and_then(|new| new.provider.as_ref());
        let mut planned = PlannedStep::new(step.op, step.urn.clone());
        planned.unchecked = provider.is_some_and(|provider| unconfigured.contains(&provider.urn));
        let has_unsure_cause = match &step.cause {
            Some(Cause::DependencyReplaced(leader)) => tentative.contains(leader),
            // What became of an interrupted operation shows only when it is taken up.
            cause => *cause == Some(Cause::Unfinished),
        };
        if has_unknowns || planned.unchecked || has_unsure_cause {
            tentative.insert(&step.urn);
        }
        planned.goal = new.map(|new| Arc::new(goal_of(step.op, new, has_unknowns)));
        planned.has_full_goal = true;
        planned.changes = changed_paths(step);
        planned.deletes_first = step.op == StepOp::Replace && step.diff.delete_before_replace;
        all.push(planned);
    }
    // A dependent is deleted before the steps that show how sure that is.
    all.iter_mut().for_each(|step| step.tentative = tentative.contains(&step.urn));
    all
}

/// Steps that neither change an object nor give one up need no review.
fn is_free(step: &Step) -> bool {
    match step.op {
        StepOp::Refresh | StepOp::RemovePendingReplace | StepOp::Discard => true,
        StepOp::Read => step.old.as_ref().is_none_or(|old| old.external),
        _ => false,
    }
}

fn writes_inputs(op: StepOp) -> bool {
    !matches!(op, StepOp::Same | StepOp::Read | StepOp::ReadReplacement)
}

fn goal_of(op: StepOp, new: &ResourceState, has_unknowns: bool) -> ResourceState {
    let binds_inputs = writes_inputs(op) || (op == StepOp::Same && has_unknowns);
    let mut goal = ResourceState {
        inputs: if binds_inputs { Arc::clone(&new.inputs) } else { Arc::default() },
        outputs: if new.urn.is_root_stack() { Arc::clone(&new.outputs) } else { Arc::default() },
        custom_timeouts: new.custom_timeouts,
        parent: new.parent.clone(),
        provider: new.provider.clone(),
        external: new.external,
        protect: new.protect,
        retain_on_delete: new.retain_on_delete,
        deleted_with: new.deleted_with.clone(),
        replace_with: new.replace_with.clone(),
        import_id: (new.import_id.clone())
            .filter(|_| matches!(op, StepOp::Import | StepOp::ImportReplacement)),
        ignore_changes: new.ignore_changes.clone(),
        additional_secret_outputs: new.additional_secret_outputs.clone(),
        ..ResourceState::new(new.urn.clone(), new.type_token.clone(), new.custom)
    };
    HookBindings::of(new).store_in(&mut goal);
    goal
}

/// A property that holds a secret is named whole, since the keys inside one are secret too.
fn changed_paths(step: &Step) -> Vec<PropertyPath> {
    let Some((old, new)) = step.old.as_ref().zip(step.new.as_ref()) else { return Vec::new() };
    if step.op != StepOp::Update {
        return Vec::new();
    }
    let sides: [&PropertyMap; 3] = [&old.inputs, &old.outputs, &new.inputs];
    let is_secret =
        |key: &str| sides.iter().any(|side| side.get(key).is_some_and(Value::contains_secrets));
    let paths: BTreeSet<PropertyPath> = match &step.diff.detailed {
        Some(detailed) if !detailed.is_empty() => (detailed.keys())
            .map(|path| {
                path.root_key()
                    .filter(|key| is_secret(key))
                    .map_or_else(|| path.clone(), PropertyPath::key)
            })
            .collect(),
        _ => step.diff.changed_keys.iter().map(PropertyPath::key).collect(),
    };
    paths.into_iter().collect()
}
