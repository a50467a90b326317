//! The mapping between a provider's terms and a program's. It matches that of Pulumi's
//! `terraform-provider` package, so that programs and state move between the two.

mod definition;
mod delta;
mod inputs;
mod marks;
mod names;
mod outputs;
mod parameters;
mod plural;
mod stored;

pub use definition::{AUTO_NAMED_KEY, Definition, Kind};
pub use inputs::{Origin, to_cty};
pub use marks::{SecretTexts, WriteOnly, mark_sensitive};
pub use names::Tokens;
pub(crate) use names::property_name;
pub(crate) use outputs::untyped;
pub use outputs::{Marks, to_properties};
pub use parameters::{Local, Parameters, Remote};
pub use stored::{Meta, RawState, store};
