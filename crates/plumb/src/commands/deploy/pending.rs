//! Asks about creates of unknown outcome that the engine could not settle.

use std::collections::BTreeSet;

use plumb_diag::Diagnostic;
use plumb_model::PendingCreates;
use plumb_state::{OperationKind, Snapshot};
use plumb_value::Urn;

use crate::context::Context;
use crate::error::Result;
use crate::prompt;

fn creates(snapshot: &Snapshot) -> BTreeSet<&Urn> {
    let operations = snapshot.pending_operations.iter();
    operations
        .filter(|pending| pending.kind == OperationKind::Creating)
        .map(|p| &p.resource.urn)
        .collect()
}

/// Those that were there before a run and after it, and of which it complained.
pub fn unsettled(before: &Snapshot, after: &Snapshot, problems: &[Diagnostic]) -> Vec<Urn> {
    let blamed: BTreeSet<&Urn> =
        problems.iter().filter_map(|problem| problem.resource.as_ref()).collect();
    let (before, after) = (creates(before), creates(after));
    before.intersection(&after).copied().filter(|urn| blamed.contains(urn)).cloned().collect()
}

/// The engine refuses an answer about a create that is no longer pending.
pub fn forget_settled(answers: &mut PendingCreates, snapshot: &Snapshot) {
    let pending = creates(snapshot);
    answers.import.retain(|urn, _| pending.contains(urn));
    answers.clear.retain(|urn| pending.contains(urn));
}

/// Adds the user's word on each resource to `answers`. Returns whether there was any.
pub fn ask(context: &Context, unsettled: &[Urn], answers: &mut PendingCreates) -> Result<bool> {
    const CHOICES: [&str; 3] =
        ["It exists: adopt it by its ID", "It does not exist: forget it", "I do not know yet"];
    let mut answered = false;
    for urn in unsettled {
        // An answer that did not work, such as a mistyped ID, gives way to the new one.
        answers.import.remove(urn);
        answers.clear.retain(|cleared| cleared != urn);
        let (kind, name) = (urn.type_token().escape_debug(), urn.name().escape_debug());
        let question = format!("A run stopped while creating {kind} {name}. What became of it?");
        match prompt::select(context, &question, &CHOICES, 2)? {
            0 => match prompt::text(context, "Its ID", None)?.trim() {
                "" => continue,
                id => drop(answers.import.insert(urn.clone(), id.to_owned())),
            },
            1 => answers.clear.push(urn.clone()),
            _ => continue,
        }
        answered = true;
    }
    Ok(answered)
}
