//! What users see for a given series of events.

#![allow(clippy::unwrap_used)]

mod differences;
mod json;
mod progress;
mod reasons;
mod small_diffs;
mod tree;
mod waits;

use std::sync::Arc;
use std::time::Duration;

use plumb_display::{Conclusion, Options, Report, Verdict};
use plumb_model::{DiffKind, Event, PropertyDiff, ResourceChanges, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, Urn, Value};
use serde_json::json;

fn root() -> Urn {
    Urn::root_stack("dev", "demo")
}

/// Plain JSON, but for `"?"`, which is unknown, and `{"secret": x}`.
fn properties(json: serde_json::Value) -> Arc<PropertyMap> {
    fn expand(value: &mut Value) {
        value.for_each_child_mut(expand);
        if value.as_str() == Some("?") {
            *value = Value::Unknown;
        } else if let Some(secret) = value.as_object().and_then(|map| map.get("secret")) {
            *value = secret.clone().into_secret();
        }
    }
    let mut value = plumb_value::json::from_plain(&json);
    expand(&mut value);
    Arc::new(value.as_object().unwrap().clone())
}

/// A child of the root stack whose outputs repeat its inputs.
fn resource(name: &str, inputs: serde_json::Value) -> ResourceState {
    let token = "cloud:index/box:Box";
    let urn = Urn::new("dev", "demo", None, token, name);
    let inputs = properties(inputs);
    ResourceState {
        id: Some(format!("{name}-id")),
        parent: Some(root()),
        outputs: inputs.clone(),
        inputs,
        ..ResourceState::new(urn, token.into(), true)
    }
}

fn stack(outputs: serde_json::Value) -> ResourceState {
    let state = ResourceState::new(root(), plumb_value::ROOT_STACK_TYPE.into(), false);
    ResourceState { outputs: properties(outputs), ..state }
}

fn step(op: StepOp, old: Option<ResourceState>, new: Option<ResourceState>) -> Step {
    let urn = new.as_ref().or(old.as_ref()).unwrap().urn.clone();
    Step::new(op, urn, old.map(Arc::new), new.map(Arc::new))
}

fn create(name: &str) -> Step {
    step(StepOp::Create, None, Some(resource(name, json!({"size": 1}))))
}

fn update(old: serde_json::Value, new: serde_json::Value) -> Step {
    step(StepOp::Update, Some(resource("web", old)), Some(resource("web", new)))
}

/// Each flag is a path and its kind, with `!` for a replacement and `<` for an input diff.
fn flagged(mut step: Step, flags: &[(&str, &str)]) -> Step {
    let entries = flags.iter().map(|(path, flag)| {
        let kind = match &flag[..1] {
            "+" => DiffKind::Add,
            "-" => DiffKind::Delete,
            _ => DiffKind::Update,
        };
        let (replace, input_diff) = (flag.contains('!'), flag.contains('<'));
        (path.parse().unwrap(), PropertyDiff { kind, replace, input_diff })
    });
    step.diff.detailed = Some(entries.collect());
    step
}

fn preview() -> Options {
    Options { preview: true, ..Options::default() }
}

fn finished(steps: impl IntoIterator<Item = Step>) -> Vec<Event> {
    let both = |step: Arc<Step>| [Event::StepStarted(step.clone()), Event::StepFinished(step)];
    steps.into_iter().map(Arc::new).flat_map(both).collect()
}

fn report(options: Options, events: &[Event]) -> Report {
    let mut report = Report::new(options);
    events.iter().for_each(|event| report.record(event, Duration::ZERO));
    report
}

fn plan(options: Options, steps: impl IntoIterator<Item = Step>) -> String {
    report(options, &finished(steps)).plan()
}

fn conclusion(counts: &[(StepOp, usize)]) -> Conclusion {
    Conclusion {
        verdict: Verdict::Succeeded,
        changes: ResourceChanges(counts.iter().copied().collect()),
        duration: Duration::from_millis(1500),
        left_pending: false,
    }
}
