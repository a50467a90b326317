//! A preview as Markdown. Whatever a user or a provider wrote goes in a code span or a code block.

use std::collections::BTreeSet;

use plumb_model::{Step, StepOp};

use crate::report::{Entry, Report};
use crate::style::{printable, short_type};
use crate::{Conclusion, Options, Verdict, reasons, step};

impl Report {
    /// A summary for a pull request. The report must have been made with [`Options::markdown`].
    pub fn markdown(&self, stack: &str, conclusion: &Conclusion) -> String {
        let outcome = match conclusion.verdict {
            Verdict::Succeeded => "",
            Verdict::Failed => ": failed",
            Verdict::Cancelled => ": cancelled",
        };
        let mut blocks = vec![format!("### Preview of {}{outcome}\n", code(stack))];
        let counts = self.count_lines(conclusion);
        // The lines without their marks, and without the total.
        let parts = counts.iter().flat_map(|line| line.split(". "));
        let counts: Vec<&str> = (parts
            .map(|part| part.trim_start_matches(|c: char| !c.is_alphanumeric())))
        .filter(|part| !(part.ends_with(" changes") && part.starts_with(char::is_numeric)))
        .collect();
        if !counts.is_empty() {
            blocks.push(format!("**{}**\n", counts.join(", ")));
        }
        blocks.extend(self.unread_notice().map(|notice| format!("{notice}\n")));
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|row| (row.urn.name(), &row.urn));
        let entries = rows.into_iter().flat_map(|row| self.shown_entries(row));
        blocks.extend(entries.map(|entry| self.list_item(entry)));
        if !self.options.suppress_outputs {
            blocks.extend(section("Outputs", "diff", &self.output_lines()));
        }
        blocks.extend(section("Policies", "text", &self.policy_lines()));
        blocks.extend(section("Diagnostics", "text", &self.diagnostic_lines()));
        blocks.join("\n")
    }

    fn list_item(&self, entry: &Entry) -> String {
        let (step, options) = (&*entry.step, &self.options);
        let verdict = self.verdict(entry);
        let (verb, remarks) = verdict.split_once(": ").unwrap_or((&verdict, ""));
        let (kind, name) = (code(&short_type(&step.urn)), code(&options.name(&step.urn)));
        let mut text = format!("- **{verb}** {kind} {name}");
        let causes = causes(step, options);
        if !causes.is_empty() {
            text += &format!(": {}", causes.join(", "));
        }
        if !remarks.is_empty() {
            text += &format!(" ({})", code(remarks));
        }
        text.push('\n');
        let details = step::details(step, options);
        for line in fenced("diff", &details) {
            text.extend(["  ", &line, "\n"]);
        }
        text
    }
}

/// Each distinct phrase once. The name of a resource, which ends its phrase, stays text.
fn causes(step: &Step, options: &Options) -> Vec<String> {
    let is_told = |entry: &&plumb_drift::Entry| {
        !entry.is_skip() && step.op != StepOp::Refresh && !step.urn.is_root_stack()
    };
    let phrases = step.reasons.iter().filter(is_told).map(|entry| {
        let (_, phrase) = reasons::phrase(entry, options);
        let name = entry.cause.as_ref().map(|urn| options.name(urn));
        match name.as_ref().and_then(|name| Some((phrase.strip_suffix(&**name)?, name))) {
            Some((words, name)) => format!("{words}{}", code(name)),
            None => phrase,
        }
    });
    BTreeSet::from_iter(phrases).into_iter().collect()
}

fn section(title: &str, language: &str, lines: &[String]) -> Option<String> {
    (!lines.is_empty()).then(|| format!("#### {title}\n\n{}\n", fenced(language, lines).join("\n")))
}

fn fenced(language: &str, lines: &[String]) -> Vec<String> {
    let Some(longest) = lines.iter().map(|line| longest_backticks(line)).max() else {
        return Vec::new();
    };
    let fence = "`".repeat(longest.max(2) + 1);
    let body = lines.iter().map(|line| printable(line).into_owned());
    [format!("{fence}{language}")].into_iter().chain(body).chain([fence]).collect()
}

fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_backticks(text) + 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{}{pad}{ticks}", printable(text))
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}
