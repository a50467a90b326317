//! A spanned YAML tree and edits that keep formatting.

mod emit;
mod node;
mod parse;
mod scalar;
mod syntax_error;

pub use emit::{Data, emit, quote};
pub use node::{Entry, Node, View};
pub use parse::parse;
pub use scalar::{Scalar, Style};
