//! Writes values and their differences as indented lines.

use std::borrow::Cow;
use std::rc::Rc;

use plumb_drift::Part;
use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, MASK, PropertyPath, Segment, Value,
};
use similar::{ChangeTag, TextDiff};

use crate::difference::{self, Difference, Effect, is_internal};
use crate::fold::fold;
use crate::style::{Tone, counted, printable};
use crate::{Options, document};

/// Without `--show-full-output`, what is cut from long values.
const MAX_CHARACTERS: usize = 160;
const MAX_LINES: usize = 12;
/// Matching lines takes quadratic time at worst, so longer texts are only summed up.
const MAX_COMPARED_LINES: usize = 10_000;
const CONTEXT_LINES: usize = 2;

#[derive(Clone, Copy)]
struct Mark(char, Tone);

const KEPT: Mark = Mark(' ', Tone::Plain);
const ADDED: Mark = Mark('+', Tone::Added);
const REMOVED: Mark = Mark('-', Tone::Removed);
const CHANGED: Mark = Mark('~', Tone::Changed);

pub(crate) struct PropertyWriter<'a> {
    options: &'a Options,
    /// Whether long values are cut.
    brief: bool,
    lines: Vec<String>,
    /// Goes at the end of the next line.
    remark: Option<&'static str>,
    /// Goes after that.
    comment: Option<Rc<str>>,
}

impl<'a> PropertyWriter<'a> {
    pub fn new(options: &'a Options, brief: bool) -> Self {
        PropertyWriter { options, brief, lines: Vec::new(), remark: None, comment: None }
    }

    /// Nests the differences under the keys that their paths share. At or beneath a `hidden` path,
    /// it says only that there is one.
    pub fn write(mut self, differences: &[Difference], hidden: &[PropertyPath]) -> Vec<String> {
        let is_shown =
            |difference: &&Difference| !difference.path.root_key().is_some_and(is_internal);
        self.nest(0, differences.iter().filter(is_shown), hidden);
        self.lines
    }

    fn nest<'d>(
        &mut self,
        base: usize,
        differences: impl IntoIterator<Item = &'d Difference<'d>>,
        hidden: &[PropertyPath],
    ) {
        let mut previous: &[Part] = &[];
        for difference in differences {
            let (parts, path) = (&difference.path.0, difference.path.property_path());
            let hidden_at = hidden.iter().filter(|h| h.contains(&path)).map(|h| h.0.len()).min();
            let shown = &parts[..hidden_at.map_or(parts.len(), |at| at.max(1).min(parts.len()))];
            let shown = shown.strip_suffix(&[Part::Text]).unwrap_or(shown);
            let Some((last, parents)) = shown.split_last() else { continue };
            if hidden_at.is_some() && shown == previous {
                continue;
            }
            let shared = parents.iter().zip(previous).take_while(|(a, b)| a == b).count();
            let mut depth = base;
            for (at, parent) in parents.iter().enumerate().filter(|(_, part)| **part != Part::Text)
            {
                if at >= shared {
                    let kind = if shown[at + 1] == Part::Text { " (document)" } else { "" };
                    self.line(depth, CHANGED, &format!("{}:{kind}", self.label(parent)));
                }
                depth += 1;
            }
            previous = shown;
            if difference.effect == Effect::Replaces {
                self.remark = Some("(forces replacement)");
            }
            self.comment.clone_from(&difference.comment);
            let label = self.label(last);
            let hides_part = || hidden.iter().any(|h| path.contains(h) && reaches(difference, h));
            if hidden_at.is_some() || hides_part() {
                let mark = if difference.effect == Effect::None { KEPT } else { CHANGED };
                self.line(depth, mark, &format!("{label}: [hidden]"));
            } else {
                self.difference(depth, &label, difference);
            }
        }
    }

    fn difference(&mut self, depth: usize, label: &str, difference: &Difference) {
        match (difference.old, difference.new) {
            _ if difference.effect == Effect::Reorders => {
                self.line(
                    depth,
                    CHANGED,
                    &format!("{label}: the other elements change their order too"),
                );
            }
            (_, Some(value)) if difference.effect == Effect::None => {
                self.value(depth, KEPT, label, value);
            }
            (Some(old), Some(new)) => self.change(depth, label, old, new),
            (None, Some(new)) => self.value(depth, ADDED, label, new),
            (Some(old), None) => self.value(depth, REMOVED, label, old),
            (None, None) => self.line(depth, CHANGED, label),
        }
    }

    fn change(&mut self, depth: usize, label: &str, old: &Value, new: &Value) {
        match (old, new) {
            (Value::String(old), Value::String(new))
                if self.document_change(depth, label, old, new) => {}
            (Value::String(old), Value::String(new)) if is_block(old) || is_block(new) => {
                self.line(depth, CHANGED, &format!("{label}: |"));
                self.text_change(depth + 1, old, new);
            }
            (Value::Archive(old), Value::Archive(new)) => {
                self.archive_change(depth, label, old, new);
            }
            _ if has_parts(old) || has_parts(new) => {
                self.value(depth, REMOVED, label, old);
                self.value(depth, ADDED, label, new);
            }
            _ => {
                // A cut could hide the very characters that differ.
                let (before, after) = (self.inline(old, false), self.inline(new, false));
                self.line(depth, CHANGED, &format!("{label}: {before} => {after}"));
                if let Some((old, new)) = asset_text(old).zip(asset_text(new)) {
                    self.text_change(depth + 1, old, new);
                }
            }
        }
    }

    /// Returns whether both strings hold a document, and have been shown by its structure.
    fn document_change(&mut self, depth: usize, label: &str, old: &str, new: &str) -> bool {
        let (old, new) = (self.options.redact(old), self.options.redact(new));
        // They may differ in nothing but a secret that has just been masked.
        let Some(documents) = document::parse_both(&old, &new).filter(|_| old != new) else {
            return false;
        };
        let differences = difference::within(&documents.old, &documents.new);
        let language = documents.language;
        match differences.first() {
            None => {
                self.line(depth, CHANGED, &format!("{label}: ({language}) only its layout differs"))
            }
            Some(whole) if whole.path.is_empty() => return false,
            Some(_) => {
                self.line(depth, CHANGED, &format!("{label}: ({language})"));
                self.nest(depth + 1, &differences, &[]);
            }
        }
        true
    }

    fn archive_change(&mut self, depth: usize, label: &str, old: &Archive, new: &Archive) {
        let (before, after) = (self.archive(old), self.archive(new));
        self.line(depth, CHANGED, &format!("{label}: {before} => {after}"));
        let (ArchiveSource::Entries(old), ArchiveSource::Entries(new)) = (&old.source, &new.source)
        else {
            return;
        };
        for (name, entry) in old {
            let label = self.quoted(name);
            match new.get(name) {
                None => self.value(depth + 1, REMOVED, &label, &entry_value(entry)),
                Some(now) if now == entry => {}
                Some(now) => self.change(depth + 1, &label, &entry_value(entry), &entry_value(now)),
            }
        }
        for (name, entry) in new.iter().filter(|(name, _)| !old.contains_key(*name)) {
            self.value(depth + 1, ADDED, &self.quoted(name), &entry_value(entry));
        }
    }

    fn text_change(&mut self, depth: usize, old: &str, new: &str) {
        let (old, new) = (self.options.redact(old), self.options.redact(new));
        let (before, after) = (old.lines().count(), new.lines().count());
        if before + after > MAX_COMPARED_LINES {
            let (before, after) = (counted(before, "line"), counted(after, "line"));
            return self.line(depth, CHANGED, &format!("{before} => {after}"));
        }
        let diff = TextDiff::from_lines(old.as_ref(), new.as_ref());
        let ends_differ = old.ends_with('\n') != new.ends_with('\n');
        for (position, group) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
            if position > 0 || group.first().is_some_and(|op| op.old_range().start > 0) {
                self.line(depth, Mark(' ', Tone::Faint), "...");
            }
            for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
                let mark = match change.tag() {
                    ChangeTag::Equal => KEPT,
                    ChangeTag::Delete => REMOVED,
                    ChangeTag::Insert => ADDED,
                };
                if ends_differ && change.missing_newline() {
                    self.remark = Some("(no final newline)");
                }
                self.line(depth, mark, &printable(change.value().trim_end_matches('\n')));
            }
        }
    }

    fn value(&mut self, depth: usize, mark: Mark, label: &str, value: &Value) {
        match value {
            Value::Object(map) if !map.is_empty() => {
                self.line(depth, mark, &format!("{label}:"));
                for (key, item) in map.iter().filter(|(key, _)| *key != "__defaults") {
                    self.value(depth + 1, mark, &self.key(key), item);
                }
            }
            Value::Array(items) if !items.is_empty() => {
                self.line(depth, mark, &format!("{label}:"));
                for (index, item) in items.iter().enumerate() {
                    self.value(depth + 1, mark, &format!("[{index}]"), item);
                }
            }
            Value::String(text) if is_block(text) => {
                self.line(depth, mark, &format!("{label}: |"));
                self.text(depth + 1, mark, text);
            }
            _ => self.line(depth, mark, &format!("{label}: {}", self.inline(value, self.brief))),
        }
    }

    fn text(&mut self, depth: usize, mark: Mark, text: &str) {
        let text = self.options.redact(text);
        let mut lines = text.split_terminator('\n');
        for line in lines.by_ref().take(if self.brief { MAX_LINES } else { usize::MAX }) {
            self.line(depth, mark, &printable(&cut(line, self.brief)));
        }
        if let left @ 1.. = lines.count() {
            self.line(
                depth,
                Mark(' ', Tone::Faint),
                &format!("... {}", counted(left, "more line")),
            );
        }
    }

    fn inline(&self, value: &Value, brief: bool) -> String {
        match value {
            Value::Null => "null".into(),
            Value::Bool(flag) => flag.to_string(),
            Value::Number(number) => number.to_string(),
            Value::String(text) => quote(&cut(&self.options.redact(text), brief)),
            Value::Bytes(bytes) => format!("[{}]", counted(bytes.len(), "byte")),
            Value::Array(items) => if items.is_empty() { "[]" } else { "[...]" }.into(),
            Value::Object(map) => if map.is_empty() { "{}" } else { "{...}" }.into(),
            Value::Unknown => "[unknown]".into(),
            Value::Secret(_) | Value::Sealed(_) => MASK.into(),
            Value::Asset(asset) => self.asset(asset),
            Value::Archive(archive) => self.archive(archive),
            Value::Resource(reference) => {
                format!("resource({})", printable(reference.urn.as_str()))
            }
            Value::Output(output) => self.inline(&output.value, brief),
        }
    }

    fn one_line(&self, value: &Value) -> String {
        match value {
            Value::Array(items) => {
                format!(
                    "[{}]",
                    Vec::from_iter(items.iter().map(|item| self.one_line(item))).join(", ")
                )
            }
            Value::Object(map) => {
                let field = |(key, item): (&String, _)| {
                    format!("{}: {}", self.key(key), self.one_line(item))
                };
                format!("{{{}}}", Vec::from_iter(map.iter().map(field)).join(", "))
            }
            other => self.inline(other, false),
        }
    }

    fn asset(&self, asset: &Asset) -> String {
        let source = match &asset.source {
            AssetSource::Text(_) => "text".into(),
            AssetSource::Path(place) | AssetSource::Uri(place) => self.quoted(place),
        };
        format!("asset({source}{})", short_hash(asset.hash.as_deref()))
    }

    fn archive(&self, archive: &Archive) -> String {
        let source = match &archive.source {
            ArchiveSource::Entries(entries) => counted(entries.len(), "item"),
            ArchiveSource::Path(place) | ArchiveSource::Uri(place) => self.quoted(place),
        };
        format!("archive({source}{})", short_hash(archive.hash.as_deref()))
    }

    fn label(&self, part: &Part) -> String {
        match part {
            Part::Key(key) => self.key(key),
            element => {
                let text = plumb_drift::FieldPath(vec![element.clone()]).to_string();
                printable(&self.options.redact(&text)).into_owned()
            }
        }
    }

    fn key(&self, key: &str) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "_-./:".contains(c);
        match !key.is_empty() && key.chars().all(is_plain) {
            true => self.options.redact(key).into_owned(),
            false => self.quoted(key),
        }
    }

    fn quoted(&self, text: &str) -> String {
        quote(&self.options.redact(text))
    }

    fn line(&mut self, depth: usize, Mark(sign, tone): Mark, text: &str) {
        let indent = "  ".repeat(depth);
        let line = match self.options.markdown {
            true => format!("{sign} {indent}{text}"),
            false => format!("{indent}{sign} {text}"),
        };
        let line = self.options.paint(tone, &line).into_owned();
        let remark = self.remark.take().map(|remark| self.options.paint(Tone::Replaced, remark));
        let comment = self.comment.take();
        let notes = [remark.as_deref(), comment.as_deref()].into_iter().flatten();
        self.lines.extend(fold(line, notes, &(indent + "    "), self.options.width));
    }
}

/// A value on one line, cut short unless the user asked for all of it.
pub(crate) fn compact(value: &Value, options: &Options) -> String {
    cut(&PropertyWriter::new(options, false).one_line(value), !options.full_output).into_owned()
}

/// Whether a value that is shown whole has something at the longer path `hidden`.
fn reaches(difference: &Difference, hidden: &PropertyPath) -> bool {
    fn has(value: &Value, rest: &[Segment]) -> bool {
        match (rest.split_first(), value) {
            (None, _) => true,
            (Some((Segment::Any, rest)), Value::Array(items)) => items.iter().any(|v| has(v, rest)),
            (Some((Segment::Any, rest)), Value::Object(map)) => map.values().any(|v| has(v, rest)),
            (Some((segment, rest)), _) => segment.child_of(value).is_some_and(|v| has(v, rest)),
        }
    }
    let rest = &hidden.0[difference.path.property_path().0.len()..];
    difference.old.into_iter().chain(difference.new).any(|value| has(value, rest))
}

fn is_block(text: &str) -> bool {
    text.trim_end_matches('\n').contains('\n')
}

fn has_parts(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
        Value::String(text) => is_block(text),
        _ => false,
    }
}

fn asset_text(value: &Value) -> Option<&str> {
    match value {
        Value::Asset(asset) => match &asset.source {
            AssetSource::Text(text) => Some(text),
            _ => None,
        },
        _ => None,
    }
}

fn entry_value(entry: &ArchiveEntry) -> Value {
    match entry.clone() {
        ArchiveEntry::Asset(asset) => asset.into(),
        ArchiveEntry::Archive(archive) => archive.into(),
    }
}

fn short_hash(hash: Option<&str>) -> String {
    hash.map_or_else(String::new, |hash| format!(", {:.7}", printable(hash)))
}

fn cut(text: &str, brief: bool) -> Cow<'_, str> {
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) if brief => format!("{}...", &text[..end]).into(),
        _ => text.into(),
    }
}

fn quote(text: &str) -> String {
    format!("\"{}\"", printable(&text.replace('\\', "\\\\").replace('"', "\\\"")))
}
