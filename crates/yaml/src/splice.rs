//! Turns a change into a replacement of text. It proposes; `Document` checks the result.

use std::ops::Range;

use plumb_value::Segment;

use crate::emit::{Writer, double_quoted, inline, json, needs_escape};
use crate::node::Content;
use crate::{Data, Node, Style, View, quote};

#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub path: &'a [Segment],
    /// `None` removes.
    pub new: Option<&'a Data>,
}

impl Change<'_> {
    pub fn apply_to(self, data: &mut Data) -> Result<(), &'static str> {
        let Some((segment, rest)) = self.path.split_first() else {
            *data = self.new.cloned().unwrap_or(Data::Null);
            return Ok(());
        };
        let removes = rest.is_empty() && self.new.is_none();
        let child = match (segment, &mut *data) {
            (Segment::Key(_), Data::Null) => {
                *data = Data::Map(Vec::new());
                return self.apply_to(data);
            }
            (Segment::Index(_), Data::Null) => {
                *data = Data::List(Vec::new());
                return self.apply_to(data);
            }
            (Segment::Key(key), Data::Map(entries)) => {
                let index = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                    entries.push((key.clone(), Data::Null));
                    entries.len() - 1
                });
                if removes {
                    entries.remove(index);
                    return Ok(());
                }
                &mut entries[index].1
            }
            (Segment::Index(index), Data::List(items)) if *index <= items.len() => {
                if *index == items.len() {
                    items.push(Data::Null);
                }
                if removes {
                    items.remove(*index);
                    return Ok(());
                }
                &mut items[*index]
            }
            (Segment::Index(_), Data::List(_)) => return Err("the index is out of range"),
            (Segment::Index(_), _) => return Err("only a list has indexes"),
            (Segment::Key(_), _) => return Err("only an object has keys"),
            (Segment::Any, _) => return Err("`*` is not a single place"),
        };
        Change { path: rest, ..self }.apply_to(child)
    }

    /// All of `old` as the change leaves it.
    fn result(self, old: Option<&Node>) -> Option<Data> {
        let mut data = old.map_or(Data::Null, Data::from);
        self.apply_to(&mut data).ok().map(|()| data)
    }
}

pub(crate) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// A `|` block takes in the blank lines and indented comments after it, so the best-looking edit
/// is not always a right one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tactic {
    Natural,
    /// Writes no `|` block.
    Quoted,
    /// Also puts a new key first, and keeps a new item clear of blank lines.
    Clear,
}

impl Tactic {
    pub const ALL: [Tactic; 3] = [Tactic::Natural, Tactic::Quoted, Tactic::Clear];
}

/// Where one entry or item is written.
#[derive(Clone, Copy)]
struct Slot<'a> {
    /// Of the key, the dash, or an item between brackets.
    start: usize,
    key: Option<&'a Node>,
    value: &'a Node,
}

pub(crate) struct Splicer<'a> {
    root: &'a Node,
    text: &'a str,
    writer: Writer,
    tactic: Tactic,
    json: bool,
    at_anchors: bool,
}

impl<'a> Splicer<'a> {
    pub fn new(root: &'a Node, tactic: Tactic, at_anchors: bool) -> Self {
        let file = root.span.file();
        let writer = Writer { step: indent_step(root), literals: tactic == Tactic::Natural };
        let json = file.name().ends_with(".json");
        Splicer { root, text: file.text(), writer, tactic, json, at_anchors }
    }

    pub fn splice(&self, change: Change<'_>) -> Option<Splice> {
        if self.at_anchors
            && let Some(splice) = self.replace_scalar(self.root.at(change.path)?, change.new?, true)
        {
            return Some(splice);
        }
        if is_edited_within(self.root, change) {
            return self.within(self.root, change);
        }
        let data = change.result(Some(self.root))?;
        let mut text = String::new();
        match self.json {
            true => text = json(&data, ""),
            false => self.writer.block(&mut text, &data, 0),
        }
        let Range { start, end } = self.root.span.range();
        if start < end {
            let end = if is_block(self.root) { self.last_line_end(self.root) } else { end };
            return Some(Splice { range: start..end, text });
        }
        let lead = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
        Some(insertion(self.text.len(), format!("{lead}{text}\n")))
    }

    fn within(&self, parent: &'a Node, change: Change<'_>) -> Option<Splice> {
        let (segment, rest) = change.path.split_first()?;
        let inner = Change { path: rest, ..change };
        let (slots, flow) = (self.slots(parent), !is_block(parent));
        let position = match segment {
            Segment::Key(key) => {
                slots.iter().position(|slot| slot.key.and_then(Node::text) == Some(key))
            }
            Segment::Index(index) => Some(*index).filter(|index| *index < slots.len()),
            Segment::Any => None,
        };
        let Some(position) = position else {
            return self.append(parent, &slots, segment, inner.result(parent.child(segment))?);
        };
        let slot = slots[position];
        if rest.is_empty() && change.new.is_none() {
            return if flow {
                self.remove_flow(&slots, position)
            } else {
                Some(self.remove_block(slot))
            };
        }
        if is_edited_within(slot.value, inner) {
            return self.within(slot.value, inner);
        }
        let data = inner.result(Some(slot.value))?;
        self.replace_scalar(slot.value, &data, flow).or_else(|| {
            if flow {
                Some(self.replace_flow(slot, &data))
            } else {
                self.replace_block(slot, &data)
            }
        })
    }

    fn slots(&self, parent: &'a Node) -> Vec<Slot<'a>> {
        match parent.view() {
            View::Scalar(_) => Vec::new(),
            View::Mapping(entries) => (entries.iter().filter(|entry| !entry.is_merged()))
                .map(|entry| Slot {
                    start: entry.key.span.range().start,
                    key: Some(&entry.key),
                    value: &entry.value,
                })
                .collect(),
            View::Sequence(items) => {
                let mut cursor = parent.span.range().start;
                let slot = |value: &'a Node| {
                    let start = match is_block(parent) {
                        true => self.skip_blanks(cursor),
                        false => value.span.range().start,
                    };
                    cursor = self.last_line_end(value);
                    Slot { start, key: None, value }
                };
                items.iter().map(slot).collect()
            }
        }
    }

    /// Swaps one scalar for another on its line, in the same quotes.
    fn replace_scalar(&self, old: &Node, data: &Data, flow: bool) -> Option<Splice> {
        let style = old.as_scalar().filter(|scalar| scalar.tag.is_none())?.style;
        if old.span.range().is_empty() || data.is_block() {
            return None;
        }
        let text = match (style, data) {
            (Style::Literal | Style::Folded, _) => return None,
            (_, Data::String(text)) if text.contains('\n') && !flow => return None,
            (Style::DoubleQuoted, Data::String(text)) => double_quoted(text),
            (Style::SingleQuoted, Data::String(text)) if !text.contains(needs_escape) => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ if self.json => json(data, ""),
            _ => inline(data, flow),
        };
        Some(Splice { range: old.span.range(), text })
    }

    fn replace_block(&self, slot: Slot<'_>, data: &Data) -> Option<Splice> {
        let indent = self.indent_at(slot.start);
        let mut text = String::new();
        let head_end = match slot.key {
            Some(key) => {
                self.writer.after_key(&mut text, data, indent);
                let colon = self.skip_blanks(key.span.range().end);
                self.text[colon..].starts_with(':').then_some(colon + 1)?
            }
            None => {
                text.push(' ');
                self.writer.value(&mut text, data, indent + 2);
                slot.start + 1
            }
        };
        // Comments before the old value, and after its first line, belong to the slot and stay.
        let old = slot.value.span.range();
        let head_line_end = self.line_end(head_end);
        let comment_from = if old.start > head_line_end { head_end } else { old.end.max(head_end) };
        let comment = self.text.get(comment_from..head_line_end).map_or("", trailing_comment);
        let above = match self.line_start(old.start) {
            start if is_block(slot.value) && start > head_line_end => {
                self.text[head_line_end..start].trim_end()
            }
            _ => "",
        };
        text.insert_str(text.find('\n').unwrap_or(text.len()), &format!("{comment}{above}"));
        Some(Splice { range: head_end..self.last_line_end(slot.value), text })
    }

    fn replace_flow(&self, slot: Slot<'_>, data: &Data) -> Splice {
        let (text, end) = (self.flow_text(data, slot.start), self.flow_end(slot));
        match slot.key {
            Some(key) => Splice { range: key.span.range().end..end, text: format!(": {text}") },
            None => Splice { range: slot.start..end, text },
        }
    }

    fn append(
        &self,
        parent: &Node,
        slots: &[Slot<'_>],
        segment: &Segment,
        data: Data,
    ) -> Option<Splice> {
        let key = match segment {
            Segment::Key(key) => Some(key.as_str()),
            _ => None,
        };
        if !is_block(parent) {
            return Some(self.append_flow(*slots.last()?, key, &data));
        }
        let Range { start, end } = parent.span.range();
        let indent = self.indent_at(start);
        let addition = match key {
            Some(key) => Data::map([(key, data)]),
            None => Data::List(vec![data]),
        };
        let mut text = String::new();
        self.writer.block(&mut text, &addition, indent);
        let margin = " ".repeat(indent);
        Some(match (self.tactic, key) {
            (Tactic::Clear, Some(_)) => insertion(start, format!("{text}\n{margin}")),
            (Tactic::Clear, None) => insertion(self.line_start(end), format!("{margin}{text}\n")),
            _ => insertion(self.last_line_end(parent), format!("\n{margin}{text}")),
        })
    }

    fn append_flow(&self, last: Slot<'_>, key: Option<&str>, data: &Data) -> Splice {
        let gap = match self.starts_line(last.start) {
            true => format!("\n{}", self.margin(last.start)),
            false => " ".into(),
        };
        let key = key.map(if self.json { double_quoted } else { quote });
        let key = key.map_or(String::new(), |key| key + ": ");
        insertion(self.flow_end(last), format!(",{gap}{key}{}", self.flow_text(data, last.start)))
    }

    fn remove_block(&self, slot: Slot<'_>) -> Splice {
        let end = self.last_line_end(slot.value);
        let rest = &self.text[end..];
        if self.starts_line(slot.start) {
            let after =
                rest.strip_prefix("\r\n").or(rest.strip_prefix(['\r', '\n'])).unwrap_or(rest);
            return removal(self.line_start(slot.start)..self.text.len() - after.len());
        }
        // It shares its line with a dash, so what follows moves up.
        removal(slot.start..self.text.len() - rest.trim_start().len())
    }

    fn remove_flow(&self, slots: &[Slot<'_>], position: usize) -> Option<Splice> {
        let (slot, end) = (slots[position], self.flow_end(slots[position]));
        let comma = self.skip_blanks(end);
        if position + 1 < slots.len() || self.text[comma..].starts_with(',') {
            let after = self.text.get(comma + 1..)?.trim_start();
            return Some(removal(slot.start..self.text.len() - after.len()));
        }
        let previous_end = self.flow_end(slots[position.checked_sub(1)?]);
        Some(match self.text[previous_end..slot.start].contains('#') {
            true => removal(slot.start..end),
            false => removal(previous_end..end),
        })
    }

    fn flow_text(&self, data: &Data, beside: usize) -> String {
        if self.json { json(data, self.margin(beside)) } else { inline(data, true) }
    }

    fn flow_end(&self, slot: Slot<'_>) -> usize {
        let value = slot.value.span.range();
        match slot.key {
            // Without its space, the colon would become part of the key.
            Some(_) if value.is_empty() && self.text[value.end..].starts_with(": ") => {
                value.end + 2
            }
            Some(_) if value.is_empty() && self.text[value.end..].starts_with(':') => value.end + 1,
            Some(key) if value.is_empty() => key.span.range().end,
            _ => value.end,
        }
    }

    /// The end of the last line that holds part of `node`, before the line break.
    fn last_line_end(&self, node: &Node) -> usize {
        self.line_end(self.text[..node.span.range().end].trim_end_matches([' ', '\r', '\n']).len())
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind(['\r', '\n']).map_or(0, |line_break| line_break + 1)
    }

    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(['\r', '\n']).map_or(self.text.len(), |length| offset + length)
    }

    /// The white space that starts the line.
    fn margin(&self, offset: usize) -> &str {
        let before = &self.text[self.line_start(offset)..offset];
        &before[..before.len() - before.trim_start_matches([' ', '\t']).len()]
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.line_start(offset) + self.margin(offset).len() == offset
    }

    /// The column of a key or dash. The dashes of enclosing lists count as indentation.
    fn indent_at(&self, offset: usize) -> usize {
        self.text[self.line_start(offset)..offset]
            .bytes()
            .take_while(|byte| b" -".contains(byte))
            .count()
    }

    /// The next offset that is neither white space nor comment.
    fn skip_blanks(&self, offset: usize) -> usize {
        let mut rest = self.text[offset..].trim_start();
        while rest.starts_with('#') {
            rest = self.text[self.line_end(self.text.len() - rest.len())..].trim_start();
        }
        self.text.len() - rest.len()
    }
}

/// Whether the change is made among the node's children, as opposed to writing the node anew.
fn is_edited_within(node: &Node, change: Change<'_>) -> bool {
    let written = match node.view() {
        View::Scalar(_) => return false,
        View::Sequence(items) => items.len(),
        // `[a: b]` holds a mapping with no braces, which has no room for a second key.
        View::Mapping(_) if !is_block(node) && !node.span.text().starts_with('{') => return false,
        View::Mapping(entries) => entries.len(),
    };
    let empties = change.new.is_none() && change.path.len() == 1 && written == 1;
    !node.is_alias() && !change.path.is_empty() && written > 0 && !empties
}

fn is_block(node: &Node) -> bool {
    matches!(
        node.content,
        Content::Sequence { flow: false, .. } | Content::Mapping { flow: false, .. }
    )
}

/// How far the file indents one level.
fn indent_step(root: &Node) -> usize {
    let nested = root.as_mapping().unwrap_or_default().iter().find(|entry| {
        !entry.is_merged()
            && !entry.value.is_alias()
            && entry.value.as_mapping().is_some()
            && is_block(&entry.value)
    });
    nested
        .map_or(2, |entry| entry.value.span.column().saturating_sub(entry.key.span.column()).max(1))
}

/// The comment at the end of a line that holds no scalar, with the spaces before it.
fn trailing_comment(line: &str) -> &str {
    line.find('#').map_or("", |hash| &line[line[..hash].trim_end().len()..])
}

fn insertion(offset: usize, text: String) -> Splice {
    Splice { range: offset..offset, text }
}

fn removal(range: Range<usize>) -> Splice {
    Splice { range, text: String::new() }
}
