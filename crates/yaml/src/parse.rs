use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, ScalarKind, StructureStyle, Tag};
use plumb_diag::{Diagnostic, Diagnostics, SourceFile};

use crate::node::Content;
use crate::{Entry, Node, Style, View, events, syntax_error};

/// Bounds the recursion of everything that walks a tree, aliases expanded.
pub(crate) const MAX_DEPTH: usize = 128;
/// Aliases may add this much to a document, plus `GROWTH_PER_BYTE` for each byte of the file,
/// up to `MAX_GROWTH`.
const BASE_GROWTH: usize = 64 << 20;
const GROWTH_PER_BYTE: usize = 100;
const MAX_GROWTH: usize = 512 << 20;
/// A generator gone wrong can write millions.
const MAX_DUPLICATES_SHOWN: usize = 100;
/// What a node counts for, beside its text.
const NODE_WEIGHT: usize = 64;

/// Parses a file of one YAML or JSON document. An empty one gives a null scalar.
pub fn parse(file: &Arc<SourceFile>) -> Result<Node, Diagnostics> {
    build(Builder::new(file))
}

/// As [`parse`], but a mapping may repeat a key, as Kubernetes allows. It keeps each entry.
pub fn parse_with_repeats(file: &Arc<SourceFile>) -> Result<Node, Diagnostics> {
    build(Builder { allows_repeats: true, ..Builder::new(file) })
}

fn build(mut builder: Builder) -> Result<Node, Diagnostics> {
    let file = builder.file;
    let fatal = events::read(file, |event, range| builder.accept(event, range)).err();
    builder.problems.extend(fatal);
    if !builder.problems.is_empty() {
        builder.problems.sort_by_key(|problem| problem.span.as_ref().map(|at| at.range().start));
        return Err(builder.problems);
    }
    let empty = || builder.scalar("".into(), Style::Plain, None, 0..0);
    let mut root = builder.root.clone().unwrap_or_else(empty);
    root.marks_mut().is_root = true;
    Ok(root)
}

struct Builder<'a> {
    file: &'a Arc<SourceFile>,
    open: Vec<Collection>,
    anchors: BTreeMap<usize, (Node, Size)>,
    root: Option<Node>,
    growth: usize,
    allows_repeats: bool,
    problems: Diagnostics,
}

/// The size of a node with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    weight: usize,
    depth: usize,
}

/// A list or mapping whose end has not been read yet. A mapping's children alternate key and value.
struct Collection {
    children: Vec<Node>,
    start: usize,
    mapping: bool,
    flow: bool,
    anchor: usize,
    tag: Option<Arc<str>>,
    size: Size,
}

impl<'a> Builder<'a> {
    fn new(file: &'a Arc<SourceFile>) -> Self {
        let problems = Diagnostics::default();
        Builder {
            file,
            open: Vec::new(),
            anchors: BTreeMap::new(),
            root: None,
            growth: 0,
            allows_repeats: false,
            problems,
        }
    }

    fn accept(&mut self, event: Event<'_>, range: Range<usize>) -> Result<(), Diagnostic> {
        let mapping = matches!(event, Event::MappingStart { .. });
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let size = Size { weight: NODE_WEIGHT + value.len(), depth: 0 };
                let node = self.scalar(value, style_of(style.kind()), spell(tag), range);
                if node.as_scalar().is_some_and(|scalar| !scalar.fits_tag()) {
                    self.report_misfit(&node);
                }
                self.add(node, size, anchor_id)
            }
            Event::SequenceStart { style, anchor_id, tag, .. }
            | Event::MappingStart { style, anchor_id, tag, .. } => {
                self.check_depth(1, &range)?;
                self.open.push(Collection {
                    children: Vec::new(),
                    start: self.opening(range.start),
                    mapping,
                    flow: style == StructureStyle::Flow,
                    anchor: anchor_id,
                    tag: spell(tag),
                    size: Size { weight: NODE_WEIGHT, depth: 1 },
                });
                Ok(())
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(range),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, range),
            Event::UnresolvedAlias { .. } => {
                let problem = Diagnostic::error("no anchor of this name comes before the alias")
                    .with_hint("define the anchor first, or quote text that starts with `*`");
                Err(problem.at(self.file.span(range)))
            }
            _ => Ok(()),
        }
    }

    fn scalar(
        &self,
        value: Cow<'_, str>,
        style: Style,
        tag: Option<Arc<str>>,
        range: Range<usize>,
    ) -> Node {
        let source = self.file.text();
        // The parser spells an omitted value `~` and gives it the span of something nearby.
        let omitted = style == Style::Plain
            && matches!(&*value, "" | "~")
            && source.get(range.clone()) != Some("~");
        let span = self.file.span(if omitted { range.start..range.start } else { range });
        let start = span.range().start + usize::from(style != Style::Plain);
        let inside = start..start + value.len();
        let content = match source.get(inside.clone()) {
            _ if omitted => Content::Slice { range: 0..0, style },
            Some(slice) if slice == value => Content::Slice { range: inside, style },
            _ => Content::Unescaped { text: value.into(), style },
        };
        Node::new(content, span, tag)
    }

    /// The parser starts a list that is level with its key after the first dash, not at it.
    fn opening(&self, reported: usize) -> usize {
        let before =
            self.file.text().get(..reported).unwrap_or_default().trim_end_matches([' ', '\t']);
        let is_value = self.open.last().is_some_and(|parent| parent.mapping && !parent.flow);
        match before.strip_suffix('-') {
            Some(rest) if is_value && rest.trim_end_matches(' ').ends_with(['\n', '\r']) => {
                rest.len()
            }
            _ => reported,
        }
    }

    fn alias(&mut self, anchor: usize, range: Range<usize>) -> Result<(), Diagnostic> {
        let span = self.file.span(range.clone());
        let Some((mut target, size)) = self.anchors.get(&anchor).cloned() else {
            return Err(
                Diagnostic::error("this alias lies inside the value that it names").at(span)
            );
        };
        self.check_depth(size.depth, &range)?;
        self.growth += size.weight;
        let earned = GROWTH_PER_BYTE.saturating_mul(self.file.text().len());
        let limit = BASE_GROWTH.saturating_add(earned).min(MAX_GROWTH);
        if self.growth > limit {
            let message = format!(
                "aliases make this document too large: the limit is {} MiB of expansion",
                limit >> 20
            );
            return Err(Diagnostic::error(message)
                .at(span)
                .with_hint("look for anchors that repeat other aliases many times"));
        }
        target.span = span;
        target.marks_mut().is_alias = true;
        self.add(target, size, 0)
    }

    fn check_depth(&self, more: usize, range: &Range<usize>) -> Result<(), Diagnostic> {
        if self.open.len() + more <= MAX_DEPTH {
            return Ok(());
        }
        Err(Diagnostic::error(syntax_error::too_deep()).at(self.file.span(range.clone())))
    }

    fn close(&mut self, closing: Range<usize>) -> Result<(), Diagnostic> {
        let Some(Collection { children, start, mapping, flow, anchor, tag, size }) =
            self.open.pop()
        else {
            return Ok(());
        };
        let last = children.last().map_or(start, |child| child.span.range().end);
        let span = self.file.span(start..if flow { closing.end } else { last });
        let (content, standard_tag) = if mapping {
            (Content::Mapping { entries: self.entries(children), flow }, "!!map")
        } else {
            (Content::Sequence { items: children.into(), flow }, "!!seq")
        };
        let node = Node::new(content, span, tag);
        if node.tag().is_some_and(|tag| tag.starts_with("!!") && tag != standard_tag) {
            self.report_misfit(&node);
        }
        self.add(node, size, anchor)
    }

    fn add(&mut self, node: Node, size: Size, anchor: usize) -> Result<(), Diagnostic> {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.children.push(node);
                parent.size.weight += size.weight;
                parent.size.depth = parent.size.depth.max(size.depth + 1);
            }
            // A stray `---` holds nothing that could be lost.
            None if node.span.range().is_empty() && node.is_null() => {}
            None if self.root.is_some() => {
                return Err(Diagnostic::error(
                    "a second YAML document starts here, but the file may hold only one",
                )
                .at(node.span)
                .with_hint("remove the `---` above it, or move the rest to another file"));
            }
            None => self.root = Some(node),
        }
        Ok(())
    }

    fn entries(&mut self, children: Vec<Node>) -> Arc<[Entry]> {
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            if key.as_scalar().is_some() {
                entries.push(Entry { key, value });
            } else {
                let problem = Diagnostic::error(format!("a key must be text, not {}", key.kind()))
                    .with_hint("quote text that starts with `{` or `[`");
                self.problems.push(problem.at(key.span));
            }
        }
        if !self.allows_repeats {
            self.report_duplicates(&entries);
        }
        if entries.iter().any(is_merge) { self.merge(&entries).into() } else { entries.into() }
    }

    fn report_duplicates(&mut self, entries: &[Entry]) {
        let mut first_uses = BTreeMap::new();
        for entry in entries {
            let first: &Node = first_uses.entry(entry.name()).or_insert(&entry.key);
            if !std::ptr::eq(first, &entry.key) && self.problems.len() < MAX_DUPLICATES_SHOWN {
                let (name, line) = (entry.name(), first.span.line());
                self.problems.push(
                    Diagnostic::error(format!(
                        "duplicate key `{name}`: it is already set on line {line}"
                    ))
                    .at(entry.key.span.clone())
                    .with_hint("remove or rename one of them"),
                );
            }
        }
    }

    /// Written keys win over merged ones, and earlier sources over later ones.
    fn merge(&mut self, written: &[Entry]) -> Vec<Entry> {
        let mut taken: BTreeSet<&str> = written.iter().map(Entry::name).collect();
        let mut entries = Vec::new();
        for entry in written {
            if !is_merge(entry) {
                entries.push(entry.clone());
                continue;
            }
            for source in entry.value.as_sequence().unwrap_or(std::slice::from_ref(&entry.value)) {
                let View::Mapping(inherited) = source.view() else {
                    let problem = format!("`<<` merges objects, but this is {}", source.kind());
                    self.problems.push(Diagnostic::error(problem).at(source.span.clone()));
                    continue;
                };
                for mut new in inherited.iter().filter(|it| taken.insert(it.name())).cloned() {
                    new.key.marks_mut().is_merged = true;
                    entries.push(new);
                }
            }
        }
        entries
    }

    fn report_misfit(&mut self, node: &Node) {
        let tag = node.tag().unwrap_or_default();
        self.problems.push(
            Diagnostic::error(format!("this value cannot be read as `{tag}`"))
                .at(node.span.clone())
                .with_hint("remove the tag"),
        );
    }
}

fn is_merge(entry: &Entry) -> bool {
    (entry.key.as_scalar())
        .is_some_and(|key| key.text == "<<" && (key.is_untyped() || key.tag == Some("!!merge")))
}

fn spell(tag: Option<Cow<'_, Tag>>) -> Option<Arc<str>> {
    let tag = tag?;
    Some(match tag.suffix_in_namespace("tag:yaml.org,2002:") {
        Some(standard) => format!("!!{standard}").into(),
        None => format!("{}{}", tag.handle(), tag.suffix()).into(),
    })
}

fn style_of(kind: ScalarKind) -> Style {
    match kind {
        ScalarKind::Plain => Style::Plain,
        ScalarKind::SingleQuoted => Style::SingleQuoted,
        ScalarKind::Literal => Style::Literal,
        ScalarKind::Folded => Style::Folded,
        _ => Style::DoubleQuoted,
    }
}
