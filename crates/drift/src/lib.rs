//! The words of a plan: entries, reasons, and the rules that projects and providers give.
//!
//! `plumb-classify` turns values and rules into entries.

mod entry;
mod parse;
mod path;
mod rules;
mod shape;

pub use entry::{Action, Entry, Reason, Source};
pub use parse::MAPPING_KEY;
pub use path::{FieldPath, Part};
pub use rules::{Rule, RuleKind, RuleSet, Spanned, TypeRules};
pub use shape::{Profile, Role, Shape};
