//! Finds the source text that is secret, so that no diagnostic quotes it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use plumb_diag::{SourceFile, Span};

use crate::Linked;
use crate::link::Target;
use crate::syntax::collect_spans;

/// Sorted and disjoint ranges, by file.
pub(crate) struct Concealed(Vec<(Arc<SourceFile>, Vec<Range<usize>>)>);

impl Concealed {
    /// What is secret in any item, and all of each variable and config key that such text mentions.
    pub fn find(program: &Linked, mut by_schema: BTreeMap<usize, Vec<Span>>) -> Concealed {
        let template = &program.template;
        let mut feeds_secret = vec![false; template.items.len()];
        let mut all = Vec::new();
        for &index in program.graph.order.iter().rev() {
            let item = &template.items[index];
            let mut spans = by_schema.remove(&index).unwrap_or_default();
            spans.extend(item.secrets.iter().cloned());
            if let Some(node) = item.node.as_ref().filter(|_| feeds_secret[index]) {
                collect_spans(node, &mut spans);
            }
            if spans.is_empty() {
                continue;
            }
            let own = merged(spans.iter().map(Span::range).collect());
            for mention in item.mentions.clone() {
                if let Target::Item(target) = program.targets[mention] {
                    feeds_secret[target] |= touches(&own, &template.mentions[mention].span);
                }
            }
            all.extend(spans);
        }
        let in_file = |file: &Arc<SourceFile>| {
            let spans = all.iter().filter(|span| Arc::ptr_eq(span.file(), file));
            let aliases = spans.clone().filter_map(|span| span.text().strip_prefix('*')).collect();
            let ranges = spans.map(Span::range).chain(anchored_values(file.text(), &aliases));
            (file.clone(), merged(ranges.collect()))
        };
        Concealed(template.files.iter().map(in_file).collect())
    }

    pub fn covers(&self, span: &Span) -> bool {
        self.0.iter().any(|(file, ranges)| Arc::ptr_eq(file, span.file()) && touches(ranges, span))
    }

    pub fn apply(self) {
        self.0.into_iter().for_each(|(file, ranges)| file.conceal(ranges));
    }
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, earlier| {
        let overlaps = next.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(next.end);
        }
        overlaps
    });
    ranges
}

fn touches(ranges: &[Range<usize>], span: &Span) -> bool {
    let span = span.range();
    let first_reaching = ranges.partition_point(|range| range.end <= span.start);
    ranges.get(first_reaching).is_some_and(|range| range.start < span.end)
}

/// From each of these anchors to the end of the lines that are indented beneath it. An alias's
/// span is its `*name`, so the text that it stands for has to be looked for.
fn anchored_values(text: &str, anchors: &BTreeSet<&str>) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut open_indent = None;
    let mut offset = 0;
    for line in text.split_inclusive('\n').take_while(|_| !anchors.is_empty()) {
        let range = offset..offset + line.trim_end().len();
        offset += line.len();
        let indent = line.len() - line.trim_start().len();
        open_indent.take_if(|open| indent <= *open && !range.is_empty());
        let mut names = line.split('&').skip(1).filter_map(|after| after.split_whitespace().next());
        if open_indent.is_none() && names.any(|name| anchors.contains(name)) {
            open_indent = Some(indent);
        }
        ranges.extend(open_indent.map(|_| range));
    }
    ranges
}
