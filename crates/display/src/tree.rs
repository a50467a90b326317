//! The steps of a run as a tree by parent.

use plumb_model::StepOp;

use crate::fold::{fold, room};
use crate::report::{Entry, Phase, Report, Row};
use crate::style::{Tone, counted, listed, wording};
use crate::summary::section;
use crate::{Action, Detail, Options, reasons, step};

/// Deeper resources are drawn at this depth, or the indentation alone would be quadratic.
const MAX_DRAWN_DEPTH: usize = 24;

/// More steps than this do not fit on a screen.
const LONG_TREE: usize = 50;

/// A row that waits to be drawn.
struct Branch {
    row: usize,
    depth: usize,
    is_last: bool,
}

impl Report {
    /// The resources with something to tell, and their ancestors. Empty if there are none.
    pub(crate) fn tree(&self) -> String {
        let mut shown: Vec<_> = self.rows.iter().map(|row| self.shown_entries(row)).collect();
        let is_long = self.options.width.is_some() && shown.iter().flatten().count() > LONG_TREE;
        let footer = if is_long { self.shorten(&mut shown) } else { String::new() };
        let (roots, children) = self.branches(&shown);
        let mut waiting: Vec<Branch> =
            roots.into_iter().rev().map(|row| Branch { row, depth: 0, is_last: true }).collect();
        let mut text = String::new();
        // For each level beneath the root, whether its line carries on downwards.
        let mut rails: Vec<bool> = Vec::new();
        while let Some(Branch { row, depth, is_last }) = waiting.pop() {
            rails.truncate(depth.saturating_sub(1));
            rails.extend((depth > 0).then_some(!is_last));
            self.draw(&mut text, &self.rows[row], &shown[row], &rails, !children[row].is_empty());
            let depth = (depth + 1).min(MAX_DRAWN_DEPTH);
            let children = children[row].iter().rev().enumerate();
            waiting.extend(children.map(|(at, &row)| Branch { row, depth, is_last: at == 0 }));
        }
        text + &footer
    }

    /// An update leaves out what went as its preview said. A preview leaves out nothing, and ends
    /// with what it would remove, which has scrolled away. Returns the lines beneath the tree.
    fn shorten(&self, shown: &mut [Vec<&Entry>]) -> String {
        let options = &self.options;
        if !options.preview {
            let is_foreseen = self.as_foreseen();
            let is_told =
                |entry: &mut &Entry| options.detail == Detail::Steps && is_foreseen(entry);
            let told: usize = shown.iter_mut().map(|row| row.extract_if(.., is_told).count()).sum();
            let line = format!("    {} went as previewed\n", counted(told, "step"));
            return if told > 0 { line } else { String::new() };
        }
        let mut lines = Vec::new();
        for op in [StepOp::Delete, StepOp::Replace]
            .into_iter()
            .filter(|_| options.action == Action::Update)
        {
            let steps = shown.iter().flatten().filter(|entry| entry.step.op == op);
            let names = listed(steps.map(|entry| options.name(&entry.step.urn).into_owned()));
            let words = wording(op);
            let line = names.map(|names| format!("  {:2}{} {names}", words.mark, words.planned));
            lines.extend(line.map(|line| options.paint(words.tone, &line).into_owned()));
        }
        section(options, "Among these:", lines)
    }

    /// The roots to draw, and each row's children. Siblings are sorted, since the order of their
    /// steps differs from run to run.
    fn branches(&self, shown: &[Vec<&Entry>]) -> (Vec<usize>, Vec<Vec<usize>>) {
        let (mut roots, mut children) = (Vec::new(), vec![Vec::new(); self.rows.len()]);
        let mut reached_from = vec![None; self.rows.len()];
        let is_remarked = |row: usize| !self.policies.remarks(&self.rows[row].urn).is_empty();
        for start in (0..self.rows.len()).filter(|row| !shown[*row].is_empty() || is_remarked(*row))
        {
            let mut next = Some(start);
            while let Some(row) = next.filter(|row| reached_from[*row].is_none()) {
                reached_from[row] = Some(start);
                // Old and new parents together may form a ring, which is cut where it closes.
                next = (self.rows[row].parent.as_ref())
                    .and_then(|parent| self.row_of.get(parent).copied())
                    .filter(|parent| reached_from[*parent] != Some(start));
                next.map_or(&mut roots, |parent| &mut children[parent]).push(row);
            }
        }
        for siblings in children.iter_mut().chain([&mut roots]) {
            siblings.sort_by_cached_key(|row| {
                let urn = &self.rows[*row].urn;
                (!urn.is_root_stack(), urn.name(), urn.as_str())
            });
        }
        (roots, children)
    }

    /// A replacement shows as one step, unless it stopped halfway or its parts were asked for.
    pub(crate) fn shown_entries(&self, row: &Row) -> Vec<&Entry> {
        let mut entries: Vec<&Entry> = row.entries.iter().map(|at| &self.entries[*at]).collect();
        let has = |op| entries.iter().any(|entry| entry.step.op == op);
        if has(StepOp::Replace) && !self.options.show_replacement_steps {
            let is_whole = entries.iter().all(|entry| entry.phase == Phase::Done)
                && (self.options.preview || has(StepOp::CreateReplacement));
            entries.retain(|entry| match entry.step.op {
                StepOp::Replace => is_whole || self.options.preview,
                StepOp::CreateReplacement | StepOp::DeleteReplaced | StepOp::DiscardReplaced => {
                    !is_whole
                }
                _ => true,
            });
        }
        if entries.len() > 1 {
            entries.retain(|entry| entry.step.refreshed_as != Some(StepOp::Same));
        }
        if let [refresh, next, ..] = entries[..]
            && refresh.step.op == StepOp::Refresh
            && reasons::covers(&next.step, &refresh.step, &self.options)
        {
            entries.remove(0);
        }
        entries.retain(|entry| self.is_news(entry));
        entries
    }

    fn draw(&self, text: &mut String, row: &Row, shown: &[&Entry], rails: &[bool], forks: bool) {
        let rail = |carries_on: &bool| if *carries_on { "│  " } else { "   " };
        let (above, own) = rails.split_at(rails.len().saturating_sub(1));
        let above: String = above.iter().map(rail).collect();
        let twig = own.first().map_or("", |carries_on| if *carries_on { "├─ " } else { "└─ " });
        let beside = above.clone() + own.first().map_or("", rail);
        let faint = |lines: &str| self.options.paint(Tone::Faint, lines).into_owned();
        let (mut lead, beneath) = (faint(&(above + twig)), faint(&(beside.clone() + rail(&forks))));
        let title = self.options.title(&row.urn);
        let margin = format!("    {beneath}");
        let narrowed = (self.options.width)
            .map(|_| Options { width: room(self.options.width, &margin), ..self.options.clone() });
        let options = narrowed.as_ref().unwrap_or(&self.options);
        let width = options.width.and(self.options.width);
        if shown.is_empty() {
            text.extend(["    ", &lead, &title, "\n"]);
        }
        for entry in shown {
            let reason = reasons::of_resource(&entry.step, options);
            let comment = (reason.filter(|_| options.detail != Detail::Steps))
                .map(|reason| reasons::comment(reason, options));
            let head = [self.gutter(entry).as_str(), &lead, &title].concat();
            let words = [self.verdict(entry)].into_iter().chain(comment);
            for line in fold(head, words, &margin, width) {
                text.extend([&line, "\n"]);
            }
            for line in step::details(&entry.step, options) {
                text.extend([&margin, &line, "\n"]);
            }
            if !own.is_empty() {
                lead = faint(&beside);
            }
        }
        for remark in self.policies.remarks(&row.urn) {
            text.extend([&margin, remark, "\n"]);
        }
    }
}
