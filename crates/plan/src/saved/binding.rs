//! Holds the steps of a run against a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{Cause, HookBindings, PlannedStep, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, PropertyPath, Urn, Value};

use super::outputs::changed_outputs;
use super::values::departures;
use super::{changed_paths, is_free, writes_inputs};

const HINT: &str = "preview again, and review the new plan";

/// More fields than this would bury the message.
const MAX_NAMED_FIELDS: usize = 5;

/// A plan, and how much of it one run has been through.
pub(crate) struct Binding {
    planned: BTreeMap<Urn, Vec<PlannedStep>>,
    taken: BTreeMap<Urn, BTreeSet<StepOp>>,
    /// The program's inputs, before the provider's check.
    declared: BTreeMap<Urn, Arc<PropertyMap>>,
    preview: bool,
}

impl Binding {
    pub fn new(steps: &[PlannedStep], preview: bool) -> Self {
        let mut planned = BTreeMap::<_, Vec<_>>::new();
        for step in steps {
            planned.entry(step.urn.clone()).or_default().push(step.clone());
        }
        Binding { planned, taken: BTreeMap::new(), declared: BTreeMap::new(), preview }
    }

    /// Lets work on a resource begin if the plan has it, with these options.
    pub fn declare(&mut self, new: &ResourceState) -> Result<(), Diagnostic> {
        let Some(steps) = self.planned.get(&new.urn) else {
            return Err(departure(
                &new.urn,
                "it is in the program, and the plan has no step for it",
            ));
        };
        let planned = steps.iter().rev().find(|step| step.goal.is_some());
        if let Some(option) = planned.and_then(|planned| changed_option(planned, new)) {
            return Err(departure(&new.urn, &format!("its option `{option}` is not as planned")));
        }
        self.declared.insert(new.urn.clone(), Arc::clone(&new.inputs));
        Ok(())
    }

    /// Lets a step start if the plan has it.
    pub fn admit(&mut self, step: &Step) -> Result<(), Diagnostic> {
        if !is_free(step) && !self.restores_lost_object(step) {
            self.compare(step).map_err(|cause| departure(&step.urn, &cause))?;
        }
        self.note(step);
        Ok(())
    }

    /// Lets the stack have these outputs if the plan does. `entries` are those of the state by now.
    pub fn admit_outputs(
        &self,
        stack: &Urn,
        outputs: &PropertyMap,
        entries: &[&ResourceState],
    ) -> Result<(), Diagnostic> {
        let steps = self.planned.get(stack).into_iter().flatten();
        let goal = steps.filter(|step| step.has_full_goal).find_map(|step| step.goal.as_deref());
        let Some(goal) = goal else { return Ok(()) };
        let was_open = |state: &&ResourceState| {
            let mut steps = self.planned.get(&state.urn).into_iter().flatten();
            !self.preview
                && state.custom
                && steps.any(|step| step.tentative || writes_inputs(step.op))
        };
        let paths =
            changed_outputs(&goal.outputs, outputs, entries.iter().copied().filter(was_open));
        refuse_paths(&paths, |paths| format!("its outputs would differ in {paths}"))
            .map_err(|cause| departure(stack, &cause))
    }

    pub fn note(&mut self, step: &Step) {
        if step.op != StepOp::Refresh {
            self.taken.entry(step.urn.clone()).or_default().insert(step.op);
        }
    }

    /// The planned steps that have not come. Deletes count only once they have had their turn.
    pub fn missing(&self, with_deletes: bool) -> Vec<Diagnostic> {
        let is_missing = |step: &&PlannedStep| match self.taken.get(&step.urn) {
            _ if step.is_unseen() || (step.goal.is_none() && !with_deletes) => false,
            Some(taken) => !step.tentative && !taken.contains(&step.op),
            None => true,
        };
        let describe = |step: &PlannedStep| match step.goal {
            Some(_) => format!("it was to be {}, and the program lacks it", participle(step.op)),
            None => format!("it was to be {}, and was not", participle(step.op)),
        };
        let missing = self.planned.values().filter_map(|steps| steps.iter().find(is_missing));
        missing.map(|step| departure(&step.urn, &describe(step))).collect()
    }

    /// An object that this run made, and then lost to a delete, is made again.
    fn restores_lost_object(&self, step: &Step) -> bool {
        let was_made = |taken: &BTreeSet<StepOp>| {
            taken.contains(&StepOp::Create) || taken.contains(&StepOp::CreateReplacement)
        };
        step.op == StepOp::CreateReplacement
            && step.cause == Some(Cause::Unfinished)
            && self.taken.get(&step.urn).is_some_and(was_made)
    }

    fn compare(&self, step: &Step) -> Result<(), String> {
        let steps = self.planned.get(&step.urn).map_or(&[][..], Vec::as_slice);
        let exact = steps.iter().find(|planned| planned.op == step.op);
        let other = || steps.iter().find(|planned| may_become(planned, step.op));
        let now = participle(step.op);
        let Some(planned) = exact.or_else(other) else {
            return match steps.iter().min_by_key(|planned| planned.op) {
                None => Err(format!("it would be {now}, and the plan has no step for it")),
                Some(unseen) if unseen.is_unseen() => {
                    // This preview sees no more of it than that one did.
                    let is_unseen = self.preview && step.new.is_none();
                    let cause = format!("it would be {now}, which the preview could not foresee");
                    if is_unseen { Ok(()) } else { Err(cause) }
                }
                Some(other) => {
                    Err(format!("it would be {now}, and was to be {}", participle(other.op)))
                }
            };
        };
        if step.op == StepOp::Replace && step.diff.delete_before_replace != planned.deletes_first {
            let first = if planned.deletes_first { "create" } else { "delete" };
            return Err(format!("its replacement would now {first} first"));
        }
        let Some((goal, new)) = planned.goal.as_deref().zip(step.new.as_deref()) else {
            return Ok(());
        };
        if goal.import_id.is_some() && goal.import_id != new.import_id {
            return Err("another object would be imported".to_owned());
        }
        if writes_inputs(planned.op) || writes_inputs(step.op) {
            let declared = self.declared.get(&step.urn).map(Arc::as_ref);
            let paths = changed_inputs(planned, goal, step, new, declared);
            refuse_paths(&paths, |paths| format!("{paths} would not get the planned value"))?;
        }
        refuse_paths(&further_changes(planned, step), |paths| format!("{paths} would change too"))
    }
}

fn departure(urn: &Urn, cause: &str) -> Diagnostic {
    Diagnostic::error(format!("`{}` departs from the plan: {cause}", urn.name()))
        .on(urn)
        .with_hint(HINT)
}

/// A tentative step may do less than planned. One whose provider saw no change in an unknown was
/// shown as one that may change, and has its inputs in the plan.
fn may_become(planned: &PlannedStep, op: StepOp) -> bool {
    use StepOp::{Replace, Same, Update};
    let has_inputs = planned.goal.as_ref().is_some_and(|goal| !goal.inputs.is_empty());
    match (planned.op, op) {
        (Replace, Update | Same) | (Update, Same) => planned.tentative,
        (Same, Update) => planned.tentative && has_inputs,
        _ => false,
    }
}

fn changed_option(step: &PlannedStep, new: &ResourceState) -> Option<&'static str> {
    let goal = step.goal.as_deref()?;
    let [planned, actual] =
        [goal, new].map(|state| state.provider.as_ref().map(|provider| &provider.urn));
    let options = [
        ("provider", planned == actual),
        ("parent", goal.parent == new.parent),
        ("protect", goal.protect == new.protect),
        ("retainOnDelete", goal.retain_on_delete == new.retain_on_delete),
        ("deletedWith", goal.deleted_with == new.deleted_with),
        ("replaceWith", goal.replace_with == new.replace_with),
        ("ignoreChanges", goal.ignore_changes == new.ignore_changes),
        ("get", goal.external == new.external),
        (
            "additionalSecretOutputs",
            goal.additional_secret_outputs == new.additional_secret_outputs,
        ),
        ("customTimeouts", !step.has_full_goal || goal.custom_timeouts == new.custom_timeouts),
        ("hooks", !step.has_full_goal || HookBindings::of(goal) == HookBindings::of(new)),
    ];
    options.into_iter().find(|(_, is_same)| !is_same).map(|(name, _)| name)
}

fn changed_inputs(
    planned: &PlannedStep,
    goal: &ResourceState,
    step: &Step,
    new: &ResourceState,
    declared: Option<&PropertyMap>,
) -> Vec<PropertyPath> {
    let actual = declared.filter(|_| planned.unchecked).unwrap_or(&new.inputs);
    let mut paths = departures(&goal.inputs, actual);
    let ignored = crate::replace::parse_paths(&new.ignore_changes);
    let is_ignored = |path: &PropertyPath| ignored.iter().any(|ignored| ignored.contains(path));
    let is_declared =
        |path: &PropertyPath| declared.is_none_or(|inputs| path.get(inputs).is_some());
    if planned.unchecked && step.op != StepOp::Create {
        paths.retain(|path| !is_ignored(path));
    }
    // A replacement that is not needed after all keeps its automatic name and its ignored values.
    if let Some(old) = step.old.as_ref().filter(|_| planned.op != step.op) {
        let at = |path: &PropertyPath, inputs| path.get(inputs).unwrap_or(Value::Null);
        paths.retain(|path| {
            (is_declared(path) && !is_ignored(path))
                || !at(path, &old.inputs).equivalent(&at(path, &new.inputs))
        });
    }
    paths
}

/// Fields that the reviewer did not see change, such as one that was edited remotely since.
fn further_changes(planned: &PlannedStep, step: &Step) -> Vec<PropertyPath> {
    if planned.tentative || planned.changes.is_empty() {
        return Vec::new();
    }
    let reviewed: BTreeSet<&[_]> = planned.changes.iter().map(|path| &path.0[..]).collect();
    let mut paths = changed_paths(step);
    paths.retain(|path| !(0..=path.0.len()).any(|end| reviewed.contains(&path.0[..end])));
    paths
}

fn refuse_paths(paths: &[PropertyPath], cause: impl Fn(String) -> String) -> Result<(), String> {
    let mut names: Vec<String> =
        paths.iter().take(MAX_NAMED_FIELDS).map(|path| format!("`{path}`")).collect();
    if paths.len() > names.len() {
        names.push(format!("{} more", paths.len() - names.len()));
    }
    if names.is_empty() { Ok(()) } else { Err(cause(names.join(", "))) }
}

fn participle(op: StepOp) -> &'static str {
    use StepOp::*;
    match op {
        Same => "left as it is",
        Create => "created",
        Update => "updated",
        Delete | DeleteReplaced => "deleted",
        Replace | CreateReplacement => "replaced",
        Read | ReadReplacement | Refresh => "read",
        Discard | DiscardReplaced | RemovePendingReplace => "forgotten",
        Import | ImportReplacement => "imported",
    }
}
