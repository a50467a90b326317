#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod edits;
mod parsing;
mod properties;

use plumb_diag::SourceFile;
use plumb_yaml::{Document, Node};

fn tree(text: &str) -> Node {
    document(text).root().clone()
}

fn document(text: &str) -> Document {
    Document::parse(&SourceFile::new("f.yaml", text))
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}
