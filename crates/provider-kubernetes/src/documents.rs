//! Streams of YAML or JSON documents, read as `kubectl` reads them.

use std::ops::Range;
use std::sync::Arc;

use plumb_diag::{Diagnostics, SourceFile};
use plumb_value::{Value, json};
use plumb_yaml::{Node, Scalar, View};

pub(crate) struct Document {
    /// Where it starts in the stream, from 1.
    pub line: usize,
    pub value: Value,
}

/// The documents of a stream, without the empty ones. `name` is for messages.
pub(crate) fn parse(name: &str, text: &str) -> Result<Vec<Document>, Diagnostics> {
    let text = text.trim_start_matches('\u{feff}');
    if let Some(documents) = json_stream(text) {
        return Ok(documents);
    }
    let (mut documents, mut problems) = (Vec::new(), Diagnostics::default());
    for (line, range) in split(text) {
        let part = &text[range];
        match plumb_yaml::parse_with_repeats(&SourceFile::new(name, part)) {
            Ok(node) if node.is_null() => {}
            Ok(node) => documents.push(Document { line, value: value_of(&node) }),
            Err(_) => problems.extend(
                plumb_yaml::parse_with_repeats(&placed(name, line, part))
                    .err()
                    .into_iter()
                    .flatten(),
            ),
        }
    }
    if problems.is_empty() { Ok(documents) } else { Err(problems) }
}

/// The trees of a short stream, with true positions. Here a key cannot repeat.
pub(crate) fn nodes(name: &str, text: &str) -> Result<Vec<Node>, Diagnostics> {
    let text = text.trim_start_matches('\u{feff}');
    let nodes = split(text)
        .into_iter()
        .map(|(line, range)| plumb_yaml::parse(&placed(name, line, &text[range])));
    nodes.filter(|node| !node.as_ref().is_ok_and(Node::is_null)).collect()
}

fn placed(name: &str, line: usize, part: &str) -> Arc<SourceFile> {
    SourceFile::new(name, "\n".repeat(line - 1) + part)
}

fn json_stream(text: &str) -> Option<Vec<Document>> {
    text.trim_start().starts_with('{').then_some(())?;
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[stream.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let Some(parsed) = stream.next() else { return Some(documents) };
        documents.push(Document { line, value: json::from_plain(&parsed.ok()?) });
    }
}

/// Each document's first line and bytes. No scalar can hold a marker at the start of a line.
fn split(text: &str) -> Vec<(usize, Range<usize>)> {
    let is_marker = |line: &str, marker| {
        let rest = line.strip_prefix(marker);
        rest.is_some_and(|rest: &str| rest.chars().next().is_none_or(char::is_whitespace))
    };
    let (mut parts, mut first, mut start, mut offset) = (Vec::new(), 1, 0, 0);
    let mut has_content = false;
    for (number, line) in
        (1..).zip(text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' }))
    {
        if is_marker(line, "---") && has_content {
            parts.push((first, start..offset));
            (first, start) = (number, offset);
        }
        offset += line.len();
        if is_marker(line, "...") {
            parts.push((first, start..offset - line.len()));
            (first, start, has_content) = (number + 1, offset, false);
        } else if !line.starts_with('%') && !matches!(line.trim().chars().next(), None | Some('#'))
        {
            has_content = true;
        }
    }
    parts.push((first, start..offset));
    parts
}

pub(crate) fn value_of(node: &Node) -> Value {
    match node.view() {
        View::Scalar(scalar) => old_boolean(scalar).map_or_else(|| scalar.resolve(), Value::Bool),
        View::Sequence(items) => Value::Array(items.iter().map(value_of).collect()),
        View::Mapping(entries) => {
            let entry = |it: &plumb_yaml::Entry| (it.name().to_owned(), value_of(&it.value));
            Value::Object(entries.iter().map(entry).collect())
        }
    }
}

/// Kubernetes reads YAML 1.1.
fn old_boolean(scalar: Scalar) -> Option<bool> {
    match scalar.text {
        _ if !scalar.is_untyped() => None,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<(usize, String)> {
        let documents = parse("in.yaml", text).unwrap().into_iter();
        documents.map(|it| (it.line, json::to_revealed_text(&it.value))).collect()
    }

    #[test]
    fn markers_comments_and_line_ends_do_not_change_the_documents() {
        let text =
            "%YAML 1.1\n---\na: yes\nb: |\n  ---\n---\n# none\n--- # c\nc: 0644\n...\nd: 'no'\n";
        let wanted = [(1, r#"{"a":true,"b":"---\n"}"#), (8, r#"{"c":420}"#), (11, r#"{"d":"no"}"#)];
        let wanted = wanted.map(|(line, text)| (line, text.to_owned()));
        assert_eq!(read(text), wanted);
        assert_eq!(read(&text.replace('\n', "\r")), wanted);
        assert_eq!(read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), wanted);
    }

    #[test]
    fn json_objects_may_follow_each_other() {
        let wanted = [(1, r#"{"a":1}"#.to_owned()), (3, r#"{"b":2}"#.to_owned())];
        assert_eq!(read("{\"a\": 1}\n\n{\"b\": 2}\n"), wanted);
    }

    #[test]
    fn every_broken_document_is_reported_at_its_line() {
        let problems =
            parse("in.yaml", "a: *x\n---\nb: 1\n---\nc: *y\n").err().unwrap().to_string();
        assert!(problems.contains("in.yaml:1:4") && problems.contains("in.yaml:5:4"), "{problems}");
    }

    #[test]
    fn fuzzed_streams_are_split_or_refused() {
        let stream = "%YAML 1.1\n--- # a\na: |\n  ---\nb: é\r\n...\n---\n--- {c: yes}\n";
        plumb_fuzz::text(1000, &[stream], |text| parse("f", text).is_ok());
    }
}
