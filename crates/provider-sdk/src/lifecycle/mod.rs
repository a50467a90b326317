//! What both protocols share. Values here are objects with Pulumi's names and no secret marks.

mod change;
mod compare;
mod managed;
mod marks;
mod memory;
mod reconcile;
mod rules;
mod session;
mod typed;
mod validate;

pub(crate) use change::Change;
pub use change::Plan;
pub(crate) use managed::{Failure, Managed, Record};
pub(crate) use marks::{marked, plain};
pub(crate) use memory::Memory;
pub(crate) use reconcile::{anticipated, input_view, reconcile};
pub(crate) use rules::{drift_rules, shape};
pub(crate) use session::{Session, Target};
pub(crate) use typed::{Lookup, Operations, Typed};
pub use validate::Check;
pub(crate) use validate::{fill_defaults, validate};
