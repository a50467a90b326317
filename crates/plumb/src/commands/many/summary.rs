//! The order of the stacks, and what became of each.

use serde_json::{Value as Json, json};

use super::child::{Ending, Template};
use super::schedule::Outcome;
use super::{Estate, Verb};
use crate::context::Context;
use crate::error::{Error, Exit, Result};
use crate::table::Table;
use crate::times;

/// `stack graph --all`.
pub fn show_layers(context: &Context, estate: &Estate, as_json: bool) -> Result {
    if !as_json {
        numbered(estate, Verb::Up).for_each(|line| context.outln(line));
        return Ok(());
    }
    let layer = |layer: &Vec<usize>| Json::from_iter(layer.iter().map(|at| describe(estate, *at)));
    let layers = Json::from_iter(estate.layers.iter().map(layer));
    context.out_json(&json!({"stack": estate.name, "layers": layers}))
}

pub fn announce(context: &Context, estate: &Estate, verb: Verb) {
    context.note(format!("Running `{}` on the stack '{}' of:", verb.name(), estate.name));
    numbered(estate, verb).for_each(|line| context.note(format!("    {line}")));
}

fn layers_for(estate: &Estate, verb: Verb) -> Vec<&Vec<usize>> {
    let mut layers = Vec::from_iter(&estate.layers);
    if verb == Verb::Destroy {
        layers.reverse();
    }
    layers
}

fn numbered(estate: &Estate, verb: Verb) -> impl Iterator<Item = String> {
    layers_for(estate, verb).into_iter().zip(1..).map(|(layer, number)| {
        let names: Vec<_> = layer.iter().map(|index| estate.project(*index)).collect();
        format!("{number}. {}", names.join(", "))
    })
}

fn describe(estate: &Estate, index: usize) -> Json {
    let member = &estate.members[index];
    json!({
        "project": member.stack.project(),
        "stack": member.stack.qualified(),
        "directory": member.shown,
        "dependsOn": Json::from_iter(member.upstream.keys().map(|at| estate.project(*at))),
    })
}

/// Writes the summary, and fails if any stack did.
pub fn conclude(
    context: &Context,
    estate: &Estate,
    template: &Template,
    outcomes: &[Outcome],
    is_cancelled: bool,
) -> Result {
    let verb = template.verb;
    let in_order = layers_for(estate, verb).into_iter().flatten().map(|at| (*at, &outcomes[*at]));
    if template.json {
        let stacks = in_order.map(|(index, outcome)| as_json(estate, index, outcome, verb));
        let left_out = estate.left_out.iter();
        let left_out = left_out.map(|(name, folder)| json!({"project": name, "directory": folder}));
        let (stacks, left_out) = (Json::from_iter(stacks), Json::from_iter(left_out));
        context.out_json(&json!({"stack": estate.name, "stacks": stacks, "leftOut": left_out}))?;
    } else {
        let mut table = Table::new(["PROJECT", "RESULT", "TIME", "DETAIL"]).indented();
        for (index, outcome) in in_order {
            let time = outcome.ending().map(|ending| times::duration(ending.duration.as_secs()));
            let (name, detail) = (estate.project(index), detail(estate, outcome, verb));
            table.row([name, outcome.word(verb), time.as_deref().unwrap_or("-"), &detail]);
        }
        for (name, _) in &estate.left_out {
            table.row([name, "left out", "-", &format!("it has no stack '{}'", estate.name)]);
        }
        context.out(format!("\nSummary of `{}` on '{}':\n{table}", verb.name(), estate.name));
    }
    verdict(outcomes, verb, is_cancelled)
}

fn verdict(outcomes: &[Outcome], verb: Verb, is_cancelled: bool) -> Result {
    let count =
        |test: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
    let failed = count(|outcome| matches!(outcome, Outcome::Failed(_)));
    let skipped = count(|outcome| matches!(outcome, Outcome::Skipped(_)));
    let differing = count(|outcome| matches!(outcome, Outcome::Differs(_)));
    let (name, all) = (verb.name(), outcomes.len());
    let codes = outcomes.iter().filter_map(Outcome::ending).map(|ending| ending.code);
    let only_changes = codes
        .into_iter()
        .all(|code| code == Some(0) || code == Some(Exit::UnexpectedChanges as i32));
    if is_cancelled && count(|outcome| matches!(outcome, Outcome::Succeeded(_))) < all {
        Err(Error::new(format!("{name} cancelled")).with_exit(Exit::Cancelled))
    } else if failed > 0 {
        let message = format!("{name} failed on {failed} of {all} stacks, and skipped {skipped}");
        let exit = if only_changes { Exit::UnexpectedChanges } else { Exit::Failure };
        Err(Error::new(message).with_exit(exit))
    } else if differing > 0 {
        Err(Error::reported().with_exit(Exit::UnexpectedChanges))
    } else {
        Ok(())
    }
}

fn detail(estate: &Estate, outcome: &Outcome, verb: Verb) -> String {
    match outcome {
        Outcome::Skipped(failed) if verb == Verb::Destroy => {
            format!("{} failed, and needs it", estate.project(*failed))
        }
        Outcome::Skipped(failed) => format!("it needs {}, which failed", estate.project(*failed)),
        Outcome::NotStarted => "the run was cancelled".into(),
        Outcome::Failed(Ending { code: Some(code), .. }) => format!("exit code {code}"),
        Outcome::Failed(_) => "it was killed, or did not start".into(),
        Outcome::Succeeded(ending) | Outcome::Differs(ending) | Outcome::Cancelled(ending) => {
            let counts = ending.changes.iter().flatten();
            let counts: Vec<_> = counts.map(|(step, count)| format!("{count} {step}")).collect();
            if counts.is_empty() { "-".into() } else { counts.join(", ") }
        }
    }
}

fn as_json(estate: &Estate, index: usize, outcome: &Outcome, verb: Verb) -> Json {
    let mut report = describe(estate, index);
    report["result"] = outcome.word(verb).into();
    if let Outcome::Skipped(failed) = outcome {
        report["because"] = estate.project(*failed).into();
    }
    if let Some(ending) = outcome.ending() {
        let documents = serde_json::Deserializer::from_str(&ending.json).into_iter::<Json>();
        report["exitCode"] = ending.code.into();
        report["resourceChanges"] = json!(ending.changes);
        report["output"] = documents.map_while(|document| document.ok()).collect();
    }
    report
}

impl Outcome {
    fn ending(&self) -> Option<&Ending> {
        match self {
            Outcome::Succeeded(ending)
            | Outcome::Differs(ending)
            | Outcome::Failed(ending)
            | Outcome::Cancelled(ending) => Some(ending),
            Outcome::Skipped(_) | Outcome::NotStarted => None,
        }
    }

    fn word(&self, verb: Verb) -> &'static str {
        match self {
            Outcome::Succeeded(_) => "succeeded",
            Outcome::Differs(_) if verb == Verb::Drift => "drifted",
            Outcome::Differs(_) => "changed",
            Outcome::Failed(_) => "failed",
            Outcome::Cancelled(_) => "cancelled",
            Outcome::Skipped(_) | Outcome::NotStarted => "skipped",
        }
    }
}
