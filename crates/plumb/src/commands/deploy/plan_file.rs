//! The file of `preview --save-plan`. docs/plans.md describes it.

use std::path::Path;
use std::sync::Arc;

use plumb_checkpoint::{Document, Secrets};
use plumb_diag::{Diagnostic, SourceFile};
use plumb_limits::Limit;
use plumb_model::{PlannedStep, Selection, StepOp};
use plumb_state::{ResourceState, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result};

const VERSION: u64 = 1;
const HINT: &str = "write a plan with `plumb preview --save-plan`";

/// The steps that a plan can hold.
const OPS: [StepOp; 12] = {
    use StepOp::*;
    [
        Same,
        Create,
        Update,
        Delete,
        Replace,
        CreateReplacement,
        DeleteReplaced,
        Read,
        ReadReplacement,
        DiscardReplaced,
        Import,
        ImportReplacement,
    ]
};

/// A reviewed preview. Once read, its secrets are sealed.
#[derive(Clone)]
pub struct Plan {
    /// `project/stack`.
    pub stack: String,
    /// The digest of the state that it starts from.
    pub state: String,
    pub seed: [u8; 32],
    pub refresh: bool,
    pub selection: Selection,
    pub steps: Vec<PlannedStep>,
}

/// What tells a plan of ours from other files, and from later versions.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    plumb_plan: Option<u64>,
    resource_plans: Option<serde::de::IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Stored<'a> {
    plumb_plan: u64,
    /// Under the name `stack`, it would make the file pass for the oldest form of an empty state.
    #[serde(rename = "for")]
    stack: String,
    state: String,
    seed: String,
    refresh: bool,
    targets: Vec<String>,
    target_dependents: bool,
    excludes: Vec<String>,
    exclude_dependents: bool,
    replace: Vec<String>,
    /// The goals hold hooks, timeouts and the stack's outputs. The first plans of this version lack it.
    #[serde(default)]
    full_goals: bool,
    #[serde(borrow)]
    steps: Vec<StoredStep<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StoredStep<'a> {
    op: String,
    urn: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changes: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    deletes_first: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    tentative: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unchecked: bool,
    /// A resource as the state spells it.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    goal: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow)]
    deployment: Resources<'a>,
}

#[derive(Deserialize)]
struct Resources<'a> {
    #[serde(borrow, default)]
    resources: Vec<&'a RawValue>,
}

impl Plan {
    /// The goals of its steps, in order, in the form that keys seal and unseal.
    pub fn goals(&self) -> Snapshot {
        let resources = self.steps.iter().filter_map(|step| step.goal.clone()).collect();
        Snapshot { resources, ..Snapshot::default() }
    }

    pub fn set_goals(&mut self, goals: Snapshot) {
        let places = self.steps.iter_mut().filter_map(|step| step.goal.as_mut());
        places.zip(goals.resources).for_each(|(place, goal)| *place = goal);
    }

    pub fn encode(&self, secrets: Secrets) -> Result<Vec<u8>> {
        let unwritable = |error| Error::new(format!("cannot write the plan: {error}"));
        let document = Document { snapshot: self.goals(), ..Document::default() };
        let export = plumb_checkpoint::encode_export(&document, secrets)?;
        let export: Export = serde_json::from_str(&export).map_err(unwritable)?;
        let mut goals = export.deployment.resources.into_iter();
        let steps = self.steps.iter().map(|step| StoredStep {
            op: step.op.as_str().to_owned(),
            urn: step.urn.to_string(),
            changes: step.changes.iter().map(ToString::to_string).collect(),
            deletes_first: step.deletes_first,
            tentative: step.tentative,
            unchecked: step.unchecked,
            goal: step.goal.as_ref().and_then(|_| goals.next()),
        });
        let Selection { targets, target_dependents, excludes, exclude_dependents, replace } =
            self.selection.clone();
        let stored = Stored {
            plumb_plan: VERSION,
            stack: self.stack.clone(),
            state: self.state.clone(),
            seed: hex::encode(self.seed),
            refresh: self.refresh,
            targets,
            target_dependents,
            excludes,
            exclude_dependents,
            replace,
            full_goals: self.steps.iter().all(|step| step.has_full_goal),
            steps: steps.collect(),
        };
        let (mut text, indented) =
            (Vec::new(), serde_json::ser::PrettyFormatter::with_indent(b"    "));
        let mut writer = serde_json::Serializer::with_formatter(&mut text, indented);
        stored.serialize(&mut writer).map_err(unwritable)?;
        text.push(b'\n');
        Ok(text)
    }

    pub fn read(path: &Path) -> Result<Plan> {
        let name = path.display().to_string();
        let bytes = (Limit::STATE.read(path))
            .map_err(|error| Error::new(format!("--plan: {error}")).with_hint(HINT))?;
        let file = SourceFile::new(&name, plumb_diag::decode(&name, bytes)?.text);
        let refuse = |cause: &str| {
            Diagnostic::error(format!("cannot read the plan {name}: {cause}")).with_hint(HINT)
        };
        // The parser's words can quote a value, and so can the line.
        file.conceal(vec![0..usize::MAX; 1]);
        let damaged = |error: serde_json::Error| {
            let text = error.to_string();
            let cause = text.split(" at line ").next().filter(|cause| !cause.contains('"'));
            refuse(cause.unwrap_or("a value has the wrong type"))
                .at(file.span_at(error.line(), error.column()))
        };
        let label: Label = serde_json::from_str(file.text()).map_err(damaged)?;
        let refusal = match label.plumb_plan {
            Some(VERSION) => {
                let stored = serde_json::from_str(file.text()).map_err(damaged)?;
                return Plan::from_stored(stored).map_err(|(cause, culprit)| {
                    let offset = file.text().find(&culprit).unwrap_or_default();
                    refuse(&cause).at(file.span(offset..offset)).into()
                });
            }
            Some(other) => {
                refuse(&format!("it has version {other}, and this plumb reads {VERSION}"))
            }
            None if label.resource_plans.is_some() => refuse("Pulumi wrote it"),
            None => refuse("it is not a plan"),
        };
        Err(refusal.into())
    }

    fn from_stored(stored: Stored) -> std::result::Result<Plan, Fault> {
        let Stored { targets, target_dependents, excludes, exclude_dependents, replace, .. } =
            stored;
        let mut seed = [0; 32];
        hex::decode_to_slice(&stored.seed, &mut seed).map_err(|_| {
            ("`seed` is not 64 hexadecimal digits".to_owned(), "\"seed\"".to_owned())
        })?;
        Ok(Plan {
            stack: stored.stack,
            state: stored.state,
            seed,
            refresh: stored.refresh,
            selection: Selection {
                targets,
                target_dependents,
                excludes,
                exclude_dependents,
                replace,
            },
            steps: stored
                .steps
                .into_iter()
                .map(|step| read_step(step, stored.full_goals))
                .collect::<std::result::Result<_, _>>()?,
        })
    }
}

/// What is wrong, and the text to point at.
type Fault = (String, String);

fn read_step(stored: StoredStep, has_full_goal: bool) -> std::result::Result<PlannedStep, Fault> {
    let fault = |text: &str, what: &str| (format!("`{text}` is not {what}"), format!("\"{text}\""));
    let op = OPS.into_iter().find(|op| op.as_str() == stored.op);
    let op = op.ok_or_else(|| fault(&stored.op, "a step"))?;
    let mut step =
        PlannedStep::new(op, stored.urn.parse().map_err(|_| fault(&stored.urn, "a URN"))?);
    for path in &stored.changes {
        step.changes.push(path.parse().map_err(|_| fault(path, "a property path"))?);
    }
    step.deletes_first = stored.deletes_first;
    step.tentative = stored.tentative;
    step.unchecked = stored.unchecked;
    step.has_full_goal = has_full_goal;
    let bad_goal = |detail: &str| {
        let cause = format!("the `goal` of `{}` is missing or damaged{detail}", step.urn.name());
        (cause, format!("\"{}\"", stored.urn))
    };
    let goal = stored.goal.map_or(Ok(None), read_goal);
    let goal = goal.map_err(|cause| bad_goal(&format!(": {cause}")))?;
    step.goal = goal.filter(|goal| goal.urn == step.urn);
    // Without its goal, a step would admit any inputs.
    let is_delete = matches!(op, StepOp::Delete | StepOp::DeleteReplaced | StepOp::DiscardReplaced);
    if step.goal.is_none() && (stored.goal.is_some() || !(is_delete || op == StepOp::Same)) {
        return Err(bad_goal(""));
    }
    Ok(step)
}

fn read_goal(goal: &RawValue) -> std::result::Result<Option<Arc<ResourceState>>, String> {
    let export = format!(r#"{{"version":3,"deployment":{{"resources":[{goal}]}}}}"#);
    match plumb_checkpoint::decode("it", export.into_bytes()) {
        Ok(mut document) => Ok(document.snapshot.resources.pop()),
        Err(error) => Err(error.message.trim_start_matches("cannot read it: ").to_owned()),
    }
}
