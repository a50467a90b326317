//! Engine events, one JSON line each: `--json` on an update, and `--event-log`.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Severity;
use plumb_drift::Entry;
use plumb_model::{Config, Event, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, PropertyPath, Segment, Urn};
use serde::Serialize;
use serde_json::json;

use super::values::{self, Blinded, Form};
use super::{
    Reason, counts, detailed_diff, is_default, is_internal, prefix, provider, severity, to_line,
};
use crate::report::Phase;
use crate::sides::Sides;
use crate::{Conclusion, Options, causes};

/// Numbers the events of one run. Each `time` is in seconds since the Unix epoch.
pub struct EventEncoder {
    pub(super) options: Options,
    /// The versions of the policy packs, by the names that events give them.
    pub(super) packs: BTreeMap<String, String>,
    sequence: usize,
    finished_steps: usize,
    /// Pulumi reports the stack's outputs last, after the deletes.
    root: Option<Arc<Step>>,
    /// The steps that changed a resource's outputs, which the reasons of later ones may name.
    sources: BTreeMap<Urn, Arc<Step>>,
}

pub struct EncodedEvent {
    /// Without its line feed.
    pub line: String,
    /// Pulumi writes it to the event log, but not to standard output.
    pub is_internal: bool,
}

#[derive(Serialize)]
struct StepEvent<'a> {
    metadata: Metadata<'a>,
    #[serde(skip_serializing_if = "is_default")]
    planning: bool,
    #[serde(flatten)]
    failure: Option<Failure>,
}

#[derive(Serialize)]
struct Failure {
    /// Pulumi's `resource.Status`, which is zero for an ordinary failure.
    status: u8,
    steps: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    op: &'static str,
    urn: &'a str,
    #[serde(rename = "type")]
    type_token: &'a str,
    old: Option<State<'a>>,
    new: Option<State<'a>>,
    #[serde(skip_serializing_if = "is_default")]
    keys: &'a [String],
    #[serde(skip_serializing_if = "is_default")]
    diffs: &'a [String],
    detailed_diff: Option<BTreeMap<String, serde_json::Value>>,
    #[serde(skip_serializing_if = "is_default")]
    logical: bool,
    provider: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasons: Option<Vec<Reason<'a>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct State<'a> {
    #[serde(rename = "type")]
    type_token: &'a str,
    urn: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    custom: bool,
    #[serde(skip_serializing_if = "is_default")]
    delete: bool,
    id: String,
    parent: &'a str,
    #[serde(skip_serializing_if = "is_default")]
    protect: bool,
    #[serde(skip_serializing_if = "is_default")]
    taint: bool,
    #[serde(skip_serializing_if = "is_default")]
    external: bool,
    #[serde(skip_serializing_if = "is_default")]
    retain_on_delete: bool,
    inputs: Blinded<'a, PropertyMap>,
    outputs: Blinded<'a, PropertyMap>,
    provider: String,
    #[serde(skip_serializing_if = "is_default")]
    init_errors: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hide_diffs: Vec<Vec<serde_json::Value>>,
}

impl EventEncoder {
    pub fn new(options: Options) -> Self {
        let (packs, sources) = Default::default();
        EventEncoder { options, packs, sequence: 0, finished_steps: 0, root: None, sources }
    }

    pub fn prelude(&mut self, config: &Config, time: i64) -> EncodedEvent {
        self.stamp("preludeEvent", &json!({"config": values::config(config, &self.options)}), time)
    }

    /// `None` for an event that Pulumi does not have, or not yet.
    pub fn encode(&mut self, event: &Event, time: i64) -> Option<EncodedEvent> {
        match event {
            // A diagnostic tells of it, and Pulumi's readers expect a new state.
            Event::StepStarted(step) | Event::StepFinished(step) if step.is_unseen() => None,
            Event::StepStarted(step) => Some(self.step(step, Phase::Running, time)),
            Event::StepFailed(step) => Some(self.step(step, Phase::Failed, time)),
            Event::StepFinished(step) => {
                self.finished_steps += usize::from(step.is_logical() && !is_internal(step));
                if !matches!(step.op, StepOp::Same | StepOp::Refresh) && causes::has_outputs(step) {
                    self.sources.insert(step.urn.clone(), Arc::clone(step));
                }
                // A component's outputs are not known until it registers them.
                let is_component =
                    step.op != StepOp::Refresh && step.new.as_ref().is_some_and(|new| !new.custom);
                if is_component && step.urn.is_root_stack() {
                    self.root = Some(step.clone());
                }
                (!is_component || self.options.preview).then(|| self.step(step, Phase::Done, time))
            }
            Event::Outputs(step) if step.urn.is_root_stack() => {
                self.root = Some(step.clone());
                None
            }
            Event::Outputs(step) => Some(self.step(step, Phase::Done, time)),
            Event::Diagnostic(diagnostic) => {
                let mut fields =
                    message(diagnostic.resource.as_ref(), diagnostic, severity(diagnostic));
                if diagnostic.severity != Severity::Info {
                    fields["prefix"] = prefix(diagnostic).into();
                }
                Some(self.stamp("diagnosticEvent", &fields, time))
            }
            Event::Status { urn, message: text } => {
                let mut fields = message(Some(urn), &text.trim_end(), "info");
                fields["ephemeral"] = true.into();
                Some(self.stamp("diagnosticEvent", &fields, time))
            }
            Event::Cancelling => None,
        }
    }

    /// The stack's outputs, the summary, and the event that tells readers to stop.
    pub fn conclude(&mut self, conclusion: &Conclusion, time: i64) -> Vec<EncodedEvent> {
        let summary = json!({
            "maybeCorrupt": conclusion.left_pending,
            "durationSeconds": conclusion.duration.as_secs_f64().ceil() as u64,
            "resourceChanges": counts(conclusion),
            "PolicyPacks": self.packs,
            "isPreview": self.options.preview,
            "result": super::result(conclusion),
        });
        let mut events =
            Vec::from_iter(self.root.take().map(|root| self.step(&root, Phase::Done, time)));
        events.push(self.stamp("summaryEvent", &summary, time));
        events.push(self.stamp("cancelEvent", &json!({}), time));
        events
    }

    fn step(&mut self, step: &Arc<Step>, phase: Phase, time: i64) -> EncodedEvent {
        let key = match phase {
            Phase::Running => "resourcePreEvent",
            Phase::Done => "resOutputsEvent",
            Phase::Failed => "resOpFailedEvent",
        };
        let step = &*causes::weighed(step, |urn| self.sources.get(urn).map(Arc::as_ref));
        let mut sides = Sides::of(step, false);
        let entries: Vec<_> = step.reasons.iter().map(|entry| sides.blind(entry)).collect();
        if phase != Phase::Done && matches!(step.op, StepOp::Same | StepOp::Update) {
            sides.new_outputs = Arc::default();
        }
        let payload = StepEvent {
            metadata: metadata(step, &sides, &entries, &self.options),
            planning: self.options.preview && phase != Phase::Failed,
            failure: (phase == Phase::Failed)
                .then_some(Failure { status: 0, steps: self.finished_steps }),
        };
        let line = stamped(self.sequence, time, key, &payload);
        self.sequence += 1;
        EncodedEvent { line, is_internal: is_internal(step) }
    }

    pub(super) fn stamp(&mut self, key: &str, payload: &impl Serialize, time: i64) -> EncodedEvent {
        self.sequence += 1;
        EncodedEvent { line: stamped(self.sequence - 1, time, key, payload), is_internal: false }
    }
}

fn stamped(sequence: usize, time: i64, key: &str, payload: &impl Serialize) -> String {
    format!(r#"{{"sequence":{sequence},"timestamp":{time},"{key}":{}}}"#, to_line(payload))
}

fn message(urn: Option<&Urn>, text: &impl ToString, severity: &str) -> serde_json::Value {
    let text = console::strip_ansi_codes(&text.to_string()).into_owned() + "\n";
    let mut fields = json!({"message": text, "color": "never", "severity": severity});
    if let Some(urn) = urn {
        fields["urn"] = urn.as_str().into();
    }
    fields
}

fn metadata<'a>(
    step: &'a Step,
    sides: &'a Sides,
    entries: &'a [Entry],
    options: &'a Options,
) -> Metadata<'a> {
    let blinded = |value| Blinded { value, form: Form::Event, options };
    let diff = super::reported_diff(step);
    Metadata {
        op: super::reported_op(step, options).as_str(),
        urn: step.urn.as_str(),
        type_token: step.urn.type_token(),
        old: (step.old.as_ref()).map(|old| {
            state(old, sides.id(old), blinded(&*sides.old_inputs), blinded(&*sides.old_outputs))
        }),
        new: (step.new.as_ref()).map(|new| {
            state(new, sides.id(new), blinded(&*sides.new_inputs), blinded(&*sides.new_outputs))
        }),
        keys: &diff.replace_keys,
        diffs: &diff.changed_keys,
        detailed_diff: detailed_diff(diff, sides, "diffKind"),
        logical: step.is_logical(),
        provider: provider(step),
        reasons: Reason::list(entries, options),
    }
}

fn state<'a>(
    state: &'a ResourceState,
    id: Option<&str>,
    inputs: Blinded<'a, PropertyMap>,
    outputs: Blinded<'a, PropertyMap>,
) -> State<'a> {
    let segments = |path: PropertyPath| {
        let segment = |segment| match segment {
            Segment::Key(key) => json!(key),
            Segment::Index(index) => json!(index),
            Segment::Any => json!("*"),
        };
        path.0.into_iter().map(segment).collect()
    };
    State {
        type_token: state.type_token.as_str(),
        urn: state.urn.as_str(),
        custom: state.custom,
        delete: state.delete,
        id: inputs.options.mask(id.unwrap_or_default()).into_owned(),
        parent: state.parent.as_ref().map_or("", Urn::as_str),
        protect: state.protect,
        taint: state.taint,
        external: state.external,
        retain_on_delete: state.retain_on_delete,
        inputs,
        outputs,
        provider: state.provider.as_ref().map(ToString::to_string).unwrap_or_default(),
        init_errors: &state.init_errors,
        hide_diffs: state.hide_diff.iter().flat_map(|path| path.parse()).map(segments).collect(),
    }
}
