use std::ops::Range;
use std::sync::Arc;

use plumb_diag::Span;
use plumb_value::{Segment, Value};

use crate::{Scalar, Style};

/// A piece of a document, with aliases and merge keys already resolved. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) content: Content,
    pub(crate) span: Span,
    pub(crate) tag: Option<Arc<str>>,
    pub(crate) alias: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Scalar { text: Text, style: Style },
    Sequence { items: Arc<[Node]>, flow: bool },
    Mapping { entries: Arc<[Entry]>, flow: bool },
}

/// Most scalars are a slice of the file, and then cost no allocation.
#[derive(Clone, Debug)]
pub(crate) enum Text {
    Source(Range<usize>),
    Unescaped(Arc<str>),
}

/// What a node holds.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    Scalar(Scalar<'a>),
    Sequence(&'a [Node]),
    /// In the file's order, each key once.
    Mapping(&'a [Entry]),
}

/// One key of a mapping. The key is always a scalar.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Node,
    pub value: Node,
    /// Whether it came from another mapping through `<<`.
    pub(crate) merged: bool,
}

impl Entry {
    /// The key's text.
    pub fn name(&self) -> &str {
        self.key.text().unwrap_or_default()
    }
}

impl Node {
    /// Where the node is written. For an alias that is the `*name`; its children point at the anchor.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// An explicit tag, spelled `!!str` for the standard ones and `!Name` for local ones.
    pub fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    pub fn view(&self) -> View<'_> {
        match &self.content {
            Content::Scalar { text, style } => {
                let text = match text {
                    Text::Source(range) => &self.span.file().text()[range.clone()],
                    Text::Unescaped(text) => text,
                };
                View::Scalar(Scalar { text, style: *style, tag: self.tag() })
            }
            Content::Sequence { items, .. } => View::Sequence(items),
            Content::Mapping { entries, .. } => View::Mapping(entries),
        }
    }

    pub fn as_scalar(&self) -> Option<Scalar<'_>> {
        match self.view() {
            View::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// A scalar's text, whatever type it looks like.
    pub fn text(&self) -> Option<&str> {
        self.as_scalar().map(|scalar| scalar.text)
    }

    pub fn as_sequence(&self) -> Option<&[Node]> {
        match self.view() {
            View::Sequence(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_mapping(&self) -> Option<&[Entry]> {
        match self.view() {
            View::Mapping(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| scalar.is_null())
    }

    /// A mapping's entry, found by a linear search.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.as_mapping()?.iter().find(|entry| entry.name() == key)
    }

    /// A mapping's value, found by a linear search.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn child(&self, segment: &Segment) -> Option<&Node> {
        match segment {
            Segment::Key(key) => self.get(key),
            Segment::Index(index) => self.as_sequence()?.get(*index),
            Segment::Any => None,
        }
    }

    pub fn at(&self, path: &[Segment]) -> Option<&Node> {
        path.iter().try_fold(self, Node::child)
    }

    /// The plain value, with every scalar [resolved](Scalar::resolve) by its look.
    pub fn to_value(&self) -> Value {
        match self.view() {
            View::Scalar(scalar) => scalar.resolve(),
            View::Sequence(items) => Value::Array(items.iter().map(Node::to_value).collect()),
            View::Mapping(entries) => Value::Object(
                (entries.iter())
                    .map(|entry| (entry.name().to_owned(), entry.value.to_value()))
                    .collect(),
            ),
        }
    }

    /// The kind of node with its article, for messages: "a list".
    pub fn kind(&self) -> &'static str {
        match self.view() {
            View::Scalar(scalar) => scalar.resolve().kind(),
            View::Sequence(_) => "a list",
            View::Mapping(_) => "an object",
        }
    }
}
