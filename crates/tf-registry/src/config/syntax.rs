//! The two syntaxes of Terraform's CLI configuration, HCL and JSON, as one tree.

use std::fmt;
use std::sync::Arc;

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use plumb_diag::{Diagnostic, SourceFile};
use regex_lite::Regex;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Node {
    Text(String),
    Flag(bool),
    List(Vec<Node>),
    /// A key may be repeated, and the order counts. A block's labels are nested tables.
    #[serde(deserialize_with = "entries")]
    Table(Vec<(String, Node)>),
    Other(IgnoredAny),
}

impl Node {
    /// The entries of each block that this stands for: JSON lists repeated blocks.
    pub(super) fn blocks(&self) -> Option<Vec<&[(String, Node)]>> {
        fn table(node: &Node) -> Option<&[(String, Node)]> {
            if let Node::Table(entries) = node { Some(entries) } else { None }
        }
        match self {
            Node::List(nodes) => nodes.iter().map(table).collect(),
            node => Some(vec![table(node)?]),
        }
    }
}

fn entries<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<(String, Node)>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, Node)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    input.deserialize_map(Entries)
}

pub(super) fn parse(file: &Arc<SourceFile>) -> Result<Node, Diagnostic> {
    let invalid =
        |cause: &str| Diagnostic::error(format!("Terraform's settings cannot be read: {cause}"));
    if file.text().trim_start().starts_with('{') {
        return serde_json::from_str(file.text()).map_err(|error| {
            let cause = error.to_string();
            invalid(cause.split(" at line ").next().unwrap_or_default())
                .at(file.span_at(error.line(), error.column()))
        });
    }
    let (text, insertions) = modernize(file.text());
    let body = hcl_edit::parser::parse_body(&text).map_err(|error| {
        let offset = error.location().offset();
        let offset = offset - insertions.partition_point(|inserted| *inserted < offset);
        invalid(error.message()).at(file.span(offset..offset))
    })?;
    Ok(from_body(&body))
}

/// Terraform reads this file as HCL 1, and the library knows HCL 2. That has no quoted keys in a
/// block (`dev_overrides`), no commas between arguments, and no nested blocks on one line.
/// Returns the text, and the offsets in it of the bytes that were added.
fn modernize(old: &str) -> (String, Vec<usize>) {
    let tokens = r#""(?:[^"\\\n]|\\.)*"|#.*|//.*|/\*(?s:.*?)\*/|\bdev_overrides\s*\{|[\[\]{},]"#;
    let tokens = Regex::new(tokens).expect("the pattern is valid");
    let (mut text, mut insertions, mut open, mut copied) =
        (String::new(), Vec::new(), Vec::new(), 0);
    for token in tokens.find_iter(old) {
        text += &old[copied..token.start()];
        copied = token.end();
        let mut insert = |text: &mut String, added: char| {
            insertions.push(text.len());
            text.push(added);
        };
        match token.as_str() {
            "," if open.last() == Some(&'{') => text.push('\n'),
            "[" => {
                open.push('[');
                text.push('[');
            }
            closing @ ("]" | "}") => {
                open.pop();
                insert(&mut text, '\n');
                text += closing;
            }
            opening if opening == "{" || opening.starts_with("dev_overrides") => {
                open.push('{');
                if opening != "{" {
                    text += opening.trim_end_matches('{');
                    insert(&mut text, '=');
                }
                text.push('{');
                insert(&mut text, '\n');
            }
            other => text += other,
        }
    }
    (text + &old[copied..], insertions)
}

fn from_body(body: &Body) -> Node {
    let entry = |structure: &Structure| match structure {
        Structure::Attribute(it) => (it.key.as_str().to_owned(), from_expression(&it.value)),
        Structure::Block(block) => {
            let labelled = (block.labels.iter().rev())
                .fold(from_body(&block.body), |node, label| {
                    Node::Table(vec![(label.as_str().to_owned(), node)])
                });
            (block.ident.as_str().to_owned(), labelled)
        }
    };
    Node::Table(body.iter().map(entry).collect())
}

fn from_expression(expression: &Expression) -> Node {
    // HCL 1 has no templates: `${HOME}` is text.
    let text = |expression: &Expression| match expression {
        Expression::String(text) => Some(text.value().clone()),
        Expression::StringTemplate(_) => {
            let mut bare = expression.clone();
            hcl_edit::Decorate::decor_mut(&mut bare).clear();
            Some(bare.to_string().trim_matches('"').to_owned())
        }
        _ => None,
    };
    let key = |key: &ObjectKey| match key {
        ObjectKey::Ident(name) => name.as_str().to_owned(),
        ObjectKey::Expression(expression) => text(expression).unwrap_or_default(),
    };
    match expression {
        Expression::Bool(flag) => Node::Flag(*flag.value()),
        Expression::Array(items) => Node::List(items.iter().map(from_expression).collect()),
        Expression::Object(object) => Node::Table(
            object.iter().map(|(name, value)| (key(name), from_expression(value.expr()))).collect(),
        ),
        other => text(other).map_or(Node::Other(IgnoredAny), Node::Text),
    }
}
