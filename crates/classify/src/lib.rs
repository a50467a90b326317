//! The three-way classifier: a verdict and a reason for each field.
//!
//! The provider decides what is a change. The classifier explains each difference and may turn a
//! change into a skip; it never invents an update. A host uses it in this order:
//!
//! 1. Diff with the program's inputs, and [`classify`].
//! 2. If there is a [`second_diff`](Classification::second_diff), ask for it and
//!    [`review`](Classification::review) the answer.
//! 3. Show the [`entries`](Classification::entries), and send the [`update`](Classification::update).
//! 4. Store what [`advance`] returns, or [`advance_in_place`](Classification::advance_in_place) if
//!    nothing was written.

mod advance;
mod align;
mod check;
mod classification;
mod document;
mod finding;
mod flags;
mod guide;
mod kubernetes;
mod list;
mod outcome;
mod quantity;
mod table;
mod tree;
mod values;
mod view;
mod walk;

pub use advance::{Advance, Written, advance};
pub use check::check_rules;
pub use classification::{Classification, HELD_KEY, Revision, classify};
pub use flags::Flags;
pub use guide::Guide;
pub use outcome::Shortfall;
use plumb_value::PropertyMap;
pub use quantity::same_quantity;
pub use view::{input_view, input_view_of, shape_of};

/// The four values of a resource, all in the shape of its inputs.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// Checked inputs at the last apply.
    pub applied: &'a PropertyMap,
    /// Checked inputs now.
    pub program: &'a PropertyMap,
    /// The object as it was last read.
    pub remote: &'a PropertyMap,
    /// The object as the last apply returned it, if that was seen.
    pub baseline: Option<&'a PropertyMap>,
}
