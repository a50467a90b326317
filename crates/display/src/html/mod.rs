//! A preview as one page that needs nothing beside it.
//!
//! Whatever a user or a provider wrote goes into the page's JSON, and its script makes only text
//! nodes of that.

mod styled;

use plumb_model::{Step, StepOp};
use plumb_state::Link;
use serde::Serialize;

use self::styled::Line;
use crate::report::{Entry, Phase, Report, Row};
use crate::style::{printable, short_type};
use crate::{Conclusion, Detail, Options, Verdict, reasons, step};

const MARKUP: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 2] = [include_str!("graph.js"), include_str!("page.js")];

/// Its shape is described again, for the type checker, in `plan.d.ts`.
#[derive(Serialize)]
struct Page {
    title: String,
    failed: bool,
    notice: Option<&'static str>,
    sections: Vec<(&'static str, Vec<Line>)>,
    resources: Vec<Resource>,
}

#[derive(Serialize)]
struct Resource {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    kind: &'static str,
    place: Option<String>,
    lines: Vec<Line>,
    /// Positions in the page's `resources`.
    needs: Vec<usize>,
    parent: Option<usize>,
}

impl Report {
    /// The graph of the resources, with the diff and the reasons of each step. It masks secrets
    /// whatever the options say, and leaves the options as they were.
    pub fn html(&mut self, stack: &str, conclusion: &Conclusion) -> String {
        let for_page = Options {
            // The page takes its colours from the terminal's.
            color: true,
            detail: Detail::Full,
            explain: true,
            full_output: true,
            show_sames: true,
            show_reads: true,
            show_secrets: false,
            markdown: false,
            urns: false,
            width: None,
            ..self.options.clone()
        };
        let own = std::mem::replace(&mut self.options, for_page);
        let page = self.page(stack, conclusion, own.show_secrets);
        self.options = own;
        // Without `<`, no text can end the element that holds it.
        let data = serde_json::to_string(&page).unwrap_or_default().replace('<', "\\u003c");
        let [graph, script] = SCRIPTS;
        let markup = MARKUP.replacen("/* style */", STYLE, 1);
        let scripts = format!("\"use strict\";\n{graph}\n{script}");
        markup.replacen("/* script */", &scripts, 1).replacen("\"data\"", &data, 1)
    }

    fn page(&self, stack: &str, conclusion: &Conclusion, saw_secrets: bool) -> Page {
        let outcome = match conclusion.verdict {
            Verdict::Succeeded => "",
            Verdict::Failed => ": failed, so this plan is not whole",
            Verdict::Cancelled => ": cancelled, so this plan is not whole",
        };
        let mut policies = self.policy_lines();
        if saw_secrets {
            // A remediation was put into words when it arrived, with its secrets.
            policies.truncate(self.policies.pack_count());
        }
        let outputs = if self.options.suppress_outputs { Vec::new() } else { self.output_lines() };
        let sections = [
            ("Resources", self.count_lines(conclusion)),
            ("Diagnostics", self.diagnostic_lines()),
            ("Policies", policies),
            ("Outputs", outputs),
        ];
        let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
        Page {
            title: format!("Preview of {}{outcome}", printable(stack)),
            failed: conclusion.verdict != Verdict::Succeeded,
            notice: self.unread_notice(),
            sections: sections.map(|(title, lines)| (title, styled::lines(&lines))).collect(),
            resources: self.resources(),
        }
    }

    fn resources(&self) -> Vec<Resource> {
        let mut rows: Vec<usize> = (0..self.rows.len()).collect();
        rows.retain(|row| !self.rows[*row].urn.is_default_provider());
        rows.sort_by_key(|row| (self.rows[*row].urn.name(), &self.rows[*row].urn));
        let mut positions = vec![None; self.rows.len()];
        rows.iter().enumerate().for_each(|(at, row)| positions[*row] = Some(at));
        rows.into_iter().map(|row| self.resource(&self.rows[row], &positions)).collect()
    }

    fn resource(&self, row: &Row, positions: &[Option<usize>]) -> Resource {
        let position = |urn| positions[*self.row_of.get(urn)?];
        let steps = || row.entries.iter().rev().map(|at| &*self.entries[*at].step);
        let declared = steps().filter(|step| step.op != StepOp::Refresh);
        let state = (declared.filter_map(|step| step.new.as_ref()))
            .chain(steps().filter_map(|step| step.old.as_ref()))
            .next();
        let links = state.iter().flat_map(|state| state.links());
        let mut needs: Vec<usize> = links
            .filter(|(link, _)| *link != Link::Parent)
            .filter_map(|(_, urn)| position(urn))
            .collect();
        needs.sort_unstable();
        needs.dedup();
        let shown = self.shown_entries(row);
        let mut lines: Vec<String> = shown.iter().flat_map(|it| self.step_lines(it)).collect();
        lines.extend_from_slice(self.policies.remarks(&row.urn));
        let place = steps().find_map(|step| step.declared_at.as_ref());
        Resource {
            name: self.options.mask(&self.options.name(&row.urn)).into_owned(),
            type_name: short_type(&row.urn),
            kind: shown.into_iter().map(kind).min().map_or("unchanged", |(_, kind)| kind),
            place: place.map(|span| format!("{}:{}", printable(span.file().name()), span.line())),
            lines: styled::lines(&lines),
            needs,
            // A line from the stack to everything would say nothing.
            parent: row.parent.as_ref().filter(|urn| !urn.is_root_stack()).and_then(position),
        }
    }

    fn step_lines(&self, entry: &Entry) -> Vec<String> {
        let (step, options) = (&*entry.step, &self.options);
        let mut verdict = self.verdict(entry);
        if let Some(reason) = reasons::of_resource(step, options) {
            verdict.extend(["  ", &reasons::comment(reason, options)]);
        }
        // The page gets passed around, so it holds no inputs of what stays as it is.
        let details = match step.op {
            StepOp::Same | StepOp::Read => {
                step::details(step, &Options { detail: Detail::Changes, ..options.clone() })
            }
            _ => step::details(step, options),
        };
        // A name may have been made from a secret, and is quoted in URNs and in reasons.
        [verdict].into_iter().chain(details).map(|line| options.mask(&line).into_owned()).collect()
    }
}

/// What the page sorts and filters by, after how much it matters.
fn kind(entry: &Entry) -> (u8, &'static str) {
    use StepOp::*;
    let step: &Step = &entry.step;
    match step.op {
        _ if entry.phase == Phase::Failed => (0, "failed"),
        _ if step.is_unseen() || step::may_change(step) => (3, "unknown"),
        Replace | CreateReplacement => (1, "replace"),
        Delete | DeleteReplaced | RemovePendingReplace => (2, "delete"),
        Update => (4, "update"),
        Create => (5, "create"),
        Import | ImportReplacement => (6, "import"),
        Refresh if step.refreshed_as != Some(Same) => (7, "drift"),
        Read | ReadReplacement | Discard | DiscardReplaced => (8, "read"),
        Same | Refresh => (9, "unchanged"),
    }
}
