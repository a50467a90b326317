//! A host's share of planning, as functions of a schema and values.

mod changes;
mod check;
mod ignore;
mod propose;

pub use changes::{Change, ChangeKind, changes, replace_paths};
pub use check::{Breach, check_applied, check_planned, only_repeats};
pub use ignore::ignore_changes;
pub use propose::{keep_dynamic_types, proposed_new};
