//! Diagnostics, source spans and text decoding.

mod decode;
mod diagnostic;
mod json_fault;
mod render;
mod source;
mod suggest;

pub use decode::{Decoded, Encoding, decode};
pub use diagnostic::{Details, Diagnostic, Diagnostics, Severity};
pub use json_fault::JsonFault;
pub use source::{SourceFile, Span};
pub use suggest::nearest;
