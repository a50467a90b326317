//! What is printed before and after a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{Config, Step, StepOp};
use plumb_value::{PropertyMap, Urn, Value};

use crate::fold::fold;
use crate::properties::PropertyWriter;
use crate::report::{Phase, Report};
use crate::sides::Sides;
use crate::style::{Tone, counted, duration, printable, short_type, wording};
use crate::{Action, Conclusion, Options, Verdict, difference};

impl Report {
    /// The first line of a run, and the configuration if it is given.
    pub fn heading(&self, stack: &str, config: Option<&Config>) -> String {
        let options = &self.options;
        let doing = match options.action {
            _ if options.drift => "Looking for drift",
            action if options.preview => &format!("Previewing {}", action.noun()),
            Action::Update => "Updating",
            Action::Refresh => "Refreshing",
            Action::Destroy => "Destroying",
            Action::Import => "Importing",
        };
        let heading = format!("{doing} ({}):", printable(stack));
        let mut text = format!("{}\n", options.paint(Tone::Heading, &heading));
        if let Some(config) = config {
            let mut config = config.clone();
            if options.show_secrets {
                config.values_mut().for_each(|value| value.reveal_all());
            }
            let all = difference::with_context(Vec::new(), &config);
            let lines = PropertyWriter::new(options, false).write(&all, &[]);
            text += &section(options, "Configuration:", lines);
        }
        text
    }

    /// The tree of steps, diagnostics, the stack's outputs and the counts. The tree is for those
    /// who have not seen its steps go by as lines.
    pub fn summary(&self, conclusion: &Conclusion, with_tree: bool) -> String {
        let options = &self.options;
        let mut text = if with_tree { self.plan() } else { String::new() };
        text += &section(options, "Policies:", self.policy_lines());
        text += &section(options, "Diagnostics:", self.diagnostic_lines());
        if !options.suppress_outputs {
            text += &section(options, "Outputs:", self.output_lines());
        }
        text += &section(options, "Resources:", self.count_lines(conclusion));
        if let Some(notice) = self.unread_notice() {
            let lines = fold(String::new(), [notice], "", options.width).join("\n");
            text += &format!("\n{}\n", options.paint(Tone::Faint, lines.trim_start()));
        }
        if !options.preview {
            let heading = options.paint(Tone::Heading, "Duration:");
            text += &format!("\n{heading} {}\n", duration(conclusion.duration));
        }
        text + "\n"
    }

    /// The tree of steps alone.
    pub fn plan(&self) -> String {
        let mut tree = self.tree();
        if !tree.is_empty() {
            tree.insert(0, '\n');
        }
        tree
    }

    /// Those of the whole run, then those of each resource under its name.
    pub(crate) fn diagnostic_lines(&self) -> Vec<String> {
        let mut groups = BTreeMap::<Option<&Urn>, Vec<&Diagnostic>>::new();
        for diagnostic in &self.diagnostics {
            groups.entry(diagnostic.resource.as_ref()).or_default().push(diagnostic);
        }
        let mut lines = Vec::new();
        for (resource, diagnostics) in groups {
            if !lines.is_empty() {
                lines.push(String::new());
            }
            if let Some(urn) = resource {
                let name = format!("{} ({}):", short_type(urn), self.options.name(urn));
                lines.push(self.options.paint(Tone::Heading, &name).into_owned());
            }
            let indent = if resource.is_some() { "  " } else { "" };
            for diagnostic in diagnostics {
                let text = diagnostic.render(self.options.color && !self.options.markdown);
                lines.extend(text.lines().map(|line| format!("{indent}{line}")));
            }
        }
        lines
    }

    /// A preview lists the outputs that change; an update, all of them.
    pub(crate) fn output_lines(&self) -> Vec<String> {
        let mut steps = self.steps().filter(|step| step.urn.is_root_stack());
        let old = steps.clone().find_map(|step| step.old.as_deref());
        let new = self.stack_outputs.as_deref();
        if new.is_none() && !steps.any(|step| step.op == StepOp::Delete) {
            return Vec::new();
        }
        let mut sides = Sides::between(old, new, self.options.show_secrets);
        if self.options.preview {
            for (key, value) in Arc::make_mut(&mut sides.new_outputs) {
                unlabel_resources(value, sides.old_outputs.get(key));
            }
        }
        let nothing = PropertyMap::new();
        let changes = match old {
            Some(_) => difference::between(&sides.old_outputs, &sides.new_outputs),
            None => Vec::new(),
        };
        let is_brief = self.options.preview && old.is_some();
        let all =
            difference::with_context(changes, if is_brief { &nothing } else { &sides.new_outputs });
        PropertyWriter::new(&self.options, false).write(&all, &[])
    }

    /// Pulumi counts a replacement that deleted the old object and failed to create the new one.
    fn unfinished_replacements(&self) -> usize {
        let has =
            |urn, op| self.find(urn, |entry| entry.step.op == op && entry.phase == Phase::Done);
        let urns = self.rows.iter().map(|row| &row.urn).filter(|urn| !urn.is_default_provider());
        urns.filter(|urn| has(urn, StepOp::Replace).is_some())
            .filter(|urn| has(urn, StepOp::DeleteReplaced).is_some())
            .filter(|urn| has(urn, StepOp::CreateReplacement).is_none())
            .count()
    }

    /// Worded as Pulumi's are, since scripts look for these lines.
    pub(crate) fn count_lines(&self, conclusion: &Conclusion) -> Vec<String> {
        let options = &self.options;
        let mut counts = conclusion.changes.0.clone();
        if let (Some(replaced), false) = (counts.get_mut(&StepOp::Replace), options.preview) {
            *replaced = replaced.saturating_sub(self.unfinished_replacements());
        }
        let counts = counts.iter().filter(|(_, count)| **count > 0);
        let changed = counts.filter(|(op, _)| !matches!(op, StepOp::Same | StepOp::Read));
        let mut lines = Vec::new();
        for (op, count) in changed.clone() {
            let words = wording(*op);
            let line = match options.preview {
                _ if options.drift => {
                    let found = if *op == StepOp::Delete { "deleted" } else { "changed" };
                    format!("  {:2}{count} {found} remotely", words.mark)
                }
                true => format!("  {:2}{count} to {}", words.mark, words.planned),
                false => format!("  {:2}{count} {}", words.mark, words.done),
            };
            lines.push(options.paint(words.tone, &line).into_owned());
        }
        let mut totals = Vec::new();
        if lines.len() > 1 {
            totals.push(counted(changed.map(|(_, count)| count).sum(), "change"));
        }
        if let Some(same @ 1..) = conclusion.changes.0.get(&StepOp::Same) {
            totals.push(format!("{same} unchanged"));
        }
        if !totals.is_empty() {
            lines.push(format!("  {}", totals.join(". ")));
        }
        let is_unseen = |step: &&Step| step.is_unseen() && !step.urn.is_default_provider();
        if let unseen @ 1.. = self.steps().filter(is_unseen).count() {
            let line = format!("  ? {unseen} not known, and may be deleted");
            lines.push(options.paint(Tone::Changed, &line).into());
        }
        if self.failed > 0 {
            lines.push(options.paint(Tone::Failed, &format!("  {} errored", self.failed)).into());
        }
        if lines.is_empty() && conclusion.verdict == Verdict::Succeeded {
            lines.push("  no changes".into());
        }
        lines
    }
}

pub(crate) fn section(options: &Options, heading: &str, lines: Vec<String>) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{}\n", options.paint(Tone::Heading, heading));
    for line in lines {
        text.extend([if line.is_empty() { "" } else { "  " }, &line, "\n"]);
    }
    text
}

/// In a preview, Python's SDK labels an exported resource, and calls each output that it lacks unknown.
fn unlabel_resources(value: &mut Value, old: Option<&Value>) {
    let old = old.map(Value::reveal);
    match value {
        Value::Object(map) => {
            let old = old.and_then(Value::as_object);
            if map.remove("@isPulumiResource").is_some()
                && let Some(old) = old
            {
                map.retain(|key, item| {
                    *item != Value::Unknown || old.get(key).is_some_and(|old| !old.is_null())
                });
            }
            for (key, item) in map {
                unlabel_resources(item, old.and_then(|old| old.get(key)));
            }
        }
        Value::Array(items) => {
            let old = old.and_then(Value::as_array).unwrap_or_default();
            for (index, item) in items.iter_mut().enumerate() {
                unlabel_resources(item, old.get(index));
            }
        }
        _ => {}
    }
}
