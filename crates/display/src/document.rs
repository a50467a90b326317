//! Reads strings that hold JSON or YAML, so that they can be compared by structure.

use plumb_diag::SourceFile;
use plumb_value::{MASK, PropertyMap, Value};
use plumb_yaml::{Node, View};

/// Aliases can make a document a hundred times larger than its text.
const MAX_BYTES: usize = 1 << 20;

pub(crate) struct Documents {
    pub language: &'static str,
    pub old: Value,
    pub new: Value,
}

/// Both texts as lists or objects, unless that would hide a change that may matter.
pub(crate) fn parse_both(old: &str, new: &str) -> Option<Documents> {
    if old.len().max(new.len()) > MAX_BYTES {
        return None;
    }
    let language = if is_json(old) && is_json(new) {
        "json"
    } else if [old, new].iter().all(|text| text.trim_end().contains('\n'))
        // A comment can be an instruction, as `#cloud-config` is.
        && comments(old).eq(comments(new))
    {
        "yaml"
    } else {
        return None;
    };
    let (old, new) = (parse(old)?, parse(new)?);
    (language == "json" || old != new).then_some(Documents { language, old, new })
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let start = if line.starts_with('#') { 0 } else { line.find(" #")? };
        Some(line[start..].trim())
    })
}

fn parse(text: &str) -> Option<Value> {
    let tree = plumb_yaml::parse(&SourceFile::new("", text)).ok()?;
    tree.as_scalar().is_none().then(|| convert(&tree))
}

/// Unlike the plain value, it keeps tags, and the spelling of numbers such as `1.10` and `0644`.
fn convert(node: &Node) -> Value {
    let value = match node.view() {
        View::Scalar(scalar) => match (scalar.resolve(), node.text()) {
            (Value::Number(number), Some(text)) if number.to_string() != text => text.into(),
            (value, _) => value,
        },
        View::Sequence(_) if node.span().text() == MASK => MASK.into(),
        View::Sequence(items) => Value::Array(items.iter().map(convert).collect()),
        View::Mapping(entries) => Value::Object(
            entries.iter().map(|entry| (entry.name().to_owned(), convert(&entry.value))).collect(),
        ),
    };
    match node.tag() {
        Some(tag) => PropertyMap::from([(tag.to_owned(), value)]).into(),
        None => value,
    }
}
