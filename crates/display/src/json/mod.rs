//! Pulumi's JSON forms. They never show a secret, whatever the options say.

mod digest;
mod events;
mod policy;
mod reasons;
mod values;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use plumb_diag::{Diagnostic, Severity};
use plumb_model::{Diff, DiffKind, PropertyDiff, Step, StepOp};
use serde::Serialize;
use serde_json::json;

pub use events::{EncodedEvent, EventEncoder};
pub(crate) use reasons::Reason;

use crate::difference::visible_details;
use crate::sides::Sides;
use crate::{Action, Conclusion, Options, Verdict};

fn to_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("keys are strings and values are plain data")
}

/// Steps that Pulumi keeps out of everything but the event log.
fn is_internal(step: &Step) -> bool {
    step.urn.is_default_provider() || step.op == StepOp::RemovePendingReplace
}

/// The `refresh` command names a finished refresh for what it found.
fn reported_op(step: &Step, options: &Options) -> StepOp {
    step.refreshed_as.filter(|_| options.action == Action::Refresh).unwrap_or(step.op)
}

/// Pulumi's deletes carry no diff, even as a part of a replacement.
fn reported_diff(step: &Step) -> &Diff {
    static NONE: LazyLock<Diff> = LazyLock::new(Diff::default);
    if step.op == StepOp::DeleteReplaced { &NONE } else { &step.diff }
}

fn provider(step: &Step) -> String {
    let provider =
        step.new.as_ref().or(step.old.as_ref()).and_then(|state| state.provider.as_ref());
    provider.map(ToString::to_string).unwrap_or_default()
}

/// The provider's detailed diff, if it gave one. Pulumi's two forms differ in the key of the kind.
fn detailed_diff(
    diff: &Diff,
    sides: &Sides,
    kind_key: &str,
) -> Option<BTreeMap<String, serde_json::Value>> {
    let details = visible_details(diff, sides).into_iter().map(|(path, property)| {
        let fields = json!({kind_key: diff_kind(property), "inputDiff": property.input_diff});
        (path.to_string(), fields)
    });
    diff.detailed.is_some().then(|| details.collect())
}

fn diff_kind(property: PropertyDiff) -> &'static str {
    match (property.kind, property.replace) {
        (DiffKind::Add, false) => "add",
        (DiffKind::Add, true) => "add-replace",
        (DiffKind::Delete, false) => "delete",
        (DiffKind::Delete, true) => "delete-replace",
        (DiffKind::Update, false) => "update",
        (DiffKind::Update, true) => "update-replace",
    }
}

fn severity(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic.severity {
        Severity::Debug => "debug",
        Severity::Info => "info",
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}

fn prefix(diagnostic: &Diagnostic) -> String {
    match diagnostic.severity {
        Severity::Info => String::new(),
        _ => format!("{}: ", severity(diagnostic)),
    }
}

fn counts(conclusion: &Conclusion) -> BTreeMap<&'static str, usize> {
    conclusion.changes.0.iter().map(|(op, count)| (op.as_str(), *count)).collect()
}

fn result(conclusion: &Conclusion) -> &'static str {
    match conclusion.verdict {
        Verdict::Succeeded => "succeeded",
        Verdict::Failed => "failed",
        Verdict::Cancelled => "canceled",
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
