use std::fmt::Write;

use plumb_value::{Number, Value};

use crate::{Node, Scalar, View};

/// YAML to be written. Unlike a `Value`, it keeps its keys in the order given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Data {
    Null,
    Bool(bool),
    Number(Number),
    String(String),
    /// A number in the spelling that a file gave it.
    Numeral(String),
    List(Vec<Data>),
    Map(Vec<(String, Data)>),
}

impl Data {
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Data)>) -> Data {
        Data::Map(entries.into_iter().map(|(key, item)| (key.into(), item)).collect())
    }

    /// `None` if the value holds something that plain YAML cannot: a secret, an unknown, an asset.
    pub fn from_value(value: &Value) -> Option<Data> {
        Some(match value {
            Value::Null => Data::Null,
            Value::Bool(flag) => Data::Bool(*flag),
            Value::Number(number) => Data::Number(number.clone()),
            Value::String(text) => Data::String(text.clone()),
            Value::Array(items) => {
                Data::List(items.iter().map(Data::from_value).collect::<Option<_>>()?)
            }
            Value::Object(map) => Data::Map(
                (map.iter())
                    .map(|(key, item)| Some((key.clone(), Data::from_value(item)?)))
                    .collect::<Option<_>>()?,
            ),
            _ => return None,
        })
    }

    pub(crate) fn to_value(&self) -> Value {
        match self {
            Data::Null => Value::Null,
            Data::Bool(flag) => Value::Bool(*flag),
            Data::Number(number) => Value::Number(number.clone()),
            Data::String(text) => Value::String(text.clone()),
            Data::Numeral(text) => Scalar::plain(text).resolve(),
            Data::List(items) => Value::Array(items.iter().map(Data::to_value).collect()),
            Data::Map(entries) => Value::Object(
                entries.iter().map(|(key, item)| (key.clone(), item.to_value())).collect(),
            ),
        }
    }

    /// Whether it takes lines of its own beneath a key.
    pub(crate) fn is_block(&self) -> bool {
        matches!(self, Data::List(items) if !items.is_empty())
            || matches!(self, Data::Map(entries) if !entries.is_empty())
    }
}

impl From<&str> for Data {
    fn from(text: &str) -> Self {
        Data::String(text.to_owned())
    }
}

impl From<&Node> for Data {
    fn from(node: &Node) -> Self {
        match node.view() {
            View::Scalar(scalar) => match scalar.resolve() {
                Value::Number(_) => Data::Numeral(scalar.text.to_owned()),
                other => Data::from_value(&other).unwrap_or(Data::Null),
            },
            View::Sequence(items) => Data::List(items.iter().map(Data::from).collect()),
            View::Mapping(entries) => {
                Data::map(entries.iter().map(|entry| (entry.name(), Data::from(&entry.value))))
            }
        }
    }
}

/// A block-style document that reads back as `data`, ending in a line feed.
pub fn emit(data: &Data) -> String {
    let mut out = String::new();
    Writer { step: 2, literals: true }.block(&mut out, data, 0);
    out.push('\n');
    out
}

/// `text` as a key or value that reads back as that string anywhere, quoted only if it must be.
pub fn quote(text: &str) -> String {
    if is_plain(text, true) { text.to_owned() } else { double_quoted(text) }
}

pub(crate) struct Writer {
    /// Spaces per level.
    pub step: usize,
    /// Whether text of several lines may be a `|` block.
    pub literals: bool,
}

impl Writer {
    /// Writes from a cursor at column `indent`, and leaves the last line open.
    pub fn block(&self, out: &mut String, data: &Data, indent: usize) {
        match data {
            Data::List(items) if data.is_block() => {
                for (position, item) in items.iter().enumerate() {
                    if position > 0 {
                        new_line(out, indent);
                    }
                    out.push_str("- ");
                    self.value(out, item, indent + 2);
                }
            }
            Data::Map(entries) if data.is_block() => {
                for (position, (key, item)) in entries.iter().enumerate() {
                    if position > 0 {
                        new_line(out, indent);
                    }
                    self.entry(out, key, item, indent);
                }
            }
            _ => out.push_str(&inline(data, false)),
        }
    }

    fn entry(&self, out: &mut String, key: &str, item: &Data, indent: usize) {
        /// Readers look this far for the colon of a key that has no `?`.
        const LONGEST_IMPLICIT_KEY: usize = 1000;
        let key = string(key, false);
        if key.len() > LONGEST_IMPLICIT_KEY {
            out.extend(["? ", &key]);
            new_line(out, indent);
        } else {
            out.push_str(&key);
        }
        out.push(':');
        self.after_key(out, item, indent);
    }

    /// What follows the colon of a key at column `indent`.
    pub fn after_key(&self, out: &mut String, item: &Data, indent: usize) {
        if item.is_block() {
            new_line(out, indent + self.step);
        } else {
            out.push(' ');
        }
        self.value(out, item, indent + self.step);
    }

    pub fn value(&self, out: &mut String, data: &Data, indent: usize) {
        match data {
            Data::String(text) if self.literals && suits_literal(text) => {
                out.push_str(if text.ends_with('\n') { "|" } else { "|-" });
                for line in text.lines() {
                    new_line(out, if line.is_empty() { 0 } else { indent });
                    out.push_str(line);
                }
            }
            _ => self.block(out, data, indent),
        }
    }
}

fn new_line(out: &mut String, indent: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n(' ', indent));
}

/// The value on one line. `flow` says that it goes between brackets.
pub(crate) fn inline(data: &Data, flow: bool) -> String {
    match data {
        Data::Null => "null".into(),
        Data::Bool(flag) => flag.to_string(),
        Data::Number(number) if number.is_finite() => number.to_string(),
        Data::Number(number) if number.to_f64().is_nan() => ".nan".into(),
        Data::Number(number) => if number.to_f64() > 0.0 { ".inf" } else { "-.inf" }.into(),
        Data::Numeral(text) if Scalar::plain(text).non_string().is_some() => text.clone(),
        Data::String(text) | Data::Numeral(text) => string(text, flow),
        Data::List(items) => {
            let items: Vec<_> = items.iter().map(|item| inline(item, true)).collect();
            format!("[{}]", items.join(", "))
        }
        Data::Map(entries) => {
            let entry =
                |(key, item): &(String, Data)| format!("{}: {}", quote(key), inline(item, true));
            format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
    }
}

/// Indented JSON, from a cursor on a line that starts with `indent`.
pub(crate) fn json(data: &Data, indent: &str) -> String {
    let inner = format!("{indent}    ");
    let (open, parts, close): (_, Vec<_>, _) = match data {
        Data::String(text) => return double_quoted(text),
        Data::List(items) if data.is_block() => {
            ('[', items.iter().map(|item| json(item, &inner)).collect(), ']')
        }
        Data::Map(entries) if data.is_block() => {
            let entry = |(key, item): &(String, Data)| {
                format!("{}: {}", double_quoted(key), json(item, &inner))
            };
            ('{', entries.iter().map(entry).collect(), '}')
        }
        _ => return inline(data, true),
    };
    format!("{open}\n{inner}{}\n{indent}{close}", parts.join(&format!(",\n{inner}")))
}

fn string(text: &str, flow: bool) -> String {
    if is_plain(text, flow) { text.to_owned() } else { double_quoted(text) }
}

fn is_plain(text: &str, flow: bool) -> bool {
    // YAML 1.1 readers take these for booleans, or for a merge or default key.
    const SPECIAL: [&str; 8] = ["y", "n", "yes", "no", "on", "off", "<<", "="];
    let is_date_or_time = text.starts_with(|c: char| c.is_ascii_digit() || c == '+')
        && text.contains(['-', ':'])
        && text.chars().all(|c| c.is_ascii_digit() || "+-:._ TtZ".contains(c));
    !(text.starts_with(|c| "-?:,[]{}#&*!|>'\"%@` ".contains(c))
        || text.starts_with("...")
        || text.ends_with([':', ' '])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(needs_escape)
        || (flow && text.contains([',', '[', ']', '{', '}', '?', ':']))
        || is_date_or_time
        || SPECIAL.iter().any(|word| word.eq_ignore_ascii_case(text))
        || Scalar::plain(text).non_string().is_some())
}

fn suits_literal(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && text.split('\n').all(|line| !line.ends_with(' ') && !line.contains(needs_escape))
}

pub(crate) fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Also valid JSON.
pub(crate) fn double_quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if needs_escape(c) => _ = write!(out, "\\u{:04x}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out.push('"');
    out
}
