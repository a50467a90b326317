//! The documents that sum up a run: `preview --json` and `--output json`.

use std::collections::BTreeMap;

use plumb_diag::Severity;
use plumb_model::{Config, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::{MASK, PropertyMap, Urn};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::values::{self, Blinded, Form};
use super::{
    Reason, counts, detailed_diff, is_default, is_internal, prefix, provider, severity, to_line,
};
use crate::report::Report;
use crate::sides::Sides;
use crate::{Conclusion, Options};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Digest<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    config: BTreeMap<&'a str, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<DigestStep<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<DigestDiagnostic<'a>>,
    /// Nanoseconds.
    duration: u128,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    change_summary: BTreeMap<&'static str, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remote_read: Option<bool>,
}

#[derive(Serialize)]
struct DigestDiagnostic<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    urn: Option<&'a str>,
    message: String,
    severity: &'static str,
}

struct DigestStep<'a>(&'a Step, &'a Options);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StepFields<'a> {
    op: &'static str,
    urn: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    provider: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_state: Option<State<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_state: Option<State<'a>>,
    #[serde(skip_serializing_if = "is_default")]
    diff_reasons: &'a [String],
    #[serde(skip_serializing_if = "is_default")]
    replace_reasons: &'a [String],
    detailed_diff: Option<BTreeMap<String, serde_json::Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasons: Option<Vec<Reason<'a>>>,
    /// The preview could not reach its declaration, so the update may keep, change or delete it.
    #[serde(skip_serializing_if = "is_default")]
    unseen: bool,
}

#[derive(Serialize)]
struct State<'a> {
    urn: &'a str,
    custom: bool,
    #[serde(rename = "type")]
    type_token: &'a str,
    #[serde(skip_serializing_if = "Blinded::is_empty")]
    inputs: Blinded<'a, PropertyMap>,
    #[serde(skip_serializing_if = "Blinded::is_empty")]
    outputs: Blinded<'a, PropertyMap>,
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

impl Report {
    /// The whole preview as one document, indented or on one line.
    pub fn digest(&self, config: &Config, conclusion: &Conclusion, indented: bool) -> String {
        let options = &self.options;
        let diagnostics = self.diagnostics.iter().filter(|d| d.severity != Severity::Debug);
        let listed = self.steps().filter(|step| is_listed(step, options));
        let digest = Digest {
            config: values::config(config, options),
            steps: Some(listed.map(|step| DigestStep(step, options)).collect::<Vec<_>>())
                .filter(|steps| options.drift || !steps.is_empty()),
            diagnostics: diagnostics
                .map(|diagnostic| DigestDiagnostic {
                    urn: diagnostic.resource.as_ref().map(Urn::as_str),
                    message: format!("{}{diagnostic}\n", prefix(diagnostic)),
                    severity: severity(diagnostic),
                })
                .collect(),
            duration: conclusion.duration.as_nanos(),
            change_summary: counts(conclusion),
            remote_read: options.classified.then(|| self.has_read_remote()),
        };
        if !indented {
            return to_line(&digest);
        }
        let mut text = Vec::new();
        let formatter = serde_json::ser::PrettyFormatter::with_indent(b"    ");
        (digest.serialize(&mut serde_json::Serializer::with_formatter(&mut text, formatter)))
            .expect("keys are strings and values are plain data");
        String::from_utf8(text).expect("JSON is UTF-8")
    }

    /// The result, the counts and the resources acted on, on one line.
    pub fn brief_json(&self, conclusion: &Conclusion) -> String {
        let is_listed = |step: &&Step| {
            !is_internal(step) && (step.op != StepOp::Same || self.options.show_sames)
        };
        let resource = |step: &Step| {
            let state = step.new.as_ref().or(step.old.as_ref());
            without_empty(json!({
                "urn": step.urn.as_str(),
                "type": step.urn.type_token(),
                "name": step.urn.name(),
                "op": step.op.as_str(),
                "parent": state.and_then(|state| state.parent.as_ref()).map(Urn::as_str),
            }))
        };
        to_line(&without_empty(json!({
            "result": super::result(conclusion),
            "duration": u64::try_from(conclusion.duration.as_nanos()).unwrap_or(u64::MAX),
            "summary": counts(conclusion),
            "resources": self.steps().filter(is_listed).map(resource).collect::<Vec<_>>(),
        })))
    }
}

fn is_listed(step: &Step, options: &Options) -> bool {
    match step.op {
        _ if is_internal(step) => false,
        _ if options.drift => {
            step.refreshed_as != Some(StepOp::Same) || (options.explain && !step.reasons.is_empty())
        }
        _ if step.urn.is_root_stack() => true,
        StepOp::Same => options.show_sames || protection_changes(step) || !step.reasons.is_empty(),
        StepOp::Refresh => true,
        _ => step.is_logical() || options.show_replacement_steps,
    }
}

fn protection_changes(step: &Step) -> bool {
    step.old.as_ref().map(|old| old.protect) != step.new.as_ref().map(|new| new.protect)
}

impl Serialize for DigestStep<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let DigestStep(step, options) = *self;
        let sides = match options.suppress_outputs && step.urn.is_root_stack() {
            true => Sides::between(None, None, false),
            false => Sides::of(step, false),
        };
        let blinded = |value| Blinded { value, form: Form::Digest, options };
        let diff = super::reported_diff(step);
        let op = Some(super::reported_op(step, options))
            .filter(|op| options.drift || *op != StepOp::Same);
        let entries: Vec<_> = step.reasons.iter().map(|entry| sides.blind(entry)).collect();
        StepFields {
            op: op.unwrap_or(step.op).as_str(),
            urn: step.urn.as_str(),
            provider: provider(step),
            old_state: (step.old.as_ref()).map(|old| {
                state(old, sides.id(old), blinded(&*sides.old_inputs), blinded(&*sides.old_outputs))
            }),
            new_state: (step.new.as_ref()).map(|new| {
                state(new, sides.id(new), blinded(&*sides.new_inputs), blinded(&*sides.new_outputs))
            }),
            diff_reasons: &diff.changed_keys,
            replace_reasons: &diff.replace_keys,
            detailed_diff: detailed_diff(diff, &sides, "kind"),
            reasons: Reason::list(&entries, options),
            unseen: step.is_unseen(),
        }
        .serialize(serializer)
    }
}

fn state<'a>(
    state: &'a ResourceState,
    id: Option<&str>,
    inputs: Blinded<'a, PropertyMap>,
    outputs: Blinded<'a, PropertyMap>,
) -> State<'a> {
    let texts = |urns: &'a Vec<Urn>| urns.iter().map(Urn::as_str).collect::<Vec<_>>();
    let property_dependencies: BTreeMap<_, _> =
        state.property_dependencies.iter().map(|(key, urns)| (key, texts(urns))).collect();
    let timeouts = &state.custom_timeouts;
    let rest = without_empty(json!({
        "delete": state.delete,
        "id": id.map(|id| inputs.options.mask(id)),
        "parent": state.parent.as_ref().map(Urn::as_str),
        "protect": state.protect,
        "taint": state.taint,
        "external": state.external,
        "dependencies": texts(&state.dependencies),
        "initErrors": state.init_errors,
        "provider": state.provider.as_ref().map(ToString::to_string),
        "propertyDependencies": property_dependencies,
        "pendingReplacement": state.pending_replacement,
        "additionalSecretOutputs": state.additional_secret_outputs,
        "aliases": texts(&state.aliases),
        "customTimeouts": without_empty(json!({
            "create": timeouts.create,
            "update": timeouts.update,
            "delete": timeouts.delete,
            "read": timeouts.read,
        })),
        "importID": state.import_id.as_ref().map(|given| if id == Some(MASK) { MASK } else { given }),
        "retainOnDelete": state.retain_on_delete,
        "deletedWith": state.deleted_with.as_ref().map(Urn::as_str),
        "replaceWith": texts(&state.replace_with),
        "created": state.created,
        "modified": state.modified,
        "sourcePosition": state.source_position,
        "ignoreChanges": state.ignore_changes,
        "hideDiff": state.hide_diff,
        "replaceOnChanges": state.replace_on_changes,
        "replacementTrigger": Blinded { value: &state.replacement_trigger, form: Form::Digest, options: inputs.options },
        "refreshBeforeUpdate": state.refresh_before_update,
    }));
    let (urn, type_token) = (state.urn.as_str(), state.type_token.as_str());
    State { urn, custom: state.custom, type_token, inputs, outputs, rest }
}

/// The object's fields but those that Go's `omitempty` leaves out.
fn without_empty(object: serde_json::Value) -> serde_json::Map<String, serde_json::Value> {
    use serde_json::Value::{Array, Bool, Null, Number, Object};
    let Object(mut fields) = object else { return serde_json::Map::new() };
    fields.retain(|_, value| match value {
        Null | Bool(false) => false,
        Number(number) => number.as_f64() != Some(0.0),
        Array(items) => !items.is_empty(),
        Object(map) => !map.is_empty(),
        _ => true,
    });
    fields
}
