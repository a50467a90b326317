//! A spanned YAML tree and edits that keep formatting.

mod document;
mod emit;
mod events;
mod fold;
mod json;
mod node;
mod parse;
mod scalar;
mod splice;
mod syntax_error;

pub use document::Document;
pub use emit::{Data, emit, quote};
pub use json::json_value;
pub use node::{Entry, Node, View};
pub use parse::{parse, parse_with_repeats};
pub use scalar::{Scalar, Style};
