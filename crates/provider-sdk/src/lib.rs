//! Write a provider once, as typed structs and a small trait, and serve it to plumb, Pulumi,
//! OpenTofu and Terraform. `docs/writing-a-provider.md` is the guide.
//!
//! Implement [`Provider`] for a client of the service, and [`Resource`] or [`DataSource`] for
//! structs that derive [`Data`](macro@Data); then call [`serve`]. The settings of `#[field(…)]` are
//! the methods of [`derived::Field`].

mod component;
mod context;
mod description;
mod document;
mod error;
mod in_process;
mod lifecycle;
mod model;
mod package;
mod raw;
mod serve;
mod terraform;
mod traits;

pub use component::{Child, Component, Parent, Registered};
pub use context::Context;
pub use description::Description;
pub use document::{docs, schema, verify};
pub use error::{Error, Result};
pub use in_process::InProcess;
pub use jiff::Timestamp;
pub use lifecycle::{Check, Plan};
pub use model::{Choice, Data, Document, Id, Protocol, from_wire, to_rest, to_wire};
pub use package::Package;
pub use plumb_provider_sdk_derive::{Choice, Data};
pub use plumb_value::Value;
pub use raw::RawResource;
pub use serve::serve;
pub use traits::{DataSource, Provider, Readiness, Resource};

/// What the derive macros expand to.
pub mod derived {
    pub use crate::model::Field;
    #[doc(hidden)]
    pub use crate::model::{
        Choice, Data, Encoder, Format, Kind, Spelling, Structure, decode_choice, decode_field,
    };
    #[doc(hidden)]
    pub use crate::{Result, Value};
}
