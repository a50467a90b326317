use std::ops::Range;
use std::sync::Arc;

use plumb_diag::Span;
use plumb_value::{Segment, Value};

use crate::fold::Fold;
use crate::{Scalar, Style};

/// A piece of a document, with aliases and merge keys already resolved. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) content: Content,
    pub(crate) span: Span,
    /// Apart, since few nodes have any and a large program has a million nodes.
    pub(crate) marks: Option<Arc<Marks>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Marks {
    pub tag: Option<Arc<str>>,
    pub is_root: bool,
    pub is_alias: bool,
    /// On a key that came from another mapping through `<<`.
    pub is_merged: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    /// Most scalars are a slice of the file, and then cost no allocation.
    Slice {
        range: Range<usize>,
        style: Style,
    },
    Unescaped {
        text: Arc<str>,
        style: Style,
    },
    Sequence {
        items: Arc<[Node]>,
        flow: bool,
    },
    Mapping {
        entries: Arc<[Entry]>,
        flow: bool,
    },
    Folded(Arc<Fold>),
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
#[non_exhaustive]
pub struct Entry {
    pub key: Node,
    pub value: Node,
}

impl Entry {
    /// The key's text.
    pub fn name(&self) -> &str {
        self.key.text().unwrap_or_default()
    }

    /// Whether it came from another mapping through `<<`.
    pub(crate) fn is_merged(&self) -> bool {
        self.key.marks.as_ref().is_some_and(|marks| marks.is_merged)
    }
}

impl Node {
    pub(crate) fn new(content: Content, span: Span, tag: Option<Arc<str>>) -> Self {
        let marks = tag.is_some().then(|| Arc::new(Marks { tag, ..Marks::default() }));
        Node { content, span, marks }
    }

    pub(crate) fn marks_mut(&mut self) -> &mut Marks {
        Arc::make_mut(self.marks.get_or_insert_default())
    }

    pub(crate) fn is_alias(&self) -> bool {
        self.marks.as_ref().is_some_and(|marks| marks.is_alias)
    }

    /// Where the node is written. For an alias that is the `*name`; its children point at the anchor.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// An explicit tag, spelled `!!str` for the standard ones and `!Name` for local ones.
    pub fn tag(&self) -> Option<&str> {
        self.marks.as_ref()?.tag.as_deref()
    }

    pub fn view(&self) -> View<'_> {
        let scalar = |text, style| View::Scalar(Scalar { text, style, tag: self.tag() });
        match &self.content {
            Content::Slice { range, style } => {
                scalar(&self.span.file().text()[range.clone()], *style)
            }
            Content::Unescaped { text, style } => scalar(text, *style),
            Content::Sequence { items, .. } => View::Sequence(items),
            Content::Mapping { entries, .. } => View::Mapping(entries),
            Content::Folded(fold) => fold.open(self.span.file()).view(),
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
