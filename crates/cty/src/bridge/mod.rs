//! The mapping between a provider's terms and a program's. It matches that of Pulumi's
//! `terraform-provider` package, so that programs and state move between the two.

mod definition;
mod delta;
mod document;
mod function;
mod inputs;
mod marks;
mod names;
mod outputs;
mod parameters;
mod plural;
mod singular;
mod stored;

pub use definition::{AUTO_NAMED_KEY, Definition, Kind};
pub use document::PackageDocument;
pub use function::Function;
pub use inputs::{Origin, to_cty};
pub use marks::{SecretTexts, WriteOnly, mark_path, mark_sensitive};
pub(crate) use names::property_name;
pub use names::{Tokens, terraform_type};
pub(crate) use outputs::untyped;
pub use outputs::{Marks, to_properties, to_terraform_settings};
pub use parameters::{Local, Parameters, Remote};
pub use stored::{Identity, Meta, RawState, store, store_with_identity};
